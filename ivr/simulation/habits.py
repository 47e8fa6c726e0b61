"""A speaker with the habits that real callers have."""

from dataclasses import KW_ONLY, dataclass, field, replace
from itertools import pairwise
from typing import Self

import numpy as np

from voiceline.dsp.audio import RATE, Samples, silence
from voiceline.dsp.signalling.tones import key_tones
from voiceline.dsp.simulation.linemodel import SPEECH_RMS
from voiceline.ivr.errors import InputError
from voiceline.ivr.simulation.speaker import Speaker
from voiceline.ivr.verification.digits import LENGTH

LONGEST = 10  # seconds, of a filler or a pause
_VOWEL = RATE // 20  # samples
_PERIODS = range(RATE // 350, RATE // 70)  # of a voice, in samples


@dataclass(eq=False)
class Habits(Speaker):
    speaker: Speaker
    _: KW_ONLY
    filler: float = 0
    """Seconds of "um" before the digits."""

    pause: float = 0
    pause_after: int = 3
    """Seconds of silence, after so many of the digits."""

    start_over: int = 0
    """How many digits are said before beginning again."""

    twice: bool = False
    """Whether the phrase is said twice."""

    key_digits: bool = False
    """Whether the first digits that are asked for are keyed."""

    pin_ahead: str = ""
    """A PIN to key after the digits, without being asked."""

    gap: float = 0.4
    """Seconds after a filler or a false start, and before a repeat or the PIN."""

    # An early caller says a string in parts.
    _so_far: str = field(default="", init=False, repr=False)
    _has_keyed: bool = field(default=False, init=False, repr=False)

    def __post_init__(self) -> None:
        if not isinstance(self.speaker, Speaker):
            raise InputError(f"{self.speaker!r:.40} is not a Speaker")
        limits = dict.fromkeys(("filler", "pause", "gap"), (LONGEST, "seconds"))
        limits |= dict.fromkeys(("pause_after", "start_over"), (LENGTH - 1, "digits"))
        for name, (most, unit) in limits.items():
            if not 0 <= (value := getattr(self, name)) <= most:
                raise InputError(f"{name} is from 0 to {most} {unit}, not {value}")
        if not (isinstance(self.pin_ahead, str) and set(self.pin_ahead) <= set("0123456789")):
            raise InputError('pin_ahead is the digits of a PIN, such as "83914"')

    def say(self, digits: str = "") -> Samples:
        if not digits:
            again = [silence(self.gap), self.speaker.say()] if self.twice else []
            return np.concatenate([self.speaker.say(), *again])
        said = self._so_far if len(self._so_far + digits) <= LENGTH else ""
        string = said + digits
        is_whole = len(string) >= LENGTH
        self._so_far = "" if is_whole else string
        if self.key_digits and not self._has_keyed:
            self._has_keyed = is_whole
            return key_tones(digits + "#" * is_whole, 0.12, 0.25)
        parts = self._spoken(string, len(said))
        if self.pin_ahead and is_whole:
            parts += [silence(self.gap), key_tones(self.pin_ahead + "#")]
        return np.concatenate(parts)

    def afresh(self, skip: int = 0) -> Self:
        return replace(self, speaker=self.speaker.afresh(skip))

    def _spoken(self, string: str, first: int) -> list[Samples]:
        """The string from its digit `first` on."""
        parts, gap = [], silence(self.gap)
        breaks = {self.start_over, self.pause_after if self.pause else 0}
        edges = sorted({first, len(string)} | {n for n in breaks if first < n < len(string)})
        for start, end in pairwise(edges):
            if self.filler and not start:
                parts += [um(self.speaker.afresh().say(), self.filler), gap]
            if start and start == self.start_over:
                parts += [gap, self.speaker.say(string[:start]), silence(0.1)]
            if start == self.pause_after:
                parts.append(silence(self.pause))
            parts.append(self.speaker.say(string[start:end]))
        return parts


def um(speech: Samples, seconds: float) -> Samples:
    """The loudest vowel of this speech, muffled and held on a falling pitch."""
    speech, length = np.pad(speech, (0, _VOWEL)), max(round(seconds * RATE), _VOWEL)
    start = int(np.diff(np.cumsum(speech**2)[:: _VOWEL // 4]).argmax()) * (_VOWEL // 4)
    vowel = speech[start : start + _VOWEL] * np.hanning(_VOWEL)
    period = max(_PERIODS, key=lambda lag: vowel[lag:] @ vowel[:-lag])
    # Its own pulses, so that no two fillers are copies of a take or of each other.
    fall = np.random.default_rng(len(speech)).uniform(0.85, 0.95)
    pulses = np.diff(np.cumsum(np.linspace(1, fall, length + 1) / period) // 1)
    muffling = 1 + (np.fft.rfftfreq(length, 1 / RATE) / 1000) ** 4
    held = np.fft.irfft(np.fft.rfft(pulses) * abs(np.fft.rfft(vowel, length)) / muffling, length)
    held = (held - held.mean()) * np.hanning(length) ** 0.25
    return np.asarray(held * 0.8 * SPEECH_RMS / (held.std() or 1), np.float32)
