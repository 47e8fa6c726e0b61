"""Why a claim gets its verdict, from the evidence that judging it finds. Nothing is changed."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from voiceline.dsp.audio import RATE
from voiceline.dsp.engines import AnyEngine, engine_named
from voiceline.dsp.takes.take import Take
from voiceline.ivr.errors import FaultError, InputError, UnknownCustomerError
from voiceline.ivr.evaluation.explanation.findings import Cause, TakeFinding, cause_of, sentence_of
from voiceline.ivr.evaluation.explanation.page import as_html
from voiceline.ivr.home import Home
from voiceline.ivr.ids import checked_id
from voiceline.ivr.outcome import Factor, Outcome, Reason
from voiceline.ivr.replay.driver import replayed
from voiceline.ivr.replay.past import AsOffered
from voiceline.ivr.replay.takes import is_call
from voiceline.ivr.settings import Settings, changed
from voiceline.ivr.verification.decision import decide_claim, factors_of
from voiceline.ivr.verification.digits import checked_digits
from voiceline.ivr.verification.evidence import Evidence, JudgedTake
from voiceline.ivr.verification.judging import judge_take
from voiceline.ivr.verification.references import references
from voiceline.ivr.verification.sources import Source, samples_of
from voiceline.ivr.verification.thresholds import in_force
from voiceline.store import customers
from voiceline.store.calls import Verdict
from voiceline.store.customers import Standing


@dataclass(frozen=True)
class Explanation:
    customer: str
    engine: str
    outcome: Outcome

    cause: Cause | None
    """What lay behind a `mismatch` or a doubt."""

    sentence: str
    takes: list[TakeFinding]
    notes: list[str]

    def __bool__(self) -> bool:
        return bool(self.outcome)

    def as_html(self) -> str:
        """One page that needs no other file."""
        return as_html(vars(self))

    def as_json(self) -> dict[str, object]:
        verdict = {name: value for name, value in vars(self.outcome).items() if name != "adapt"}
        about = {name: value for name, value in vars(self).items() if name != "outcome"}
        return about | verdict | {"takes": [take.as_json() for take in self.takes]}


def explain(
    home: Home,
    customer: str | None,
    take: Source,
    *,
    digits: tuple[str, Source] | None = None,
    channel: int | None = None,
    raw: str | None = None,
) -> Explanation:
    """Explain a take of the phrase, or a recorded call, for which `customer` may be None.

    `digits` are those that were asked for, with the take that answered them.
    """
    if isinstance(take, Path | str) and is_call(Path(take), channel, raw):
        if digits:
            raise InputError(f"{take} is a whole call, so no digits can be added to it")
        attempt, original = replayed(home, Path(take), customer, channel, raw)
        customer, evidence, outcome = attempt.verdict.customer, attempt.evidence, attempt.outcome
        if outcome.reason is Reason.FAULT:
            raise FaultError(f"{take} could not be judged")
        if not (customer and evidence.takes):
            raise InputError(f"{take} does not hold a keyed ID followed by the phrase")
        standing = _enrolled(home, customer)
    elif customer is None:
        raise InputError("that recording holds no keys, so give the customer's ID before it")
    else:
        standing, past = _enrolled(home, checked_id(customer)), AsOffered()
        given = [(Factor.PHRASE, "", take)]
        if digits:
            if not standing.has_digits:
                raise InputError(f"customer {customer} has not enrolled any digits")
            given.append((Factor.DIGITS, checked_digits(digits[0]), digits[1]))
        evidence = Evidence()
        for factor, asked, source in given:
            said = Take(samples_of(source, channel, raw))
            with home.store.reading() as tx:
                [reference] = references(tx, home.settings, customer, factor)
            judged = judge_take(home, past, reference, evidence, said, asked)
            evidence = evidence.with_take(judged)
        settings, now = changed(home.settings, challenge=bool(digits), pin=False), home.now()
        locked, restricted = past.is_locked(standing, now), past.restriction(standing, now)
        outcome = decide_claim(
            evidence, standing, settings, now, locked=locked, restricted=restricted
        )
        original = past.original

    engine = standing.engine or ""
    takes = [finding_of(engine_named(engine), home.settings, judged) for judged in evidence.takes]
    notes = list(_notes(home, standing, evidence, original))
    cause, sentence = cause_of(outcome, takes), sentence_of(outcome, takes)
    return Explanation(customer, engine, outcome, cause, sentence, takes, notes)


def _enrolled(home: Home, customer: str) -> Standing:
    with home.store.reading() as tx:
        standing = customers.standing(tx, customer)
    if not standing:
        raise UnknownCustomerError(customer)
    if not standing.engine:
        raise InputError(f"customer {customer} is not enrolled, so there is nothing to compare")
    return standing


def finding_of(engine: AnyEngine, settings: Settings, take: JudgedTake) -> TakeFinding:
    if take.factor is Factor.DIGITS:
        judge = take.comparison.engine if take.comparison else engine_named("digits")
        return TakeFinding(take, in_force(judge, settings).alone[0], None)
    said = None if take.flaw else take.comparison
    account = said.engine.explain(said.template, take.answer, said.cohort) if said else None
    return TakeFinding(take, in_force(engine, settings).alone[0], account)


def _notes(
    home: Home, standing: Standing, evidence: Evidence, original: Verdict | None
) -> Iterator[str]:
    if original is not None:
        score = "" if original.score is None else f" with a score of {original.score:.2f}"
        yield (
            f"The service heard this on {original.at:%Y-%m-%d at %H:%M %Z}, and logged "
            f"{original.decision} ({original.reason}){score}. It is scored here against today's "
            "voiceprint and thresholds. In a new claim it would be refused as a recording."
        )
    for take in evidence.takes:
        if left_out := (len(take.samples) - len(take.answer)) / RATE:
            yield (
                f"{left_out:.1f} s of a take of the {take.factor} held pauses or other sounds. "
                "They were left out, here and in the score."
            )
    if home.settings.challenge and standing.has_digits and not evidence.tries(Factor.DIGITS):
        yield "This is of the phrase alone. A real claim to this ID needs the digits too."
    if Factor.PIN in factors_of(standing, home.settings):
        yield "A real claim needs the PIN too, which is not checked here."
