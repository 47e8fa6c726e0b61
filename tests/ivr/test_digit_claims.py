"""Digits and PINs in claims made with files, from Python and the command line."""

import json
import shutil
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest
from sqlalchemy import text

from scripts.rigs.voices import audio, saved, synthetic
from tests.helpers import ENROLMENT_DIGITS, dump, enrol_with_digits, on_both_databases, voiceline
from voiceline import (
    Audio,
    Calls,
    Customers,
    Home,
    InputError,
    Settings,
    Verifier,
    explain,
    recent_alerts,
)
from voiceline.dsp.audio import RATE, silence
from voiceline.ivr.admin.doctor import examine
from voiceline.ivr.admin.expiry import expire
from voiceline.ivr.settings import changed
from voiceline.ivr.simulation.synthetic import digit_speaker
from voiceline.ivr.verification.challenges import open_challenge
from voiceline.ivr.verification.digits import draw_digits, draw_enrolment
from voiceline.ivr.verification.pin import hash_pin, is_weak, pin_matches

PIN = "83914"


@pytest.fixture
def speaker():
    return digit_speaker("owner")


@pytest.fixture
def verifier(home, speaker):
    enrol_with_digits(home, "007", speaker)
    return Verifier(home)


def owner(take):
    return audio(synthetic("owner")[take])


def said(verdict):
    return verdict.decision, verdict.reason


def claim(verifier, speaker, take=5, id="007", **more):
    return verifier.verify(
        id, owner(take), digits=audio(speaker.say(verifier.challenge(id))), **more
    )


def test_digits_are_five_different_ones_and_each_place_takes_every_value():
    drawn = [draw_digits() for _ in range(2000)]
    assert {len(set(digits)) for digits in drawn} == {5}
    assert len({pair for digits in drawn for pair in enumerate(digits)}) == 50
    assert set(Counter("".join(draw_enrolment())).values()) == {3}


@on_both_databases
def test_a_challenge_is_good_for_one_claim(verifier, speaker):
    digits = verifier.challenge("007")
    takes = [(owner(take), audio(speaker.say(digits))) for take in (5, 6, 7)]
    with ThreadPoolExecutor(3) as pool:
        verdicts = pool.map(lambda pair: verifier.verify("007", pair[0], digits=pair[1]), takes)
        assert Counter(map(said, verdicts)) == {
            ("accept", "match"): 1,
            ("reject", "no_challenge"): 2,
        }


@pytest.mark.parametrize(
    ("seconds", "reason"), [(119, "match"), (120, "no_challenge"), (-60, "no_challenge")]
)
def test_a_challenge_lasts_two_minutes(verifier, speaker, clock, seconds, reason):
    answer = audio(speaker.say(verifier.challenge("007")))
    clock.advance(seconds=seconds)
    assert verifier.verify("007", owner(5), digits=answer).reason == reason


def test_a_new_challenge_replaces_the_last_and_an_unusable_answer_leaves_it_open(verifier, speaker):
    old = verifier.challenge("007")
    while (new := verifier.challenge("007")) == old:
        pass
    assert verifier.verify("007", owner(5), digits=audio(speaker.say(old))).reason == "wrong_digits"
    new = verifier.challenge("007")
    assert said(verifier.verify("007", owner(6), digits=Audio(silence(3), RATE))) == (
        "retry",
        "silent",
    )
    assert verifier.verify("007", owner(7), digits=audio(speaker.say(new))).reason == "match"


@pytest.mark.parametrize("spoil", [False, True])
def test_waiting_for_the_digits_of_a_recording_gains_no_more_than_guessing(
    verifier, home, clock, spoil
):
    drawn = 0
    for _ in range(10 * 60):
        with suppress(InputError):
            open_challenge(home, "007", "command")
            drawn += 1
            if spoil:
                verifier.verify("007", Audio(silence(3), RATE), digits=Audio(silence(3), RATE))
        clock.advance(minutes=1)
    assert drawn == 15  # five free, and then one for each doubling of the wait
    assert len(Calls(home).search(reason="unanswered")) == Customers(home).show("007").failures
    assert {alert.alert for alert in recent_alerts(home)} == {"lock_out"}


def test_a_claim_that_forgets_the_digits_is_one_failure_and_not_two(verifier, home):
    verifier.challenge("007")
    assert verifier.verify("007", owner(5)).reason == "digits_required"
    verifier.challenge("007")
    assert Customers(home).show("007").failures == 1


def test_the_command_gives_a_locked_id_no_digits(verifier, speaker, clock):
    for _ in range(5):
        verifier.challenge("007")
    done = voiceline("challenge", "007")
    assert (done.returncode, done.stdout, "locked out" in done.stderr) == (2, "", True)
    clock.advance(minutes=10)
    assert claim(verifier, speaker)


def test_digits_drawn_in_a_lock_out_neither_succeed_after_it_nor_prolong_it(
    verifier, home, speaker, clock
):
    for _ in range(6):
        digits = verifier.challenge("007")
    clock.advance(seconds=31)
    assert verifier.verify("007", owner(6), digits=audio(speaker.say(digits))).reason == "locked"
    assert Customers(home).show("007").failures == 5
    assert claim(verifier, speaker)


