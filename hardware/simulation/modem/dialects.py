"""The two families of voice modem, as their manuals and their users describe them."""

from dataclasses import dataclass
from typing import NamedTuple

from voiceline.hardware.modem.settings import CodecName
from voiceline.hardware.simulation.modem.choices import Maker


class Offer(NamedTuple):
    listing: str
    codec: CodecName | None = None
    """None for a compressed form, which is listed but not emulated."""


@dataclass(frozen=True)
class Dialect:
    product: str
    name: str
    offers: dict[int, Offer]
    default_offer: int
    tag: str
    """The form of a line of caller ID."""

    brackets_keys: bool
    rings_as_event: bool
    ok_after_recording: bool
    classes: str = "0,1,1.0,2,8"
    refuses: tuple[str, ...] = ()
    """Commands that get ERROR, by how they begin."""


CONEXANT = Dialect(
    product="56000",
    name="Emulated Conexant CX93001",
    offers={
        0: Offer('"SIGNED PCM",8,0,8000,0,0', "signed-8"),
        1: Offer('"UNSIGNED PCM",8,0,8000,0,0', "unsigned-8"),
        129: Offer('"IMA ADPCM",4,0,8000,0,0'),
        130: Offer('"UNSIGNED PCM",8,0,8000,0,0', "unsigned-8"),
        131: Offer('"Mu-Law",8,0,8000,0,0', "mu-law"),
        132: Offer('"A-Law",8,0,8000,0,0', "a-law"),
        133: Offer('"14 bit PCM",14,0,8000,0,0', "signed-16"),
    },
    default_offer=1,
    tag="{} = {}",
    brackets_keys=True,
    rings_as_event=True,
    ok_after_recording=True,
    refuses=("Z3",),
)

USR = Dialect(
    product="5601",
    name="Emulated U.S. Robotics 5637",
    offers={
        128: Offer('"8-BIT LINEAR",(7200,8000,11025)', "unsigned-8"),
        129: Offer('"16-BIT LINEAR",(7200,8000,11025)', "signed-16"),
        130: Offer('"8-BIT ALAW",(8000)', "a-law"),
        131: Offer('"8-BIT ULAW",(8000)', "mu-law"),
        132: Offer('"IMA ADPCM",(7200,8000,11025)'),
        133: Offer('"G.729",(8000)'),
    },
    default_offer=129,
    tag="{}={}",
    brackets_keys=False,
    rings_as_event=False,
    ok_after_recording=False,
)

DIALECTS = {Maker.CONEXANT: CONEXANT, Maker.USR: USR}
