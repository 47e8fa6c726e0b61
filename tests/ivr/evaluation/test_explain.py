import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from sqlalchemy import text

from scripts.rigs.voices import Person, audio, by_ear, saved, synthetic
from tests.helpers import dump, phone, voiceline
from voiceline import Home, InputError, Settings, Verifier, explain
from voiceline.dsp.audio import RATE, Audio, silence
from voiceline.ivr.calls.service import Service
from voiceline.ivr.replay.driver import replay
from voiceline.ivr.settings import changed
from voiceline.ivr.simulation.synthetic import digit_speaker
from voiceline.store import recordings

OWNER, STRANGER = synthetic("owner"), synthetic("stranger")


@pytest.mark.parametrize("engine", ["aligned", "furui", "rosenberg"])
def test_the_terms_add_up_to_the_score_that_verify_gives_and_nothing_changes(home, engine):
    home.settings = changed(home.settings, engine=engine, adapt=False)
    verifier = Verifier(home)
    verifier.enrol("007", [audio(take) for take in OWNER[:5]])
    for take in map(audio, (OWNER[6], OWNER[7][:7000], STRANGER[0])):
        before = dump(home)
        found = explain(home, "007", take)
        assert dump(home) == before
        verdict, account = verifier.verify("007", take), found.takes[0].account
        assert (found.outcome.decision, found.outcome.score) == (verdict.decision, verdict.score)
        assert sum(account.terms.values()) == pytest.approx(verdict.score, abs=1e-5)
        assert (
            0.3 < min(account.warp.take) < max(account.warp.take) < len(take.samples) / RATE - 0.3
        )
    assert np.mean(account.warp.evidence) < 0
    assert found.as_html().count('<img src="data:image/svg+xml') == 2


def test_wrong_words_are_told_from_a_wrong_voice_but_not_in_the_verdict(verifier, home):
    for take, cause, reason in [
        (STRANGER[1], "wrong_voice", "mismatch"),
        (digit_speaker("owner").say("3816"), "wrong_words", "mismatch"),
        (OWNER[6][:7000], "part_of_phrase", "doubtful"),
        (OWNER[5], None, "match"),
    ]:
        assert explain(home, "007", audio(take)).cause == cause
        assert verifier.verify("007", audio(take)).reason == reason


def test_a_take_is_not_held_to_be_a_copy_of_itself_but_an_enrolled_one_is(verifier, home):
    for _ in range(2):
        verifier.verify("007", audio(OWNER[5]))
    found = explain(home, "007", audio(OWNER[5]))
    assert found.outcome.decision == "accept"
    assert "would be refused as a recording" in found.notes[0]
    assert explain(home, "007", audio(OWNER[0])).outcome.reason == "reused"


def test_a_take_that_the_first_release_heard_is_judged_as_that_claim(home_folder, tmp_path):
    shutil.copytree(Path(__file__).parents[2] / "store" / "format-1", home_folder)
    with Home(settings=Settings(voiceprint_idle_days=100_000)) as home:
        with home.store.reading() as tx:
            [(_, wav)] = recordings.each(tx)
        (call := tmp_path / "call.wav").write_bytes(wav)
        assert replay(home, call).accepted
        # The fixture's only claim was a call. So pass off 002's enrolment as a claim with files.
        with home.store.writing() as tx:
            tx.sql.execute(text("UPDATE calls SET line = 'command', customer = '002'"))
            tx.sql.execute(text("UPDATE fingerprints SET call = 1 WHERE customer = '002'"))
        take = audio(OWNER[0])
        found = explain(home, "002", take)
        assert found.outcome.decision == "accept"
        assert "logged accept (match)" in found.notes[0]
        assert explain(home, "002", audio(OWNER[0], 1)).outcome.reason == "reused"
        assert explain(home, "003", take).outcome.reason == "reused"
        assert Verifier(home).verify("002", take).reason == "reused"


@pytest.mark.parametrize(
    ("samples", "flaw"),
    [(silence(2), "silent"), (silence(0.001), "short"), ((30 * OWNER[5]).clip(-1, 1), "clipped")],
)
def test_an_unusable_take_gets_a_page_that_names_its_flaw(verifier, home, samples, flaw):
    found = explain(home, "007", Audio(samples, RATE))
    assert (found.outcome.reason, found.takes[0].account) == (flaw, None)
    assert f"{found.outcome.reason.meaning}, so this take was not judged" in found.as_html()


@pytest.mark.slow
def test_digits_are_explained_from_files_and_from_a_recorded_call(home, tmp_path):
    home.settings = changed(home.settings, record_calls=True)
    owner, stranger = Person.synthetic("owner"), Person.synthetic("stranger")
    owner.enrol(Verifier(home), "007")
    phrase = audio(owner.say())
    for speaker, said, reason, cause in [
        (owner, "12345", "match", None),
        (owner, "67890", "wrong_digits", None),
        (stranger, "12345", "mismatch", "voice_in_digits"),
    ]:
        found = explain(home, "007", phrase, digits=("12345", audio(speaker.say(said))))
        assert (found.outcome.reason, found.cause) == (reason, cause)
    assert "needs the digits too" in explain(home, "007", phrase).notes[0]

    live = phone(Service(home), "007#", *by_ear(stranger.say))
    with home.store.reading() as tx:
        [(_, wav)] = recordings.each(tx)
    (call := tmp_path / "call.wav").write_bytes(wav)
    before = dump(home)
    done = voiceline("explain", call, "--json", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    found = json.loads(done.stdout)
    assert (found["reason"], found["score"]) == (live.reason, pytest.approx(live.score, abs=0.2))
    assert [take["factor"] for take in found["takes"]] == ["phrase", "digits"] * 2
    assert (tmp_path / "explanation.html").read_text().count("<img ") == 6
    assert dump(home) == before


def test_a_take_needs_an_enrolled_customer(verifier, home, tmp_path):
    take = saved(tmp_path / "take.wav", OWNER[5])
    for customer, cause in (None, "give the customer's ID"), ("008", "no customer 008"):
        with pytest.raises(InputError, match=cause):
            explain(home, customer, take)