def test_a_challenge_drawn_while_suspended_is_of_no_use_afterwards(verifier, home, speaker):
    Customers(home).suspend("007")
    answer = audio(speaker.say(verifier.challenge("007")))
    Customers(home).resume("007")
    assert verifier.verify("007", owner(5), digits=answer).reason == "no_challenge"


def test_an_unknown_id_gets_a_challenge_like_any_other(verifier, speaker):
    assert claim(verifier, speaker, id="999").reason == "unknown_customer"


def test_a_customer_with_digits_is_never_accepted_without_them(verifier, home):
    verdict = verifier.verify("007", owner(5), owner(6))
    assert (*said(verdict), verdict.score) == ("incomplete", "digits_required", None)
    verifier.enrol("007", [owner(take) for take in range(3)], replace=True)
    assert verifier.verify("007", owner(7)).reason == "digits_required"


@pytest.mark.parametrize("engine", ["furui", "rosenberg"])
def test_digits_guard_a_phrase_of_the_papers_engines_too(home, speaker, engine):
    home.settings = changed(home.settings, engine=engine)
    enrol_with_digits(home, "1", speaker)
    verifier = Verifier(home)
    assert not claim(verifier, digit_speaker("stranger"), 5, "1").accepted
    assert any(claim(verifier, speaker, take, "1").accepted for take in (6, 7))


def test_digits_adapt_and_are_exported_but_never_the_pin(home, speaker):
    enrol_with_digits(home, "007", speaker, pin=PIN)
    before = Customers(home).export("007")
    assert claim(Verifier(home), speaker, pin=PIN).accepted
    after = Customers(home).export("007")
    assert before["digits_template"] not in (None, after["digits_template"])
    assert after["has_pin"]
    assert "$" not in json.dumps(after)


@pytest.mark.parametrize("how", ["reset", "delete", "expire"])
def test_digits_and_pin_go_when_the_voiceprint_does(home, speaker, clock, how):
    enrol_with_digits(home, "007", speaker, pin=PIN)
    if how == "expire":
        clock.advance(days=4 * 365)
        expire(home, trust_clock=True)
    else:
        getattr(Customers(home), how)("007")
    assert [dump(home)[table] for table in ("voiceprints", "digit_templates", "pins")] == [[]] * 3


@pytest.mark.parametrize(
    ("strings", "cause"),
    [
        (ENROLMENT_DIGITS[:5], "needs 6 strings .* but 5 came"),
        (("38160", "72945", "50817", "49263", "61592", "07431"), "but 8 came less often"),
        (("3816", *ENROLMENT_DIGITS[1:]), "each string is 5 digits"),
    ],
)
def test_an_enrolment_needs_six_strings_that_hold_every_digit(home, speaker, strings, cause):
    digits = {string: audio(speaker.say(string)) for string in strings}
    with pytest.raises(InputError, match=cause):
        Verifier(home).enrol("1", [owner(take) for take in range(3)], digits=digits)
    assert Customers(home).search() == []


def test_a_string_that_is_not_what_its_label_says_is_named(home, speaker):
    digits = {string: audio(speaker.say(string)) for string in ENROLMENT_DIGITS}
    digits["50817"] = audio(speaker.say("92463"))
    with pytest.raises(InputError, match="take 50817 does not sound like 50817"):
        Verifier(home).enrol("1", [owner(take) for take in range(3)], digits=digits)


def test_whoever_has_a_pin_needs_it_in_a_claim_with_files(home, speaker):
    enrol_with_digits(home, "007", speaker, pin=PIN)
    verifier = Verifier(home)
    assert said(claim(verifier, speaker, 5)) == ("incomplete", "pin_required")
    assert said(claim(verifier, speaker, 6, pin="55021")) == ("reject", "wrong_pin")
    assert Customers(home).show("007").failures == 2
    assert claim(verifier, speaker, 7, pin=PIN).factors == ("phrase", "digits", "pin")


@pytest.mark.settings(pin=True)
def test_a_service_that_insists_on_pins_enrols_nobody_without(home):
    with pytest.raises(InputError, match="uses PINs"):
        Verifier(home).enrol("1", [owner(take) for take in range(3)])


@pytest.mark.parametrize("pin", [None, False])
def test_a_factor_that_cannot_be_checked_is_never_ignored(home, speaker, pin):
    home.settings = changed(home.settings, pin=pin)
    verifier = Verifier(home)
    verifier.enrol("1", [owner(take) for take in range(5)])
    assert said(claim(verifier, digit_speaker("stranger"), 5, "1")) == ("reject", "no_digits")
    assert said(verifier.verify("1", owner(6), pin=PIN)) == ("reject", "no_pin")
    assert verifier.verify("1", owner(7)).factors == ("phrase",)


