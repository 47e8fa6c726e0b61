"""A claim with an unusable file goes on with that file replaced, and gains nothing else by it."""

import io
from dataclasses import replace

import numpy as np
import pytest

from scripts.rigs.voices import PIN, audio, saved, synthetic
from tests.helpers import ENROLMENT_DIGITS, enrol_with_digits, on_both_databases, voiceline
from voiceline import Audio, Calls, Customers, InputError, Verifier, read_audio, recent_alerts
from voiceline.dsp.audio import RATE, silence
from voiceline.ivr.simulation.synthetic import digit_speaker
from voiceline.ivr.verification import judging, settling

SILENCE = Audio(silence(3), RATE)


@pytest.fixture
def speaker():
    return digit_speaker("owner")


@pytest.fixture
def verifier(home, speaker):
    enrol_with_digits(home, "007", speaker)
    return Verifier(home)


@pytest.fixture
def ask(verifier, speaker):
    """Opens a challenge, and gives the owner's answer to it."""
    return lambda: audio(speaker.say(verifier.challenge("007")))


def owner(take, seed=0):
    """With another seed, it is a recording of that take over another line."""
    return audio(synthetic("owner")[take], seed)


def shouted(take):
    return Audio(np.clip(take.samples * 30, -1, 1), RATE)


def said(verdict):
    return verdict.decision, verdict.reason, verdict.unusable


@on_both_databases
def test_the_same_phrase_goes_on_with_new_digits_and_only_once(verifier, home, ask):
    answer = ask()
    for _ in range(12):
        retry = verifier.verify("007", owner(5), digits=SILENCE)
    assert said(retry) == ("retry", "silent", "digits")
    assert said(Calls(home).search(limit=1)[0]) == said(retry)
    assert Customers(home).show("007").failures == 0
    assert said(verifier.verify("007", owner(5), digits=answer)) == ("accept", "match", None)
    assert recent_alerts(home) == []
    assert verifier.verify("007", owner(5), digits=ask()).reason == "reused"


def test_each_file_in_turn_can_be_replaced(verifier, ask):
    answer = ask()
    assert said(verifier.verify("007", SILENCE, digits=SILENCE)) == ("retry", "silent", "phrase")
    too_loud = verifier.verify("007", shouted(owner(5)), digits=answer)
    assert said(too_loud) == ("retry", "clipped", "phrase")
    assert verifier.verify("007", owner(6), digits=answer)


@pytest.mark.parametrize("take", [0, 5], ids=["of the enrolment", "of a claim"])
@pytest.mark.parametrize("seed", [0, 1], ids=["the file", "a copy"])
def test_a_retry_does_not_make_an_old_recording_new(verifier, home, ask, take, seed):
    assert verifier.verify("007", owner(5), digits=ask())
    answer = ask()
    assert verifier.verify("007", owner(take, seed), digits=SILENCE).decision == "retry"
    assert verifier.verify("007", owner(take, seed), digits=answer).reason == "reused"
    assert [alert.alert for alert in recent_alerts(home)] == ["reused_recording"]


def test_a_copy_of_the_good_file_is_not_excused(verifier, ask):
    answer = ask()
    verifier.verify("007", owner(5), digits=SILENCE)
    assert verifier.verify("007", owner(5, seed=1), digits=answer).reason == "reused"


def test_a_new_challenge_counts_a_failure_and_excuses_nothing(verifier, home, ask, monkeypatch):
    monkeypatch.setitem(settling.REMEMBERED, "retry", 2)
    ask()
    verifier.verify("007", owner(5), digits=SILENCE)
    answer = ask()
    assert Customers(home).show("007").failures == 1
    for _ in range(3):
        verifier.verify("007", owner(5), digits=SILENCE)
    assert verifier.verify("007", owner(5), digits=answer).reason == "reused"


def test_free_retries_push_no_accepted_take_out_of_memory(verifier, ask, monkeypatch):
    monkeypatch.setitem(settling.REMEMBERED, "owner", 2)
    assert verifier.verify("007", owner(5), digits=ask())
    for seed in range(3):
        verifier.verify("007", owner(6, seed), digits=SILENCE)
    assert verifier.verify("007", owner(5), digits=ask()).reason == "reused"


