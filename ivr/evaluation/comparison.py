"""Two takes side by side: where their speech is, how they align, and where they differ.

The picture is of plain LPC cepstra, pitch and level, so it is the same whichever engine is in use.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dsp import pitch
from dsp.audio import RATE, Samples
from dsp.dtw import Alignment, align
from dsp.endpoints import Speech, find_speech
from dsp.engines.base import NoSpeechError
from dsp.engines.furui.parameters import Analysis
from dsp.frames import HOP, WIDTH, Frames
from ivr.decision import samples_of
from ivr.errors import InputError
from ivr.evaluation.rates import Values
from ivr.evaluation.style import COLOURS, FAINT, INK, styled

LONGEST = 30
"""Seconds of speech, since every frame of one take is compared with every frame of the other."""

STRETCH = 15
"""Frames over which differences are averaged: about a syllable."""

_HIGHLIGHT = {"color": COLOURS[4], "alpha": 0.3, "linewidth": 0}


class Contours(NamedTuple):
    """From `times` on, each has a row for every frame of speech, without the pauses."""

    name: str
    samples: Samples
    speech: Speech
    times: Values
    cepstra: Frames
    levels: Frames

    hertz: Values
    """NaN where the speech is unvoiced."""


class Comparison(NamedTuple):
    first: Contours
    second: Contours
    path: Alignment

    differences: Values
    """For each frame of the first take, the distance to its match, averaged over a `STRETCH`."""

    @property
    def worst(self) -> tuple[slice, slice]:
        """The seconds of each take in which they differ most."""
        near = abs(self.path.guide - np.argmax(self.differences)) <= STRETCH // 2
        here, there = self.first.times[self.path.guide], self.second.times[self.path.other]
        return slice(*here[near][[0, -1]]), slice(*there[near][[0, -1]])


def contours_of(path: Path, name: str) -> Contours:
    samples = samples_of(path)
    speech = find_speech(samples)
    spoken = np.flatnonzero(speech.active)
    if len(spoken) > LONGEST * RATE / HOP:
        raise InputError(f"{name} holds more than the limit of {LONGEST} seconds of speech")
    try:
        cepstra = Analysis(segment_ms=0).parameters(samples)
    except NoSpeechError as error:
        raise InputError(f"{name}: {error}") from None
    periods = pitch.periods(pitch.low_band(samples))
    smooth = np.where(periods > 0, pitch.smooth_periods(periods), np.nan)
    times = (spoken * HOP + WIDTH / 2) / RATE
    levels, hertz = speech.levels[spoken] - np.float32(speech.peak), 1000 / smooth[spoken + 1]
    return Contours(name, samples, speech, times, cepstra, levels, hertz)


def compared(first: Contours, second: Contours) -> Comparison:
    path = align(first.cepstra, second.cepstra)
    gaps = np.linalg.norm(first.cepstra[path.guide] - second.cepstra[path.other], axis=1)
    by_frame = np.bincount(path.guide, gaps) / np.bincount(path.guide)
    padded = np.pad(by_frame, STRETCH // 2, "reflect")
    return Comparison(first, second, path, np.convolve(padded, np.ones(STRETCH) / STRETCH, "valid"))


@styled()
def draw(comparison: Comparison, out: Path) -> None:
    first, second, path, differences = comparison
    figure = Figure(figsize=(12, 8.4))
    rows = [["A", "A"], ["B", "B"], ["level", "path"], ["pitch", "path"], ["difference", "path"]]
    axes = figure.subplot_mosaic(rows, width_ratios=(1.25, 1), height_ratios=(3, 3, 4, 4, 4))
    axes["B"].sharex(axes["A"])
    axes["B"].set(xlabel="Seconds", xlim=(0, max(len(first.samples), len(second.samples)) / RATE))
    # Each frame of the first take is shown with the first frame of the second that it matches.
    matches = path.other[np.searchsorted(path.guide, np.arange(len(first.times)))]
    sides = zip("AB", (first, second), (slice(None), matches), comparison.worst, strict=True)
    for (letter, take, frames, worst), colour in zip(sides, COLOURS, strict=False):
        _draw_wave(axes[letter], take, colour)
        axes[letter].set_title(f"{letter}: {take.name}")
        axes[letter].axvspan(worst.start, worst.stop, **_HIGHLIGHT, label="Greatest difference")
        label = "A" if take is first else "B, warped onto A"
        axes["level"].plot(*_paused(first, take.levels[frames]), color=colour, label=label)
        axes["pitch"].plot(*_paused(first, take.hertz[frames]), color=colour)
    axes["difference"].plot(*_paused(first, differences), color=INK)

    titles = (
        "Level (dB below the peak)",
        "Pitch (Hz)",
        f"Cepstral distance, mean {path.distance:.2f}",
    )
    for name, title in zip(("level", "pitch", "difference"), titles, strict=True):
        axes[name].set(title=title, xlim=first.times[[0, -1]])
        axes[name].axvspan(comparison.worst[0].start, comparison.worst[0].stop, **_HIGHLIGHT)
    axes["difference"].set(xlabel="Seconds of A", ylim=(0, 1.1 * differences.max() or 1))
    _draw_path(axes["path"], comparison)
    keys = [axes[name].get_legend_handles_labels()[0] for name in ("level", "A")]
    figure.legend(handles=[*keys[0], *keys[1]], loc="outside lower center", ncols=4)
    figure.savefig(out)


def _draw_wave(axes: Axes, take: Contours, colour: str) -> None:
    step = len(take.samples) // 2000 + 1
    blocks = take.samples[: len(take.samples) // step * step].reshape(-1, step)
    times = np.arange(len(blocks)) * step / RATE
    axes.fill_between(times, blocks.min(axis=1), blocks.max(axis=1), color=colour, linewidth=0.5)
    ends = take.speech.span.start / RATE, take.speech.span.stop / RATE
    across = axes.get_xaxis_transform()
    axes.vlines(ends, 0, 1, INK, "dashed", "Endpoints", linewidth=1, transform=across)
    axes.set_yticks([])


def _draw_path(axes: Axes, comparison: Comparison) -> None:
    first, second, path, _ = comparison
    axes.plot(first.times[[0, -1]], second.times[[0, -1]], color=FAINT, linestyle=":")
    axes.plot(first.times[path.guide], second.times[path.other], color=INK, linewidth=2)
    axes.axvspan(comparison.worst[0].start, comparison.worst[0].stop, **_HIGHLIGHT)
    axes.set(title="Warp path, against an even pace", xlabel="Seconds of A", ylabel="Seconds of B")


def _paused(take: Contours, values: Values | Frames) -> tuple[Values, Values]:
    """Times and values for a line that breaks at each of the take's pauses."""
    pauses = np.flatnonzero(np.diff(take.times) > 1.5 * HOP / RATE) + 1
    return np.insert(take.times, pauses, np.nan), np.insert(values.astype(float), pauses, np.nan)
