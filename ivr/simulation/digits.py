"""A simulated caller's answer to prompted digits, found by ear so that it works on any line."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from voiceline.dsp.audio import RATE, Samples, silence
from voiceline.ivr.verification.digits import LENGTH
from voiceline.prompts.catalogue import shipped

_LOOK_BACK = 2**16  # samples: eight seconds, which hold the five digits and the tone


class DigitSpeaker:
    """Joins recordings of single digits into strings, and uses no recording twice."""

    def __init__(self, words: Mapping[str, Sequence[Samples]], gap: float = 0.1) -> None:
        """`words` has the takes of each digit, and `gap` is the seconds between two."""
        self._words, self._gap = words, silence(gap)
        self._used: Counter[str] = Counter()

    def say(self, digits: str) -> Samples:
        """Once a digit's takes run out they come round again, as a recording of them would."""
        parts = []
        for digit in digits:
            takes = self._words[digit]
            parts += [takes[self._used[digit] % len(takes)], self._gap]
            self._used[digit] += 1
        return np.concatenate(parts[:-1])

    def __call__(self, prompt: Samples) -> Samples:
        """As a move of a `Caller`: say the digits that the prompt asks for."""
        return self.say(prompted_digits(prompt))


def prompted_digits(prompt: Samples) -> str:
    """The five digits whose shipped recordings best match some part of the prompt, in its order."""
    heard = prompt[-_LOOK_BACK:]
    spectrum = np.fft.rfft(heard, _LOOK_BACK)
    energy = np.concatenate([[0], np.cumsum(heard**2, dtype=np.float64)])
    matches = []
    for digit, (word, length) in enumerate(_words()):
        power = energy[length:] - energy[:-length]
        fit = abs(np.fft.irfft(spectrum * word)[: len(power)]) / np.sqrt(power + RATE * 1e-6)
        matches.append((fit.max(), fit.argmax(), digit))
    best = sorted(matches)[-LENGTH:]
    return "".join(str(digit) for _, _, digit in sorted(best, key=lambda match: match[1]))


@cache
def _words() -> list[tuple[NDArray[np.complexfloating], int]]:
    """Each digit's matched filter, with its length."""
    words = [shipped(f"digit_{digit}") for digit in range(10)]
    return [(np.fft.rfft(w / np.linalg.norm(w), _LOOK_BACK).conj(), len(w)) for w in words]
