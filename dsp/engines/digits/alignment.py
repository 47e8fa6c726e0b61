"""A take beside a script: LPC cepstra under one noise floor, and the path that pairs them."""

from typing import NamedTuple

import numpy as np

from voiceline.dsp.engines.aligned.comparison import POWER, TO_LAGS
from voiceline.dsp.engines.aligned.features import BANDS
from voiceline.dsp.engines.digits.take import COLUMNS, Rows, Take, recoloured
from voiceline.dsp.engines.digits.template import Script, Template
from voiceline.dsp.engines.digits.viterbi import FAR, cheapest, follow
from voiceline.dsp.jit import kernel
from voiceline.dsp.speech.dtw import Indices, Metric, frame_costs
from voiceline.dsp.speech.endpoints import Mask
from voiceline.dsp.speech.frames import Frames, product, slopes
from voiceline.dsp.speech.lpc import cepstra_by_lag, levinson_by_lag

ORDER = 10
CEPSTRA = 19
"""The log gain, then 18 coefficients. Their slopes follow them."""

_TO_LAGS = TO_LAGS[: ORDER + 1].copy()
_LIFTER = np.sqrt(np.maximum(np.arange(CEPSTRA, dtype=np.float32), 0.25))
_REACH, _SLOPE = 3, np.float32(2.5)
_DEPTH = 0.015  # of the long-term spectrum: detail any deeper is seldom the same twice
_EUCLIDEAN = Metric.EUCLIDEAN.value
_PAUSE = 0.2  # on top of a frame's distance from silence, or pauses would take the weak sounds
_LOUD, _STEEPER = 1.5, 0.7  # from here a pause's cost climbs faster, or it would hide a digit
_ENTRY = 1.0  # for each digit that is heard, or any murmur would be one


class Alignment(NamedTuple):
    """Row `frames[k]` of the take goes with row `states[k]` of the script. Pauses are left out."""

    script: Script
    take: Take
    floor: Frames
    expected: Frames
    heard: Frames
    """The cepstra of the script, and of the take."""

    costs: Frames
    cost: float
    frames: Indices
    states: Indices

    def recoloured(self) -> Take:
        """The take as if through the handset of the script."""
        rows = self.take.rows[self.frames], self.script.take.rows[self.states]
        return recoloured(self.take, *rows)


def align(script: Script, take: Take) -> Alignment | None:
    """None if the take is too short to hold the script."""
    floor = floor_under(np.maximum(script.take.noise, take.noise))
    expected, heard = _expected(script, floor), cepstra(take.rows, floor)
    costs = _costs(heard, expected, script.pauses)
    cost, path = follow(costs, script.pauses)
    (frames,) = (~script.pauses[path]).nonzero()
    if not cost < FAR / 2:
        return None
    return Alignment(script, take, floor, expected, heard, costs, cost, frames, path[frames])


def realign(script: Script, take: Take) -> Alignment | None:
    """Once to find the handset, and again without it."""
    rough = align(script, take)
    return rough and align(script, rough.recoloured())


def meeting(one: Template, other: Template) -> list[Alignment]:
    """Five digits of each customer, as a take beside the other's; none if one does not fit."""
    digits = "".join(filter(other.knows, one.known))[:5]
    a, b = one.script(digits), other.script(digits)
    there, back = align(a, b.take), align(b, a.take)
    return [there, back] if digits and there and back else []


def misfit(template: Template, found: Alignment) -> float:
    """How much better some other digits fit than those of the script, in usual frames' costs."""
    every = template.script(template.known)
    costs = _costs(found.heard, _expected(every, found.floor), every.pauses)
    asked = found.cost + _ENTRY * (np.count_nonzero(found.script.pauses) - 1)
    usual = float(np.sort(found.costs[found.frames, found.states])[len(found.frames) // 2])
    return (asked - cheapest(costs, every.pauses, _ENTRY)) / (usual + 0.1)


def floor_under(noise: Frames) -> Frames:
    """What is added to both sides, so that a clean one and a noisy one hide as much."""
    return noise / np.float32(2) + np.float32(_DEPTH)


@kernel
def cepstra(rows: Rows, floor: Frames) -> Frames:
    count = len(rows)
    power = np.ones((BANDS, count + -count % 8), np.float32)  # whole vectors run fastest
    for k in range(BANDS):
        for t in range(count):
            power[k, t] = POWER[rows[t, k]] + floor[k]
    predictor, _, error = levinson_by_lag(product(_TO_LAGS, power))
    coefficients = cepstra_by_lag(predictor, CEPSTRA - 1)
    static = np.empty((count, CEPSTRA), np.float32)
    for t in range(count):
        for k in range(CEPSTRA):
            static[t, k] = _LIFTER[k] * (coefficients[k - 1, t] if k else np.log(error[t]))
    moving, out = slopes(static, _REACH), np.empty((count, 2 * CEPSTRA), np.float32)
    for t in range(count):
        for k in range(CEPSTRA):
            out[t, k], out[t, CEPSTRA + k] = static[t, k], _SLOPE * moving[t, k]
    return out


def _expected(script: Script, floor: Frames) -> Frames:
    """Each digit as if said between silences, so that its slopes are the same in any string."""
    places = np.cumsum(np.where(script.pauses, _REACH, 1)) - 1
    spaced = np.zeros((places[-1] + 1, COLUMNS), np.uint8)
    spaced[places] = script.take.rows
    expected: Frames = cepstra(spaced, floor)[places]
    return expected


@kernel
def _costs(heard: Frames, expected: Frames, pauses: Mask) -> Frames:
    costs = frame_costs(heard, expected, _EUCLIDEAN, len(expected))
    for t in range(len(heard)):
        sound = 0.0
        for k in range(CEPSTRA):
            sound += (heard[t, k] - expected[0, k]) ** 2 + 0.3 * heard[t, CEPSTRA + k] ** 2
        pause = np.sqrt(sound) + _PAUSE
        pause += _STEEPER * max(pause - _LOUD, 0)
        for n in range(len(pauses)):
            if pauses[n]:
                costs[t, n] = pause
    return costs
