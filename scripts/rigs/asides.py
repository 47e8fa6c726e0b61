"""Sounds that callers make beside an answer."""

import numpy as np
from scipy import signal

from voiceline.dsp.audio import RATE


def cough(rng, rms=0.2):
    """A burst of coloured noise that dies away. At 0.5 it clips."""
    time = np.linspace(0, 1, round(rng.uniform(0.2, 0.4) * RATE))
    noise = signal.lfilter([1], [1, -rng.uniform(0.3, 1.2), 0.5], rng.normal(size=len(time)))
    burst = noise * np.exp(-4 * time) * np.minimum(40 * time, 1)
    return (burst * rms / burst.std()).clip(-1, 1).astype(np.float32)


def parted(speech, share):
    """In two, at the quietest place near this share of its length."""
    first, stop = (round(len(speech) * (share + edge)) for edge in (-0.1, 0.1))
    at = first + np.convolve(speech**2, np.ones(400), "same")[first:stop].argmin()
    return speech[:at], speech[at:]
