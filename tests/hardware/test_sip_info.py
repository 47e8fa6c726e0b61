"""Keys by SIP INFO: those that the stack reports as 1, and those that are sent twice."""

import asyncio
import logging
from collections import defaultdict
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scripts.rigs.network import listen, opened, private_network
from scripts.rigs.sipp import SERVICE, WE_HANG_UP, Media, answered, info, invite, pause, play, sipp
from tests.needs import need_module
from voiceline.dsp.audio import RATE, silence
from voiceline.hardware.sip.info import FIRST_WAIT, LONGEST_WAIT, Info, KeyQueue, UnsureKeyError
from voiceline.hardware.sip.line import SipLine
from voiceline.hardware.sip.settings import SipSettings

MEANINGS = {"0": "0", "1": "1", "#": "#", "10": "*", "11": "#", "15": "D", "16": "", "17": ""}


def after(ticks, queue):
    return "".join(key for _ in range(ticks) for key in queue.tick())


@pytest.mark.realtime
def test_two_calls_at_once_each_get_their_own_keys_and_no_message_is_logged(tmp_path, caplog):
    need_module("baresip")
    caplog.set_level(logging.DEBUG)
    scripts = {5061: "0 1 0 0 1 11", 5063: "10 1 16 1 12 15 11"}

    def press(port):
        signals = map(info, scripts[port].split())
        return sipp(tmp_path, invite(Media()), answered(), *signals, WE_HANG_UP, port=port)

    async def take(rings):
        connection = await rings.get()
        await connection.answer()
        return (await listen(connection)).keys

    async def run():
        async with opened(SipLine(SipSettings(listen=SERVICE), max_calls=4)) as rings:
            return await asyncio.gather(take(rings), take(rings), *map(press, scripts))

    with private_network():
        assert set(asyncio.run(run())[:2]) == {"01001#", "*11AD#"}
    assert "Signal" not in caplog.text


@given(st.lists(st.sampled_from(list(MEANINGS)), max_size=8), st.integers(-FIRST_WAIT, FIRST_WAIT))
def test_keys_keep_their_order_whether_the_trace_is_early_or_late(signals, lag):
    queue, keys = KeyQueue(), ""
    for tick in range(-FIRST_WAIT, len(signals) + FIRST_WAIT + 1):
        if 0 <= tick < len(signals):
            queue.add_report(signals[tick][0])
        if 0 <= (n := tick - lag) < len(signals):
            for _ in "sent", "sent again":
                queue.add_info(Info("call", n, signals[n]))
        keys += after(1, queue)
    assert keys + after(2 * LONGEST_WAIT, queue) == "".join(map(MEANINGS.get, signals))


@pytest.mark.realtime
@pytest.mark.parametrize("info_after", [0, 0.15])
def test_a_key_sent_both_by_rtp_and_by_info_counts_once(tmp_path, info_after):
    need_module("baresip")
    keys, signals = "0011#*!5", ["0", "0", "1", "1", "11", "*", "16", "5"]
    presses = [(key, n * RATE // 4) for n, key in enumerate(keys)]
    events = play(Media().capture(tmp_path / "a.pcap", silence(2.2), presses))
    infos = (info(signal) + pause(0.25) for signal in signals)
    steps = invite(Media()), answered(), pause(0.5), events, pause(info_after), *infos, WE_HANG_UP

    async def run():
        async with opened(SipLine(SipSettings(listen=SERVICE), max_calls=4)) as rings:
            caller = asyncio.create_task(sipp(tmp_path, *steps))
            await (connection := await rings.get()).answer()
            return (await asyncio.gather(listen(connection), caller))[0]

    with private_network():
        delivered = asyncio.run(run())
    assert (delivered.keys, delivered.reason) == ("0011#*5", "hung_up")


@given(
    st.lists(st.sampled_from(["0", "1", "#", "10", "11", "16"]), max_size=8),
    st.integers(4, 20),
    st.integers(-3, 100),
    st.integers(-FIRST_WAIT, FIRST_WAIT),
)
def test_each_press_counts_once_whichever_of_its_forms_comes_first(signals, pace, release, lag):
    queue, keys, due = KeyQueue(), "", defaultdict(list)
    for n, signal in enumerate(signals):
        due[n * pace].append(partial(queue.add_report, MEANINGS[signal] or "R"))
        due[n * pace + release].append(partial(queue.add_report, signal[0]))
        due[n * pace + release + lag].append(partial(queue.add_info, Info("call", n, signal)))
    for tick in range(-10, 300 + LONGEST_WAIT):
        for arrive in due[tick]:
            arrive()
        keys += after(1, queue)
    assert keys == "".join(map(MEANINGS.get, signals))


def test_a_1_from_rtp_is_let_go_after_a_tenth_of_a_second():
    queue = KeyQueue()
    for key in "012":
        queue.add_report(key)
    assert [after(1, queue), after(FIRST_WAIT + 1, queue)] == ["0", "12"]


def test_an_info_that_comes_after_its_1_was_let_go_stops_the_keys():
    queue = KeyQueue()
    queue.add_report("1")
    after(FIRST_WAIT + 1, queue)
    queue.add_info(Info("call", 1, "10"))
    queue.add_report("#")
    with pytest.raises(UnsureKeyError):
        next(queue.tick())


def test_a_1_whose_info_is_missing_from_the_trace_is_never_guessed():
    queue = KeyQueue()
    queue.add_info(Info("call", 1, "0"))
    for key in "01#":
        queue.add_report(key)
    assert after(LONGEST_WAIT, queue) == "0"
    with pytest.raises(UnsureKeyError):
        after(2, queue)