def test_a_retry_does_not_lengthen_the_challenge(verifier, ask, clock):
    answer = ask()
    clock.advance(seconds=119)
    verifier.verify("007", owner(5), digits=SILENCE)
    clock.advance(seconds=1)
    assert verifier.verify("007", owner(5), digits=answer).reason == "no_challenge"


@pytest.mark.settings(challenge=False)
def test_the_good_file_is_not_excused_without_the_digits(verifier, ask):
    ask()
    verifier.verify("007", owner(5), digits=SILENCE)
    assert verifier.verify("007", owner(5)).reason == "reused"


def test_a_wrong_pin_counts_and_ends_the_excuse(verifier, home, speaker, ask):
    enrol_with_digits(home, "007", speaker, pin=PIN, replace=True)
    answer = ask()
    verifier.verify("007", owner(5), digits=SILENCE, pin="55021")
    assert verifier.verify("007", owner(5), digits=answer, pin="55021").reason == "wrong_pin"
    assert Customers(home).show("007").failures == 1
    assert verifier.verify("007", owner(5), digits=answer, pin=PIN).reason == "reused"


def test_a_retry_is_alike_for_every_id_voice_and_pin(verifier, home, speaker, monkeypatch):
    customers = Customers(home)
    customers.add("waiting")
    verifier.enrol("no-digits", [owner(take) for take in range(3)])
    for id in "locked", "suspended":
        enrol_with_digits(home, id, speaker, pin=PIN)
    customers.suspend("suspended")
    for _ in range(5):
        verifier.verify("locked", owner(0))
    verifier.challenge("007")
    searched = []  # which takes long enough to be timed
    monkeypatch.setattr(judging, "is_recording", lambda _, earlier: searched.extend(earlier))

    verdicts = [
        verifier.verify(id, phrase, owner(7), digits=SILENCE, pin=pin)
        for id in ("007", "unknown", "waiting", "no-digits", "locked", "suspended")
        for phrase, pin in [
            (owner(5), PIN),
            (owner(0), "1"),
            (audio(synthetic("stranger")[0]), PIN),
        ]
    ]
    [alike] = {replace(v, customer="", call="", serial=0, latency=0) for v in verdicts}
    assert (said(alike), alike.score, searched) == (("retry", "silent", "digits"), None, [])
    assert [each.failures for each in customers.search() if each.failures] == [5]
    assert (
        verifier.verify("locked", owner(5), digits=audio(speaker.say("25903"))).reason == "locked"
    )


def test_an_unusable_spare_does_not_make_a_claim_free(verifier, home):
    assert verifier.verify("007", owner(5), SILENCE).reason == "digits_required"
    assert Customers(home).show("007").failures == 1


def test_the_command_names_the_file(verifier, tmp_path):
    phrase, answer = saved(tmp_path / "p.wav", synthetic("owner")[5]), tmp_path / "answer.wav"
    done = voiceline("verify", "007", phrase, "--digits", saved(answer, silence(3) + 1e-6))
    assert (done.returncode, done.stderr.startswith(f"{answer} is unusable")) == (1, True)


def test_takes_may_be_bytes_or_open_files(home, speaker, tmp_path):
    def data(take):
        return saved(tmp_path / "take.wav", take).read_bytes()

    verifier, takes = Verifier(home), [*map(data, synthetic("owner"))]
    digits = {string: io.BytesIO(data(speaker.say(string))) for string in ENROLMENT_DIGITS}
    with pytest.raises(InputError, match="take 2: is empty"):
        verifier.enrol("1", [takes[0], b"", takes[2]], digits=digits)
    for one in takes[0], "one.wav", tmp_path, io.BytesIO(takes[0]):
        with pytest.raises(InputError, match="as a list"):
            verifier.enrol("1", one, digits=digits)
    with pytest.raises(InputError, match="with its string"):
        verifier.enrol("1", takes[:5], digits=[*digits.values()])
    assert read_audio(takes[0]).rate == RATE
    verifier.enrol("1", takes[:5], digits=digits)
    answer = saved(tmp_path / "answer.wav", speaker.say(verifier.challenge("1")))
    with answer.open() as text, pytest.raises(InputError, match=r"answer\.wav is open as text"):
        verifier.verify("1", takes[5], digits=text)
    with pytest.raises(InputError, match="not a dict"):
        verifier.verify("1", {})
    with answer.open("rb") as file:
        assert verifier.verify("1", bytearray(takes[5]), digits=file)
