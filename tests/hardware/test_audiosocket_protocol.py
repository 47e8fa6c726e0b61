from contextlib import suppress
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scripts.rigs.audiosocket import greeting, message
from voiceline.hardware.audiosocket.protocol import GarbledError, MessageParser, call_id_of
from voiceline.hardware.audiosocket.settings import AudioSocketSettings

MESSAGES = st.lists(
    st.tuples(st.integers(0x10, 0x18), st.binary(max_size=20).map(lambda half: half * 2))
    | st.tuples(st.just(0x03), st.binary(min_size=1, max_size=1))
    | st.tuples(st.sampled_from([0x00, 0xFF]), st.binary(max_size=1))
)
CUTS = st.lists(st.integers(0, 200)).map(sorted)


def in_pieces(data, cuts):
    parser = MessageParser()
    for start, stop in pairwise([0, *cuts, None]):
        yield from parser.feed(data[start:stop])


@given(MESSAGES, CUTS)
def test_messages_come_out_the_same_however_the_stream_is_cut(messages, cuts):
    assert list(in_pieces(b"".join(message(*each) for each in messages), cuts)) == messages


@given(MESSAGES, st.binary(), CUTS)
def test_any_bytes_are_either_refused_or_read_as_they_were_sent(messages, noise, cuts):
    data, read = b"".join(message(*each) for each in messages) + noise, b""

    with suppress(GarbledError):
        for each in in_pieces(data, cuts):
            read += message(*each)

    assert data.startswith(read)


@pytest.mark.parametrize("header", [b"GET", b"\x10\x01\x41", b"\x03\x00\x02", b"\x19\x01\x40"])
def test_a_bad_header_is_refused_without_waiting_for_its_payload(header):
    with pytest.raises(GarbledError):
        MessageParser().feed(header)


def test_a_call_is_named_by_its_uuid():
    call_id = "40325ec2-5efd-4bd3-805f-53576e581d13"

    assert call_id_of(greeting(call_id)) == call_id


@pytest.mark.parametrize("data", [b"", message(0x01, bytes(16))[:-1], message(0x10, bytes(16))])
def test_any_other_first_message_is_refused(data):
    with pytest.raises(GarbledError):
        call_id_of(data)


@pytest.mark.parametrize(
    ("host", "peers", "admitted"),
    [
        ("127.0.0.1", (), True),
        ("::1", (), True),
        ("::ffff:127.0.0.1", (), True),
        ("192.0.2.1", (), False),
        ("::ffff:192.0.2.1", (), False),
        ("192.0.2.1", ("192.0.2.1",), True),
        ("192.0.2.2", ("192.0.2.1",), False),
        ("::ffff:192.0.2.9", ("192.0.2.0/28",), True),
        ("192.0.2.9", ("::ffff:192.0.2.9",), True),
        ("2001:db8::5", ("192.0.2.0/24", "2001:db8::/32"), True),
        ("127.0.0.1", ("192.0.2.1",), True),
    ],
)
def test_only_loopback_and_listed_peers_are_admitted(host, peers, admitted):
    assert AudioSocketSettings(peers=peers).admits(host) == admitted


@pytest.mark.parametrize("peer", ["pbx.example", "192.0.2.1/24", ""])
def test_a_peer_must_be_an_address_or_a_network(peer):
    with pytest.raises(ValueError, match=r"network|host bits"):
        AudioSocketSettings(peers=(peer,))
