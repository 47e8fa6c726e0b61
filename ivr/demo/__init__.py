"""Simulated callers enrol and are verified over the loopback line, in a throw-away home."""

import asyncio
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from dsp.audio import Samples
from dsp.files import read_audio
from dsp.linemodel import LineModel
from hardware.caller import Caller, Move
from hardware.loopback import Loopback
from ivr.call import Call
from ivr.customers import Customers
from ivr.demo.transcript import Remark, Transcript
from ivr.home import Home
from ivr.service import Service
from ivr.settings import Settings
from store.calls import Verdict

VOICES = Path(__file__).parent / "voices"
CUSTOMER = "1976"

GOOD_LINE = LineModel()
OTHER_HANDSET = LineModel(handset_db=(-3, -1, 0, 2, 3, 1), snr_db=28, codec="a-law")


class Scene(NamedTuple):
    name: str
    title: str
    remarks: list[Remark]
    verdict: Verdict
    sides: Samples


def perform(engine: str) -> Iterator[Scene]:
    owner, stranger = _takes("owner"), _takes("stranger")
    keys = f"{CUSTOMER}#"
    with tempfile.TemporaryDirectory() as folder, Home(folder, Settings(engine=engine)) as home:
        service = Service(home)
        code = Customers(home).add(CUSTOMER).digits

        def scene(name: str, title: str, moves: list[Move], line: LineModel) -> Scene:
            transcript, connection = Transcript(), Loopback(Caller(moves, line))
            call = Call(connection, service.verifier, service.voice, transcript.watch)
            verdict = asyncio.run(call.run())
            return Scene(name, title, transcript.remarks, verdict, connection.sides)

        yield scene(
            "enrolment",
            "A new customer enrols, with a code from the operator",
            ["*", keys, f"{code}#", "1", *owner[:5]],
            GOOD_LINE,
        )
        yield scene(
            "owner", "The owner calls from another telephone", [keys, owner[5]], OTHER_HANDSET
        )
        yield scene(
            "stranger", "A stranger knows the ID and the phrase", [keys, *stranger], GOOD_LINE
        )
        shouted = (owner[6] * 30).clip(-1, 1)
        yield scene(
            "retry", "The owner is too loud at first", [keys, shouted, *owner[6:]], GOOD_LINE
        )


def _takes(role: str) -> list[Samples]:
    return [read_audio(path).at() for path in sorted(VOICES.glob(f"{role}-*.wav"))]
