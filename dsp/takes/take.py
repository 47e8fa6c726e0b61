"""One recording of an answer, and what the quality check, the reuse check and the engines share."""

from functools import cached_property

from voiceline.dsp.audio import Samples, checked
from voiceline.dsp.signalling.purity import find_tones, pure_frames
from voiceline.dsp.speech.endpoints import SILENCE_DB, Mask, Speech, frame_levels, speech_in
from voiceline.dsp.speech.frames import Frames


class Take:
    """Each part is worked out when it is first read, and must not be changed by its readers."""

    def __init__(self, samples: Samples) -> None:
        self.samples = checked(samples)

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
