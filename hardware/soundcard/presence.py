"""Whether anybody is there. A sound card has no ring or hook signal to say so."""

import math

import numpy as np

from voiceline.dsp.audio import RATE, Samples
from voiceline.dsp.signalling.dtmf import KeyDecoder
from voiceline.dsp.speech.endpoints import SILENCE_DB
from voiceline.dsp.takes.utterances import find_sounds
from voiceline.hardware.soundcard.echo import Recent

PAUSE = 1.5
"""Seconds that must come before a key or a word for it to be a new caller's."""

CHECK_EVERY = RATE // 5  # samples between looks for a voice
FLAT_DB = 3  # a tone too noisy or coded to be known by its purity still keeps its level within this

# In frames of 10 ms. The newest are passed over, as a tone that has just begun is not yet known.
_RECENT_FRAMES = slice(-60, -10)
_SYLLABLE = 18


class Presence:
    def __init__(self) -> None:
        self.recent = Recent(2)
        self.quiet = math.inf
        """Seconds of listening since the last key or voice."""

        self._since_key = math.inf
        self._keys = KeyDecoder()
        self._unchecked = 0

    def note_key(self) -> bool:
        """Whether it is a first key: one that does not run on from others, and is not stuck."""
        first, self._since_key, self.quiet = self._since_key > PAUSE, 0, 0
        return first

    def hears_first_key(self, samples: Samples) -> bool:
        self._since_key += len(samples) / RATE
        return sum(self.note_key() for _ in self._keys.feed(samples)) > 0

    def hears_first_word(self, samples: Samples) -> bool:
        self.recent.add(samples)
        self.quiet += len(samples) / RATE
        self._unchecked += len(samples)
        if self._unchecked < CHECK_EVERY:
            return False
        self._unchecked = 0
        if not _ends_in_voice(self.recent.samples):
            return False
        first, self.quiet = self.quiet > PAUSE, 0
        return first


def _ends_in_voice(samples: Samples) -> bool:
    """Any sound of a syllable's length will do, but no tone, click or steady noise."""
    levels, voice, _ = find_sounds(samples)
    voiced = levels[_RECENT_FRAMES][voice[_RECENT_FRAMES]]
    return len(voiced) >= _SYLLABLE and bool(np.ptp(np.percentile(voiced, [25, 75])) > FLAT_DB)


def level_of(samples: Samples) -> float:
    """In dB of full scale."""
    return max(SILENCE_DB, 10 * math.log10(float(samples.var()) or 1e-30))
