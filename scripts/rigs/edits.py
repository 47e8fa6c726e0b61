"""What someone with SoX or FFmpeg might do to a recording before playing it.

Each edit is given the take, another take by the same speaker, and a source of chance.
"""

import subprocess

import numpy as np

from voiceline.dsp.audio import RATE, from_pcm16, silence, to_pcm16

SOX = f"-t s16 -r {RATE} -c 1 -"
FFMPEG = f"-f s16le -ar {RATE} -ac 1"


def through(command, take):
    pcm = to_pcm16(take * np.float32(0.5 / abs(take).max()))
    done = subprocess.run(command, shell=True, input=pcm, capture_output=True, check=True)
    return from_pcm16(done.stdout)


def effect(command):
    """A command in which `ratio` is 2 to 10% either side of 1, and `cents` is the same change."""

    def edit(take, _, rng):
        ratio = 1 + rng.choice([-1, 1]) * rng.uniform(0.02, 0.1)
        return through(command.format(ratio=ratio, cents=1200 * np.log2(ratio)), take)

    return edit


def sox(effects):
    return effect(f"sox -R {SOX} {SOX} {effects}")


def ffmpeg(filters):
    return effect(f"ffmpeg {FFMPEG} -i - -af {filters} {FFMPEG} -")


def with_gaps(take, _, rng):
    parts = np.split(take, np.sort(rng.integers(len(take) // 5, 4 * len(take) // 5, 2)))
    return np.concatenate([np.r_[part, silence(rng.uniform(0.03, 0.3))] for part in parts])


def after_hiss(take, _, rng):
    """Up to four seconds of it, up to as loud as the speech."""
    hiss = rng.standard_normal(rng.integers(RATE // 2, 4 * RATE), np.float32)
    return np.r_[hiss * np.float32(take.std() * rng.uniform(0.1, 1)), take]


def half(take, _, rng):
    return np.array_split(take, 2)[rng.integers(2)]


def joined_halves(take, other, _):
    return np.r_[take[: len(take) // 2], other[len(other) // 2 :]]


def several(take, other, rng):
    for edit in joined_halves, sox("speed {ratio}"), sox("tempo {ratio}"), with_gaps, after_hiss:
        take = edit(take, other, rng)
    return take


EDITS = {
    "sox tempo": sox("tempo {ratio}"),
    "sox tempo -s": sox("tempo -s {ratio}"),
    "sox speed": sox("speed {ratio}"),
    "sox pitch": sox("pitch {cents}"),
    "sox reverb, bass and overdrive": sox("reverb 50 bass 6 overdrive 5"),
    "ffmpeg atempo": ffmpeg("atempo={ratio}"),
    "ffmpeg rubberband tempo": ffmpeg("rubberband=tempo={ratio}"),
    "ffmpeg rubberband pitch": ffmpeg("rubberband=pitch={ratio}"),
    "two gaps": with_gaps,
    "hiss in front": after_hiss,
    "half a take": half,
    "halves of two takes": joined_halves,
    "halves, speed, tempo, gaps and hiss": several,
}
