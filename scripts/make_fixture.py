"""Write a small home in today's format, which the tests of every later release must open.

    python -m scripts.make_fixture

Its voice is synthetic, so its key guards nothing.
"""

import asyncio
from pathlib import Path

from scripts.rigs.voices import PIN, Person, audio, claiming, synthetic
from voiceline import Customers, Home, Settings, Verifier
from voiceline.dsp.simulation.linemodel import LineModel
from voiceline.hardware.simulation.caller import Caller, Move
from voiceline.hardware.simulation.loopback import Loopback
from voiceline.ivr.admin.access import Access
from voiceline.ivr.calls.service import Service
from voiceline.store.schema import REVISION

FOLDER = Path(__file__).parents[1] / "tests" / "store" / f"format-{REVISION}"


def be_accepted(home: Home, *moves: Move) -> None:
    assert asyncio.run(Service(home).answer(Loopback(Caller(moves, LineModel(), 0)))).accepted


def main() -> None:
    FOLDER.mkdir()
    owner = synthetic("owner")
    for customer, engine in ("001", "aligned"), ("002", "furui"), ("003", "rosenberg"):
        with Home(FOLDER, Settings(engine=engine)) as home:
            Verifier(home).enrol(customer, [audio(take) for take in owner[:5]])
    with Home(FOLDER, Settings(record_calls=True, challenge=False)) as home:
        be_accepted(home, "001#", owner[5])
    with Home(FOLDER, Settings(record_calls=True)) as home:
        person = Person.synthetic("owner")
        person.enrol(Verifier(home), "005", pin=PIN)
        be_accepted(home, "005#", *claiming(person.say))
        Verifier(home).challenge("005")
        Customers(home).add("004", "Front desk", "Not yet enrolled")
        Access(home).add_token("pbx", "verdicts")


if __name__ == "__main__":
    main()
