"""The parts of the modem line that do no I/O."""

from itertools import groupby, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from voiceline.dsp.signalling.tones import tone
from voiceline.hardware.events import Key
from voiceline.hardware.modem.codecs import codec_named, offers
from voiceline.hardware.modem.ringing import Ringing
from voiceline.hardware.modem.wire import ETX, LONGEST_TEXT, ModemParser, Signal, shield
from voiceline.hardware.simulation.modem.dialects import CONEXANT, USR
from voiceline.hardware.simulation.modem.firmware import BUFFER, Firmware

WORDS = [b"\x10", b"\x10\x10", b"\x10\x03", b"\x10X", b"\x10.", b"\x10/", b"\x105", b"\x10~"]
WORDS += [b"\x10\x1a", b"\r", b"\n", b"CONNECT\r", b"OK", b"RING", b"NMBR=", b"\x80" * 200]
streams = st.lists(st.sampled_from(WORDS) | st.binary(max_size=6), max_size=40).map(b"".join)
cuts = st.lists(st.integers(0, 400), max_size=20).map(sorted)


def parse(data, at=(), *, recording=False):
    """What is heard of data that is cut at these places, with neighbouring audio joined."""
    parser = ModemParser()
    parser.expects_audio = recording
    heard = [item for a, b in pairwise([0, *at, None]) for item in parser.feed(data[a:b])]
    runs = groupby(heard, type)
    return [item for kind, run in runs for item in ([b"".join(run)] if kind is bytes else run)]


@pytest.mark.parametrize(
    ("data", "heard"),
    [
        pytest.param(b"\x10\x10b\x10\x1a", [b"\x10b\x10\x10"], id="shielded samples"),
        pytest.param(b"\n\r\x11\x13", [b"\n\r\x11\x13"], id="samples that look like text"),
        pytest.param(b"a\x10\x03\r\nOK\r\n", [b"a", Signal(ETX), "OK"], id="the end"),
        pytest.param(b"\x10/\x100\x100\x100\x10~", [Key("0")], id="a held key"),
        pytest.param(b"\x10/\x100\x10~\x10/\x100\x10~", [Key("0")] * 2, id="two presses"),
        pytest.param(b"\x10/\x100\x10/\x101", [Key("0"), Key("1")], id="a lost bracket"),
        pytest.param(b"\x100\x100\x10#", [Key("0"), Key("0"), Key("#")], id="bare keys"),
        pytest.param(b"\x10/\x100\x80\x80\x10~", [Key("0"), b"\x80\x80"], id="key in audio"),
        pytest.param(b"a\x10XNMBR=1\r\nA=2\x10.b", [b"a", "NMBR=1", "A=2", b"b"], id="a packet"),
    ],
)
def test_a_recording_reads_the_same_whole_or_byte_by_byte(data, heard):
    data = b"\r\nCONNECT\r\n" + data
    assert parse(data, recording=True) == ["CONNECT", *heard]
    assert parse(data, range(len(data)), recording=True) == ["CONNECT", *heard]


def test_an_event_inside_a_reply_hides_neither():
    assert parse(b"\r\nCON\x10uNECT\r\n\r\n\x11OK\r\n") == [Signal("u"), "CONNECT", "OK"]


@given(st.binary(min_size=1) | streams.filter(bool), cuts)
def test_any_audio_comes_through_shielding_unchanged(audio, at):
    data = b"CONNECT\r\n" + shield(audio) + b"\x10\x03"
    assert parse(data, at, recording=True) == ["CONNECT", audio, Signal(ETX)]


@given(streams, cuts, st.booleans())
def test_any_stream_reads_the_same_however_it_is_cut(data, at, recording):
    heard = parse(data, recording=recording)
    assert parse(data, at, recording=recording) == heard
    for line in (item for item in heard if isinstance(item, str)):
        assert line.isprintable()
        assert len(line) <= LONGEST_TEXT


@given(streams, streams)
def test_after_any_stream_the_end_of_audio_brings_replies_back(noise, more):
    assert parse(noise + more + b"\x10\x03\x10\x03\r\n\r\nOK\r\n")[-1] == "OK"


