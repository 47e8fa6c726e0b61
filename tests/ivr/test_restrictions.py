"""Suspension, end dates and hours, in calls and in claims from files. The voices are synthetic."""

import asyncio
from datetime import timedelta

import numpy as np
import pytest

from scripts.rigs.voices import audio, synthetic
from tests.helpers import enrol_with_digits, on_both_databases, phone
from voiceline import Customers, Groups, InputError, Verifier, replay
from voiceline.dsp.simulation.linemodel import LineModel
from voiceline.hardware.simulation.caller import Caller
from voiceline.hardware.simulation.loopback import Loopback
from voiceline.ivr.admin.customers import status_of
from voiceline.ivr.calls.service import Service
from voiceline.ivr.simulation.synthetic import digit_speaker
from voiceline.ivr.verification import judging
from voiceline.store import recordings

phrase_alone = pytest.mark.settings(challenge=False, pin=False)


def owner(take):
    return synthetic("owner")[take]


def stranger(take):
    return synthetic("stranger")[take]


def in_an_hour(home):
    start = home.now() + timedelta(hours=1)
    return f"daily {start:%H:%M}-{start + timedelta(hours=2):%H:%M} UTC"


def heard(home, *moves):
    line = Loopback(Caller(moves, LineModel()))
    return asyncio.run(Service(home).answer(line)).reason, line.sides[:, 1]


@pytest.fixture
def people(home):
    return Customers(home)


@on_both_databases
def test_each_restriction_has_its_reason_and_can_be_lifted(verifier, home, people, clock):
    def refusal():
        verdict = verifier.verify("007", audio(stranger(0)))
        assert (verdict.decision, verdict.score) == ("reject", None)
        return verdict.reason, status_of(people.show("007"), home)

    Groups(home).set("Night shift", in_an_hour(home))
    people.edit("007", group="night SHIFT", ends=home.now() + timedelta(minutes=1))
    assert refusal() == ("outside_hours", "enrolled")
    clock.advance(minutes=1)
    assert refusal() == ("ended", "ended")
    people.suspend("007")
    people.unlock("007")
    assert refusal() == ("suspended", "suspended")
    people.resume("007")
    people.edit("007", ends="none", hours="always")
    assert verifier.verify("007", audio(owner(5))).accepted
    people.edit("007", hours="none")
    assert refusal() == ("outside_hours", "enrolled")


@phrase_alone
def test_refusals_leave_no_lock_out_for_opening_time(verifier, home, people, clock):
    people.edit("007", hours=in_an_hour(home))
    clock.advance(minutes=58)
    for _ in range(6):
        assert verifier.verify("007", audio(stranger(0))).reason == "outside_hours"
    assert phone(Service(home), "007#", owner(5), None).reason == "outside_hours"
    phone(Service(home), "007#", (owner(7) * 30).clip(-1, 1), None)
    assert people.show("007").failures == 0
    clock.advance(minutes=2)
    assert verifier.verify("007", audio(owner(5))).reason == "reused"
    assert verifier.verify("007", audio(owner(6))).accepted


def test_a_call_begun_too_early_stays_refused_so_nobody_picks_their_digits(home, people, clock):
    enrol_with_digits(home, "007", digits := digit_speaker("owner"))
    people.edit("007", hours=in_an_hour(home))

    def after_opening(prompt):
        clock.advance(hours=1)
        return digits(prompt)

    service = Service(home)
    assert phone(service, "007#", owner(5), after_opening, None).reason == "outside_hours"
    assert phone(service, "007#", owner(6), digits).accepted


def test_a_suspension_stops_a_call_that_is_under_way(home, people):
    enrol_with_digits(home, "007", digits := digit_speaker("owner"))

    def once_suspended(prompt):
        people.suspend("007")
        return digits(prompt)

    assert phone(Service(home), "007#", owner(5), once_suspended, None).reason == "suspended"


def test_a_refused_owner_and_a_refused_stranger_cost_the_same_work(verifier, people, monkeypatch):
    checked = []
    monkeypatch.setattr(judging, "is_recording", lambda *_: checked.append(1))
    people.suspend("007")
    for count, take in enumerate([owner(5), stranger(0)], 1):
        verifier.verify("007", audio(take))
        assert len(checked) == count


@phrase_alone
def test_a_restricted_caller_hears_what_anyone_else_does(verifier, home, people):
    moves = "007#", owner(5), owner(6)
    people.suspend("007")
    reason, sound = heard(home, *moves)
    people.delete("007")
    other_reason, other_sound = heard(home, *moves)
    assert (reason, other_reason) == ("suspended", "unknown_customer")
    assert np.array_equal(sound, other_sound)


@phrase_alone
def test_a_suspended_customers_code_sounds_wrong_and_works_once_they_are_resumed(home, people):
    code = people.add("42").digits
    keys = f"*42#{code}#", f"{code}#", f"{code}#"
    people.suspend("42")
    reason, sound = heard(home, *keys)
    assert (reason, people.show("42").failures) == ("suspended", 0)
    people.resume("42")

    def suspended_meanwhile(_):
        people.suspend("42")
        return owner(4)

    start = f"*42#{code}#1", *synthetic("owner")[:4]
    assert phone(Service(home), *start, suspended_meanwhile).reason == "suspended"
    assert not people.show("42").enrolled_at
    people.resume("42")
    assert phone(Service(home), *start, owner(4)).decision == "enrolled"
    people.new_code("42")  # or there is nothing to guess, and no lock-out
    other_reason, other_sound = heard(home, *keys)
    assert other_reason == "wrong_code"
    assert np.array_equal(sound, other_sound)
    people.new_code("42")  # wrong codes count only while one is open
    for _ in range(2):
        heard(home, *keys)
    reason, other_sound = heard(home, *keys)
    assert (reason, np.array_equal(sound, other_sound)) == ("locked", True)
    people.delete("42")
    reason, other_sound = heard(home, *keys)
    assert (reason, np.array_equal(sound, other_sound)) == ("unknown_customer", True)


def test_neither_a_reset_nor_an_enrolment_lifts_a_suspension(home, people):
    people.add("007")
    people.suspend("007")
    people.reset("007")
    Verifier(home).enrol("007", [audio(owner(take)) for take in range(3)])
    assert Verifier(home).verify("007", audio(owner(5))).reason == "suspended"


@pytest.mark.settings(challenge=False, record_calls=True)
def test_a_recorded_call_is_replayed_with_the_hours_of_its_time(verifier, home, people, tmp_path):
    assert phone(Service(home), "007#", owner(5)).accepted
    people.edit("007", hours=in_an_hour(home))
    with home.store.reading() as tx:
        ((_, wav),) = recordings.each(tx, "007")
    (tmp_path / "call.wav").write_bytes(wav)
    assert replay(home, tmp_path / "call.wav").accepted


def test_no_slip_leaves_somebody_without_their_hours(home, people):
    groups = Groups(home)
    groups.set("lab", "mon 08:00-09:00", "UTC")
    people.add("1", group="Lab", ends="2030-01-01")
    for slip in {"group": "lba"}, {"group": ""}, {"hours": ""}, {"ends": ""}, {}:
        with pytest.raises(InputError):
            people.edit("1", **slip)
    with pytest.raises(InputError, match="still has members"):
        groups.delete("lab")
    assert groups.set("LAB", "always") == ("lab", "always", 1)
    people.edit("1", group="none")
    groups.delete("lab")
    assert groups.all() == []
