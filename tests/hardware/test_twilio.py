"""The Twilio line against a stand-in on loopback. It has never met the real service."""

import asyncio
import gc
import weakref

import pytest
from websockets import ConnectionClosed, InvalidStatus

from scripts.rigs.needs import need_module
from scripts.rigs.voices import Person, claiming, enrolling, synthetic
from tests import habits
from tests.helpers import PATIENCE, enrol_with_digits
from voiceline import Customers, InputError
from voiceline.dsp.simulation.linemodel import LineModel
from voiceline.hardware.simulation.caller import Caller
from voiceline.hardware.twilio.line import TwilioLine
from voiceline.hardware.twilio.settings import TwilioSettings
from voiceline.ivr.calls.service import Service
from voiceline.ivr.dialogue.messages import Ask
from voiceline.ivr.settings import changed
from voiceline.ivr.simulation.synthetic import digit_speaker

need_module("twilio")
from scripts.rigs.twilio import TOKEN, URL, TwilioCall  # noqa: E402

AGENT, HELP = [("Dial", "+15550111")], [("Dial", None), ("Sip", "sip:help@pbx.example")]
SETTINGS = TwilioSettings(
    listen="127.0.0.1:0",
    url=URL,
    auth_token=TOKEN,
    transfer_to="+15550111",
    help_to="sip:help@pbx.example",
)


def is_busy(call):
    return isinstance(call.dialogue.step.then, Ask) or not (call.caption or call.event)


class Rig:
    def __init__(self, service, line):
        self.service, self.line, self.verdicts = service, line, asyncio.Queue()
        service.watchers.append(lambda call: call.ended and self.verdicts.put_nowait(call.verdict))

    def call(self, **options):
        call = TwilioCall(self.line.address, **options)
        call.keep_pace = self.keep_pace
        return call

    async def keep_pace(self):
        """Time stands still while the service is busy, so a slow machine changes nothing."""
        for _ in range(4):
            await asyncio.sleep(0)
        while any(map(is_busy, self.service.calls)):  # noqa: ASYNC110
            await asyncio.sleep(0.002)

    async def streaming(self, **options):
        call = self.call()
        await call.ring()
        await call.open_stream(**options)
        return call

    async def phone(self, *moves, **options):
        call = await self.streaming()
        await call.talk(Caller(moves, LineModel()), **options)
        return call, await self.verdicts.get()


@pytest.fixture
def digits():
    return digit_speaker("owner")


@pytest.fixture
def run(home, digits, monkeypatch):
    monkeypatch.setattr("voiceline.hardware.twilio.line.LINGER", 0)
    monkeypatch.setattr("voiceline.ivr.calls.call.STALL", PATIENCE)
    enrol_with_digits(home, "007", digits)

    def run(story, **settings):
        async def main():
            service, line = Service(home), TwilioLine(changed(SETTINGS, **settings))
            async with service.running([line]), asyncio.timeout(PATIENCE):
                await story(Rig(service, line))

        asyncio.run(main())

    return run


def owner(take=5):
    return synthetic("owner")[take]


async def is_dropped(call):
    with pytest.raises(ConnectionClosed):
        await call.socket.recv()
    return True


@pytest.mark.parametrize("mark_delay", [0, 10])
def test_an_accepted_caller_is_put_through_once_even_if_marks_are_late(run, digits, mark_delay):
    async def story(rig):
        call, verdict = await rig.phone("007#", owner(), digits, mark_delay=mark_delay)
        assert (verdict.accepted, verdict.factors) == (True, ("phrase", "digits"))
        assert (verdict.call, verdict.caller_id, verdict.line) == (call.sid, "+15550123", "twilio")
        assert [await call.what_next(), await call.what_next()] == [AGENT, HELP]

    run(story)


def test_a_recording_and_a_caller_who_presses_0_go_to_a_person(run, digits):
    async def story(rig):
        taped = digits.say("11225")
        call, verdict = await rig.phone("007#", owner(), taped, owner(6), digits.say("33446"))
        assert (verdict.reason, await call.what_next()) == ("wrong_digits", HELP)
        call, verdict = await rig.phone("0#")
        assert (verdict.reason, await call.what_next()) == ("asked_for_help", HELP)

    run(story)


