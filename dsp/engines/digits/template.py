"""A customer's ten digits, and the script of any string that is made from them."""

import math
from itertools import compress
from string import digits as DIGITS  # noqa: N812
from typing import Annotated, NamedTuple

import msgspec
import numpy as np

from voiceline.dsp.engines.aligned.adaptation import Learnt
from voiceline.dsp.engines.aligned.calibration import Qualities
from voiceline.dsp.engines.aligned.features import BANDS, UNIT, Rows
from voiceline.dsp.engines.digits.features import COLUMNS, SPREAD, DigitsFeatures
from voiceline.dsp.speech.endpoints import Mask

SAYINGS = 3
"""Of each digit in an enrolment."""

FEWEST_ROWS = 4

_SILENCE = bytes(COLUMNS)

Ten = Annotated[list[bytes], msgspec.Meta(min_length=len(DIGITS), max_length=len(DIGITS))]
Bands = msgspec.Meta(min_length=BANDS, max_length=BANDS)


class Script(NamedTuple):
    """How a customer would say a string: a take, with one silent row around each digit."""

    take: DigitsFeatures
    pauses: Mask
    sayings: int


class DigitsTemplate(msgspec.Struct, frozen=True):
    current: Ten
    """The rows of each digit; none for one that was never said."""

    enrolled: Ten
    noise: Annotated[list[Annotated[float, msgspec.Meta(ge=0, le=1e30)]], Bands]
    colour: Annotated[list[Annotated[float, msgspec.Meta(ge=-99, le=99)]], Bands]

    sayings: Annotated[int, msgspec.Meta(ge=1, le=SAYINGS)]
    """How many sayings a digit is the mean of."""

    learnt: Learnt = 0.0
    """The sayings that adaptation has added to a digit, on average."""

    def __post_init__(self) -> None:
        sizes = [*map(len, self.current)]
        torn = [size for size in sizes if size % COLUMNS or 0 < size < FEWEST_ROWS * COLUMNS]
        if torn or sizes != [*map(len, self.enrolled)]:
            raise ValueError("a digit is not of whole rows")

    @property
    def known(self) -> str:
        return "".join(compress(DIGITS, self.current))

    @property
    def qualities(self) -> Qualities:
        """Of a string of five digits."""
        rows, known = unpack(b"".join(self.current)), len(self.known)
        spread = math.log(rows[:, SPREAD].mean() / UNIT + 0.3) * (self.sayings > 1)
        return Qualities(self.sayings, len(rows) * min(known, 5) // known, -spread)

    def knows(self, digits: str) -> bool:
        return bool(digits) and {*digits} <= {*self.known}

    def script(self, digits: str) -> Script:
        words = [self.current[int(digit)] for digit in digits]
        rows = unpack(_SILENCE.join([b"", *words, b""]))
        marks = b"\1".join([b"", *[bytes(len(word) // COLUMNS) for word in words], b""])
        pauses = np.frombuffer(bytearray(marks), np.bool_)
        noise, colour = np.array([self.noise, self.colour], np.float32)
        return Script(
            DigitsFeatures(rows, np.arange(0, 2 * len(rows), 2), noise, colour),
            pauses,
            self.sayings,
        )


def unpack(data: bytes) -> Rows:
    return np.frombuffer(bytearray(data), np.uint8).reshape(-1, COLUMNS)
