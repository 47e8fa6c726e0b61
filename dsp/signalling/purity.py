"""Telling machine-made tones from a voice, whatever their frequencies.

Keys, beeps and busy tones are one or two sinusoids, so five evenly spaced samples of them obey a
linear rule at any spacing. A high voice can be as pure for a moment, but its pitch then drifts.
"""

import numpy as np

from voiceline.dsp.audio import Samples
from voiceline.dsp.jit import kernel
from voiceline.dsp.speech.endpoints import Mask
from voiceline.dsp.speech.frames import HOP, WIDTH, Frames

_SPACINGS = (31, 19, 38, 12, 26, 7)  # in a frame; a periodic voice can pass at one or two of them
_MOST_IMPURE = 0.28
_IMPURITY_A_FRAME, _IF_ABRUPT = 0.0035, 0.01
_ABRUPT = 13  # dB above the sound on either side
_ESTABLISHED = 20  # frames: before this, one impure frame is a glitch rather than the next tone
_TUNE = 70  # frames: longer than any vowel stays pure, so a tone even if its pitch moves
_EDGE = 3  # frames at either end of a tone that hold only part of it


@kernel
def pure_frames(samples: Samples, among: Mask) -> Mask:
    """Which of these frames could be part of a tone."""
    lifted, pure = _lifted(samples), np.zeros(len(among), np.bool_)
    for t in range(len(among)):
        pure[t] = among[t] and is_pure(lifted[t * HOP : t * HOP + WIDTH], _MOST_IMPURE)
    return pure


@kernel
def find_tones(samples: Samples, levels: Frames, pure: Mask) -> Mask:
    """Which frames are touched by a tone, given the `pure_frames`."""
    tones = np.zeros(len(pure), np.bool_)
    first = last = -1
    for t in range(len(pure) + 2):
        if t < len(pure) and pure[t]:
            first, last = t if first < 0 else first, t
        elif first >= 0 and (t > last + 1 or last - first > _ESTABLISHED):
            trim = 1 if last - first > 1 else 0
            start, stop = (first + trim) * HOP, (last - trim) * HOP + WIDTH
            lifted = _lifted(samples[start : stop + 2])[: stop - start]
            # The longer and the higher a sound, the less pure a voice could keep it.
            height = _variance(lifted) / _variance(samples[start:stop])
            beside = max(levels[max(0, first - _EDGE)], levels[min(last + _EDGE, len(levels) - 1)])
            abrupt = levels[(first + last) // 2] > beside + _ABRUPT
            allowed = (_IF_ABRUPT if abrupt else _IMPURITY_A_FRAME) * (last + 1 - first) * height
            if last - first > _TUNE or is_pure(lifted, min(allowed, _MOST_IMPURE)):
                tones[max(0, first - _EDGE) : last + 1 + _EDGE] = True
            first = -1
    return tones


@kernel
def is_pure(sound: Samples, allowed: float) -> bool:
    """Whether two steady sinusoids explain all but this share of a sound's power."""
    for spacing in _SPACINGS:
        step = spacing * len(sound) // WIDTH
        a, b, c, d, e = sound, sound[step:], sound[2 * step :], sound[3 * step :], sound[4 * step :]
        oo = oi = om = ii = im = mm = np.float32(0)
        for n in range(len(e)):
            outer, inner, middle = a[n] + e[n], b[n] + d[n], c[n]
            oo, oi, om = oo + outer * outer, oi + outer * inner, om + outer * middle
            ii, im, mm = ii + inner * inner, im + inner * middle, mm + middle * middle
        # Least squares for outer = p * inner + q * middle, damped since one sinusoid needs only q.
        inners, middles = ii + 0.001 * mm, 1.001 * mm
        p = (oi * middles - om * im) / (inners * middles - 1.0 * im * im)
        q = (om - p * im) / middles
        if not oo - p * oi - q * om < allowed * (2 + 2 * p * p + q * q) * mm:
            return False
    return True


@kernel
def _lifted(samples: Samples) -> Samples:
    """Differencing removes any offset, and lifts the upper harmonics that give a voice away."""
    lifted, later = np.zeros(len(samples), np.float32), samples[2:]
    for n in range(len(later)):
        lifted[n] = later[n] - samples[n]
    return lifted


@kernel
def _variance(sound: Samples) -> float:
    total = square = 0.0
    for n in range(len(sound)):
        total, square = total + sound[n], square + sound[n] * sound[n]
    return square / len(sound) - (total / len(sound)) ** 2
