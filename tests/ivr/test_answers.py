"""Finding the answer within a take, and judging nothing else."""

import numpy as np
import pytest

from scripts.rigs.asides import cough, parted
from scripts.rigs.voices import saved
from tests.dsp.takes import joined, over_line, phrase
from tests.helpers import ENROLMENT_DIGITS, enrol_with_digits
from voiceline import Audio, Verifier, explain, score_lists
from voiceline.dsp.audio import RATE
from voiceline.dsp.engines import engine_named
from voiceline.dsp.takes.take import WHOLE, Take
from voiceline.ivr.evaluation.panel import template_from
from voiceline.ivr.simulation.habits import um
from voiceline.ivr.simulation.synthetic import digit_speaker

ALIGNED, DIGITS = engine_named("aligned"), engine_named("digits")
UM, COUGH = um(phrase(7), 0.8), cough(np.random.default_rng(1), rms=0.6)
WORD = parted(phrase(7), 0.25)[0][::-1]

HABITS = {
    "um": lambda said, again: [UM, said],
    "um and a pause": lambda said, again: [UM, 1.3, said],
    "a pause within": lambda said, again: [parted(said, 0.5)[0], 2, parted(said, 0.5)[1]],
    "a false start": lambda said, again: [parted(again, 0.4)[0], 0.4, said],
    "twice": lambda said, again: [again, 0.5, said],
    "a word after": lambda said, again: [said, 0.3, WORD],
    "a cough that clips": lambda said, again: [COUGH, 0.3, said],
    "fainter talk": lambda said, again: [again[::-1] / 6, said, again[::-1] / 6],
}


def take(*parts, **line):
    return Audio(over_line(0.3, *parts, 0.3, **line), RATE)


@pytest.fixture
def speaker():
    return digit_speaker("owner")


@pytest.fixture
def verifier(home, speaker):
    enrol_with_digits(home, "007", speaker)
    return Verifier(home)


@pytest.fixture
def by_phrase(home):
    Verifier(home).enrol("007", [take(phrase(n)) for n in range(5)])
    return Verifier(home)


@pytest.fixture(scope="module")
def digits():
    speaker = digit_speaker("owner")
    said = [(asked, take(speaker.say(asked)).samples) for asked in ENROLMENT_DIGITS]
    return template_from(DIGITS, said), speaker


def words(digits, asked, *parts, **line):
    """A string of digits among the parts is spoken."""
    template, speaker = digits
    sounds = (speaker.say(part) if isinstance(part, str) else part for part in parts)
    heard = Take(take(*sounds, **line).samples)
    answer = heard.only(DIGITS.locate(template, heard, asked))
    return DIGITS.match_take(template, DIGITS.analyse_take(answer, asked), ()).words


@pytest.mark.parametrize("habit", HABITS.values(), ids=HABITS)
def test_an_owner_with_a_habit_is_accepted(verifier, speaker, habit):
    asked = verifier.challenge("007")
    string = take(*habit(speaker.say(asked), speaker.say(asked)))
    verdict = verifier.verify("007", take(*habit(phrase(5), phrase(6))), digits=string)
    assert verdict.reason == "match"


def test_a_late_gate_takes_neither_the_phrase_nor_the_right_digits(by_phrase, digits):
    assert by_phrase.verify("007", take(phrase(5), gate_ms=130)).reason == "match"
    assert words(digits, "38160", "38", 0.5, "16", 0.5, "0", gate_ms=130) > 0
    assert words(digits, "38160", "38", 0.5, 0.5, "60", gate_ms=130) < 0


def test_noise_that_gain_control_has_lifted_is_left_out():
    voiceprint = template_from(ALIGNED, [("", take(phrase(n)).samples) for n in range(5)])
    heard = Take(take(2.5, phrase(5), gain_control_db=12).samples)
    assert len(heard.only(ALIGNED.locate(voiceprint, heard)).samples) < len(phrase(5)) + RATE


def test_a_clean_take_stays_whole(digits):
    voiceprint = template_from(ALIGNED, [("", take(phrase(n)).samples) for n in range(5)])
    assert ALIGNED.locate(voiceprint, Take(take(phrase(5)).samples)) == WHOLE
    template, speaker = digits
    assert DIGITS.locate(template, Take(take(speaker.say("38160")).samples), "38160") == WHOLE


def test_only_the_last_five_digits_count(digits):
    assert words(digits, "72945", "3816072945") > 0
    for asked in "38160", "16072", "60729", "31075", "37945":
        assert words(digits, asked, "3816072945") < -3
    assert words(digits, "38160", "38160", 0.5, "72945") < -3


@pytest.mark.parametrize("said", ["3860", "38960", "38106"])
def test_leaving_out_a_filler_does_not_mend_a_mistake(digits, said):
    assert words(digits, "38160", UM, 0.3, said) < 0


def test_a_part_of_the_phrase_said_twice_is_not_the_phrase(by_phrase):
    one, other = (parted(phrase(n), 0.55)[0] for n in (5, 6))
    assert by_phrase.verify("007", take(one, 0.4, other)).decision != "accept"


def test_a_recording_is_caught_among_other_sounds(by_phrase):
    assert by_phrase.verify("007", take(UM, 0.3, phrase(5))).reason == "match"
    for replay in take(phrase(5)), take(COUGH, 0.4, phrase(5)), take(phrase(4), 0.3, WORD):
        assert by_phrase.verify("007", replay).reason == "reused"


def test_both_sayings_of_a_repeated_phrase_are_remembered(by_phrase):
    assert by_phrase.verify("007", take(phrase(5), 2, phrase(6))).reason == "match"
    for n in 5, 6:
        assert by_phrase.verify("007", take(phrase(n))).reason == "reused"


def test_a_sound_that_two_takes_share_beside_the_answer_is_no_reuse(by_phrase):
    radio = phrase(7)[::-1]
    for n in 5, 6:
        assert by_phrase.verify("007", take(radio, 0.4, phrase(n))).reason == "match"


def test_an_um_stays_out_of_a_voiceprint(home, by_phrase):
    takes = [take(UM, 0.2, phrase(n)) if n < 2 else take(phrase(n)) for n in range(5)]
    by_phrase.enrol("008", takes)
    clean, hesitant = (explain(home, id, take(phrase(5))).outcome.score for id in ("007", "008"))
    assert hesitant == pytest.approx(clean, abs=0.5)


def test_score_and_explain_go_as_a_claim_does(home, by_phrase, tmp_path):
    files = [saved(tmp_path / f"{n}.wav", phrase(n)) for n in range(5)]
    claim = saved(tmp_path / "claim.wav", joined(UM, 0.5, phrase(5)))
    by_phrase.enrol("007", files, replace=True)
    for name, listed in ("enrol", files), ("trials", [claim]):
        (tmp_path / f"{name}.csv").write_text(
            "customer,file\n" + "".join(f"007,{f}\n" for f in listed)
        )
    [trial] = score_lists(tmp_path / "enrol.csv", tmp_path / "trials.csv", home.settings)
    explained, verdict = explain(home, "007", claim), by_phrase.verify("007", claim)
    assert verdict.reason == "match"
    assert trial.score == explained.outcome.score == pytest.approx(verdict.score)
    assert sum(explained.takes[0].account.terms.values()) == pytest.approx(verdict.score)
    assert any("left out" in note for note in explained.notes)
