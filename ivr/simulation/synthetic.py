"""The synthetic callers of the demo, which need no corpus."""

from pathlib import Path

from voiceline.dsp.audio import Samples
from voiceline.dsp.files import read_audio

VOICES = Path(__file__).parent / "voices"


def phrase_takes(role: str) -> list[Samples]:
    """The default phrase: 8 takes by "owner", or 2 by "stranger"."""
    return [read_audio(path).at() for path in sorted(VOICES.glob(f"{role}-*.wav"))]
