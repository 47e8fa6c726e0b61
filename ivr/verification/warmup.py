"""Loads or compiles every kernel that a call needs, so that no caller waits for it."""

import numpy as np

from voiceline.dsp.audio import FRAME, Samples
from voiceline.dsp.engines import (
    DIGITS_ENGINES,
    FUSED,
    WITH_MODEL,
    AnyDigits,
    AnyEngine,
    digits_beside,
    is_engine,
)
from voiceline.dsp.engines.base import Neighbour
from voiceline.dsp.signalling.dtmf import decode_keys
from voiceline.dsp.takes.quality import flaw_of
from voiceline.dsp.takes.recorder import Recorder
from voiceline.dsp.takes.reuse import fingerprint, is_edited, is_reused
from voiceline.dsp.takes.take import Take
from voiceline.ivr.home import Home
from voiceline.ivr.verification.digits import draw_enrolment
from voiceline.ivr.verification.engines import digits_for, engine_for, take_as_long
from voiceline.prompts.catalogue import shipped
from voiceline.store.templates import digit_templates, voiceprints


def warm_up(home: Home) -> None:
    """Also opens the store, so that trouble with it or an engine stops the service at once."""
    with home.store.reading() as tx:
        engines = {home.settings.engine, *filter(is_engine, voiceprints.engines(tx))}
        of_digits = {digits_beside(home.settings.engine), *digit_templates.engines(tx)}
    # With no model, it is only the claims of those who enrolled with one that are faults.
    unused = WITH_MODEL if not home.settings.model and home.settings.engine != FUSED else set()
    engines, speech = engines - unused, shipped("phrase")
    of_digits = (of_digits - unused) & DIGITS_ENGINES.keys() if home.settings.challenge else set()
    take_as_long(home.settings, None, Take(speech))
    _exercise_listening(speech)
    for name in of_digits:
        _exercise_digits(digits_for(home.settings, name))
    for name in engines:
        _exercise(engine_for(home.settings, name), speech)


def _exercise_listening(speech: Samples) -> None:
    decode_keys(speech)
    flaw_of(Take(speech))
    is_reused(fingerprint(speech), [fingerprint(speech)])
    is_edited(speech, [fingerprint(speech)])
    recorder = Recorder()
    for start in range(0, len(speech), FRAME):
        recorder.feed(speech[start : start + FRAME])


def _exercise(engine: AnyEngine, speech: Samples) -> None:
    takes = [engine.analyse(speech[offset:]) for offset in (0, 30, 60)]
    engine.odd_take(takes)
    template = engine.load(engine.dump(engine.enrol(takes)), engine.version)
    cohort = [Neighbour(template, engine.kinship(template, template) or 0.0)]
    engine.score(template, takes[:2], cohort)
    engine.adapt(template, takes[0], cohort)


def _exercise_digits(engine: AnyDigits) -> None:
    words = {digit: shipped(f"digit_{digit}") for digit in "0123456789"}
    strings = [
        (digits, engine.analyse(np.concatenate([words[digit] for digit in digits])))
        for digits in draw_enrolment()
    ]
    engine.odd_string(strings)
    template = engine.load(engine.dump(engine.enrol(strings)), engine.version)
    cohort = [Neighbour(template, engine.kinship(template, template) or 0.0)]
    engine.score(template, *strings[0], cohort)
    engine.adapt(template, *strings[0])
