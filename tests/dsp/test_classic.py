"""What holds for both of the papers' engines."""

from functools import cache
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scripts.rigs import voices
from voiceline.dsp.audio import RATE, silence
from voiceline.dsp.engines import engine_named
from voiceline.dsp.engines.base import Neighbour, NoSpeechError, TemplateError
from voiceline.dsp.engines.classic import equal_error_threshold
from voiceline.dsp.signalling.tones import key_tones, tone
from voiceline.dsp.simulation.linemodel import LineModel

SPEAKERS = range(1, 13)


@pytest.fixture(scope="module", params=["furui", "rosenberg"])
def engine(request):
    return engine_named(request.param)


@cache
def takes(engine, speaker, phrase="fudan/mandarin"):
    """By speakers on whom nothing was fitted."""
    return [engine.analyse(voices.audio(t).samples) for t in voices.real(speaker, phrase)[:8]]


@cache
def template(engine, speaker, count=5):
    return engine.enrol(takes(engine, speaker)[:count])


def is_accepted(engine, claimed, take):
    return engine.score(claimed, [take], []) >= engine.thresholds("standard", 1).accept


@pytest.mark.parametrize(("count", "owners"), [(5, 0.4), (1, 0.02)])
def test_a_lone_customer_admits_the_owner_and_few_strangers(engine, count, owners):
    def share(pairs):
        tried = [(template(engine, c, count), t) for c, s in pairs for t in takes(engine, s)[5:]]
        return np.mean([is_accepted(engine, *trial) for trial in tried])

    assert share(zip(SPEAKERS, SPEAKERS, strict=True)) > owners
    assert share(permutations(SPEAKERS, 2)) < 0.02


def test_the_owner_saying_another_phrase_is_not_accepted(engine):
    for speaker in SPEAKERS[:4]:
        for take in takes(engine, speaker, "fudan/english"):
            assert not is_accepted(engine, template(engine, speaker), take)


@settings(max_examples=30)
@given(st.lists(st.floats(0, 1e6), max_size=32), st.sampled_from([1, 2]))
def test_no_cohort_widens_the_gate(engine, separations, speaker):
    claimed, take = template(engine, 1), takes(engine, speaker)[5:6]
    cohort = [Neighbour(template(engine, 3), -apart) for apart in sorted(separations)]
    assert engine.score(claimed, take, cohort) <= engine.score(claimed, take, [])


def test_a_cohort_of_close_voices_narrows_the_gate(engine):
    claimed, take = template(engine, 1), takes(engine, 2)[5:6]
    cohort = [Neighbour(template(engine, 3), -0.3)] * 5
    assert engine.score(claimed, take, cohort) < engine.score(claimed, take, [])


def test_kinship_runs_both_ways_and_leaves_out_the_same_person(engine):
    one, other = template(engine, 1), template(engine, 2)
    assert engine.kinship(one, other) == engine.kinship(other, one) < 0
    assert engine.kinship(template(engine, 10), engine.enrol(takes(engine, 10)[5:])) is None


def test_two_takes_are_judged_by_their_mean_distance(engine):
    claimed, pair = template(engine, 1), [takes(engine, 1)[5], takes(engine, 2)[5]]
    own, strangers = (engine.score(claimed, [take], []) for take in pair)
    assert strangers < engine.score(claimed, pair, []) < (own + strangers) / 2


def test_a_take_of_another_phrase_is_the_odd_one(engine):
    enrolment = takes(engine, 1)[:5]
    assert engine.odd_take(enrolment) is None
    enrolment[2] = takes(engine, 2, "arabic/a")[0]
    assert engine.odd_take(enrolment) == 2


def test_thresholds_rise_with_strictness_and_a_second_take_is_final(engine):
    gates = [engine.thresholds(level, 1) for level in ("lenient", "standard", "strict")]
    assert gates[0].accept < gates[1].accept < gates[2].accept
    assert all(gate.defer < gate.accept <= gate.adapt for gate in gates)
    assert engine.thresholds("standard", 2).defer == engine.thresholds("standard", 2).accept


def test_sounds_that_are_not_speech_are_refused_or_rejected(engine):
    rng = np.random.default_rng(0)
    hiss = rng.normal(0, 0.05, 2 * RATE).astype(np.float32)
    throb = np.sin(np.arange(2 * RATE, dtype=np.float32) / 500) ** 2
    sounds = [silence(0), silence(2), hiss, hiss * throb, tone(200, 2) * throb, key_tones("123456")]
    noisy = [
        LineModel(snr_db=18).carry(np.pad(take, RATE), rng)
        for take in voices.real(1, "fudan/mandarin")[:5]
    ]
    claimed = [template(engine, 1), engine.enrol([engine.analyse(take) for take in noisy])]
    for sound in sounds + [voices.audio(sound).samples for sound in sounds]:
        try:
            take = engine.analyse(sound)
        except NoSpeechError:
            continue
        assert not any(is_accepted(engine, each, take) for each in claimed)


def test_a_stored_template_scores_the_same_and_a_damaged_one_is_a_fault(engine):
    claimed, take = template(engine, 1), takes(engine, 1)[5:6]
    data = engine.dump(claimed)
    assert engine.score(engine.load(data, engine.version), take, []) == engine.score(
        claimed, take, []
    )
    for damaged in b"", b"\x80", data[:-9], data[:100] + b"\xff" * 16 + data[116:]:
        with pytest.raises(TemplateError):
            engine.load(damaged, engine.version)


def test_the_equal_error_threshold_balances_the_errors_or_splits_the_gap():
    assert equal_error_threshold([1, 2, 3, 6], [4, 7, 8, 9]) == 5
    assert equal_error_threshold([1, 2, 5, 6], [3, 4, 8, 9]) == 4.5
    assert equal_error_threshold([1, 2], [6, 7]) == 4