@pytest.mark.parametrize(
    ("lines", "rings", "number"),
    [
        pytest.param(["RING", "NMBR=5550100", "RING"], 2, "5550100", id="number alone"),
        pytest.param(
            ["DATE = 0124", "TIME = 1534", "NMBR = 02079460123", "RING"],
            1,
            "02079460123",
            id="before the ring",
        ),
        (["RING", "NAME = SPRINGER", "NMBR = P"], 1, None),
        (["RING", Signal("R"), "NMBR = O"], 1, None),
        ([Signal("R"), "DDN_NMBR= 555-0100", Signal("R")], 2, "5550100"),
        (["CALLER NUMBER: 5550100"], 0, "5550100"),
        (['+CLIP: "+442079460123",145'], 0, "+442079460123"),
        (["NMBR = =cmd|<b>", "NMBR = " + "5" * 99], 0, None),
    ],
)
def test_rings_and_caller_id_are_read_in_every_known_form(lines, rings, number):
    ringing = Ringing()
    for at, line in enumerate(lines):
        ringing.hear(line, at)
    assert (ringing.rings, ringing.number) == (rings, number)


@pytest.mark.parametrize("dialect", [CONEXANT, USR])
def test_codecs_are_known_by_name_and_mu_law_comes_first(dialect):
    found = offers(f"{number},{offer.listing}" for number, offer in dialect.offers.items())
    assert found[0] == ("mu-law", 131)
    assert set(found) == {(offer.codec, n) for n, offer in dialect.offers.items() if offer.codec}


@pytest.mark.parametrize(
    ("line", "found"),
    [
        ('+VSM: 4,"G.711U",8,0,(8000),(0),(0)', [("mu-law", 4)]),
        ('5, "g.711 a-law", 8, 0, 8000', [("a-law", 5)]),
        ('0,"SIGNED PCM",16,0,8000,0,0', [("signed-16", 0)]),
        ('128,"8-BIT LINEAR",8000', [("unsigned-8", 128)]),
        ('140,"2 Bit ADPCM",2,0,8000,0,0', []),
        ('(1,"UNSIGNED PCM",8,0,8000),(4,ULAW,8,0,8000)', [("mu-law", 4), ("unsigned-8", 1)]),
        ("RING", []),
    ],
)
def test_other_makers_lists_are_understood(line, found):
    assert offers([line]) == found


@given(st.lists(st.text('0123456789,"() -BITPCMLAWUSGNED', max_size=30)))
def test_any_list_gives_only_codecs_that_exist(listing):
    assert all(codec_named(name).name == name for name, _ in offers(listing))


@pytest.mark.parametrize(
    ("name", "rest", "top", "snr_db"),
    [
        ("mu-law", b"\xff", b"\x80", 33),
        ("a-law", b"\xd5", b"\xaa", 33),
        ("unsigned-8", b"\x80", b"\xff", 30),
        ("signed-8", b"\x00", b"\x7f", 30),
        ("signed-16", b"\x00\x00", b"\xff\x7f", 70),
    ],
)
def test_each_codec_has_its_standard_bytes_and_keeps_a_tone(name, rest, top, snr_db):
    codec, sound = codec_named(name), tone(997, 0.1, -14)
    assert codec.encode(np.float32([0, 2])) == rest + top
    assert 20 * np.log10(sound.std() / (codec.decode(codec.encode(sound)) - sound).std()) > snr_db


def playing():
    modem = Firmware(CONEXANT)
    modem.receive(b"AT+FCLASS=8;+VLS=1\rAT+VTX\r")
    return modem


@pytest.mark.parametrize(
    ("data", "mode"),
    [(b"\x10\x10\x03", "play"), (b"\x10\x03", "command"), (b"\x10\x10\x10\x03", "command")],
)
def test_a_doubled_dle_is_a_sample_to_the_emulator(data, mode):
    modem = playing()
    modem.receive(data)
    modem.send_frame()
    assert modem.mode == mode


ORDERS = ["AT", "+VSM=", "+VTS=[", "9", "0", ",", "]", ";", "+VRX", "+VTX", "Z", "\r", "\x10"]


@given(st.lists(st.sampled_from(ORDERS) | st.text(max_size=3), max_size=30).map("".join))
def test_the_emulator_can_be_reset_after_anything(text):
    modem = playing()
    modem.receive(b"\x10\x03")
    modem.send_frame()
    modem.receive(text.encode() + b"\x10\x18\x10\x18\x10\x03\x10!\r\x10\x18\x10\x03\x10!")
    modem.send_frame()
    modem.receive(b"ATZ\r")
    assert modem.output.endswith(b"\r\nOK\r\n")
    assert (modem.off_hook, modem.buffer_space) == (False, BUFFER)
