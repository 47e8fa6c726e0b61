"""The synthetic callers of the demo, "owner" and "stranger", who need no corpus."""

from functools import cache
from pathlib import Path
from string import digits

import numpy as np

from voiceline.dsp.audio import RATE, Samples
from voiceline.dsp.files import read_audio
from voiceline.ivr.simulation.digits import DigitSpeaker
from voiceline.prompts.catalogue import Prompts

VOICES = Path(__file__).parent / "voices"
ROLES = "owner", "stranger"

WORD = RATE
"""A file in `digits` holds 0 to 9, each filled out with silence to this many samples."""


def phrase_takes(role: str) -> list[Samples]:
    """The default phrase: 8 takes by the owner, or 2 by the stranger."""
    return [read_audio(path).at() for path in sorted(VOICES.glob(f"{role}-*.wav"))]


def digit_speaker(role: str, prompts: Prompts | None = None) -> DigitSpeaker:
    """With 8 takes of each digit by the owner, or 2 by the stranger."""
    return DigitSpeaker(words(role), prompts=prompts)


@cache
def words(role: str) -> dict[str, list[Samples]]:
    paths = sorted(VOICES.glob(f"digits/{role}-*.flac"))
    takes = [read_audio(path).at().reshape(-1, WORD) for path in paths]
    return {digit: [np.trim_zeros(take[int(digit)]) for take in takes] for digit in digits}