def test_a_destination_may_be_twiml_of_ones_own_and_a_goodbye_hangs_up(run, digits):
    async def story(rig):
        call, _ = await rig.phone("007#", owner(), digits)
        assert await call.what_next() == [
            ("Redirect", f"https://crm.example/in?a=1&call={call.sid}")
        ]
        code, newcomer = Customers(rig.service.home).add("42").digits, Person.synthetic("owner")
        call, verdict = await rig.phone(f"*42#{code}#1", *enrolling(newcomer.say))
        assert (verdict.decision, await call.what_next()) == ("enrolled", [("Hangup", None)])
        _, verdict = await rig.phone("42#", *claiming(newcomer.say))
        assert (verdict.accepted, verdict.factors) == (True, ("phrase", "digits", "pin"))

    run(story, transfer_to="https://crm.example/in?a=1&call={call}")


@pytest.mark.parametrize("state", ["phrase", "judging_digits", "transferring"])
def test_a_broken_socket_never_leads_to_the_agent(run, digits, state):
    async def story(rig):
        call, states = await rig.streaming(), []
        rig.service.watchers.append(lambda live: states.append(live.dialogue.state))
        await call.talk(
            Caller(["007#", owner(), digits], LineModel()), until=lambda: state in states
        )
        call.socket.transport.abort()
        assert (await rig.verdicts.get()).transfer is None
        assert await call.what_next() == HELP

    run(story)


def test_a_call_is_let_go_even_if_twilio_never_asks_for_its_route(run):
    async def story(rig):
        call = await rig.streaming()
        await call.socket.recv()
        (held,) = (weakref.ref(live.connection) for live in rig.service.calls)
        await call.socket.close()
        await rig.verdicts.get()
        while held():
            await asyncio.sleep(0.05)
            gc.collect()
        assert (await call.post(f"{URL}/voice")).status_code == 409

    run(story)


def test_a_call_with_no_stream_or_unknown_to_this_node_is_no_accept(run):
    async def story(rig):
        call, unknown = rig.call(), rig.call()
        await call.ring()
        unknown.action = call.action
        assert [await call.what_next(), await unknown.what_next()] == [HELP, HELP]
        await call.open_stream()
        assert await is_dropped(call)

    run(story)


def test_forged_and_repeated_requests_are_refused(run):
    async def story(rig):
        call, forger = rig.call(), rig.call(token="0" * 32)
        for path in "voice", "ended":
            assert (await forger.post(f"{URL}/{path}")).status_code == 403
            assert (await call.post(f"{URL}/{path}", From="+15550999")).status_code == 403
            assert (await call.post(f"{URL}/{path}", To="9" * 70_000)).status_code == 413
        await call.ring()
        assert (await call.post(f"{URL}/voice")).status_code == 409
        forger.stream_url, forger.parameters = call.stream_url, call.parameters
        with pytest.raises(InvalidStatus, match="403"):
            await forger.open_stream()
        assert not rig.service.calls

    run(story)


def test_a_ticket_opens_one_stream_for_its_own_call_while_it_is_fresh(run, monkeypatch):
    async def story(rig):
        first, other, late = await rig.streaming(slash="/"), rig.call(), rig.call()
        assert "media" in await first.socket.recv()
        genuine = first.socket
        await first.open_stream()
        assert await is_dropped(first)
        await other.ring()
        await late.ring()
        other.parameters = late.parameters
        await other.open_stream()
        assert await is_dropped(other)
        monkeypatch.setattr("voiceline.hardware.twilio.line.TICKET_LIFE", 0)
        await late.open_stream()
        assert await is_dropped(late)
        assert len(rig.service.calls) == 1
        await genuine.close()

    run(story)


@pytest.mark.parametrize("junk", ["{", b"\0\1", '{"event": "media", "media": {"payload": "?"}}'])
def test_a_message_that_makes_no_sense_ends_the_call_as_garbled(run, junk):
    async def story(rig):
        call = await rig.streaming()
        await call.send("mark", mark={"name": "never sent"})
        await call.send("something new")
        await call.socket.send(junk)
        assert (await rig.verdicts.get()).reason == "garbled"
        assert await call.what_next() == HELP
        await call.socket.close()

    run(story)


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ({"listen": "0.0.0.0:8428"}, "on loopback"),
        ({"url": "http://voice.example"}, "https://"),
        ({"auth_token": ""}, "auth_token"),
        ({"transfer_to": "555 0100"}, "transfer_to must be a number"),
    ],
)
def test_unsafe_or_mistaken_settings_are_named(setting, cause):
    assert TOKEN not in repr(SETTINGS)
    with pytest.raises(InputError, match=cause):
        changed(SETTINGS, **setting)


def test_owners_with_habits_get_in_at_the_first_try(run, home):
    async def story(rig):
        for caller in callers:
            await (await rig.streaming()).talk(caller, mark_delay=5)
            await rig.verdicts.get()

    callers = habits.callers(home)
    run(story)
    habits.all_got_in(home, map(habits.tones_heard, callers))
