"""One recording of an answer, and what the quality check, the reuse check and the engines share."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np

from voiceline.dsp.audio import Samples, checked
from voiceline.dsp.signalling.purity import find_tones, pure_frames
from voiceline.dsp.speech.endpoints import SILENCE_DB, Mask, Speech, frame_levels, speech_in
from voiceline.dsp.speech.frames import Frames

Stretches = list[slice]
"""Of a take's samples, in order."""

WHOLE: Stretches = [slice(None)]

Part = TypeVar("Part")


class Take:
    """Each part is worked out when it is first read, and must not be changed by its readers."""

    def __init__(self, samples: Samples) -> None:
        self.samples = checked(samples)
        self._parts: dict[Callable[[Self], Any], Any] = {}
        self._cut: tuple[Stretches, Self] | None = None

    def once(self, analysis: Callable[[Self], Part]) -> Part:
        """What a function makes of this take, kept for whoever asks next."""
        if analysis not in self._parts:
            self._parts[analysis] = analysis(self)
        part: Part = self._parts[analysis]
        return part

    def only(self, stretches: Stretches) -> Self:
        """These stretches, joined. The latest is kept, with all that is known of it."""
        if stretches == WHOLE:
            return self
        if not ((cut := self._cut) and cut[0] == stretches):
            cut = self._cut = stretches, type(self)(self.samples[self.within(stretches)])
        return cut[1]

    def within(self, stretches: Stretches) -> Mask:
        """Which samples lie in these stretches."""
        inside = np.zeros(len(self.samples), np.bool_)
        for stretch in stretches:
            inside[stretch] = True
        return inside

    @cached_property
    def levels(self) -> Frames:
        """Of each frame, in dB of full scale."""
        return frame_levels(self.samples)

    @cached_property
    def speech(self) -> Speech:
        return speech_in(self.levels)

    @cached_property
    def pure(self) -> Mask:
        """Which frames hold no more than two sinusoids."""
        return pure_frames(self.samples, self.levels > SILENCE_DB)

    def tones(self, among: Mask) -> Mask:
        """Which frames are touched by a tone that sounds in these frames."""
        return find_tones(self.samples, self.levels, self.pure & among)
