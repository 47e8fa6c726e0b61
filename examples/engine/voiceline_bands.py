"""A small engine: the levels of 16 bands, aligned by DTW and compared by their cosine.

It is here to be copied. It has not been measured on real callers, so guard nothing with it.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from voiceline import Account, Engine, NoSpeechError, TemplateError, Thresholds, Warp

RATE, WIDTH, HOP = 8000, 256, 160  # samples
BANDS, FEWEST_FRAMES = 16, 10
ACCEPT = {"lenient": 0.7, "standard": 0.75, "strict": 0.8}


class Bands(Engine):
    """A take and a template are both a matrix, with a row of `BANDS` for each frame."""

    name = "bands"
    version = 1

    def analyse(self, samples):
        return _spectrogram(samples)[1]

    def enrol(self, takes):
        return _unit(np.mean([take[_path(takes[0], take)] for take in takes], axis=0))

    def score(self, template, takes, cohort):
        return float(np.mean([np.vecdot(template, take[_path(template, take)]) for take in takes]))

    def thresholds(self, strictness, takes):
        accept = ACCEPT[strictness]
        return Thresholds(defer=accept - 0.05, accept=accept, adapt=accept)

    def dump(self, template):
        return template.astype("<f8").tobytes()

    def load(self, data, version):
        self.check_version(version)
        if not data or len(data) % (8 * BANDS):
            raise TemplateError("a damaged template")
        return np.frombuffer(data, "<f8").reshape(-1, BANDS)

    def explain(self, template, samples, cohort):
        """Optional. Without it, `voiceline explain` shows the score as one term."""
        times, take = _spectrogram(samples)
        path = _path(template, take)
        products = template * take[path]
        low, high = products.mean(axis=0).reshape(2, -1).sum(axis=1)
        warp = Warp(
            template=np.arange(len(template)) * HOP / RATE,
            take=times[path],
            evidence=products.sum(axis=1) - ACCEPT["standard"],
            contours={"The lowest band": (template[:, 0], take[path, 0])},
        )
        return Account({"The low bands": low, "The high bands": high}, warp)


def _spectrogram(samples):
    """The time of each frame of speech, and its levels less the handset's colouring."""
    if len(samples) < WIDTH:
        raise NoSpeechError("the recording is too short")
    frames = sliding_window_view(samples, WIDTH)[::HOP] * np.hamming(WIDTH)
    power = abs(np.fft.rfft(frames)[:, 10:106]) ** 2
    bands = power.reshape(len(power), BANDS, -1).sum(axis=2)
    (loud,) = np.nonzero(bands.sum(axis=1) > bands.sum(axis=1).max() / 300)
    if len(loud) < FEWEST_FRAMES:
        raise NoSpeechError("there is too little speech")
    levels = np.log(bands[loud] + bands.max() / 1e5)
    levels -= levels.mean(axis=0)
    return (loud * HOP + WIDTH / 2) / RATE, _unit(levels - levels.mean(axis=1, keepdims=True))


def _path(template, take):
    """For each frame of the template, one of the take. Each step moves on by 0, 1 or 2."""
    totals = template @ take.T
    totals[0, 1:] = -np.inf
    for row in range(1, len(totals)):
        before = np.pad(totals[row - 1], (2, 0), constant_values=-np.inf)
        totals[row] += sliding_window_view(before, 3).max(axis=1)
    path = [min(len(take) - 1, 2 * len(template) - 2)]
    for row in totals[-2::-1]:
        first = max(path[-1] - 2, 0)
        path.append(first + row[first : path[-1] + 1].argmax())
    return path[::-1]


def _unit(rows):
    return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9)
