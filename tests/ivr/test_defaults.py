"""Who gets in on a line under the default settings, and what a call leaves behind."""

import asyncio
import io

import pytest

from scripts.rigs.voices import Person, audio, by_ear, synthetic
from tests.helpers import dump, phone
from voiceline import (
    Calls,
    Customers,
    LineModel,
    Simulator,
    Speaker,
    Verifier,
    decode_keys,
    read_audio,
    recent_alerts,
    replay,
)
from voiceline.dsp.signalling.tones import key_tones
from voiceline.hardware.simulation.caller import Caller
from voiceline.hardware.simulation.loopback import Loopback
from voiceline.ivr.calls.service import Service
from voiceline.store import recordings

PIN, NUMBER = "83914", "+441632960123"


@pytest.fixture
def owner():
    return Person.synthetic("owner")


@pytest.fixture
def simulator(home):
    with Simulator(home) as simulator:
        yield simulator


def test_whoever_enrols_on_a_line_chooses_a_pin_and_then_needs_it(home, simulator, owner):
    code, pin = Customers(home).add("7").digits, f"{PIN}#"
    assert simulator.call("*", "7#", f"{code}#", "1", owner, pin, pin).verdict.reason == "enrolled"
    clone = simulator.call("7#", owner.afresh(), "55021#", owner.afresh(1), "#", keep=False)
    assert (bool(clone), clone.verdict.reason) == (False, "wrong_pin")
    assert simulator.call("7#", owner, pin).verdict.factors == ("phrase", "digits", "pin")


def test_a_customer_with_no_pin_keeps_both_tries_among_those_who_have_one(simulator, owner):
    simulator.enrol("7", owner)
    simulator.enrol("8", Speaker.synthetic("owner"), pin=PIN)
    first = simulator.call("7#", owner.afresh(), keep=False)
    assert (bool(first), "PIN" in str(first)) == (True, False)
    slip = owner.say(), owner.say("01234")
    assert simulator.call("7#", *slip, "#", owner, seed=1).verdict.takes == 2
    assert Calls(simulator.home).search()[0].accepted


@pytest.mark.settings(record_calls=True)
def test_a_customer_without_digits_gets_in_by_file_but_not_on_a_line(verifier, home, tmp_path):
    takes = synthetic("owner")
    assert phone(Service(home), "007#", takes[5], takes[5], None).reason == "no_digits"
    assert verifier.verify("007", audio(takes[6]))
    with home.store.reading() as tx:
        [(_, wav)] = recordings.each(tx)
    (tmp_path / "call.wav").write_bytes(wav)
    assert replay(home, tmp_path / "call.wav").reason == "no_digits"


def test_only_a_temporary_home_simulates_customers_without_digits(home):
    for where, reason in (None, "match"), (home, "no_digits"):
        with Simulator(where) as simulator:
            simulator.enrol("7", speaker := Speaker(synthetic("owner")))
            assert simulator.call("7#", speaker).verdict.reason == reason


def test_codes_for_all_reach_those_who_have_no_digits(verifier, home, owner):
    owner.enrol(verifier, "008")
    assert [invitation.id for invitation in Customers(home).invite_all()] == ["007"]


def test_a_service_says_who_cannot_get_in_as_it_starts(verifier, home, caplog):
    async def start():
        async with Service(home).running([]):
            pass

    asyncio.run(start())
    assert "1 has no digits, and cannot get in on a line or at a kiosk: 007" in caplog.text


@pytest.mark.settings(voice_alerts=False)  # one voice stands for eight people
@pytest.mark.parametrize("known", [False, True])
@pytest.mark.parametrize("habit", ["hangs up", "shouts and hangs up", "guesses a code"])
def test_failures_raise_the_same_alerts_whether_or_not_the_ids_exist(home, owner, known, habit):
    ids, service, take = [str(id) for id in range(100, 108)], Service(home), owner.say()
    for id in ids if known else ():
        owner.afresh().enrol(Verifier(home), id)
    for id in ids:
        moves = {
            "hangs up": [f"{id}#", take],
            "shouts and hangs up": [f"{id}#", (take * 30).clip(-1, 1)],
            "guesses a code": ["*", f"{id}#", "12345678#"],
        }
        line = Loopback(Caller([*moves[habit], None], LineModel()))
        line.caller_id = NUMBER
        asyncio.run(service.answer(line))
    assert [alert.alert for alert in recent_alerts(home)] == ["many_ids"]
    assert service.monitor.wait_for(NUMBER) == 2


def test_wrong_codes_lock_only_a_customer_who_has_a_code_to_guess(verifier, home, clock):
    service, people = Service(home), Customers(home)

    def failures_after_guessing():
        phone(service, "*", "007#", *["12345678#"] * 3)
        return people.show("007").failures

    assert failures_after_guessing() == 0
    people.new_code("007")
    assert failures_after_guessing() == 3
    clock.advance(days=2)
    assert failures_after_guessing() == 3


@pytest.mark.settings(record_calls=True, pin=False)
@pytest.mark.parametrize("slip", ["{code}#", "7{code}#", "{code}7#", "*7{code}#", "7#{code}#"])
def test_a_code_keyed_in_the_wrong_place_is_kept_nowhere(home, owner, slip):
    code = Customers(home).add("7").digits
    verdict = phone(Service(home), slip.format(code=code), key_tones(code), *by_ear(owner.say, 2))
    assert code not in repr([verdict, dump(home)["calls"]])
    with home.store.reading() as tx:
        heard = [decode_keys(read_audio(io.BytesIO(wav)).at()) for _, wav in recordings.each(tx)]
    assert heard == ([[]] if slip.startswith("7#") else [])


def test_a_long_id_is_logged_if_it_is_a_customers(home, owner):
    Customers(home).add("123456789")
    assert phone(Service(home), "123456789#", None).customer == "123456789"


@pytest.mark.settings(record_calls=True)
def test_a_call_that_leaves_no_trace_is_not_recorded(simulator, owner, caplog):
    simulator.enrol("7", owner)
    assert simulator.call("7#", owner, keep=False)
    assert "could not be logged" not in caplog.text
