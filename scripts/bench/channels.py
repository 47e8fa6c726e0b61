"""How often two channels are taken for two people, when they are and when they are not.

python -m scripts.bench.channels [PHRASE...]
"""

import io
import sys
from itertools import pairwise

import numpy as np
import soundfile

from scripts.rigs.conditions import room, spoken
from voiceline.dsp.audio import RATE
from voiceline.dsp.files import read_channels
from voiceline.dsp.simulation.linemodel import LineModel
from voiceline.dsp.takes.sides import only_side

UNSEEN = "fudan/english", "fudan/mandarin", "calls"


def placed(take, start, length):
    return np.pad(0.05 * take / take.std(), (start, length))[:length]


def line(samples, rng):
    return LineModel.random(rng).carry(samples, rng)


def microphone(samples, rng):
    heard = np.convolve(samples, room(rng).room)[: len(samples)]
    return line(np.roll(heard, rng.integers(80)), rng) * 10 ** rng.uniform(-0.7, 0)


def mp3(left, right):
    file = io.BytesIO()
    soundfile.write(file, np.c_[left, right], RATE, format="MP3", compression_level=0.9)
    return read_channels(file)


def cases(take, other, rng):
    """Each kind of recording: whether it holds two people, and its channels."""
    length = len(take) + len(other) + 2 * RATE
    one, after = placed(take, RATE // 2, length), placed(other, len(take) + RATE, length)
    during, noise = placed(other, RATE // 2, length), rng.normal(0, 0.02, length)
    gusts = noise * np.repeat(rng.lognormal(0, 1, length // 2000 + 1), 2000)[:length]
    heard = line(one, rng)
    return {
        "a copy, inverted, softer and late": (False, heard, -0.2 * np.roll(heard, 2000)),
        "two lines": (False, heard, line(one, rng)),
        "two microphones in a room": (False, microphone(one, rng), microphone(one, rng)),
        "MP3, panned": (False, *mp3(heard, 0.3 * heard)),
        "beside an idle line": (False, heard, line(0 * one, rng)),
        "beside gusts of noise": (False, heard, line(gusts, rng)),
        "in turn": (True, heard, line(after, rng)),
        "in turn, one 20 dB softer": (True, heard, 0.1 * line(after, rng)),
        "in turn, each leaking at -10 dB": (
            True,
            line(one + 0.3 * after, rng),
            line(after + 0.3 * one, rng),
        ),
        "both in one channel, one in the other": (True, heard, line(one + after, rng)),
        "at once": (True, heard, line(during, rng)),
    }


def main(phrases):
    rng, refused = np.random.default_rng(0), {}
    for phrase in phrases:
        speakers = list(spoken(phrase).values())
        for takes, others in pairwise(speakers):
            for name, (two, *channels) in cases(takes[0], others[0], rng).items():
                side = only_side([samples.astype(np.float32) for samples in channels])
                refused.setdefault((two, name), []).append(side is None)
    for (two, name), each in refused.items():
        print(
            f"{'Two people' if two else 'One person'}, {name}: {sum(each)} of {len(each)} refused"
        )


if __name__ == "__main__":
    main(sys.argv[1:] or UNSEEN)
