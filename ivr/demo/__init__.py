"""Simulated callers enrol and are verified over the loopback line, in a throw-away home."""

import asyncio
import tempfile
from collections.abc import Iterator
from typing import NamedTuple

from voiceline.dsp.audio import Samples
from voiceline.dsp.simulation.linemodel import LineModel
from voiceline.hardware.simulation.caller import Caller, Move
from voiceline.hardware.simulation.loopback import Loopback
from voiceline.ivr.admin.customers import Customers
from voiceline.ivr.calls.call import Call
from voiceline.ivr.calls.service import Service
from voiceline.ivr.dialogue.table import ENROLMENT_STRINGS, ENROLMENT_TAKES
from voiceline.ivr.home import Home
from voiceline.ivr.settings import Settings
from voiceline.ivr.simulation.synthetic import digit_speaker, phrase_takes
from voiceline.ivr.simulation.transcript import Remark, Transcript
from voiceline.store.calls import Verdict

CUSTOMER = "1976"

GOOD_LINE = LineModel()
OTHER_HANDSET = LineModel(handset_db=(-3, -1, 0, 2, 3, 1), snr_db=28, codec="a-law")


class DemoCall(NamedTuple):
    name: str
    title: str
    remarks: list[Remark]
    verdict: Verdict
    sides: Samples


def perform(engine: str) -> Iterator[DemoCall]:
    owner, stranger = phrase_takes("owner"), phrase_takes("stranger")
    owners_digits, strangers_digits = digit_speaker("owner"), digit_speaker("stranger")
    keys = f"{CUSTOMER}#"
    with tempfile.TemporaryDirectory() as folder, Home(folder, Settings(engine=engine)) as home:
        service = Service(home)
        code = Customers(home).add(CUSTOMER).digits

        def place(name: str, title: str, *moves: Move, line: LineModel = GOOD_LINE) -> DemoCall:
            transcript, connection = Transcript(), Loopback(Caller(moves, line))
            call = Call(connection, service.verifier, service.prompts, transcript.watch)
            verdict = asyncio.run(call.run())
            return DemoCall(name, title, transcript.remarks, verdict, connection.sides)

        yield place(
            "enrolment",
            "A new customer enrols, with a code from the operator",
            *("*", keys, f"{code}#", "1"),
            *owner[:ENROLMENT_TAKES],
            *[owners_digits] * ENROLMENT_STRINGS,
        )
        yield place(
            "owner",
            "The owner calls from another telephone",
            *(keys, owner[5], owners_digits),
            line=OTHER_HANDSET,
        )
        yield place(
            "stranger",
            "A stranger knows the ID and the phrase",
            *(keys, stranger[0], strangers_digits, stranger[1], strangers_digits),
        )
        yield place(
            "recording",
            "Someone plays fresh recordings of the owner's phrase and digits",
            *(keys, owner[6], owners_digits.say("38160"), None),
        )
        yield place(
            "retry",
            "The owner is too loud at first",
            *(keys, (owner[0] * 30).clip(-1, 1), owner[7], owners_digits),
        )
