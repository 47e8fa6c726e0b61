"""A caller who knows the prompts by their sound, and so can tell when the tone will end."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import scipy.fft

from voiceline.dsp.audio import FRAME, RATE, Samples
from voiceline.dsp.signalling.tones import START_TONE
from voiceline.hardware.simulation.caller import AUDIBLE
from voiceline.ivr.simulation.speaker import Speaker
from voiceline.ivr.verification.digits import LENGTH
from voiceline.prompts.catalogue import Prompts

_OPENING = 10 * FRAME  # samples, by which a prompt is known
_STEP = 2 * FRAME  # samples between two looks for an opening
_WINDOW = _OPENING + _STEP
_LIKENESS = 0.9

_DIGITS = tuple(f"digit_{digit}" for digit in range(10))
_ASKS = {"ask_phrase": ("ask_phrase", "phrase"), "ask_own_phrase": ("ask_own_phrase",)}
"""What is played up to the tone, by the prompt with which it begins."""

_ASKS_AT_ENROLMENT = _ASKS | {"once_more": ("once_more",)}
_ENROLMENT = "five_takes"


@dataclass(frozen=True)
class Early:
    """Begin every answer this many seconds before the tone ends, up to the next step's keys."""

    speaker: Speaker
    seconds: float


class _Heard(NamedTuple):
    name: str
    language: str
    start: int
    end: int


class Follower:
    """Follows the prompts of one call, and gives each part of an early answer when it is due."""

    def __init__(self, step: Early, prompts: Prompts) -> None:
        self._speaker, self._lead = step.speaker, round(step.seconds * RATE)
        self._prompts, self._ear = prompts, _OpeningEar(prompts)
        self._asks = _ASKS
        self._due: int | None = None
        self._digits: list[_Heard] = []  # none, if it is the phrase that is due
        self._said = 0

    def __call__(self, frame: Samples, busy: bool) -> Samples | None:
        if heard := self._ear.hear(frame):
            self._note(heard)
        if self._due is None or self._ear.now < self._due:
            return None
        if not self._digits:
            self._due = None
            return None if busy else self._speaker.say()
        unsaid = self._digits[self._said :]
        if not unsaid or self._ear.now < unsaid[0].end:
            return None
        self._said = len(self._digits)
        return self._speaker.say("".join(digit.name[-1] for digit in unsaid))

    def _note(self, heard: _Heard) -> None:
        if heard.name == _ENROLMENT:
            self._asks = _ASKS_AT_ENROLMENT
        is_digit = heard.name in _DIGITS
        if not (is_digit or heard.name in self._asks):
            return
        goes_on = 0 < len(self._digits) < LENGTH and heard.start < self._digits[-1].end + RATE
        if not (is_digit and goes_on):
            self._digits, self._said = [], 0
        if is_digit:
            self._digits.append(heard)
            # The digits still to come are taken to be as long as those so far.
            names = [digit.name for digit in self._digits] * LENGTH
            rest = (heard.name, *names[: LENGTH - len(self._digits)])
        else:
            rest = self._asks[heard.name]
        if not self._said:
            self._due = _tone_end(self._prompts, heard, rest) - self._lead


def stopped_asking(prompt: Samples, prompts: Prompts) -> bool:
    """Whether this prompt was asking for the phrase, and stopped before its tone."""
    ear, until = _OpeningEar(prompts), 0
    for frame in prompt.reshape(-1, FRAME):
        if (heard := ear.hear(frame)) and heard.name in _ASKS:
            until = _tone_end(prompts, heard, _ASKS[heard.name])
    return bool(until) and not (abs(prompt[until:]) > 3 * AUDIBLE).any()


def _tone_end(prompts: Prompts, heard: _Heard, names: tuple[str, ...]) -> int:
    return heard.start + len(prompts.say(names, heard.language).samples) + len(START_TONE)


class _OpeningEar:
    """A matched filter for the opening of each prompt that matters."""

    def __init__(self, prompts: Prompts) -> None:
        self._known, self._filters = _openings(prompts)
        self._recent = np.zeros(_WINDOW, np.float32)
        self._deaf_until = 0
        self.now = 0

    def hear(self, frame: Samples) -> _Heard | None:
        """The prompt whose opening has just been played, if any."""
        self.now += len(frame)
        recent = self._recent = np.concatenate([self._recent[len(frame) :], frame])
        if self.now % _STEP or self.now < self._deaf_until or recent.std() < AUDIBLE / 2:
            return None
        energy = np.cumsum(recent**2, dtype=np.float64)
        levels = np.sqrt(energy[_OPENING - 1 :] - np.append(0, energy[:_STEP]) + 1e-4)
        fits = scipy.fft.irfft(scipy.fft.rfft(recent) * self._filters)[:, : _STEP + 1] / levels
        which, lag = divmod(int(abs(fits).argmax()), _STEP + 1)
        if abs(fits[which, lag]) < _LIKENESS:
            return None
        self._deaf_until = self.now + _OPENING // 2
        known, at = self._known[which], self.now - _WINDOW + lag
        return known._replace(start=at + known.start, end=at + known.end)


@lru_cache(4)
def _openings(prompts: Prompts) -> tuple[list[_Heard], Samples]:
    """Each prompt, timed from where it becomes loud, and the filter for what follows that."""
    known, openings = [], []
    for language in prompts.languages:
        for name in *_ASKS_AT_ENROLMENT, _ENROLMENT, *_DIGITS:
            samples = np.trim_zeros(prompts.say([name], language).samples, "b")
            onset = int((abs(samples) >= 0.2 * abs(samples).max()).argmax())
            opening = np.pad(samples, (0, _OPENING))[onset : onset + _OPENING]
            known.append(_Heard(name, language, -onset, len(samples) - onset))
            openings.append(opening / np.linalg.norm(opening))
    return known, scipy.fft.rfft(openings, _WINDOW).conj()
