"""Who gets a call from the listening socket."""

import asyncio
import socket
from contextlib import asynccontextmanager, closing, suppress
from uuid import uuid4

import pytest

from scripts.rigs.audiosocket import greeting, message
from scripts.rigs.network import OTHER_HOST, opened, private_network
from voiceline.hardware.audiosocket.line import AudioSocketLine
from voiceline.hardware.audiosocket.settings import AudioSocketSettings
from voiceline.hardware.errors import LineError

SILENCE = message(0x10, bytes(320))


def line_on(host="127.0.0.1", port=0, **settings):
    return AudioSocketLine(AudioSocketSettings(listen=f"{host}:{port}", **settings))


@asynccontextmanager
async def connected(line, data):
    reader, writer = await asyncio.open_connection(*line.address)
    with closing(writer):
        writer.write(data)
        yield reader


async def is_taken(line, rings, data):
    """Whether a peer that sends only this, and then waits, gets a call and hears silence."""
    async with connected(line, data) as reader:
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            assert await reader.readexactly(len(SILENCE)) == SILENCE
    if rings.empty():
        return False
    await rings.get_nowait().refuse()
    return True


def tried(line, *attempts):
    async def run():
        async with opened(line) as rings:
            return [await is_taken(line, rings, data) for data in attempts]

    return asyncio.run(run())


def test_silence_is_sent_as_soon_as_a_call_is_named_and_to_nothing_else():
    attempts = b"GET / HTTP/1.1\r\nHost: x\r\n\r\n", SILENCE, greeting()

    assert tried(line_on(), *attempts) == [False, False, True]


def test_a_peer_that_names_no_call_in_time_is_dropped(monkeypatch):
    monkeypatch.setattr("voiceline.hardware.audiosocket.line.GREETING_WAIT", 0.1)

    assert tried(line_on(), b"", greeting()[:9]) == [False, False]


def test_idle_connections_make_way_for_a_call(monkeypatch):
    monkeypatch.setattr("voiceline.hardware.audiosocket.line.MOST_WAITING", 1)
    monkeypatch.setattr("voiceline.hardware.audiosocket.line.GREETING_WAIT", 3600)

    async def run(line):
        async with opened(line) as rings, connected(line, b"") as oldest, connected(line, b""):
            return await oldest.read(), await is_taken(line, rings, greeting())

    assert asyncio.run(run(line_on())) == (b"", True)


def test_a_second_call_with_a_uuid_rings_so_that_it_is_logged_and_the_first_goes_on():
    call_id = str(uuid4())

    async def run(line):
        async with (
            opened(line) as rings,
            connected(line, greeting(call_id)) as first,
            connected(line, greeting(call_id)) as second,
        ):
            calls = [await rings.get(), await rings.get()]
            for call in calls:
                await call.answer()
            heard = [(await peer.readexactly(1000))[:1] for peer in (first, second)]
            return [call.call_id for call in calls], heard

    assert asyncio.run(run(line_on())) == ([call_id] * 2, [b"\x10"] * 2)


@pytest.mark.parametrize(("peers", "taken"), [((), False), (("192.0.2.0/24",), True)])
def test_a_peer_beyond_loopback_must_be_listed(peers, taken):
    with private_network():
        assert tried(line_on(OTHER_HOST, peers=peers), greeting()) == [taken]


def test_an_address_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        with pytest.raises(LineError, match=f"127.0.0.1:{port}.*in use"):
            asyncio.run(line_on(port=port).check())
