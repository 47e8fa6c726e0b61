"""Whole calls through the emulator."""

import asyncio
from dataclasses import replace

import numpy as np
import pytest

from scripts.rigs import voices
from scripts.rigs.modem import HastyCaller, rigged, run
from tests import habits
from tests.helpers import logs_by_pin
from voiceline import Simulator, TalkOver
from voiceline.dsp.audio import FRAME, RATE, silence
from voiceline.dsp.signalling.tones import START_HZ, is_pitch, key_tones
from voiceline.hardware.modem.codecs import codec_named
from voiceline.hardware.modem.wire import signals
from voiceline.hardware.simulation.caller import Caller
from voiceline.hardware.simulation.modem.choices import Fault, Keys, Sign
from voiceline.hardware.simulation.modem.dialects import CONEXANT, USR
from voiceline.hardware.simulation.modem.exchange import Scenario
from voiceline.ivr.admin.customers import Customers
from voiceline.ivr.calls.service import Service
from voiceline.ivr.settings import changed

pytestmark = pytest.mark.settings(challenge=False)

both_dialects = pytest.mark.parametrize("dialect", [CONEXANT, USR], ids=["conexant", "usr"])


@pytest.fixture
def service(verifier):
    return Service(verifier.home)


@pytest.fixture
def owner():
    return voices.synthetic("owner")[5:]


@pytest.fixture
def on_a_modem(service, tmp_path):
    def perform(steps, dialect=CONEXANT, **settings):
        async def main():
            async with rigged(service, tmp_path / "modem", dialect, **settings) as rig:
                return await steps(rig)

        return run(main())

    return perform


@pytest.fixture
def phone(on_a_modem):
    def place(*moves, dialect=CONEXANT, settings=None, **how):
        async def steps(rig):
            return await rig.phone(*moves, **how), rig

        return on_a_modem(steps, dialect, **settings or {})

    return place


def transfers(rig):
    return [command for command in rig.modem.commands if command in ("+VTX", "+VRX")]


@both_dialects
def test_calls_in_a_row_are_each_judged_and_logged_with_their_number(on_a_modem, dialect, owner):
    async def steps(rig):
        first = await rig.phone("007#", *owner, number="5550111")
        return first, await rig.phone("007#", *voices.synthetic("stranger"), number="5550122")

    first, second = on_a_modem(steps, dialect)
    assert (first.decision, first.caller_id) == ("accept", "5550111")
    assert (second.decision, second.caller_id) == ("reject", "5550122")


@pytest.mark.parametrize("codec", ["a-law", "unsigned-8", "signed-8", "signed-16"])
def test_every_codec_carries_a_call_though_reads_split_its_samples(phone, owner, codec):
    verdict, _ = phone("007#", *owner, settings={"codec": codec}, fault=Fault.SPLIT)
    assert verdict.accepted


@both_dialects
def test_a_call_turns_round_only_when_it_must(phone, owner, dialect):
    _, rig = phone("007#", owner[0], dialect=dialect)
    assert transfers(rig) == ["+VTX", "+VRX", "+VTX", "+VRX", "+VTX"]


def test_recording_starts_within_a_tenth_of_a_second_of_the_tone(on_a_modem, owner):
    async def steps(rig):
        class Watchful(Caller):
            def exchange(self, heard):
                frames.append((heard.any() and is_pitch(heard, START_HZ), rig.modem.mode))
                return super().exchange(heard)

        await rig.phone(caller=Watchful(["007#", owner[0]]))

    frames = []
    on_a_modem(steps)
    tone_ends = max(at for at, (toned, _) in enumerate(frames) if toned)
    assert [mode for _, mode in frames[tone_ends:]].index("record") * FRAME <= RATE / 10


def test_a_modem_without_flow_control_plays_every_prompt_whole(phone, service, owner):
    _, rig = phone("007#", owner[0], dialect=USR, fault=Fault.NO_FLOW_CONTROL)
    heard, codec = np.concatenate(rig.scenario.heard).tobytes(), codec_named("mu-law")
    for names in ["welcome", "ask_id"], ["ask_phrase", "phrase"], ["accepted", "goodbye"]:
        prompt = np.trim_zeros(service.prompts.say(names).samples)
        assert codec.decode(codec.encode(prompt)).tobytes() in heard


@both_dialects
@pytest.mark.parametrize("keys", Keys)
def test_a_press_counts_once_however_it_arrives(phone, home, dialect, keys):
    Customers(home).add("11000922")  # so long an ID is logged only if it is known
    verdict, _ = phone("11000922#", None, dialect=dialect, keys=keys)
    assert verdict.customer == "11000922"


