"""The Twilio line against a stand-in on loopback. It has never met the real service."""

import asyncio
import gc
import weakref

import numpy as np
import pytest
from websockets import ConnectionClosed, InvalidStatus

from scripts.rigs import modem
from scripts.rigs.needs import need_module
from scripts.rigs.network import listen, opened
from scripts.rigs.voices import Person, claiming, enrolling, synthetic
from tests import habits
from tests.helpers import enrol_with_digits
from voiceline import Customers, InputError, recent_alerts
from voiceline.dsp.audio import FRAME
from voiceline.dsp.signalling.tones import tone
from voiceline.dsp.simulation.linemodel import LineModel
from voiceline.hardware.simulation.caller import AUDIBLE, Caller, Wait
from voiceline.hardware.twilio.line import TwilioLine
from voiceline.hardware.twilio.settings import TwilioSettings
from voiceline.hardware.twilio.twiml import APOLOGY
from voiceline.ivr.calls.monitor import MANY_IDS
from voiceline.ivr.calls.service import Service
from voiceline.ivr.settings import changed
from voiceline.ivr.simulation.synthetic import digit_speaker
from voiceline.store import calls

need_module("twilio")
from scripts.rigs.twilio import TOKEN, URL, TwilioCall  # noqa: E402

TO_AGENT, TO_HELP = ("+15550111", "+15550123"), ("sip:help@pbx.example", "+15550123")
AGENT, HELP = [("Dial", None), ("Number", TO_AGENT[0])], [("Dial", None), ("Sip", TO_HELP[0])]
HANG_UP = [("Hangup", None)]
SETTINGS = TwilioSettings(
    listen="127.0.0.1:0",
    url=URL,
    auth_token=TOKEN,
    transfer_to="+15550111",
    help_to="sip:help@pbx.example",
)


class Rig:
    def __init__(self, service, line):
        self.service, self.line, self.verdicts = service, line, asyncio.Queue()
        service.watchers.append(lambda call: call.ended and self.verdicts.put_nowait(call.verdict))
        self.said = []
        service.watchers.append(lambda call: self.said.append(call.caption))

    def call(self, **options):
        return TwilioCall(self.line.address, **options)

    async def streaming(self, **options):
        call = self.call()
        await call.ring()
        await call.open_stream(**options)
        return call

    async def phone(self, *moves, dials=(), number="+15550123", **options):
        call, self.said = self.call(), []
        call.fields["From"] = number
        await call.ring()
        await call.open_stream()
        call.caller = Caller(moves, LineModel())
        call.ending = await call.follow(call.caller, *dials, **options)
        return call, await self.verdicts.get()


@pytest.fixture
def digits():
    return digit_speaker("owner")


@pytest.fixture
def run(home, digits, monkeypatch):
    monkeypatch.setattr("voiceline.hardware.twilio.line.LINGER", 0)
    enrol_with_digits(home, "007", digits)

    def run(story, **settings):
        async def main():
            service, line = Service(home), TwilioLine(changed(SETTINGS, **settings))
            async with service.running([line]):
                await story(Rig(service, line))

        modem.run(main())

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
        assert (call.dialled, call.ending, verdict.transfer) == ([TO_AGENT], HANG_UP, "done")
        assert await call.what_next() == HELP

    run(story)


def test_a_recording_and_a_caller_who_presses_0_go_to_a_person(run, digits):
    async def story(rig):
        taped = digits.say("11225")
        call, verdict = await rig.phone("007#", owner(), taped, owner(6), digits.say("33446"))
        assert (verdict.reason, call.dialled) == ("wrong_digits", [TO_HELP])
        call, verdict = await rig.phone("0#")
        assert (verdict.reason, call.dialled) == ("asked_for_help", [TO_HELP])

    run(story)


@pytest.mark.slow
def test_a_destination_may_be_twiml_of_ones_own_and_a_goodbye_hangs_up(run, digits):
    async def story(rig):
        call, verdict = await rig.phone("007#", owner(), digits)
        assert call.ending == [("Redirect", f"https://crm.example/in?a=1&call={call.sid}")]
        assert verdict.transfer == "handed_over"
        code, newcomer = Customers(rig.service.home).add("42").digits, Person.synthetic("owner")
        call, verdict = await rig.phone(f"*42#{code}#1", *enrolling(newcomer.say))
        assert (verdict.decision, call.ending) == ("enrolled", HANG_UP)
        _, verdict = await rig.phone("42#", *claiming(newcomer.say))
        assert (verdict.accepted, verdict.factors) == (True, ("phrase", "digits", "pin"))

    run(story, transfer_to="https://crm.example/in?a=1&call={call}")


def test_an_owner_gets_in_though_twilio_sends_nothing_while_they_are_silent(run, digits):
    def is_silent(audio):
        quiet.append(audio.std() < AUDIBLE / 2)
        return all(quiet[-10:])

    async def story(rig):
        _, verdict = await rig.phone(Wait(4), "007#", owner(), digits, leaves_out=is_silent)
        assert (verdict.decision, verdict.reason) == ("accept", "match")
        assert all(quiet[: 6 * 50]), "it began with a gap that would count as a stall"

    quiet = []
    run(story)


