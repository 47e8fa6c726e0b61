"""However callers behave, what they hear says nothing of the ID for which they are refused."""

import asyncio
from dataclasses import replace

import numpy as np
import pytest

from scripts.rigs.voices import PIN, Person, audio, synthetic
from tests import habits
from tests.helpers import Clock
from voiceline import Customers, Home, Simulator, Verifier
from voiceline.hardware.simulation.loopback import Loopback
from voiceline.ivr.calls.service import Service
from voiceline.ivr.dialogue.table import TRIES
from voiceline.ivr.verification.backend import DialogueBackend
from voiceline.ivr.verification.circumstances import Circumstances

REASONS = {
    "1001": "unknown_customer",
    "1002": "locked",
    "1003": "held",
    "1004": "suspended",
    "1005": "not_enrolled",
    "1006": "no_digits",
}
WITHOUT_A_PIN, ENROLLED = "1007", "1008"


class SameDigits(Circumstances):
    def draw_digits(self):
        return "25903"


@pytest.fixture(scope="module")
def simulator(tmp_path_factory):
    with Home(tmp_path_factory.mktemp("home"), clock=Clock()) as home, Simulator(home) as simulator:
        verifier, people = Verifier(home), Customers(home)
        for id in "1002", "1003", "1004", WITHOUT_A_PIN, ENROLLED:
            people.add(id, "Sample Name")
            simulator.enrol(id, Person.synthetic("owner"), pin=None if id == WITHOUT_A_PIN else PIN)
        while verifier.verify("1002", audio(synthetic("stranger")[0])).reason != "locked":
            pass
        people.import_list(b"id,name\n1003,Other Person\n", update=True)
        people.suspend("1004")
        people.add("1005")
        verifier.enrol("1006", [audio(take) for take in synthetic("owner")[:5]], pin=PIN)
        yield simulator


@pytest.mark.slow
@pytest.mark.parametrize("owner", habits.OWNERS, ids=["hasty", "hesitant", "muddled"])
def test_a_stranger_with_habits_hears_the_same_call_whatever_the_id(simulator, owner):
    def call(id):
        keys, *answers = replace(owner, id=id).steps(Person.synthetic("stranger"))
        caller = simulator.caller([keys, *answers * TRIES], owner.line)
        service = Service(simulator.home)
        service.backend = DialogueBackend(simulator.home.for_rehearsal(), SameDigits())
        return asyncio.run(service.answer(Loopback(caller))), caller.sides[:, 1]

    calls = {id: call(id) for id in (*REASONS, WITHOUT_A_PIN, ENROLLED)}
    assert {id: calls[id][0].reason for id in REASONS} == REASONS
    for id, (verdict, heard) in calls.items():
        assert (verdict.decision, verdict.takes) == ("reject", TRIES), id
        assert np.array_equal(heard, calls["1001"][1]), id
