"""Real digits, joined into strings and sent over simulated lines.

The words are in ../shared/digits/words, whose README credits them.
"""

import zlib
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import signal

from scripts.rigs.conditions import SPEECH, faster, field
from scripts.rigs.manner import intoned, paced
from voiceline.dsp.audio import RATE
from voiceline.dsp.files import read_audio
from voiceline.dsp.speech.endpoints import frame_levels, speech_in

WORDS = SPEECH.parent / "digits/words"
PACES = {"together": (-0.04, -0.01), "close": (0, 0.2), "spaced": (0.15, 0.8)}
"""The seconds between digits. Those that run together overlap."""


def seeded(*names):
    return np.random.default_rng(zlib.crc32(" ".join(map(str, names)).encode()))


def drawn(rng, count=5):
    return "".join(rng.permutation(list("0123456789"))[:count])


@cache
def words():
    """words()[speaker][digit] lists the takes. "arabic/s01" is the speaker of those phrases too."""
    found = defaultdict(lambda: defaultdict(list))
    for path in sorted(WORDS.glob("*/*.flac")):
        speaker, digit, _ = path.stem.split("-")
        found[f"{path.parent.name}/{speaker}"][digit].append(read_audio(path).at())
    return dict(found)


def joined(parts, pace, rng):
    said = np.zeros(0, np.float32)
    for part in parts:
        gap = round(rng.uniform(*PACES[pace]) * RATE) if len(said) else 0
        if pace == "together":
            levels = frame_levels(np.pad(part, 240))
            loud = speech_in(levels, above_floor=0, below_peak=22)
            part = np.pad(part, 240)[loud.span] if loud.stop else part
        start = len(said) + gap
        said = np.pad(said, (0, gap + len(part)))
        said[start:] += part
    return said


def surrounded(said, snr_db, rng):
    """In a noise that swells and fades, and that the handset sends only around the speech."""
    said = np.pad(said, rng.integers(RATE // 8, RATE // 2, 2))
    noise = signal.lfilter([1], [1, -rng.uniform(0, 0.95)], rng.normal(size=len(said)))
    knots = np.exp(rng.normal(0, rng.uniform(0, 0.5), len(said) // 2000 + 2))
    noise *= np.interp(np.arange(len(said)) / 2000, range(len(knots)), knots)
    level = said[abs(said) > 0.02 * abs(said).max()].std() * 10 ** (-snr_db / 20)
    return said + np.float32(level * noise / noise.std())


@dataclass(frozen=True)
class Talker:
    """A speaker, played at some speed, which makes another voice of the same person."""

    speaker: str
    speed: float = 1
    lilt: float = 0
    """How much pitch and tempo vary from word to word, as they do in a real string."""

    snr_db: float | None = None
    """Of the speaker's surroundings, before any line."""

    recordings: dict | None = None
    """The takes of each digit, if they are not those of `words()`."""

    def say(self, digits, takes, pace, rng):
        """`takes` says which recording of each digit to use."""
        own = self.recordings or words()[self.speaker]
        parts = [own[d][n] for d, n in zip(digits, takes, strict=True)]
        if self.lilt:
            rises = np.exp(rng.normal(rng.normal(0, self.lilt / 2), self.lilt, len(parts)))
            gains = np.exp(rng.normal(0, 5 * self.lilt, len(parts)))
            parts = [float(g) * intoned(p, r) for p, r, g in zip(parts, rises, gains, strict=True)]
        said = faster(joined(parts, pace, rng), self.speed)
        return said if self.snr_db is None else surrounded(said, self.snr_db, rng)

    def strings(self, takes, pace, rng):
        """(digits, samples) pairs: two for each of these takes, which hold all ten digits."""
        for take in takes:
            order = drawn(rng, 10)
            for digits in order[:5], order[5:]:
                yield digits, self.say(digits, [take] * 5, pace, rng)


@dataclass(frozen=True)
class Setting:
    """How everyone in a set of trials talks, and from where."""

    name: str
    call: Callable = field
    speed: float = 1
    lilt: float = 0
    surroundings: bool = False
    own_line: bool = False
    """Whether each speaker has one handset for every call, and not a new one each time."""

    hurry: float = 0
    """How much the pace varies between strings. Later ones are quicker, and often run together."""

    shared: bool = False
    """Whether everyone speaks into one handset, as at a kiosk."""

    def render(self, tests, recordings=None):
        """For each speaker: their name, and (digits, samples) to enrol with and to test.

        `recordings` are like those of `words()`, with at least four takes of each digit.
        """
        for speaker, own in (recordings or words()).items():
            rng = seeded(self.name, speaker)
            snr_db = rng.uniform(14, 32) if self.surroundings else None
            talker = Talker(speaker, self.speed, self.lilt, snr_db, own)
            first = self.call(seeded(self.name) if self.shared else rng)
            calls = [first if self.own_line else self.call(rng) for _ in range(tests)]
            pace, takes = rng.choice(list(PACES)), rng.permutation(min(map(len, own.values())))
            enrolment, later = list(talker.strings(takes[:3], pace, rng)), []
            for take in takes[3 : 3 + tests // 2]:
                now = rng.choice([pace, "together", "close"]) if self.hurry else pace
                later += talker.strings([take], now, rng)
            if self.hurry:
                usual = rng.normal(0.15, 0.15)
                enrolment = _hurried(enrolment, usual, self.hurry / 3, rng)
                later = _hurried(later, usual + self.hurry / 2, self.hurry, rng)
            yield (
                speaker,
                [(digits, first.carry(said, rng)) for digits, said in enrolment],
                [(d, call.carry(said, rng)) for call, (d, said) in zip(calls, later, strict=False)],
            )


def _hurried(strings, mean, spread, rng):
    return [(digits, paced(said, np.exp(rng.normal(mean, spread)))) for digits, said in strings]