@both_dialects
@pytest.mark.parametrize("held", [0.06, 0.5])
def test_keys_cut_the_greeting_short_and_none_is_lost(phone, service, dialect, held):
    verdict, rig = phone(caller=HastyCaller("0007#", [None], on=held), dialect=dialect)
    assert verdict.customer == "0007"
    assert len(service.prompts.say(["welcome", "ask_id"]).samples) > 3 * RATE
    just_after_the_first_key = np.concatenate(rig.scenario.heard)[RATE * 12 // 10 :][: RATE // 3]
    assert not just_after_the_first_key.any()


@pytest.mark.settings(pin=True, challenge=False)
@pytest.mark.parametrize(("dialect", "keys"), [(CONEXANT, Keys.BOTH), (USR, Keys.EVENTS)])
def test_a_pin_reaches_no_log_even_if_keyed_as_the_modem_turns_round(
    home, tmp_path, caplog, dialect, keys
):
    async def calls(pin):
        service, owner = Service(home), voices.Person.synthetic("owner")
        owner.enrol(service.verifier, "42", pin=pin)
        async with rigged(service, tmp_path / "modem", dialect) as rig:
            verdict = await rig.phone("42#", owner.say(), f"{pin}#", keys=keys)
            early = np.concatenate([owner.say(), silence(0.2), key_tones(pin * 3, off=0.1)])
            await rig.phone("42#", early, None, keys=keys)
        assert (verdict.accepted, verdict.factors) == (True, ("phrase", "pin"))
        Customers(home).delete("42")

    one, other = logs_by_pin(caplog, lambda pin: run(calls(pin)))
    assert "AT+VRX: [] CONNECT" in one
    assert one == other


@pytest.mark.parametrize("sign", [sign for sign in Sign if "silence" not in sign])
def test_a_hang_up_in_the_menu_frees_the_line_at_once(on_a_modem, sign):
    async def steps(rig):
        left = await rig.phone(None, sign=sign)
        return left, rig.scenario.seconds, await rig.phone("42#", None)

    left, seconds, following = on_a_modem(steps)
    assert (left.decision, left.reason) == ("incomplete", "hung_up")
    assert seconds < 11  # of which the greeting takes seven
    assert following.customer == "42"


def test_endless_silence_ends_a_call_and_sooner_if_the_modem_reports_it(on_a_modem):
    async def steps(rig):
        await rig.phone(None, sign=Sign.SILENCE)
        unreported = rig.scenario.seconds
        await rig.phone(None, sign=Sign.SILENCE_EVENT)
        return unreported, rig.scenario.seconds

    unreported, reported = on_a_modem(steps, codec="unsigned-8")
    assert reported < 30 < unreported < 60


@pytest.mark.parametrize("sign", [Sign.BUSY_TONE, Sign.DIAL_TONE, Sign.SILENCE])
def test_a_stranger_who_leaves_in_mid_take_is_not_recorded_for_long(phone, sign):
    half = voices.synthetic("stranger")[0][:RATE]

    class Leaving(Caller):
        to_send = np.count_nonzero(key_tones("007#")) + np.count_nonzero(half)

        def exchange(self, heard):
            spoken = super().exchange(heard)
            self.to_send -= np.count_nonzero(spoken)
            self.gone = self.to_send <= 0
            return spoken

    verdict, rig = phone(caller=Leaving(["007#", half]), sign=sign)
    assert rig.scenario.caller.gone
    assert not verdict.accepted
    assert rig.scenario.seconds < (75 if sign is Sign.SILENCE else 30)


@pytest.mark.parametrize(
    "noise",
    [b"\r\nRING\r\n", signals("R"), signals("L"), signals("u"), signals("h")],
    ids=["m9_ring", "m9_ring_event", "reversal", "m17_underrun", "local_phone"],
)
@pytest.mark.parametrize("before", [True, False], ids=["before", "after"])
def test_what_comes_beside_the_first_replies_does_not_upset_the_call(on_a_modem, noise, before):
    async def steps(rig):
        modem, say = rig.modem, rig.modem.say

        def say_with_noise(*lines):
            early = modem.off_hook and len(rig.scenario.heard) < 10
            modem.output += noise * (early and before)
            say(*lines)
            modem.output += noise * (early and not before)

        modem.say = say_with_noise
        return await rig.phone("42#", None), rig.verdicts.qsize()

    verdict, other_calls = on_a_modem(steps)
    assert (verdict.customer, other_calls) == ("42", 0)


@pytest.mark.parametrize(
    "words", [{"OK": "VCON"}, {"CONNECT": "CONNECT 115200"}, {"OK": "\0OK "}], ids=str
)
def test_other_words_for_the_results_are_understood(on_a_modem, words):
    async def steps(rig):
        say = rig.modem.say
        rig.modem.say = lambda *lines: say(*(words.get(line, line) for line in lines))
        return [(await rig.phone("42#", None)).customer for _ in range(2)]

    assert on_a_modem(steps) == ["42", "42"]


def test_a_caller_whom_a_full_service_turns_away_hears_only_ringing(on_a_modem, service):
    service.home.settings = changed(service.home.settings, max_calls=1)

    async def steps(rig):
        service.calls.add("a call on another line")
        unanswered = await rig.emulator.call(Scenario(Caller([]), rings=4))
        service.calls.clear()
        return unanswered.seconds, (await rig.phone("42#", None)).customer

    assert on_a_modem(steps) == (0, "42")


def test_a_lone_ring_is_never_answered_however_many_come_in_a_day(on_a_modem):
    async def steps(rig):
        for _ in range(3):
            call = await rig.emulator.call(Scenario(Caller([]), number="5550111", rings=1))
            assert not call.seconds
            await asyncio.sleep(10)
        return await rig.phone(None, number=None)

    assert on_a_modem(steps).caller_id is None


@both_dialects
@pytest.mark.parametrize("fault", [Fault.CHATTER, Fault.OVERRUN, Fault.STOP_RECORDING])
def test_a_call_survives_a_lesser_fault(phone, owner, dialect, fault):
    verdict, _ = phone("007#", *owner, dialect=dialect, fault=fault)
    assert verdict.accepted


@pytest.mark.parametrize("at", [2, 4.5], ids=["playing", "recording"])
@pytest.mark.parametrize("fault", [Fault.REFUSE, Fault.STALL, Fault.RESET, Fault.UNPLUG])
def test_a_grave_fault_ends_that_call_only(on_a_modem, owner, fault, at):
    async def steps(rig):
        broken = await rig.phone("007#", *owner, fault=fault, fault_at=at)
        return broken, await rig.phone("42#", None), rig.line.status

    broken, following, status = on_a_modem(steps)
    assert broken.decision == "incomplete"
    assert broken.reason in ("line_lost", "stalled")
    assert (following.customer, status) == ("42", "ready")


@pytest.mark.parametrize(
    ("mishap", "cause"), [("unplug", "no such file"), ("stall", "no answer to AT")]
)
def test_an_idle_modem_that_fails_is_shown_as_such_until_it_is_back(on_a_modem, mishap, cause):
    async def steps(rig):
        getattr(rig.emulator, mishap)(90)
        await asyncio.sleep(80)
        status = rig.line.status
        await asyncio.sleep(30)
        return status, await rig.phone("42#", None)

    status, verdict = on_a_modem(steps)
    assert cause in status
    assert verdict.customer == "42"


def test_a_modem_that_lost_its_settings_while_idle_answers_on_a_later_ring(on_a_modem):
    async def steps(rig):
        call = asyncio.create_task(rig.emulator.call(Scenario(Caller(["42#", None]))))
        await asyncio.sleep(1)
        rig.modem.reset()
        await call
        return [(await rig.verdicts.get()).customer for _ in range(2)]

    assert on_a_modem(steps) == [None, "42"]


def test_stopping_the_service_in_mid_call_puts_the_modem_on_hook(service, tmp_path):
    async def main():
        async with rigged(service, tmp_path / "modem", USR) as rig:
            call = asyncio.create_task(rig.emulator.call(Scenario(Caller([silence(1)]))))
            await asyncio.sleep(5)
            assert rig.modem.off_hook
            rig.modem.commands.clear()
        call.cancel()
        return await rig.verdicts.get(), rig.modem.commands

    verdict, commands = run(main())
    assert verdict.reason == "shut_down"
    assert "H" in commands


@both_dialects
@pytest.mark.settings(challenge=True)
def test_owners_with_habits_get_in_at_the_first_try_if_they_wait_to_speak(
    on_a_modem, home, dialect
):
    """The slow ID ends over the phrase's prompt, and the PIN over the end tone."""
    owners = replace(habits.HASTY, early=0, tones=2), replace(habits.HESITANT, early=0)
    owners += (habits.MUDDLED,)
    callers = habits.callers(home, owners)

    async def steps(rig):
        for caller in callers:
            await rig.phone(caller=caller)

    on_a_modem(steps, dialect)
    habits.all_got_in(home, map(habits.tones_heard, callers), owners)


@pytest.mark.settings(challenge=True)
def test_one_who_speaks_before_the_modem_can_hear_is_told_and_loses_no_try(on_a_modem, home):
    voice = habits.enrolled(home, [habits.HASTY])[habits.HASTY.id]
    early = TalkOver(voices.audio(voice.say()), 1)
    with Simulator(home) as simulator:
        caller = simulator.caller([f"{habits.HASTY.id}#", early, voice, f"{voices.PIN}#"])

    async def steps(rig):
        return await rig.phone(caller=caller)

    verdict = on_a_modem(steps)
    assert (verdict.reason, verdict.takes, habits.tones_heard(caller)) == ("match", 1, 3)
