"""The SIP line against SIPp, each test in a network of its own."""

import asyncio
import logging
import os
import socket
import struct

import numpy as np
import pytest

from scripts.rigs.network import OTHER_HOST, listen, opened, private_network
from scripts.rigs.sipp import (
    SERVICE,
    THEY_HANG_UP,
    WE_HANG_UP,
    Media,
    answered,
    expect,
    info,
    invite,
    pause,
    play,
    request,
    respond,
    sipp,
)
from tests.helpers import logs_by_pin, voiceline
from tests.needs import need_module
from voiceline.dsp.audio import FRAME, RATE, silence
from voiceline.dsp.signalling.tones import tone
from voiceline.hardware.errors import LineError
from voiceline.hardware.sip.line import SipLine
from voiceline.hardware.sip.settings import SipSettings

pytestmark = pytest.mark.realtime

REGISTRAR = "127.0.0.1:5062"
PASSWORD = "open; sesame"


@pytest.fixture(autouse=True)
def network(monkeypatch):
    need_module("baresip")
    monkeypatch.setattr("voiceline.hardware.sip.line.REGISTER_WAIT", 30)  # for a busy machine
    with private_network():
        yield


def line(**settings):
    return SipLine(SipSettings(**{"listen": SERVICE} | settings), max_calls=4)


def call(folder, *steps, until=lambda delivered: False, route=None, **settings):
    """Answer a scenario's call, and give its connection and what that delivered."""

    async def run():
        async with opened(line(**settings)) as rings, asyncio.TaskGroup() as group:
            group.create_task(sipp(folder, *steps))
            connection = await rings.get()
            await connection.answer()
            return connection, await listen(connection, until, route=route)

    return asyncio.run(run())


def at_once(delivered):
    return True


@pytest.mark.parametrize("law", ["ULAW", "ALAW"])
def test_audio_arrives_whole_in_either_law(tmp_path, law):
    media, sound = Media(law), tone(730, 1.0) * np.linspace(0.2, 1, RATE, dtype=np.float32)
    capture = media.capture(tmp_path / "a.pcap", sound)

    def sounding(delivered):
        frames = delivered.audio.reshape(-1, FRAME)
        return frames[frames.any(axis=1)].ravel()

    steps = invite(media), answered(), pause(0.5), play(capture), THEY_HANG_UP
    connection, delivered = call(tmp_path, *steps, until=lambda d: len(sounding(d)) >= RATE)

    assert sounding(delivered) == pytest.approx(sound, abs=0.01)
    assert connection.caller_id == "1"


@pytest.mark.parametrize(
    ("media", "keys"),
    [
        (Media(), "1!190*#AD"),
        (Media(marker=False), "1190*#"),
        (Media(event_type=96), "1190*#"),
        (Media(end_packets=0), "190*#"),
    ],
    ids=["hook flash", "no marker bit", "another payload type", "end packets lost"],
)
def test_each_key_event_is_one_key(tmp_path, media, keys):
    presses = [(key, (n + 1) * 8 * FRAME) for n, key in enumerate(keys)]
    capture = media.capture(tmp_path / "a.pcap", silence(2), presses)

    steps = invite(media), answered(), pause(0.5), play(capture), THEY_HANG_UP
    _, delivered = call(tmp_path, *steps, until=lambda d: d.keys.endswith(keys[-1]))

    assert delivered.keys == keys.replace("!", "")


def test_a_withheld_number_is_none(tmp_path):
    steps = invite(Media()) + answered() + WE_HANG_UP
    withheld = steps.replace("sip:[call_number]@[local_ip]", "sip:anonymous@anonymous.invalid")

    assert call(tmp_path, withheld)[0].caller_id is None


def test_keys_come_by_info(tmp_path):
    signals = map(info, ["1", "1", "0", "*", "#", "d"])

    _, delivered = call(tmp_path, invite(Media()), answered(), *signals, WE_HANG_UP)

    assert (delivered.keys, delivered.reason) == ("110*#D", "hung_up")


