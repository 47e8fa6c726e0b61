"""Calls on a real socket pair, and on a clock that skips waiting."""

import asyncio
import socket
from contextlib import suppress
from itertools import cycle
from uuid import uuid4

import numpy as np
import pytest

from scripts.rigs import modem, voices
from scripts.rigs.audiosocket import Asterisk, message
from scripts.rigs.network import listen
from tests import habits
from tests.helpers import logs_by_pin
from voiceline.dsp.audio import FRAME, RATE, Audio, silence, to_pcm16
from voiceline.dsp.signalling.tones import key_tones, tone
from voiceline.hardware.audiosocket.connection import AudioSocketConnection
from voiceline.hardware.network import PERIOD, Ticker
from voiceline.ivr.admin.customers import Customers
from voiceline.ivr.calls.service import GRACE, Service
from voiceline.ivr.settings import changed
from voiceline.store import calls

pytestmark = pytest.mark.settings(challenge=False)

OWNER, STRANGER = voices.synthetic("owner")[5:], voices.synthetic("stranger")
SILENCE = message(0x10, bytes(2 * FRAME))


@pytest.fixture
def service(verifier):
    return Service(verifier.home)


def run(coroutine):
    async def then_settle():
        try:
            return await coroutine
        finally:
            await asyncio.sleep(2)  # for the last hang-up

    return modem.run(then_settle())


async def connect(ticker=None, call_id=None):
    """Our end of a call, and the peer's reader and writer."""
    ours, theirs = socket.socketpair()
    ours.setblocking(False)
    connection = AudioSocketConnection(ticker or Ticker(), ours, call_id or str(uuid4()))
    return connection, *await asyncio.open_connection(sock=theirs)


async def phone(service, asterisk, ticker=None):
    connection, *streams = await connect(ticker, asterisk.call_id)
    service.ring(connection)
    await asterisk.talk(*streams)
    with service.home.store.reading() as tx:
        return calls.find(tx, asterisk.call_id)


def delivered_from(data):
    async def send():
        connection, _, writer = await connect()
        writer.write(data + message(0x00))
        try:
            return await listen(connection)
        finally:
            writer.close()

    return run(send())


@pytest.mark.parametrize(
    "manner", [{"keys": "messages"}, {"keys": "tones"}, {"keys": "both"}, {"dtx": True}], ids=str
)
def test_the_verdict_is_stored_under_the_uuid_before_the_dialplan_goes_on(service, manner):
    asterisk = Asterisk("007#", OWNER[0], **manner)

    verdict = run(phone(service, asterisk))

    assert asterisk.ended
    assert (verdict.customer, verdict.decision, verdict.line) == ("007", "accept", "audiosocket")


@pytest.mark.settings(challenge=True)
def test_a_caller_enrols_and_gets_in_with_the_default_settings(service):
    code, owner = Customers(service.home).add("42").digits, voices.Person.synthetic("owner")

    enrolment = run(phone(service, Asterisk(f"*42#{code}#1", *voices.enrolling(owner.say))))
    claim = run(phone(service, Asterisk("42#", *voices.claiming(owner.say))))

    assert enrolment.decision == "enrolled"
    assert (claim.accepted, claim.factors) == (True, ("phrase", "digits", "pin"))


@pytest.mark.settings(challenge=True)
@pytest.mark.parametrize("keys", ["messages", "both"])
def test_owners_with_habits_get_in_at_the_first_try(home, keys):
    callers, service = habits.callers(home), Service(home)

    async def all_call():
        await asyncio.gather(*(phone(service, Asterisk(caller=c, keys=keys)) for c in callers))

    run(all_call())

    habits.all_got_in(home, map(habits.tones_heard, callers))


@pytest.mark.settings(challenge=True)
def test_a_pin_reaches_no_log(service, caplog):
    def call(pin):
        owner = voices.Person.synthetic("owner")
        owner.enrol(service.verifier, "42", pin=pin)
        asterisk = Asterisk("42#", *voices.by_ear(owner.say, 2), f"{pin}#", keys="both")
        verdict = run(phone(service, asterisk))
        assert (verdict.accepted, verdict.factors) == (True, ("phrase", "digits", "pin"))
        Customers(service.home).delete("42")

    one, other = logs_by_pin(caplog, call)

    assert one == other


@pytest.mark.parametrize("speed", [1, 4, 2000])
def test_a_scripted_call_ends_the_same_however_fast_it_is_sent(service, speed):
    script = key_tones("007#"), silence(7), voices.audio(OWNER[0]).samples, silence(3)
    pcm = to_pcm16(np.concatenate(script))

    async def send():
        connection, reader, writer = await connect()
        ended = asyncio.gather(service.answer(connection), reader.read())
        for start in range(0, len(pcm), 2 * FRAME):
            writer.write(message(0x10, pcm[start : start + 2 * FRAME]))
            await asyncio.sleep(PERIOD / speed)
        verdict, _ = await ended
        writer.close()
        return verdict

    verdict = run(send())

    assert (verdict.decision, verdict.takes) == ("accept", 1)


async def silent(reader, writer):
    await reader.read()


async def garbled(reader, writer):
    writer.write(SILENCE * 3 + b"HTTP/1.1 200 OK\r\n")
    await reader.read()


async def slow(reader, writer):
    for byte in cycle(SILENCE):
        writer.write(bytes([byte]))
        if not await reader.read(65536):
            return


async def hasty(reader, writer):
    while await reader.read(65536):
        writer.write(SILENCE * 50)


