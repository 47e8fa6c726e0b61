"""Learning a customer's digits from strings in which nothing marks where a digit ends."""

from collections.abc import Sequence
from statistics import median_low
from string import digits as DIGITS  # noqa: N812
from typing import NamedTuple

import msgspec
import numpy as np

from voiceline.dsp.engines.aligned.adaptation import MOST_TAKES
from voiceline.dsp.engines.aligned.cepstra import POWER
from voiceline.dsp.engines.aligned.features import BANDS, UNIT, as_bytes
from voiceline.dsp.engines.base import ANCHORING, LEARNING
from voiceline.dsp.engines.digits.alignment import Alignment, align, described, floor_under
from voiceline.dsp.engines.digits.features import SPREAD, DigitsFeatures
from voiceline.dsp.engines.digits.template import FEWEST_ROWS, SAYINGS, DigitsTemplate, unpack
from voiceline.dsp.jit import kernel
from voiceline.dsp.speech.dtw import Indices
from voiceline.dsp.speech.frames import Frames
from voiceline.dsp.speech.viterbi import FAR

_ROUGH_ROUNDS = 2
_EVENNESS = 0.4, 1.8, 12  # in a guess, the cost for a digit to have twice its share of the sound
_DIP = 6  # rows either side of a cut
_FAINT = 0.15  # of a digit's loudest row, on a log scale: fainter edges are not part of it


class Saying(NamedTuple):
    """One digit in a take: its rows from `first`, and where each lies in the digit, from 0 to 1."""

    digit: str
    first: int
    places: Frames


class Marked(NamedTuple):
    take: DigitsFeatures
    sayings: list[Saying]

    @property
    def digits(self) -> str:
        return "".join(saying.digit for saying in self.sayings)


def marked(strings: Sequence[tuple[str, DigitsFeatures]]) -> list[Marked]:
    """Find the digits: guess by loudness, then merge and align in turn (Viterbi training).

    Until the last round each string is aligned with the others alone, so that it cannot confirm
    its own errors. Of several first guesses, the one that leads to the cheapest paths is kept.
    """
    # A digit is learnt as it came, even if a gate swallowed its start.
    strings = [(digits, take._replace(openings=())) for digits, take in strings]
    floor = floor_under(np.mean([take.noise for _, take in strings], 0))
    starts = []
    for evenness in _EVENNESS:
        found = [Marked(take, _guessed(digits, take, floor, evenness)) for digits, take in strings]
        for _ in range(_ROUGH_ROUNDS):
            found = [_trimmed(string, floor) for string in _remarked(found, _paths(found))]
        found = _remarked(found, _paths(found))
        starts.append((found, _paths(found)))
    found, paths = min(starts, key=lambda start: sum(p.cost if p else FAR for p in start[1]))
    # Not sooner: paths through takes that were coloured differently cannot be compared.
    found = _remarked(found, paths, recolour=True)
    return _remarked(found, _paths(found, merged(found)), recolour=True)


def _paths(strings: list[Marked], whole: DigitsTemplate | None = None) -> list[Alignment | None]:
    paths = []
    for n, string in enumerate(strings):
        others = strings[:n] + strings[n + 1 :] or strings
        template = whole or merged(others, string.digits, spread=False)
        known = template.knows(string.digits)
        paths.append(align(template.script(string.digits), string.take) if known else None)
    return paths


def _remarked(
    strings: list[Marked], paths: list[Alignment | None], *, recolour: bool = False
) -> list[Marked]:
    return [
        Marked(path.recoloured() if recolour else string.take, _sayings(string.digits, path))
        if path
        else string
        for string, path in zip(strings, paths, strict=True)
    ]


def merged(
    strings: Sequence[Marked], digits: str = DIGITS, *, spread: bool = True
) -> DigitsTemplate:
    """The mean of the sayings of these digits, each at its middling length.

    How much they differ is slow to find, and is needed to score a take but not to align one.
    """
    noise = np.mean([take.noise for take, _ in strings], 0)
    colour = np.mean([take.colour for take, _ in strings], 0)
    frames = [take.rows.astype(np.float32) for take, _ in strings]
    if spread:
        cepstra = (described(take.rows, floor_under(noise)) for take, _ in strings)
        frames = [*map(np.hstack, zip(frames, cepstra, strict=True))]
    words, counts = [b""] * len(DIGITS), []
    for digit in set(digits):
        said = [
            (rows, saying)
            for rows, (_, sayings) in zip(frames, strings, strict=True)
            for saying in sayings
            if saying.digit == digit
        ]
        if said:
            length = max(median_low(len(saying.places) for _, saying in said), FEWEST_ROWS)
            warped = np.array([_warped(rows[s.first :], s.places, length) for rows, s in said])
            mean = warped.mean(0)
            if spread:
                scatter = np.square(warped - mean)[..., SPREAD + 1 :].sum((0, 2))
                mean[:, SPREAD] = UNIT * np.sqrt(scatter / max(len(said) - 1, 1))
            words[int(digit)] = as_bytes(mean[:, : SPREAD + 1]).tobytes()
            counts.append(min(len(said), SAYINGS))
    return DigitsTemplate(words, words, noise.tolist(), colour.tolist(), median_low(counts or [1]))


