"""A simulated caller's answer to prompted digits, found by ear so that it works on any line."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np
import scipy.fft
from numpy.typing import NDArray

from voiceline.dsp.audio import RATE, Samples, silence
from voiceline.ivr.verification.digits import LENGTH
from voiceline.prompts.catalogue import BEAT, PAUSE, Prompts, shipped

_AFTER_DIGITS = 2 * RATE  # samples, which hold the tone and the caller's wait after it
_LIKENESS = 0.5  # a digit that was played correlates by 0.75 or more, and other words by 0.3
_STEP = 8  # samples: a digit is first found by its loudest 1 kHz band, then matched in full


class DigitSpeaker:
    """Joins recordings of single digits into strings, and uses no recording twice."""

    def __init__(
        self,
        words: Mapping[str, Sequence[Samples]],
        gap: float = 0.1,
        prompts: Prompts | None = None,
    ) -> None:
        """`words` has the takes of each digit, and `gap` is the seconds between two.

        `prompts` are those of the service to be called, if they are not the shipped English ones.
        """
        self._words, self._gap, self._prompts = words, silence(gap), prompts
        self._used: Counter[str] = Counter()

    def say(self, digits: str) -> Samples:
        """Once a digit's takes run out, they are used again from the first."""
        parts = []
        for digit in digits:
            takes = self._words[digit]
            parts += [takes[self._used[digit] % len(takes)], self._gap]
            self._used[digit] += 1
        return np.concatenate([silence(0), *parts[:-1]])

    def unused(self) -> dict[str, Sequence[Samples]]:
        """Each digit's takes that have not been said, or all of them if none is left."""
        return {digit: own[self._used[digit] :] or own for digit, own in self._words.items()}

    def __call__(self, prompt: Samples) -> Samples:
        """As a move of a `Caller`: say the digits that the prompt asks for."""
        return self.say(prompted_digits(prompt, self._prompts))


def prompted_digits(prompt: Samples, prompts: Prompts | None = None) -> str:
    """The five digits that a prompt asks for, found by their recordings; empty if none.

    They may be in any one language of `prompts`, which by default is English as it is shipped.
    """
    fit, digits = max(ear.hear(prompt) for ear in _ears(prompts))
    return digits if fit >= _LIKENESS else ""


class _Ear:
    """A matched filter for each digit of one language."""

    def __init__(self, words: Sequence[Samples]) -> None:
        self._words = [word / np.linalg.norm(word) for word in words]
        longest = LENGTH * max(BEAT, *(len(word) + len(PAUSE) for word in words)) + _AFTER_DIGITS
        self._size = 1 << longest.bit_length()
        spectra = np.array([self._bands(word) for word in self._words])
        self._loudest = (abs(spectra) ** 2).sum(axis=2).argmax(axis=1)
        self._filters = spectra[range(len(words)), self._loudest].conj()

    def _bands(self, samples: Samples) -> NDArray[np.complex64]:
        """The spectrum, with a row for each kilohertz."""
        spectrum = np.asarray(scipy.fft.rfft(samples, self._size), np.complex64)
        return spectrum[:-1].reshape(_STEP // 2, -1)

    def hear(self, prompt: Samples) -> tuple[float, str]:
        """How well the worst of the five best digits fits, and which they are."""
        heard = np.concatenate([silence(self._size / RATE), prompt, PAUSE])[-self._size :]
        envelopes = abs(scipy.fft.ifft(self._bands(heard)[self._loudest] * self._filters))
        energy = np.concatenate([[0], np.cumsum(heard**2, dtype=np.float64)])
        matches = []
        for digit, (word, envelope) in enumerate(zip(self._words, envelopes, strict=True)):
            length = len(word)
            levels = np.sqrt(energy[length::_STEP] - energy[:-length:_STEP] + RATE * 1e-6)
            place = (envelope[: len(levels)] / levels).argmax()
            near = heard[max(0, (place - 2) * _STEP) : (place + 2) * _STEP + length]
            matches.append((abs(np.correlate(near, word)).max() / levels[place], place, digit))
        best = sorted(sorted(matches)[-LENGTH:], key=lambda match: match[1])
        return min(fit for fit, _, _ in best), "".join(str(digit) for _, _, digit in best)


@lru_cache(4)
def _ears(prompts: Prompts | None) -> list[_Ear]:
    names = [f"digit_{digit}" for digit in range(10)]
    if prompts is None:
        return [_Ear([shipped(name) for name in names])]
    return [
        _Ear([prompts.say([name], language).samples for name in names])
        for language in prompts.languages
    ]