@pytest.mark.parametrize("gap", [1, 10, 150])
def test_a_gap_in_the_timestamps_is_filled_once_with_as_much_silence(gap, monkeypatch):
    async def story():
        async with opened(line := TwilioLine(SETTINGS)) as rings:
            await (call := TwilioCall(line.address)).ring()
            await call.open_stream()
            for frame, jitter in enumerate([5, 9, 3, *[None] * gap, 5, 0]):
                if jitter is not None:
                    await call.send_audio(tone(440, 0.02), 20 * frame + jitter)
                await asyncio.sleep(0.02)
            await call.send("stop")
            return await listen(await rings.get())

    monkeypatch.setattr("voiceline.hardware.twilio.line.LINGER", 0)
    sounding = modem.run(story()).audio.reshape(-1, FRAME).any(axis=1)
    assert np.array_equal(sounding, [1, 1, 1, *[0] * gap, 1, 1])


@pytest.mark.parametrize(
    ("dials", "dialled", "transfer"),
    [
        (["busy"], [TO_AGENT, TO_HELP], "diverted"),
        (["no-answer", "failed"], [TO_AGENT, TO_HELP], "failed"),
        (["canceled"], [TO_AGENT], "failed"),
    ],
)
def test_a_failed_transfer_is_diverted_or_explained_and_logged(
    run, home, digits, dials, dialled, transfer
):
    async def story(rig):
        call, verdict = await rig.phone("007#", owner(), digits, dials=dials)
        with home.store.reading() as tx:
            assert (call.dialled, calls.find(tx, call.sid).transfer) == (dialled, transfer)
        assert verdict.accepted
        if dials[-1] == "failed":
            assert rig.said[-1].startswith("Sorry, I could not put you through")
            apology = rig.service.prompts.say(["transfer_failed", "goodbye"]).samples
            heard = call.caller.sides[-len(apology) :, 1]
            assert (heard.std(), call.ending) == (pytest.approx(apology.std(), 0.1), HANG_UP)

    run(story)


def test_a_transfer_of_which_twilio_says_no_more_is_unconfirmed(run, digits):
    async def story(rig):
        await (call := await rig.streaming()).talk(Caller(["007#", owner(), digits], LineModel()))
        assert await call.what_next() == AGENT
        assert (await rig.verdicts.get()).transfer == "unconfirmed"

    run(story)


def test_a_caller_with_no_dialogue_to_come_back_to_gets_twilios_apology(run, caplog):
    async def story(rig):
        await (call := rig.call()).ring()
        (dial,) = await call.fetch(call.action)
        said, hang_up = await call.dial(dial, "busy")
        assert (said.tag, said.text, hang_up.tag) == ("Say", APOLOGY, "Hangup")
        assert f"call {call.sid} was not passed on: busy" in caplog.text

    run(story)


@pytest.mark.parametrize("number", ["anonymous", "+266696687", "1234", ""])
def test_a_caller_with_no_valid_number_is_put_through_under_ours(run, number):
    async def story(rig):
        call, verdict = await rig.phone("0#", number=number)
        assert (call.dialled, verdict.transfer) == ([("+15550199", "+15550100")], "done")

    run(story, help_to="+15550199")


@pytest.mark.settings(challenge=False)
def test_withheld_callers_are_not_counted_as_one_number(run, home):
    async def story(rig):
        for id in range(100, 100 + MANY_IDS):
            stranger = synthetic("stranger")[0]
            _, verdict = await rig.phone(f"{id}#", stranger, "0#", number="+266696687")
            assert (verdict.reason, verdict.caller_id) == ("unknown_customer", None)

    run(story)
    assert not recent_alerts(home)


def test_a_retry_or_a_redirect_is_answered_but_no_request_gets_two_streams(run):
    async def story(rig):
        await (call := rig.call()).ring()
        first = call.parameters
        await call.ring()
        assert call.parameters == first  # Twilio may act on either answer
        for query in "", "?again":
            await call.open_stream()
            await call.socket.recv()
            assert (await call.post(f"{URL}/voice?meanwhile")).status_code == 409
            assert await call.follow(Caller(["0#"], LineModel())) == [("Redirect", menu)]
            assert (await rig.verdicts.get()).call == call.sid
            assert (await call.post(f"{URL}/voice", {"CallStatus": "ringing"})).status_code == 409
            await call.ring(query)

    run(story, help_to=(menu := "https://crm.example/menu"))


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
        assert (await call.post(f"{URL}/voice", {"CallStatus": "ringing"})).status_code == 409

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


def test_forged_requests_are_refused(run):
    async def story(rig):
        call, forger = rig.call(), rig.call(token="0" * 32)
        for path in "voice", "ended", "answered", "dialled":
            assert (await forger.post(f"{URL}/{path}")).status_code == 403
            assert (await call.post(f"{URL}/{path}", From="+15550999")).status_code == 403
            assert (await call.post(f"{URL}/{path}", To="9" * 70_000)).status_code == 413
        await call.ring()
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
        monkeypatch.setattr("voiceline.hardware.twilio.calls.TICKET_LIFE", 0)
        await late.ring()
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


@pytest.mark.slow
def test_owners_with_habits_get_in_at_the_first_try(run, home):
    async def story(rig):
        for caller in callers:
            await (await rig.streaming()).follow(caller, mark_delay=5)
            await rig.verdicts.get()

    callers = habits.callers(home)
    run(story)
    habits.all_got_in(home, map(habits.tones_heard, callers))
