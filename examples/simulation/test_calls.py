"""Scripted calls as tests: pytest test_calls.py"""

import pytest

from voiceline import HangUp, LineModel, Simulator, Speaker


@pytest.fixture
def owner():
    return Speaker.synthetic("owner")


@pytest.fixture
def simulator(owner):
    with Simulator() as simulator:
        simulator.enrol("007", owner)
        yield simulator


def test_the_owner_gets_in_over_a_mobile_codec(simulator, owner):
    call = simulator.call("007#", owner, line=LineModel(codec="gsm"))
    assert call.verdict.accepted, call


def test_a_recording_of_the_owner_has_the_wrong_digits(simulator, owner):
    call = simulator.call("007#", owner.say(), owner.say("38160"), HangUp())
    assert call.verdict.reason == "wrong_digits", call
