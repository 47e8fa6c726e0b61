"""Speech for tests, as 8 kHz samples."""

from functools import cache
from pathlib import Path

import numpy as np

from scripts.rigs.needs import need_speech
from voiceline.dsp.audio import RATE, Audio, silence
from voiceline.dsp.files import read_audio, write_audio
from voiceline.dsp.simulation.linemodel import LineModel
from voiceline.ivr.simulation.synthetic import phrase_takes


@cache
def synthetic(role):
    """The demo's voices, which need no corpus: 8 takes of "owner", or 2 of "stranger"."""
    return phrase_takes(role)


@cache
def real(speaker, phrase="arabic/a"):
    """Ten or more takes by a real speaker, numbered from 1, at a telephone's usual level."""
    paths = sorted((need_speech() / "phrases" / phrase).glob(f"s{speaker:02}-*"))
    takes = (read_audio(path).at() for path in paths)
    return [take * np.float32(0.05 / take.std()) for take in takes]


def audio(take, seed=0):
    """A take as a good line would deliver it, with some quiet on either side."""
    padded = np.concatenate([silence(0.4), take, silence(0.4)])
    return Audio(LineModel().carry(padded, np.random.default_rng([seed, len(take)])), RATE)


def saved(path: Path, take):
    write_audio(path, audio(take).samples)
    return path
