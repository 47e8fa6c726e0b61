"""Fit the allowances with which dsp/signalling/dtmf.py tells a flawed key from speech.

    python -m scripts.fit.dtmf FOLDER...

The folders hold speech and music with no keys in them. The fit is a logistic regression in which
every window of speech counts, but only the best window of each press.
"""

import argparse
from pathlib import Path

import numba
import numpy as np
from scipy.optimize import minimize

from scripts.rigs.keypad import MOSTLY_DECODE, MUST_DECODE, Keypad, echo, noise, recordings
from voiceline.dsp.audio import RATE, Audio
from voiceline.dsp.signalling import dtmf
from voiceline.dsp.signalling.goertzel import BLOCK
from voiceline.dsp.signalling.tones import KEYS

RATES = (7400, 7700, RATE, 8300)
"""Speech is also played a little slow and fast, which puts other harmonics on the filters."""

WORN_KEYPADS = [
    Keypad(detune=(1, -1), line=(noise(6),)),
    Keypad(twist=-8, line=(noise(13),)),
    Keypad(on=40, twist=-8, detune=(-1.5, 1.5), line=(noise(20),)),
    Keypad(on=70, twist=-4, detune=(0.5, -0.7), line=(echo(15),)),
]
MARGIN = 1.02


@numba.njit
def examine_stretch(state):
    found = []
    for now in range(dtmf._PAST, dtmf._PAST + state.filled // BLOCK):
        row, column = dtmf._strongest(state, now, 0), dtmf._strongest(state, now, 4)
        if dtmf._stand_out(state, now, row, column):
            evidence = dtmf._examine(state, now, row, column)
            if evidence.in_limits:
                found.append((float(state.dropped + (now - dtmf._PAST) * BLOCK), *evidence.flaws))
    return found


def candidates(samples):
    """A row for each window that only the allowances can rule out: its time, and its flaws."""
    decoder, found = dtmf.KeyDecoder(), []
    for start in range(0, len(samples), dtmf._MOST_SAMPLES):
        decoder.feed(samples[start : start + dtmf._MOST_SAMPLES])
        found += examine_stretch(decoder._memory.view(dtmf._STATE)[0])
    return np.array(found).reshape(-1, 5)


def fit(speech, keypads):
    flaws, presses = [], []
    for seed, keypad in enumerate(keypads):
        samples, starts = keypad.dial(KEYS * 30, seed)
        found = candidates(samples)
        flaws.append(found[:, 1:])
        presses.append(np.searchsorted(starts, found[:, 0]))
    flaws, firsts = (
        np.concatenate(flaws),
        np.flatnonzero(np.diff(np.concatenate(presses), prepend=-1)),
    )

    def loss(logarithms):
        *weights, sharpness = np.exp(logarithms)
        keys = np.minimum.reduceat(flaws @ weights, firsts)
        errors = np.r_[keys - 1, 1 - speech @ weights]
        return np.logaddexp(0, sharpness * errors).sum()

    return np.exp(minimize(loss, np.log([*1 / flaws.max(axis=0), 10])).x[:-1])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", nargs="+", type=Path)
    speech = {rate: [] for rate in RATES}
    for folder in parser.parse_args().folders:
        sound = np.concatenate(list(recordings(folder)))
        for rate in RATES:
            speech[rate].append(candidates(Audio(sound, RATE).at(rate))[:, 1:])
    keypads = [keypad for case in (MUST_DECODE | MOSTLY_DECODE).values() for keypad in case]
    weights = fit(
        np.vstack([np.vstack(found) for found in speech.values()]), keypads + WORN_KEYPADS
    )
    weights *= MARGIN / (np.vstack(speech[RATE]) @ weights).min()  # no key in the speech as it is
    print(f"_ALLOWANCES = ({', '.join(f'{1 / weight:.3g}' for weight in weights)})")
    for rate, found in speech.items():
        false = (np.vstack(found) @ weights < 1).sum()
        print(f"Windows taken for keys at {RATE / rate:.2f} times the speed: {false}")
