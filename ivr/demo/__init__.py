"""Simulated callers enrol and are verified over the loopback line, in a throw-away home."""

from collections.abc import Iterator
from typing import NamedTuple

from voiceline.dsp.simulation.linemodel import LineModel
from voiceline.ivr.admin.customers import Customers
from voiceline.ivr.settings import Settings
from voiceline.ivr.simulation.simulator import HangUp, SimulatedCall, Simulator
from voiceline.ivr.simulation.speaker import Speaker

CUSTOMER, PIN = "1976", "83914"
OTHER_HANDSET = LineModel(handset_db=(-3, -1, 0, 2, 3, 1), snr_db=28, codec="a-law")


class DemoCall(NamedTuple):
    name: str
    title: str
    call: SimulatedCall


def perform(settings: Settings) -> Iterator[DemoCall]:
    owner, stranger = Speaker.synthetic("owner"), Speaker.synthetic("stranger")
    keys, pin = f"{CUSTOMER}#", f"{PIN}#"
    shouted = (owner.afresh().say() * 30).clip(-1, 1)
    with Simulator(settings) as simulator:
        call, code = simulator.call, Customers(simulator.home).add(CUSTOMER).digits
        yield DemoCall(
            "enrolment",
            "A new customer enrols, with a code from the operator",
            call("*", keys, f"{code}#", "1", owner, pin, pin),
        )
        yield DemoCall(
            "owner",
            "The owner calls from another telephone",
            call(keys, owner, pin, line=OTHER_HANDSET),
        )
        yield DemoCall(
            "stranger",
            "A stranger knows the ID, the phrase and even the PIN",
            call(keys, stranger, pin, stranger, pin),
        )
        yield DemoCall(
            "recording",
            "Someone plays fresh recordings of the owner's phrase and digits",
            call(keys, owner.say(), owner.say("38160"), pin, HangUp()),
        )
        yield DemoCall("retry", "The owner is too loud at first", call(keys, shouted, owner, pin))
