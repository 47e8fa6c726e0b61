"""Where callers are sent once the dialogue is over."""

import asyncio

import pytest
from sqlalchemy import text

from scripts.rigs.modem import rigged, run
from scripts.rigs.voices import synthetic
from voiceline import Customers
from voiceline.dsp.simulation.linemodel import LineModel
from voiceline.hardware.routes import Route, Transfer
from voiceline.hardware.simulation.caller import Caller
from voiceline.hardware.simulation.loopback import Loopback
from voiceline.ivr.calls.service import Service
from voiceline.store import calls

pytestmark = pytest.mark.settings(challenge=False)


class Switchboard(Loopback):
    """A loopback line that notes each transfer, with what the log said at that moment."""

    def __init__(self, home, moves, routes=tuple(Route), result=Transfer.DONE):
        super().__init__(Caller(moves, LineModel()))
        self.routes, self.result, self.home = dict.fromkeys(routes, "somewhere"), result, home
        self.transfers, self.said = [], ""

    def play(self, samples, caption):
        self.said = f"{self.said} {caption}".strip()
        super().play(samples, caption)

    async def transfer(self, route):
        self.transfers.append((route, logged(self.home, self.call_id).reason))
        return self.result


def logged(home, call):
    with home.store.reading() as tx:
        return calls.find(tx, call)


@pytest.fixture
def call(verifier, home):
    service = Service(home)

    def call(*moves, **line):
        asyncio.run(service.answer(line := Switchboard(home, moves, **line)))
        return line

    return call


def owner():
    return synthetic("owner")[5]


def test_an_accepted_caller_is_logged_asked_to_hold_and_transferred(call, home):
    line = call("007#", owner())
    assert line.transfers == [(Route.ACCEPTED, "match")]
    assert line.said.endswith("Your voice is verified. Please hold.")
    assert logged(home, line.call_id).transfer == "done"


@pytest.mark.parametrize(
    ("moves", "reason"),
    [
        (lambda: ["007#", *synthetic("stranger")], "mismatch"),
        (lambda: ["999#", *synthetic("stranger")], "unknown_customer"),
        (lambda: [], "gave_up"),
        (lambda: ["007#"], "silent"),
        (lambda: ["0"], "asked_for_help"),
        (lambda: ["0#"], "asked_for_help"),
        (lambda: ["007#", "0"], "asked_for_help"),
        (lambda: ["*007#", "0#"], "asked_for_help"),
        (lambda: ["*007#", "1#", "2#", "3#"], "wrong_code"),
    ],
)
def test_everyone_else_goes_to_a_person_and_nobody_is_told_goodbye(call, moves, reason):
    line = call(*moves())
    assert line.transfers == [(Route.HELP, reason)]
    assert line.said.endswith("Please hold.")
    assert "For help, press zero." in line.said
    assert "Goodbye" not in line.said
    assert "later" not in line.said


def test_a_fault_goes_to_a_person(call, home):
    with home.store.writing() as tx:
        tx.sql.execute(text("UPDATE voiceprints SET sealed = x'00'"))
    line = call("007#", owner())
    assert line.transfers == [(Route.HELP, "fault")]
    assert line.said.endswith("the service has a fault. Please hold.")


def test_a_line_with_no_person_offers_no_help_and_passes_on_only_the_accepted(call):
    line = call("0#", *synthetic("stranger"), routes=[Route.ACCEPTED])
    assert (line.transfers, "help" in line.said) == ([], False)
    assert line.said.endswith("could not be verified. Goodbye.")


def test_asking_for_help_after_a_rejected_take_does_not_undo_the_failure(call, home):
    assert call("007#", synthetic("stranger")[0], "0").transfers == [(Route.HELP, "mismatch")]
    assert Customers(home).show("007").failures == 1


@pytest.mark.parametrize("result", [Transfer.FAILED, Transfer.UNCONFIRMED])
def test_a_transfer_that_may_have_failed_is_explained_and_logged(call, home, result):
    line = call("007#", owner(), result=result)
    assert line.said.endswith("I could not put you through. Please call again later. Goodbye.")
    verdict = logged(home, line.call_id)
    assert (verdict.decision, verdict.transfer) == ("accept", result)
    # One that is not confirmed may have gone through, and must not be made twice.
    tried = [Route.ACCEPTED, Route.HELP] if result is Transfer.FAILED else [Route.ACCEPTED]
    assert [route for route, _ in line.transfers] == tried


def test_a_modem_transfers_by_hook_flash_and_fetches_the_caller_back_if_busy(
    verifier, home, tmp_path
):
    async def calls_in_turn():
        routes = {"transfer_to": "201", "help_to": "*9#"}
        async with rigged(Service(home), tmp_path / "modem", **routes) as rig:
            results = []
            again = ["007#", synthetic("owner")[6]], ("201",)
            for moves, busy in (["007#", owner()], ()), (["0#"], ()), (["0#"], ("*9#",)), again:
                verdict = await rig.phone(*moves, busy=busy)
                results.append((verdict.transfer, rig.scenario.transferred_to))
                seconds.append(rig.scenario.seconds)
            rig.modem.refuses += ("+VTS",)
            return [*results, ((await rig.phone("0#")).transfer, rig.scenario.transferred_to)]

    seconds = []
    assert run(calls_in_turn()) == [
        ("handed_over", "201"),
        ("handed_over", "*9#"),
        ("failed", None),
        ("diverted", "*9#"),
        ("failed", None),
    ]
    assert seconds[2] > seconds[1] + 3  # in which they hear the apology