def test_a_pin_reaches_no_log_as_events_or_by_info(tmp_path, caplog, capfd):
    def key(pin):
        media, presses = Media(), [(key, (n + 1) * 8 * FRAME) for n, key in enumerate(pin)]
        capture = media.capture(tmp_path / "a.pcap", silence(1), presses)
        steps = invite(media), answered(), pause(0.5), play(capture), THEY_HANG_UP
        _, by_events = call(tmp_path, *steps, until=lambda d: len(d.keys) == len(pin))
        _, by_info = call(tmp_path, invite(media), answered(), *map(info, pin), WE_HANG_UP)
        assert by_events.keys == by_info.keys == pin

    one, other = logs_by_pin(caplog, key)

    assert one == other
    assert capfd.readouterr() == ("", "")


def test_an_info_outside_any_call_is_refused(tmp_path):
    stray = request(
        "INFO", "Content-Type: application/dtmf-relay", body="Signal=1", to=f"sip:1@{SERVICE}"
    )

    async def run():
        async with opened(line()) as rings:
            await sipp(tmp_path, stray, expect(481))
            return rings.qsize()

    assert asyncio.run(run()) == 0


def test_time_passes_for_a_caller_who_sends_no_packets(tmp_path):
    steps = invite(Media()), answered(), THEY_HANG_UP

    _, delivered = call(tmp_path, *steps, until=lambda d: len(d.audio) >= RATE)

    assert delivered.reason is None
    assert not delivered.audio.any()


def test_the_answer_and_the_hang_up_follow_a_record_route(tmp_path):
    route = "Record-Route: <sip:[local_ip]:[local_port];lr>"
    offer = invite(Media(), route, contact="127.0.0.1:9")  # reachable only through the route
    steps = offer, answered("Record-Route: .sip:127.0.0.1:5061;lr"), THEY_HANG_UP

    assert call(tmp_path, *steps, until=at_once)[1].reason is None


def test_video_is_declined_without_a_second_offer(tmp_path):
    steps = invite(Media(video=True)), answered("m=video 0 "), pause(0.5), WE_HANG_UP

    assert call(tmp_path, *steps)[1].reason == "hung_up"


def test_a_caller_cannot_have_the_service_dial_out(tmp_path):
    refer = request("REFER", "Refer-To: <sip:900@127.0.0.1:5061>") + expect(202)
    trying = expect("NOTIFY", "SIP/2.0 100") + respond("200 OK")
    declined = expect("NOTIFY", "SIP/2.0 603") + respond("200 OK")

    steps = invite(Media()), answered(), refer, trying, declined, WE_HANG_UP

    assert call(tmp_path, *steps)[1].reason == "hung_up"


TRANSFER_TO = "sip:agents@127.0.0.1;call={call}"


@pytest.mark.parametrize(("route", "setting"), [("accepted", "transfer_to"), ("help", "help_to")])
def test_a_caller_is_passed_on_with_the_calls_id(tmp_path, route, setting):
    refer = expect("REFER", "Refer-To: .?sip:agents@127.0.0.1;call=[0-9a-f-]{36}")
    headers = "Event: refer", "Subscription-State: terminated", "Content-Type: message/sipfrag"
    done = request("NOTIFY", *headers, body="SIP/2.0 200 OK", number=9) + expect(200)
    steps = invite(Media()), answered(), refer, respond("202 Accepted"), done, THEY_HANG_UP

    _, delivered = call(tmp_path, *steps, until=at_once, route=route, **{setting: TRANSFER_TO})

    assert delivered.transfer == "done"


def test_a_transfer_that_is_refused_is_reported(tmp_path, caplog):
    steps = invite(Media()), answered(), expect("REFER"), respond("403 Forbidden"), THEY_HANG_UP

    _, delivered = call(tmp_path, *steps, until=at_once, route="accepted", transfer_to=TRANSFER_TO)

    assert delivered.transfer == "failed"
    assert "was not passed on" in caplog.text


