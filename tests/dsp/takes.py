"""Sounds and lines for the tests of recording and checking takes."""

import numpy as np

from scripts.rigs import voices
from voiceline.dsp.audio import silence
from voiceline.dsp.simulation.linemodel import SPEECH_RMS, LineModel


def phrase(number=0):
    """A synthetic take at a normal level, trimmed to the speech."""
    take = voices.synthetic("owner")[number]
    (loud,) = np.nonzero(abs(take) > 0.02 * abs(take).max())
    speech = take[loud[0] : loud[-1]]
    return speech * np.float32(SPEECH_RMS / speech.std())


def hiss(seconds, rms=SPEECH_RMS):
    return np.random.default_rng(0).normal(0, rms, len(silence(seconds))).astype(np.float32)


def joined(*parts):
    """Sounds one after another; a number is that many seconds of silence."""
    return np.concatenate([silence(part) if np.isscalar(part) else part for part in parts])


def over_line(*parts, **line):
    return LineModel(**line).carry(joined(*parts), np.random.default_rng(0))


def over_field_line(take, seed):
    rng = np.random.default_rng(seed)
    return LineModel.random(rng).carry(np.pad(take, rng.integers(2400, 7200, 2)), rng)
