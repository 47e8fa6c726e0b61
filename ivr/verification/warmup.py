"""Loads or compiles every kernel that a call needs, so that no caller waits for it."""

from functools import cache
from random import Random

import numpy as np

from voiceline.dsp.audio import FRAME, Samples
from voiceline.dsp.engines import AnyEngine, engine_named, is_engine
from voiceline.dsp.engines.base import Neighbour
from voiceline.dsp.signalling.dtmf import decode_keys
from voiceline.dsp.takes.answers import Expected
from voiceline.dsp.takes.quality import flaw_of
from voiceline.dsp.takes.recorder import Recorder
from voiceline.dsp.takes.reuse import fingerprint, is_edited, is_reused
from voiceline.dsp.takes.take import Take
from voiceline.ivr.home import Home
from voiceline.ivr.verification.digits import draw_enrolment
from voiceline.ivr.verification.engines import engine_for, engines_for, equalise_timing
from voiceline.ivr.verification.scoring import located
from voiceline.prompts.catalogue import shipped
from voiceline.store.templates import digit_templates, voiceprints

_exercised: set[type[AnyEngine]] = set()


def warm_up(home: Home) -> None:
    """Also opens the store, so that trouble with it or an engine stops the service at once."""
    settings, speech = home.settings, shipped("phrase")
    with home.store.reading() as tx:
        stored = {
            *voiceprints.engines(tx),
            *(digit_templates.engines(tx) if settings.challenge else ()),
        }
    engines = {engine.name: engine for engine in engines_for(settings)}
    for name in filter(is_engine, stored):
        # With no model, it is only the claims of those who enrolled with one that are faults.
        if settings.model or not engine_named(name).needs_model:
            engines[name] = engine_for(settings, name)
    equalise_timing(settings, None, Take(speech))
    _exercise_listening()
    for engine in engines.values():
        if type(engine) in _exercised:
            continue
        if engine.factor == "phrase":
            _exercise(engine, [("", speech[offset:]) for offset in (0, 30, 60)])
        elif settings.challenge:
            _exercise(engine, [(digits, _spoken(digits)) for digits in draw_enrolment(Random(0))])


@cache
def _exercise_listening() -> None:
    speech = shipped("phrase")
    decode_keys(speech)
    flaw_of(Take(speech))
    is_reused(fingerprint(speech), [fingerprint(speech)])
    is_edited(speech, [fingerprint(speech)])
    recorder = Recorder()
    recorder.note_prompt(speech)  # and so it hears its own echo
    recorder.expect(Expected())
    for start in range(0, len(speech), FRAME):
        recorder.hear(speech[start : start + FRAME])


def _exercise(engine: AnyEngine, said: list[tuple[str, Samples]]) -> None:
    takes = [engine.analyse_take(Take(samples), digits) for digits, samples in said]
    engine.odd_take(takes)
    template = engine.load(engine.dump(engine.enrol(takes)), engine.version)
    cohort = [Neighbour(template, engine.kinship(template, template) or 0.0)]
    located(engine, template, Take(said[0][1]), said[0][0])
    engine.score(template, takes[:2], cohort)
    engine.adapt(template, takes[0], cohort)
    _exercised.add(type(engine))


def _spoken(digits: str) -> Samples:
    return np.concatenate([shipped(f"digit_{digit}") for digit in digits])
