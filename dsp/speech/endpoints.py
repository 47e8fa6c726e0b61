"""Where the speech is in a recording, judged by the level of each frame.

Clicks are too brief to count, digital silence says nothing of the noise, and a wait of any length
may come first. A steady sound, such as hum or a tone, is its own noise floor and so is not speech.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from voiceline.dsp.audio import Samples, checked
from voiceline.dsp.jit import kernel
from voiceline.dsp.speech.frames import HOP, WIDTH, Frames

Mask = NDArray[np.bool_]

SILENCE_DB = -90.0
"""Frames below this hold no signal at all, as when a line sends zeros."""

_PIECE = HOP // 4  # samples
_SHORTEST = 6  # frames: a click lights three or four
_STRAY_GAP, _STRAY_SHARE = 50, 0.12  # a sound half a second away, and this brief, is not the phrase
_SHUT = 3  # frames of silence before a gate opens


class Speech(NamedTuple):
    """Frame t covers `WIDTH` samples from t * `HOP`. Levels are dB of full scale."""

    levels: Frames
    floor: float
    """The level of the noise."""

    peak: float
    """The level of the loudest sound that lasts."""

    active: Mask
    """Which frames are speech: none before `first`, none from `stop` on."""

    first: int
    stop: int
    """Both 0 if there is no speech."""

    @property
    def span(self) -> slice:
        """The samples from the start of the speech to its end."""
        return slice(self.first * HOP, self.stop and (self.stop - 1) * HOP + WIDTH)


def gate_openings(speech: Speech) -> NDArray[np.int64]:
    """The frames at which a noise gate opened late, in the middle of a word."""
    shut, hops = speech.levels <= SILENCE_DB, WIDTH // HOP
    (opened,) = (shut[:-hops] & ~shut[1 : 1 - hops]).nonzero()
    abrupt = speech.levels[opened + hops] > max(speech.floor + 5, speech.peak - 35)
    return opened[abrupt & shut[np.maximum(opened - _SHUT, 0)]] + hops


def find_speech(samples: Samples) -> Speech:
    return speech_in(frame_levels(checked(samples)))


def speech_in(
    levels: Frames, *, above_floor: float = 5, below_peak: float = 35, strays: bool = False
) -> Speech:
    """Speech lasts, and is `above_floor` dB over the noise and within `below_peak` of the peak.

    A brief sound far from the rest counts only with `strays`.
    """
    heard = np.sort(levels[levels > SILENCE_DB])
    if len(heard) < _SHORTEST:
        return Speech(levels, SILENCE_DB, SILENCE_DB, np.zeros(len(levels), np.bool_), 0, 0)
    floor, peak = float(heard[len(heard) // 12]), _lasting_peak(levels)
    active = levels > max(floor + above_floor, peak - below_peak)
    bounds = _keep_phrase(active, len(levels) if strays else _STRAY_GAP)
    return Speech(levels, floor, peak, active, *bounds)


@kernel
def frame_levels(samples: Samples) -> Frames:
    """The power of each frame in dB, without the offset and hum below about 200 Hz."""
    hops, energy = WIDTH // HOP, np.zeros(len(samples) // HOP, np.float32)
    # Removing the mean of every 2.5 ms is a high-pass filter that needs no memory.
    for n in range(len(energy) * HOP // _PIECE):
        piece, mean, total = samples[n * _PIECE :], np.float32(0), np.float32(0)
        for k in range(_PIECE):
            mean += piece[k] / np.float32(_PIECE)
        for k in range(_PIECE):
            total += (piece[k] - mean) ** 2
        energy[n * _PIECE // HOP] += total
    levels = np.empty(max(0, len(energy) - hops + 1), np.float32)
    for t in range(len(levels)):
        power = 1e-12
        for hop in range(t, t + hops):
            power += energy[hop] / WIDTH
        levels[t] = 10 / math.log(10) * math.log(power)
    return levels


@kernel
def _lasting_peak(levels: Frames) -> float:
    peak = SILENCE_DB
    for t in range(len(levels) - _SHORTEST + 1):
        held = levels[t]
        for later in range(t + 1, t + _SHORTEST):
            held = min(held, levels[later])
        peak = max(peak, held)
    return peak


@kernel
def _keep_phrase(active: Mask, stray_gap: int) -> tuple[int, int]:
    """Clear brief sounds and strays at either end, and return the bounds of what is left."""
    run = total = 0
    for t in range(len(active) + 1):
        if t < len(active) and active[t]:
            run += 1
            continue
        if run < _SHORTEST:
            active[t - run : t] = False
        else:
            total += run
        run = 0
    first, stop, seen, previous = 0, 0, 0, -stray_gap - 1
    for t in range(len(active)):
        if active[t]:
            if t - previous > stray_gap:
                if seen <= _STRAY_SHARE * total:
                    first = t
                elif total - seen <= _STRAY_SHARE * total:
                    break
            seen, previous, stop = seen + 1, t, t + 1
    active[:first] = False
    active[stop:] = False
    return first, stop
