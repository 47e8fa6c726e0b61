"""A person for simulated calls, made of recordings of their phrase and of single digits."""

import re
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from pathlib import Path
from string import digits as ALL_DIGITS  # noqa: N812
from typing import Self

import numpy as np

from voiceline.dsp.audio import Samples, silence
from voiceline.dsp.files import AUDIO_SUFFIXES
from voiceline.dsp.simulation.linemodel import SPEECH_RMS
from voiceline.ivr.errors import InputError
from voiceline.ivr.simulation import synthetic
from voiceline.ivr.simulation.digits import DigitSpeaker
from voiceline.ivr.verification.sources import Source, samples_of

_DIGIT_AND_TAKE = r"(?P<digit>[0-9])(?:[-_ ][0-9]+)?"


class Speaker:
    """Says each take once, in order. When they run out it starts again, and so reuses them.

    A subclass with its own `say` need not call `__init__`.
    """

    _phrases: Sequence[Samples] = ()
    _said = 0
    _digits: DigitSpeaker | None = None

    def __init__(
        self, phrases: Sequence[Samples], words: Mapping[str, Sequence[Samples]] | None = None
    ) -> None:
        """`words` has the takes of each digit, if the speaker can say digits."""
        if not phrases:
            raise InputError("a speaker needs at least one take of the phrase")
        self._phrases, self._said = list(phrases), 0
        self._digits = DigitSpeaker(words) if words else None

    @classmethod
    def synthetic(cls, role: str) -> Self:
        """One of the demo's voices: "owner", who has 8 takes, or "stranger", who has 2."""
        if role not in synthetic.ROLES:
            raise InputError(f"the synthetic speakers are {' and '.join(synthetic.ROLES)}")
        return cls(synthetic.phrase_takes(role), synthetic.words(role))

    @classmethod
    def from_files(
        cls, phrases: Iterable[Source], words: Path | str | None = None, name: str | None = None
    ) -> Self:
        """`words` is a folder of files like `7.wav`, `7-2.wav` or, with `name`, `name-7-2.wav`."""
        return cls([*map(_levelled, phrases)], _words_in(Path(words), name) if words else None)

    @classmethod
    def from_folder(cls, folder: Path | str) -> Self:
        """The takes of the phrase are in the folder, and any digits in its folder `digits`."""
        words = Path(folder, "digits")
        return cls.from_files(_recordings(Path(folder)), words if words.is_dir() else None)

    @property
    def has_digits(self) -> bool:
        if self._phrases:
            return self._digits is not None
        return all(speaker.has_digits for speaker in self._held().values())

    def say(self, digits: str = "") -> Samples:
        """These digits, or else the next take of the phrase."""
        if digits:
            return self._digits.say(digits) if self._digits else silence(1)
        self._said += 1
        return self._phrases[(self._said - 1) % len(self._phrases)]

    def afresh(self, skip: int = 0) -> Self:
        """The same person with only the takes that they have not said, starting `skip` takes in."""
        fresh = copy(self)
        vars(fresh).update({name: held.afresh(skip) for name, held in self._held().items()})
        if self._phrases:
            words = self._digits.unused() if self._digits else {}
            phrases = _from(self._phrases[self._said :] or self._phrases, skip)
            Speaker.__init__(fresh, phrases, {d: _from(own, skip) for d, own in words.items()})
        return fresh

    def _held(self) -> dict[str, "Speaker"]:
        """The speakers through whom a subclass speaks."""
        return {name: held for name, held in vars(self).items() if isinstance(held, Speaker)}


def _from(takes: Sequence[Samples], skip: int) -> list[Samples]:
    (rotated := deque(takes)).rotate(-skip)
    return list(rotated)


def _words_in(folder: Path, name: str | None) -> dict[str, list[Samples]]:
    words: dict[str, list[Samples]] = {digit: [] for digit in ALL_DIGITS}
    # A name may hold digits and dashes too. With none given, the shortest that fits is meant.
    prefix = "(?:.+?[-_ ])??" if name is None else f"{re.escape(name)}[-_ ]"
    for path in _recordings(folder):
        if word := re.fullmatch(prefix + _DIGIT_AND_TAKE, path.stem):
            words[word["digit"]].append(_levelled(path))
    if missing := [digit for digit, takes in words.items() if not takes]:
        whose, example = (f" by {name}", f"{name}-{missing[0]}") if name else ("", missing[0])
        raise InputError(f"{folder} has no recording of {missing[0]}{whose}, such as {example}.wav")
    return words


def _recordings(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise InputError(f"there is no folder {folder}")
    return sorted(path for path in folder.glob("[!.]*") if path.suffix.lower() in AUDIO_SUFFIXES)


def _levelled(source: Source) -> Samples:
    """Bring a recording to the level of a telephone call."""
    samples = samples_of(source)
    return samples * np.float32(SPEECH_RMS / (samples.std() or 1))