def test_hanging_up_passes_nobody_on(tmp_path):
    steps = invite(Media()), answered(), THEY_HANG_UP

    connection, _ = call(tmp_path, *steps, until=at_once, transfer_to=TRANSFER_TO)

    assert connection.routes == {"accepted": TRANSFER_TO}


def registrar(folder):
    """Challenges a REGISTER, and takes it only with the right digest."""
    challenge = 'WWW-Authenticate: Digest realm="test", nonce="1976", algorithm=MD5'
    verify = f'<verifyauth assign_to="good" username="ivr" password="{PASSWORD}"/>'
    steps = [
        expect("REGISTER"),
        respond("401 Unauthorized", challenge),
        f'<recv request="REGISTER"><action>{verify}</action></recv>',
        '<nop test="good" next="in"/>',
        respond("403 Forbidden"),
        '<nop next="out"/><label id="in"/>',
        respond("200 OK", "[last_Contact:]"),
        expect("REGISTER", "expires=0"),
        respond("200 OK"),
        '<label id="out"/><nop/>',
    ]
    return sipp(folder, *steps, port=5062, options=())


def check_registration(folder, password, late=0.0):
    async def run():
        check = asyncio.create_task(
            line(registrar=REGISTRAR, user="ivr", password=password).check()
        )
        await asyncio.sleep(late)
        await registrar(folder)
        return await check

    return asyncio.run(run())


def test_the_line_registers_with_a_late_registrar_and_leaves_as_it_closes(tmp_path):
    assert check_registration(tmp_path, PASSWORD, late=0.7) == f"registered with {REGISTRAR}"


def test_a_wrong_password_stops_the_line_and_is_never_shown(tmp_path, caplog, capfd):
    caplog.set_level(logging.DEBUG)

    with pytest.raises(LineError, match="403 Forbidden") as refusal:
        check_registration(tmp_path, "mistyped")

    shown = [refusal.value, caplog.text, *capfd.readouterr(), SipSettings(password="mistyped")]
    assert "mistyped" not in repr(shown)


def test_a_registrar_that_is_away_fails_the_check(monkeypatch):
    monkeypatch.setattr("voiceline.hardware.sip.line.REGISTER_WAIT", 0.2)

    with pytest.raises(LineError, match=f"not registered with {REGISTRAR}"):
        asyncio.run(line(registrar=REGISTRAR).check())


def test_an_address_in_use_is_named():
    with socket.socket(type=socket.SOCK_DGRAM) as other:
        other.bind(("127.0.0.1", 5070))
        with pytest.raises(LineError, match=f"{SERVICE}.*in use"):
            asyncio.run(line().check())


def test_rtp_is_taken_only_at_the_named_address_and_garbage_is_passed_over(tmp_path):
    def event(sequence, key):
        return struct.pack(">BBHIIBBH", 0x80, 101, sequence, sequence * RATE, 1, key, 10, FRAME)

    async def run():
        async with opened(line(rtp_ports=(20000, 20001))) as rings, asyncio.TaskGroup() as group:
            group.create_task(sipp(tmp_path, invite(Media()), answered(), THEY_HANG_UP))
            connection = await rings.get()
            await connection.answer()
            with socket.socket(type=socket.SOCK_DGRAM) as sender:
                sender.sendto(event(1, key=6), (OTHER_HOST, 20000))
                for port in 5070, 20000, 20001:
                    for garbage in b"", b"\x80", b"INVITE \xff\r\n\r\n", bytes(range(256)):
                        sender.sendto(garbage, ("127.0.0.1", port))
                sender.sendto(event(2, key=7), ("127.0.0.1", 20000))
            return await listen(connection, lambda delivered: "7" in delivered.keys)

    assert asyncio.run(run()).keys == "7"


def test_without_the_extra_serve_says_how_to_get_it(tmp_path, monkeypatch):
    (tmp_path / "baresip.py").write_text("raise ImportError('not here')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)

    result = voiceline("serve", "--sip", SERVICE)

    assert result.returncode == 2
    assert 'pip install ".[sip]"' in result.stderr
    assert "Traceback" not in result.stderr
