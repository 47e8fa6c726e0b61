from functools import cache

import numpy as np
import pytest

from scripts.rigs.partial import parts
from scripts.rigs.voices import audio, real, synthetic
from voiceline.dsp.engines import engine_named
from voiceline.dsp.engines.base import Match
from voiceline.dsp.engines.coverage import stretches
from voiceline.ivr.evaluation.panel import Panel
from voiceline.ivr.settings import Settings
from voiceline.ivr.verification.decision import Tries, decide_voice
from voiceline.ivr.verification.thresholds import in_force

SPEAKERS = range(1, 21)
PHRASE_ENGINES = "aligned", "furui", "rosenberg"


def analysed(engine, take):
    return engine.analyse(audio(take).samples)


@cache
def installation(name):
    """Twenty customers, and what each of them says in place of the phrase."""
    engine = engine_named(name)
    templates = {
        s: engine.enrol([analysed(engine, take) for take in real(s)[:5]]) for s in SPEAKERS
    }
    said = {s: parts(real(s)[5], real(s, "arabic/b")[5]) for s in SPEAKERS}
    takes = {(s, kind): analysed(engine, part) for s in said for kind, part in said[s].items()}
    return Panel(engine, templates), takes


def decisions(name, kinds, times=1):
    panel, takes = installation(name)
    return [panel.judge(s, [takes[s, kind]] * times).decision for s in SPEAKERS for kind in kinds]


@pytest.mark.parametrize("name", PHRASE_ENGINES)
def test_half_the_phrase_is_not_accepted_and_a_second_half_take_ends_in_rejection(name):
    halves = "first half", "second half"
    assert "accept" not in decisions(name, halves)
    assert set(decisions(name, halves, times=2)) == {"reject"}


@pytest.mark.parametrize("name", PHRASE_ENGINES)
@pytest.mark.parametrize("times", [1, 2])
def test_a_missing_word_or_other_words_in_place_of_half_are_seldom_accepted(name, times):
    kinds = {kind for _, kind in installation(name)[1]} - {"first half", "second half"}
    found = decisions(name, kinds, times)
    assert found.count("accept") <= 0.08 * len(found)


def test_the_owners_digits_cannot_make_up_for_half_the_phrase():
    panel, takes = installation("aligned")
    lenient = Settings(strictness="lenient")
    digits = Tries(in_force(engine_named("digits"), lenient), [Match(30, 30)])
    for speaker in SPEAKERS:
        half = panel.judge(speaker, [takes[speaker, "first half"]]).score
        outcome = decide_voice(Tries(in_force(panel.engine, lenient), [Match(half)]), digits)
        assert outcome.decision != "accept"


def test_a_whole_second_take_is_accepted_after_half_a_first():
    panel, takes = installation("aligned")
    calls = {s: [takes[s, "first half"], analysed(panel.engine, real(s)[6])] for s in SPEAKERS}
    assert sum(panel.judge(*call).decision == "accept" for call in calls.items()) >= 18


@pytest.mark.parametrize("name", ["aligned", "furui"])
def test_a_template_learns_nothing_from_a_take_with_a_word_missing(name):
    panel, takes = installation(name)
    for speaker, template in panel.templates.items():
        assert panel.engine.adapt(template, takes[speaker, "last word missing"], []) is template


@pytest.mark.parametrize("part", [slice(0, 1), slice(1, 2)])
def test_the_service_does_not_accept_half_of_the_demos_phrase(verifier, part):
    (half,) = np.array_split(synthetic("owner")[5], 2)[part]
    assert not verifier.verify("007", audio(half)).accepted


def test_stretches_are_the_worst_of_three_lengths_and_the_best_by_weight():
    values = np.ones((50, 1), np.float32)
    values[20:25] = 0
    weights = np.where(values[:, 0], 8 / 45, 2 / 5)  # the bad tenth counts for a fifth
    assert stretches(values, weights) == pytest.approx([0, 0, 22 / 42, 1])
