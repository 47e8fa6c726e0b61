"""A take beside a script: LPC cepstra under one noise floor, and the path that pairs them."""

from typing import NamedTuple

import numpy as np

from voiceline.dsp.engines.aligned.cepstra import CEPSTRA, cepstra, with_slopes
from voiceline.dsp.engines.aligned.features import BANDS, SWALLOWED, Rows
from voiceline.dsp.engines.digits.features import (
    COLUMNS,
    DigitsFeatures,
    colouring,
    recoloured,
)
from voiceline.dsp.engines.digits.template import DigitsTemplate, Script
from voiceline.dsp.jit import kernel
from voiceline.dsp.speech.dtw import Indices, Metric, frame_costs
from voiceline.dsp.speech.endpoints import Mask
from voiceline.dsp.speech.frames import Frames
from voiceline.dsp.speech.viterbi import FAR, SKIP, STAY, cheapest, follow

_ORDER, _GAIN = 10, 0.5
_REACH, _SLOPE = 3, 2.5
_DEPTH = 0.015  # of the long-term spectrum: detail any deeper is seldom the same twice
_PAUSE = 0.2  # on top of a frame's distance from silence, or pauses would take the weak sounds
_MOVING = np.float32(0.3)  # how much slopes count in that distance
_LOUD, _STEEPER = 1.5, 0.7  # from here a pause's cost climbs faster, or it would hide a digit
_GATED = 0.12  # each digit that has lost its start leaves less to tell a wrong one by
_UNHEARD = 8  # rows that stand in for what a gate swallowed
_MOST_LOST = 0.6  # of a digit, to a gate
_ENTRY = 1.5  # for each digit that is heard, or any murmur would be one
_UNSAID = np.float32(0.35)  # of a row's distance from silence: people swallow what is faint


class Alignment(NamedTuple):
    """Row `frames[k]` of the take goes with row `states[k]` of the script. Pauses are left out."""

    script: Script
    take: DigitsFeatures
    floor: Frames
    expected: Frames
    heard: Frames
    """The cepstra of the script, and of the take."""

    costs: Frames
    cost: float
    frames: Indices
    states: Indices

    def recoloured(self) -> DigitsFeatures:
        """The take as if through the handset of the script.

        Five digits are too few to show a handset, until they are set beside the same five.
        """
        gain = colouring(self.script.take.rows, self.states) / colouring(
            self.take.rows, self.frames
        )
        return recoloured(self.take, gain)


def align(script: Script, take: DigitsFeatures) -> Alignment | None:
    """None if the take is too short to hold the script."""
    floor = floor_under(np.maximum(script.take.noise, take.noise))
    expected, heard = _expected(script.take.rows, script.pauses, floor), described(take.rows, floor)
    costs = _costs(heard, expected, script.pauses)
    cost, path = follow(_with_unheard(costs, take, script.pauses), script.pauses, STAY, SKIP, 0.0)
    if take.openings:
        rows = np.arange(len(costs))
        path = path[rows + _UNHEARD * np.searchsorted(take.openings, rows, "right")]
    (frames,) = (~script.pauses[path]).nonzero()
    if not cost < FAR / 2:
        return None
    return Alignment(script, take, floor, expected, heard, costs, cost, frames, path[frames])


def realign(script: Script, take: DigitsFeatures) -> Alignment | None:
    """Once to find the handset, and again without it."""
    rough = align(script, take)
    return rough and align(script, rough.recoloured())


def meeting(one: DigitsTemplate, other: DigitsTemplate) -> list[Alignment]:
    """Five digits of each customer, as a take beside the other's; none if one does not fit."""
    digits = "".join(filter(other.knows, one.known))[:5]
    a, b = one.script(digits), other.script(digits)
    there, back = align(a, b.take), align(b, a.take)
    return [there, back] if digits and there and back else []