def adapted(template: DigitsTemplate, digits: str, path: Alignment) -> DigitsTemplate:
    """A step towards the take and a step back: a third of each digit is always the enrolment."""
    words, heard = list(template.current), path.recoloured().rows.astype(np.float32)
    for digit, first, places in _sayings(digits, path):
        before = unpack(words[int(digit)])
        rows = np.float32(1 - LEARNING - ANCHORING) * before
        rows += np.float32(ANCHORING) * unpack(template.enrolled[int(digit)])
        rows += LEARNING * _warped(heard[first:], places, len(rows))
        rows[:, SPREAD] = before[:, SPREAD]
        words[int(digit)] = as_bytes(rows).tobytes()
    learnt = min(template.learnt + len(digits) / len(DIGITS), MOST_TAKES)
    return msgspec.structs.replace(template, current=words, learnt=learnt)


def _loudness(take: DigitsFeatures, floor: Frames) -> Frames:
    loudness: Frames = np.log1p(POWER[take.rows[:, :BANDS]].sum(1) / floor.sum())
    return loudness


def _guessed(digits: str, take: DigitsFeatures, floor: Frames, evenness: float) -> list[Saying]:
    loudness = _loudness(take, floor) + np.float32(1e-4)
    sound = np.minimum(loudness / (0.9 * np.quantile(loudness, 0.85)), 1).astype(np.float64)
    window = 5 / (_DIP + 1) * np.bartlett(2 * _DIP + 3) ** 2
    dips = np.convolve(np.pad(sound, _DIP + 1, "edge"), window, "valid")
    dips[1:] -= np.log1p((np.diff(take.times) - 2) / 6) / 2  # where a long pause was cut short
    totals = np.append(0, sound.cumsum())
    cuts = _cuts(totals * len(digits) / totals[-1], np.append(dips / evenness, 0), len(digits))
    sayings = []
    for digit, before, after in zip(digits, totals[cuts], totals[cuts[1:]], strict=False):
        edge = 0.02 * (after - before)
        first, last = np.searchsorted(totals[1:-1], [before + edge, after - edge])
        sayings.append(_even(digit, first, last))
    return sayings


@kernel
def _cuts(totals: Frames, dips: Frames, count: int) -> Indices:
    """Into `count` parts, at deep dips, such that `totals` rises by about 1 in each."""
    best = np.full((count + 1, len(totals)), 1e9)
    came, cuts = np.zeros((count + 1, len(totals)), np.int64), np.zeros(count + 1, np.int64)
    best[0, 0], cuts[count] = 0, len(totals) - 1
    for part in range(1, count + 1):
        for end in range(1, len(totals)):
            for start in range(end):
                uneven = (totals[end] - totals[start] - 1) ** 2
                cost = best[part - 1, start] + dips[end] + uneven
                if cost < best[part, end]:
                    best[part, end], came[part, end] = cost, start
    for part in range(count, 0, -1):
        cuts[part - 1] = came[part, cuts[part]]
    return cuts


def _even(digit: str, first: int, last: int) -> Saying:
    return Saying(digit, first, np.linspace(0, 1, last - first + 1, dtype=np.float32))


def _trimmed(string: Marked, floor: Frames) -> Marked:
    """Without the faint edges of each digit, and with the rest spread evenly."""
    loudness, sayings = _loudness(string.take, floor), []
    for digit, first, places in string.sayings:
        own = loudness[first : first + len(places)]
        (loud,) = (own >= _FAINT * own.max()).nonzero()
        start, end = max(loud[0] - 1, 0), min(loud[-1] + 1, len(own) - 1)
        sayings.append(_even(digit, first + start, first + end))
    return Marked(string.take, sayings)


def _sayings(digits: str, path: Alignment) -> list[Saying]:
    (pauses,), sayings = path.script.pauses.nonzero(), []
    for digit, before, after in zip(digits, pauses, pauses[1:], strict=False):
        first, stop = np.searchsorted(path.states, [before, after])
        places = (path.states[first:stop] - before - 1) / (after - before - 2)
        sayings.append(Saying(digit, path.frames[first], places.astype(np.float32)))
    return sayings


@kernel
def _warped(frames: Frames, places: Frames, length: int) -> Frames:
    """This many rows at even places, each the mean of the frames that lie nearest."""
    out, weights = np.zeros((length, frames.shape[1]), np.float32), np.empty(len(places))
    for row in range(length):
        for t in range(len(places)):
            weights[t] = 1 / (0.01 + (places[t] * (length - 1) - row) ** 4)
        total = weights.sum()
        for t in range(len(places)):
            share = np.float32(weights[t] / total)
            if share > 1e-3:
                for k in range(frames.shape[1]):
                    out[row, k] += share * frames[t, k]
    return out
