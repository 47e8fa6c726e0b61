"""Takes a `Caller`'s keys out of its audio, for a line that sends the two in different ways."""

import numpy as np

from voiceline.dsp.audio import FRAME, RATE, silence
from voiceline.dsp.signalling.dtmf import KeyDecoder

HELD = 3 * FRAME  # samples, so that a key is known before any of it has been passed on
MUTED = round(0.14 * RATE)  # a little more than a `Caller`'s longest press


class Gateway:
    """It goes by the sound alone, so keys and speech may come at any time."""

    def __init__(self):
        self._decoder, self._held = KeyDecoder(), silence(HELD / RATE)
        self._at = -HELD  # the first sample that is held
        self._muted_until = 0

    def split(self, spoken):
        """The keys that have just been pressed, and as much audio as was given."""
        presses, audio = self._decoder.feed(spoken), np.concatenate([self._held, spoken])
        audio[: max(0, self._muted_until - self._at)] = 0
        for press in presses:
            self._muted_until = press.at + MUTED
            audio[max(0, press.at - FRAME // 2 - self._at) : self._muted_until - self._at] = 0
        self._at += len(spoken)
        audio, self._held = np.split(audio, [len(spoken)])
        return [press.key for press in presses], audio
