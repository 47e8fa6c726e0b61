"""Judging one factor of a claim. It holds no lock and changes nothing."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from voiceline.dsp.engines import AnyEngine
from voiceline.dsp.engines.base import NoSpeechError
from voiceline.dsp.takes.quality import flaw_of
from voiceline.dsp.takes.reuse import Heard, heard_within, is_reused
from voiceline.dsp.takes.take import WHOLE, Take
from voiceline.ivr.home import Home
from voiceline.ivr.outcome import Factor, Reason
from voiceline.ivr.verification.attempt import Attempt
from voiceline.ivr.verification.circumstances import Circumstances
from voiceline.ivr.verification.cohort import Cohort
from voiceline.ivr.verification.engines import equalise_timing
from voiceline.ivr.verification.evidence import Comparison, Evidence, JudgedTake
from voiceline.ivr.verification.pin import pin_matches
from voiceline.ivr.verification.references import Reference
from voiceline.ivr.verification.scoring import located, match_of
from voiceline.ivr.verification.templates import template_of
from voiceline.ivr.verification.thresholds import InForce, in_force
from voiceline.store import pins


def with_take(
    home: Home,
    circumstances: Circumstances,
    attempt: Attempt,
    reference: Reference,
    take: Take,
    digits: str = "",
    *,
    spare: bool = False,
) -> Attempt:
    """The attempt with one more take judged. `digits` are those that were asked for."""
    evidence = attempt.evidence
    judged = judge_take(home, circumstances, reference, evidence, take, digits)
    attempt = replace(attempt, evidence=evidence.with_take(replace(judged, spare=spare)))
    counts = judged.factor is Factor.PHRASE and not spare
    return attempt.with_verdict(takes=attempt.verdict.takes + counts)


def judge_take(
    home: Home,
    circumstances: Circumstances,
    reference: Reference,
    evidence: Evidence,
    take: Take,
    digits: str = "",
) -> JudgedTake:
    """Even a flawed take is compared, since it may be the owner's and so one to remember."""
    flaw, heard = take.once(flaw_of), take.once(Heard)
    factor, standing, voiceprint, engine, cohort, stored = reference
    earlier = [old.data for old in circumstances.heard_before(home.store, heard, stored)]

    comparison, stretches, answer = None, WHOLE, take
    equalise_timing(home.settings, engine, take)
    if voiceprint and engine and (digits or factor is Factor.PHRASE):
        template, before = template_of(voiceprint, engine), evidence.usable(factor)
        stretches = located(engine, template, take, digits)
        answer, heard = take.only(stretches), heard_within(take, stretches)
        thresholds = in_force(engine, home.settings)
        comparison = compare(engine, template, cohort, answer, digits, before, thresholds)
    earlier += [each.fingerprint for each in evidence.takes if each.factor is factor]
    # Only what might be accepted is worth the check. But a try under a restriction is not counted,
    # so there the time taken must not tell whether the voice was near.
    restricted = standing and circumstances.restriction(standing, home.now())
    suspect = bool(comparison and (comparison.like_owner or restricted) and not flaw)
    return JudgedTake(
        factor=factor,
        samples=take.samples,
        stretches=stretches,
        answer=answer.samples,
        digits=digits,
        flaw=Reason(flaw) if flaw else None,
        fingerprint=heard.fingerprint,
        comparison=comparison,
        reused=suspect and is_recording(heard, earlier),
        enrolled_at=standing.enrolled_at if standing else None,
        last_fingerprint=standing.last_fingerprint if standing else 0,
    )


def judge_pin(home: Home, customer: str, pin: str) -> bool:
    with home.store.reading() as tx:
        hashed = pins.find(tx, customer)
    return pin_matches(pin, hashed)


def is_recording(heard: Heard, earlier: Sequence[bytes]) -> bool:
    return bool(earlier) and (is_reused(heard.fingerprint, earlier) or heard.is_edited(earlier))


def compare(
    engine: AnyEngine,
    template: Any,
    cohort: Cohort,
    take: Take,
    digits: str,
    before: Sequence[JudgedTake],
    thresholds: InForce,
) -> Comparison | None:
    try:
        analysis = engine.analyse_take(take, digits)
    except NoSpeechError:  # not a flaw: advice that depends on the engine would give an ID away
        return None
    match, together = match_of(engine, template, [analysis], cohort), None
    if engine.factor == "phrase" and before and (first := before[0].comparison):
        together = match_of(engine, template, [first.analysis, analysis], cohort).score
    return Comparison(match, thresholds, engine, analysis, template, cohort, together)
