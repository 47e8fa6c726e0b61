"""Tells a `Caller`'s keys from its speech, for a line that sends the two in different ways."""

from collections import deque

from voiceline.dsp.audio import FRAME
from voiceline.dsp.signalling.tones import START_HZ, is_pitch
from voiceline.hardware.simulation.caller import AUDIBLE, TONE_FRAMES


class Turn:
    """A caller speaks if the last thing that it heard was the start tone, and otherwise keys."""

    def __init__(self):
        self._was_tone = deque(maxlen=2 * TONE_FRAMES)  # of the last audible frames

    def hear(self, frame):
        """Gives whether the frame is audible."""
        if audible := frame @ frame > FRAME * AUDIBLE**2:
            self._was_tone.append(is_pitch(frame, START_HZ))
        return audible

    @property
    def is_for_keys(self):
        return sum(self._was_tone) < TONE_FRAMES