async def deaf(reader, writer):
    writer.transport.pause_reading()
    await asyncio.sleep(60)


async def keys_without_end(reader, writer):
    while await reader.read(65536):
        writer.write(message(0x03, b"A") * 100)


async def tiny_messages(reader, writer):
    writer.write(message(0x10, bytes(2)) * 1000)
    await reader.read()


@pytest.mark.parametrize(
    ("peer", "reason"),
    [
        (silent, "gave_up"),
        (slow, "gave_up"),
        (garbled, "garbled"),
        (hasty, "gave_up"),
        (deaf, "stalled"),
        (keys_without_end, "garbled"),
        (tiny_messages, "garbled"),
    ],
)
def test_a_bad_peer_loses_only_its_own_call(service, peer, reason):
    async def misbehave(reader, writer):
        with suppress(ConnectionError):
            await peer(reader, writer)
        writer.close()

    async def both():
        ticker = Ticker()
        connection, *streams = await connect(ticker)
        good = phone(service, Asterisk("007#", OWNER[0]), ticker)
        return await asyncio.gather(service.answer(connection), good, misbehave(*streams))

    bad, good, _ = run(both())

    assert (bad.decision, bad.reason) == ("incomplete", reason)
    assert good.accepted


def test_a_peer_is_read_no_faster_than_25_times_real_time():
    async def flood():
        connection, _, writer = await connect()
        writer.write(SILENCE * 10_000)
        await asyncio.sleep(9.5 * PERIOD)
        backlog = connection.backlog
        writer.transport.abort()
        await connection.hang_up()
        return backlog

    assert 200 < run(flood()) < 260


@pytest.mark.parametrize(
    ("kind", "rate", "size"),
    [(0x10, 8000, 480), (0x10, 8000, 34), (0x12, 16000, 640), (0x18, 192000, 7680)],
)
def test_audio_of_any_rate_and_frame_size_arrives_at_8_khz(kind, rate, size):
    sound = tone(440, 0.4)
    pcm = to_pcm16(Audio(sound, RATE).at(rate))
    frames = (message(kind, pcm[start : start + size]) for start in range(0, len(pcm), size))

    audio = delivered_from(b"".join(list(frames)[:120])).audio

    assert audio[400:1600] == pytest.approx(sound[400:1600], abs=0.002)


@pytest.mark.parametrize("size", [2 * FRAME, 2 * RATE])
def test_audio_that_comes_a_second_at_a_time_gets_no_silence_put_into_it(size):
    second = b"".join(message(0x10, b"\x01" * size) for _ in range(2 * RATE // size))

    async def send():
        connection, _, writer = await connect()
        for _ in range(5):
            writer.write(second)
            await asyncio.sleep(1)
        writer.close()
        return await listen(connection)

    assert run(send()).audio.tolist() == [0x0101 / 32768] * 5 * RATE


def test_frames_of_160_bytes_get_one_warning_that_names_the_remedy(caplog):
    delivered_from(message(0x10, bytes(160)) * 5)

    assert caplog.text.count("c(slin)") == 1


def test_only_the_sixteen_keys_are_keys():
    presses = (message(0x03, bytes([key])) for key in b"1!0\x00*\xff#aDF")

    assert delivered_from(b"".join(presses)).keys == "10*#AD"


def test_a_long_prompt_keeps_its_pace_and_has_no_gaps_though_the_loop_stalls(monkeypatch):
    prompt, stalls, sleep = tone(440, 60), cycle([0.01, 0.025, 0, 0.018]), asyncio.sleep
    monkeypatch.setattr(asyncio, "sleep", lambda seconds: sleep(seconds + next(stalls)))

    async def hear():
        connection, reader, writer = await connect()
        await reader.readexactly(len(SILENCE))
        connection.play(prompt, "")
        now = asyncio.get_running_loop().time
        heard = [(await reader.readexactly(len(SILENCE)), now()) for _ in range(3000)]
        writer.close()
        await connection.hang_up()
        return zip(*heard, strict=True)

    frames, times = run(hear())

    assert b"".join(frame[3:] for frame in frames) == to_pcm16(prompt)
    assert np.ptp(times - PERIOD * np.arange(3000)) < 0.026


def test_a_caller_past_capacity_is_turned_away_and_the_others_go_on(service):
    service.home.settings = changed(service.home.settings, max_calls=2)
    callers = [Asterisk("007#", OWNER[0]), Asterisk("007#", *STRANGER), Asterisk("007#", OWNER[1])]

    async def crowd():
        return await asyncio.gather(*(phone(service, caller) for caller in callers))

    verdicts = run(crowd())

    assert [verdict.reason for verdict in verdicts] == ["match", "mismatch", "busy"]
    assert all(caller.ended for caller in callers)


def test_stopping_lets_calls_finish_for_30_seconds_and_takes_no_more(service):
    latecomer = Asterisk("007#", OWNER[1])

    async def late():
        await asyncio.sleep(2)
        return await phone(service, latecomer)

    async def stop_in_mid_call():
        now = asyncio.get_running_loop().time
        async with service.running([]):
            callers = phone(service, Asterisk("007#", OWNER[0])), phone(service, Asterisk()), late()
            verdicts = asyncio.gather(*callers)
            await asyncio.sleep(1)
        return now() - 1, await verdicts

    waited, verdicts = run(stop_in_mid_call())

    assert [verdict.reason for verdict in verdicts] == ["match", "shut_down", "shut_down"]
    assert not np.any(latecomer.frames)
    assert GRACE == 30 <= waited < 33