@pytest.mark.settings(challenge=False, pin=False)
def test_a_factor_that_is_given_is_checked_even_if_it_is_turned_off(home, speaker):
    enrol_with_digits(home, "007", speaker, pin=PIN)
    verifier = Verifier(home)
    assert not claim(verifier, digit_speaker("stranger"), 5)
    assert verifier.verify("007", owner(6), pin="55021").reason == "wrong_pin"
    assert verifier.verify("007", owner(7))


def test_only_an_accept_is_true(verifier, home, speaker):
    stranger = audio(synthetic("stranger")[0])
    assert [bool(explain(home, "007", take)) for take in (stranger, owner(7))] == [False, True]
    assert not verifier.verify("007", owner(5))
    assert not verifier.verify("999", owner(5))
    assert not claim(verifier, digit_speaker("stranger"), 6)
    assert claim(verifier, speaker, 7)


@pytest.mark.parametrize(
    "pin", ["", "839", "8" * 13, "1111", "1234", "7890", "4321", "1212", "839839", "2580", "1976"]
)
def test_a_trivial_pin_is_refused(pin):
    assert is_weak(pin, "01976")
    assert not is_weak(PIN, "01976")


def test_each_hash_of_a_pin_has_its_own_salt():
    one, two = hash_pin(PIN), hash_pin(PIN)
    assert one != two
    assert [pin_matches(pin, one) for pin in (PIN, PIN[:-1], "")] == [True, False, False]
    assert not pin_matches(PIN, None)


def findings(home):
    return {subject: (ok, detail) for subject, ok, detail, _ in examine(home)}


def test_doctor_points_out_who_has_no_digits_or_no_pin(verifier, home):
    verifier.enrol("008", [owner(take) for take in range(3)])
    ok, detail = findings(home)["factors"]
    assert ok
    assert "1 has no digits, and cannot get in on a line or at a kiosk: 008." in detail
    assert "2 have no PIN, so a clone of their voice could get in: 007, 008." in detail
    home.settings = changed(home.settings, pin=True)
    ok, detail = findings(home)["factors"]
    assert (ok, "no PIN, and cannot get in: 007, 008" in detail) == (False, True)


@pytest.mark.parametrize("change", ["engine = 'lost'", "version = 99"])
def test_doctor_does_not_call_a_voiceprint_of_an_unknown_engine_damaged(verifier, home, change):
    with home.store.writing() as tx:
        tx.sql.execute(text(f"UPDATE voiceprints SET {change}"))
    ok, detail = findings(home)["voiceprints"]
    assert (ok, "not installed" in detail) == (False, True)
    assert "damaged" not in detail
    assert "reset" not in detail


def test_a_customer_of_format_1_gets_in_on_the_phrase_and_can_add_digits(home_folder, speaker):
    shutil.copytree(Path(__file__).parents[1] / "store" / "format-1", home_folder)
    with Home(settings=Settings(voiceprint_idle_days=100_000)) as home:
        verdict = Verifier(home).verify("001", owner(6))
        assert (verdict.accepted, verdict.factors) == (True, ("phrase",))
        enrol_with_digits(home, "001", speaker, replace=True)
        assert claim(Verifier(home), speaker, 7, "001").factors == ("phrase", "digits")


def test_the_list_points_out_a_missing_pin_only_where_pins_are_used(home, speaker, monkeypatch):
    enrol_with_digits(home, "007", speaker)
    assert "phrase, digits, no PIN" in voiceline("customer", "list").stdout
    monkeypatch.setenv("VOICELINE_PIN", "false")
    assert "PIN" not in voiceline("customer", "list").stdout


@pytest.mark.slow
@pytest.mark.settings(pin=True)
def test_the_commands_enrol_challenge_and_verify(tmp_path, speaker):
    takes = [saved(tmp_path / f"{n}.wav", take) for n, take in enumerate(synthetic("owner"))]
    strings = [f"{s}={saved(tmp_path / f'{s}.wav', speaker.say(s))}" for s in ENROLMENT_DIGITS]
    done = voiceline("enrol", "007", *takes[:5], "--pin", "--digits", *strings, input=PIN)
    assert done.stdout == "007: enrolled from 5 takes and 6 strings of digits\n"
    assert "phrase, digits, PIN" in voiceline("customer", "list").stdout

    done = voiceline("verify", "007", takes[5], "--pin", PIN)
    assert ("takes no value" in done.stderr, PIN in done.stderr) == (True, False)
    done = voiceline("verify", "007", takes[5])
    assert (done.returncode, "voiceline challenge 007" in done.stderr) == (1, True)
    answer = saved(tmp_path / "a.wav", speaker.say(voiceline("challenge", "007").stdout.strip()))
    done = voiceline("verify", "007", takes[6], "--digits", f"62931={answer}")
    assert (done.returncode, f"just the file, as --digits {answer}:" in done.stderr) == (2, True)
    done = voiceline("verify", "007", takes[6], "--digits", answer, "--pin", "--json", input=PIN)
    assert (done.returncode, json.loads(done.stdout)["factors"]) == (0, ["phrase", "digits", "pin"])
