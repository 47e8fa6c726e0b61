"""The example dialplan on a real Asterisk, called over SIP with real speech."""

import asyncio
from dataclasses import replace

import pytest

from scripts.rigs.asterisk import Telephone, asterisk
from scripts.rigs.network import private_network
from scripts.rigs.server import serving
from scripts.rigs.sipp import SERVICE
from tests import habits
from tests.hardware.switchboard import API_ERRORS, ENDPOINTS, SILENCES, Switchboard
from tests.needs import need_module, need_program, need_speech
from voiceline import Home

pytestmark = pytest.mark.realtime

WAYS = "verify", "verify-by-dial", "verify-by-sip"
TO_A_PERSON = [("unverified", ""), ("person", "")]


@pytest.fixture(scope="module")
def board(tmp_path_factory):
    need_module("baresip")
    need_program("sipp")
    need_speech()
    folder = tmp_path_factory.mktemp("pbx")
    with private_network(), Home(folder / "home") as home:
        board = Switchboard(folder, home)
        board.run()
    return board


def turned_away(way):
    """Release 0.1.0's dialplan hangs up."""
    return [] if way == "verify-0.1.0" else TO_A_PERSON


def test_a_caller_enrols_and_is_verified_only_on_the_next_call(board):
    assert board.cases["enrolment"].arrivals == TO_A_PERSON
    assert board.cases["newly-enrolled"].arrivals[0] == ("verified", "1976")


@pytest.mark.parametrize("way", [*WAYS, "verify-0.1.0"])
def test_an_accepted_caller_arrives_with_their_id(board, way):
    case = board.cases[f"owner-{way}"]
    assert case.verdict["decision"] == "accept"
    assert case.arrivals == [("verified", case.customer), ("person", "")]


@pytest.mark.parametrize("way", [*WAYS, "verify-0.1.0"])
def test_a_rejected_caller_is_turned_away(board, way):
    case = board.cases[f"stranger-{way}"]
    assert (case.verdict["decision"], case.arrivals) == ("reject", turned_away(way))


@pytest.mark.parametrize("way", [*WAYS, "verify-0.1.0"])
def test_nobody_is_verified_while_the_service_is_down(board, way):
    assert board.cases[f"down-{way}"].arrivals == turned_away(way)


@pytest.mark.parametrize("way", ["verify", "verify-by-dial"])
def test_a_caller_goes_to_a_person_if_the_service_dies_in_mid_call(board, way):
    assert board.cases[f"killed-{way}"].arrivals == TO_A_PERSON


@pytest.mark.parametrize(("way", "nth", "error"), API_ERRORS)
def test_an_error_at_either_request_verifies_nobody(board, way, nth, error):
    case = board.cases[f"{error}-{nth}-{way}"]
    assert (case.verdict["decision"] == "accept") == (nth == 2), case.verdict
    assert (case.requests, case.arrivals) == (nth, turned_away(way))


def test_a_repeated_uuid_gives_nobody_another_callers_accept(board):
    first, after = board.cases["uuid-first"], board.cases["uuid-after"]
    assert first.arrivals[0] == ("verified", first.customer)
    assert (after.verdict["call"], after.arrivals) == (first.verdict["call"], TO_A_PERSON)


def test_the_token_reaches_no_later_request_and_no_log(board):
    assert board.cases["owner-verify-0.1.0"].later_tokens[0], "a leak would not be seen"
    for way in WAYS:
        for who in "owner", "stranger":
            assert board.cases[f"{who}-{way}"].later_tokens == [None, None]
    assert "@voiceline-ask" in board.asterisk_log
    assert board.token not in board.asterisk_log


@pytest.mark.parametrize("seconds", SILENCES)
def test_a_transfer_to_a_silent_destination_holds_and_is_not_logged_as_failed(board, seconds):
    case = board.cases[f"silence-{seconds}"]
    assert case.arrivals == [("verified", case.customer), ("end", "")]
    # Asterisk reports success only if it happens to write one more frame to the caller.
    assert case.verdict["transfer"] in ("unconfirmed", "done")
    assert "not passed on" not in board.service_log


def test_a_transfer_to_a_destination_that_answers_is_confirmed(board):
    assert board.cases["owner-verify-by-sip"].verdict["transfer"] == "done"


STRAIGHT_THROUGH = """
[callers]
exten => sip,1,Answer()
 same => n,Dial(PJSIP/voiceline)
exten => audiosocket,1,Answer()
 same => n,AudioSocket(${UUID()},127.0.0.1:9092)
"""


def test_owners_with_habits_get_in_at_the_first_try_by_sip_and_by_audiosocket(home, tmp_path):
    need_module("baresip")
    need_program("sipp")
    ways = [(way, owner) for way in ("sip", "audiosocket") for owner in habits.OWNERS]
    owners = [replace(owner, id=str(id)) for id, (_, owner) in enumerate(ways, 1001)]
    callers = habits.callers(home, owners)

    async def all_call():
        calls = zip(ways, callers, strict=True)
        await asyncio.gather(*(Telephone(caller=c).dial(tmp_path, way) for (way, _), c in calls))

    with (
        private_network(),
        asterisk(tmp_path, STRAIGHT_THROUGH, ENDPOINTS),
        serving("--sip", SERVICE, "--audiosocket", "127.0.0.1:9092"),
    ):
        asyncio.run(all_call())

    habits.all_got_in(home, map(habits.tones_heard, callers), owners)