def misfit(template: DigitsTemplate, found: Alignment) -> float:
    """How much better some other digits fit than those of the script, in usual frames' costs."""
    every = template.script(template.known)
    expected = _expected(every.take.rows, every.pauses, found.floor)
    costs = _costs(found.heard, expected, every.pauses)
    asked = _said(found.take, found.costs, found.expected, found.script.pauses, in_order=True)
    free = _said(found.take, costs, expected, every.pauses, in_order=False)
    usual = float(np.sort(found.costs[found.frames, found.states])[len(found.frames) // 2])
    return (asked - free) / (usual + 0.1) * (1 + _GATED * min(len(found.take.openings), 5))


def _said(
    take: DigitsFeatures, costs: Frames, expected: Frames, pauses: Mask, *, in_order: bool
) -> float:
    unsaid = _UNSAID * np.linalg.norm((expected - expected[0])[:, :CEPSTRA], axis=1)
    return cheapest(_with_unheard(costs, take, pauses), pauses, unsaid, _ENTRY, in_order)


def costs_beside(script: Script, take: DigitsFeatures) -> Frames:
    """Of each row of the take against each of the script."""
    floor = floor_under(np.maximum(script.take.noise, take.noise))
    expected = _expected(script.take.rows, script.pauses, floor)
    return _costs(described(take.rows, floor), expected, script.pauses)


def floor_under(noise: Frames) -> Frames:
    """What is added to both sides, so that a clean one and a noisy one hide as much."""
    return noise / np.float32(2) + np.float32(_DEPTH)


def described(rows: Rows, floor: Frames) -> Frames:
    """Cepstra, and then their slopes."""
    return with_slopes(cepstra(rows, floor, _ORDER, _GAIN), _REACH, _SLOPE)


def _expected(rows: Rows, pauses: Mask, floor: Frames) -> Frames:
    """Each digit as if said between silences, so that its slopes are the same in any string."""
    spaced, places = _spaced(rows, pauses)
    return described(spaced, floor).take(places, 0)


@kernel
def _spaced(rows: Rows, pauses: Mask) -> tuple[Rows, Indices]:
    """With each pause as long as a slope's reach; and where each row now lies."""
    places, length = np.empty(len(rows), np.int64), 0
    spaced = np.zeros((_REACH * len(rows), COLUMNS), np.uint8)
    for n in range(len(rows)):
        length += _REACH if pauses[n] else 1
        places[n] = length - 1
        for k in range(BANDS):
            spaced[length - 1, k] = rows[n, k]
    return spaced[:length], places


def _with_unheard(costs: Frames, take: DigitsFeatures, pauses: Mask) -> Frames:
    """With rows for what a gate swallowed, which fit a pause or the start of any digit."""
    if not take.openings:
        return costs
    (edges,), unheard = pauses.nonzero(), np.full(len(pauses), FAR, np.float32)
    for edge, length in zip(edges, np.diff(edges, append=edges[-1]), strict=True):
        unheard[edge : edge + 1 + min(SWALLOWED, int(length * _MOST_LOST))] = 0
    return np.insert(costs, np.repeat(take.openings, _UNHEARD), unheard, 0)


def _costs(heard: Frames, expected: Frames, pauses: Mask) -> Frames:
    costs = frame_costs(heard, expected, Metric.EUCLIDEAN.value, len(expected))
    _price_pauses(costs, heard, expected[0], pauses)
    return costs


@kernel
def _price_pauses(costs: Frames, heard: Frames, silence: Frames, pauses: Mask) -> None:
    for t in range(len(heard)):
        sound = np.float32(0)
        for k in range(CEPSTRA):
            sound += (heard[t, k] - silence[k]) ** 2 + _MOVING * heard[t, CEPSTRA + k] ** 2
        pause = np.sqrt(sound) + _PAUSE
        costs[t, 0] = pause + _STEEPER * max(pause - _LOUD, 0)
    for n in range(1, len(pauses)):
        for t in range(len(heard) if pauses[n] else 0):
            costs[t, n] = costs[t, 0]
