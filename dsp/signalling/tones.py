"""The tones that the service and its callers make."""

from functools import cache

import numpy as np

from voiceline.dsp.audio import RATE, Samples, silence

ROWS_HZ = (697, 770, 852, 941)
COLUMNS_HZ = (1209, 1336, 1477, 1633)
KEYS = "123A456B789C*0#D"

# Clear of the Touch-Tone, fax, dial and busy frequencies.
START_HZ = 1020
END_HZ = 540


def amplitude(dbm0: float) -> float:
    """The peak of a sine at this level; full scale is +3.14 dBm0."""
    return float(10 ** ((dbm0 - 3.14) / 20))


def tone(hz: float, seconds: float, dbm0: float = -10) -> Samples:
    phase = 2 * np.pi * hz / RATE * np.arange(round(seconds * RATE))
    return np.asarray(amplitude(dbm0) * np.sin(phase), np.float32)


def key_tones(keys: str, on: float = 0.08, off: float = 0.08) -> Samples:
    """The sound of these keys being pressed in turn."""
    parts = [silence(0)]
    for key in keys:
        row, column = divmod(KEYS.index(key), 4)
        parts += [tone(ROWS_HZ[row], on) + tone(COLUMNS_HZ[column], on), silence(off)]
    return np.concatenate(parts)


def _beep(hz: float, seconds: float) -> Samples:
    samples = tone(hz, seconds, -14)
    fade = np.linspace(0, 1, RATE // 200, dtype=np.float32)  # no click at either end
    samples[: len(fade)] *= fade
    samples[-len(fade) :] *= fade[::-1]
    return samples


START_TONE = _beep(START_HZ, 0.16)
"""Tells the caller to speak."""

END_TONE = _beep(END_HZ, 0.2)
"""Tells the caller that the take is over."""


def is_pitch(frame: Samples, hz: float) -> bool:
    """Whether nearly all of a short frame's energy is at this frequency."""
    cosine, sine = (_quadrature(hz, len(frame)) @ frame).tolist()
    return bool(2 * (cosine**2 + sine**2) > 0.85 * len(frame) * float(frame @ frame))


@cache
def _quadrature(hz: float, length: int) -> Samples:
    phase = 2 * np.pi * hz / RATE * np.arange(length)
    return np.array([np.cos(phase), np.sin(phase)], np.float32)
