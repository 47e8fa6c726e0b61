"""Two takes side by side: where their speech is, how they align, and where they differ.

The picture is of plain LPC cepstra, pitch and level, so it is the same whichever engine is in use.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.lib.stride_tricks import sliding_window_view

from voiceline.dsp.audio import RATE, Samples
from voiceline.dsp.engines.base import NoSpeechError
from voiceline.dsp.engines.furui.parameters import Analysis
from voiceline.dsp.speech import pitch
from voiceline.dsp.speech.dtw import Indices, Steps, align
from voiceline.dsp.speech.endpoints import Speech, find_speech
from voiceline.dsp.speech.frames import HOP, WIDTH, Frames
from voiceline.ivr.errors import InputError
from voiceline.ivr.evaluation.rates import Values
from voiceline.ivr.evaluation.style import COLOURS, FAINT, INK, styled
from voiceline.ivr.verification.sources import Reader, samples_of

LONGEST = 30
"""Seconds of speech, since every frame of one take is compared with every frame of the other."""

STRETCH = 15
"""Frames over which differences are averaged: about a syllable."""

_HIGHLIGHT = "#fbe9bd"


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


class Contrast(NamedTuple):
    first: Contours
    second: Contours

    matches: Indices
    """For each frame of the first take, its match in the second."""

    distances: Values
    """From each frame to its match, averaged over a `STRETCH`."""

    @property
    def worst(self) -> tuple[Values, Values]:
        """The seconds between which they differ most, in each take."""
        middle = np.argmax(self.distances)
        ends = np.clip([middle - STRETCH // 2, middle + STRETCH // 2], 0, len(self.matches) - 1)
        return self.first.times[ends], self.second.times[self.matches[ends]]


def contours_of(path: Path, name: str, reader: Reader = samples_of) -> Contours:
    samples = reader(path)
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


def compared(first: Contours, second: Contours) -> Contrast:
    matches = align(first.cepstra, second.cepstra, steps=Steps.SLOPE).other
    gaps = np.linalg.norm(first.cepstra - second.cepstra[matches], axis=1)
    around = sliding_window_view(np.pad(gaps, STRETCH // 2, "reflect"), STRETCH)
    return Contrast(first, second, matches, around.mean(axis=1))


@styled()
def draw(comparison: Contrast, out: Path) -> None:
    first, second, matches, distances = comparison
    figure = Figure(figsize=(12, 8.4))
    layout = {"width_ratios": (5, 4), "height_ratios": (3, 3, 4, 4, 4)}
    a, b, level, path, tone, distance = figure.subplot_mosaic(
        "AA;BB;LW;PW;DW", gridspec_kw=layout
    ).values()
    for axes, letter, take, colour in zip((a, b), "AB", (first, second), COLOURS, strict=False):
        draw_wave(axes, take.samples, take.speech, colour)
        axes.set(title=f"{letter}: {take.name}")
    b.sharex(a)
    b.set(xlabel="Seconds", xlim=(0, max(len(first.samples), len(second.samples)) / RATE))

    level.plot(*_paused(first, first.levels), label="A")
    level.plot(*_paused(first, second.levels[matches]), label="B, warped onto A")
    level.set(title="Level (dB from the peak)", xlim=first.times[[0, -1]])
    tone.plot(*_paused(first, first.hertz), *_paused(first, second.hertz[matches]))
    tone.set(title="Pitch (Hz)", xlim=level.get_xlim())
    distance.plot(*_paused(first, distances), color=INK)
    distance.set(title=f"Cepstral distance, mean {distances.mean():.2f}", xlabel="Seconds of A")
    distance.set(xlim=level.get_xlim(), ylim=(0, 1.1 * distances.max() or 1))
    path.plot(first.times[[0, -1]], second.times[[0, -1]], color=FAINT, linestyle=":")
    path.plot(*_paused(first, second.times[matches]), color=INK, linewidth=2)
    path.set(title="Warp path, against an even pace", xlabel="Seconds of A", ylabel="Seconds of B")

    here, there = comparison.worst
    for axes in figure.axes:
        start, stop = there if axes is b else here
        axes.axvspan(start, stop, facecolor=_HIGHLIGHT, zorder=0, label="Greatest difference")
    figure.legend(
        handles=[*level.lines, *a.get_legend_handles_labels()[0]],
        loc="outside lower center",
        ncols=4,
    )
    figure.savefig(out)


def draw_wave(axes: Axes, samples: Samples, speech: Speech, colour: str) -> None:
    step = len(samples) // 2000 + 1
    blocks = samples[: len(samples) // step * step].reshape(-1, step)
    times = np.arange(len(blocks)) * step / RATE
    axes.fill_between(times, blocks.min(axis=1), blocks.max(axis=1), color=colour, linewidth=0.5)
    for end, label in (speech.span.start, "Endpoints"), (speech.span.stop, None):
        axes.axvline(end / RATE, color=INK, linestyle="--", linewidth=1, label=label)
    axes.set(yticks=[])


def _paused(take: Contours, values: Values | Frames) -> tuple[Values, Values]:
    """Times and values for a line that breaks at each of the take's pauses."""
    pauses = np.flatnonzero(np.diff(take.times) > 1.5 * HOP / RATE) + 1
    return np.insert(take.times, pauses, np.nan), np.insert(values.astype(float), pauses, np.nan)
