"""Recording one take: listening until the caller has spoken and stopped."""

import numpy as np

from voiceline.dsp.audio import RATE, Samples, checked
from voiceline.dsp.speech.frames import HOP, WIDTH
from voiceline.dsp.takes.utterances import MARGIN, PAUSE, Sounds, find_sounds, phrases

# In frames of 10 ms. The extra is enough of a word that has just begun to tell it from a click.
_OVER = PAUSE + 7

# A sound with less than these may be a cough, an echo or a passer-by, so more is awaited.
_CONVINCING_SPAN, _CONVINCING_VOICE = 65, 40
_CONVINCING_DB, _CONVINCING_RISE = -38, 13  # of full scale, and above the pause that follows


class Recorder:
    """Gathers audio, and looks at it only at the earliest moment that the take could be over.

    Those moments are counted in samples, so the size of the chunks makes no difference.
    """

    def __init__(self, wait: float = 6.0, limit: float = 12.0) -> None:
        """The caller has `wait` seconds to begin, and a take lasts at most `limit` seconds."""
        self._wait, self._limit = _frames_in(wait), _frames_in(limit)
        self._chunks: list[Samples] = []
        self._heard = 0
        self._look_at(min(self._wait, self._limit, _CONVINCING_SPAN + _OVER))

    def feed(self, samples: Samples) -> Samples | None:
        """The take, without tones, once it is over. If nobody spoke, it is the silence."""
        self._chunks.append(checked(samples).copy())
        self._heard += len(samples)
        while self._heard >= self._due:
            self._chunks = [np.concatenate(self._chunks)]
            heard = self._chunks[0][: self._due]
            sounds = find_sounds(heard)
            first, stop, over = self._judge(sounds)
            now = len(sounds.levels)
            if now >= over:
                return _excerpt(heard, sounds, first, stop)[: (self._limit - 1) * HOP + WIDTH]
            self._look_at(min(over, now + _OVER))
        return None

    def _judge(self, sounds: Sounds) -> tuple[int, int, int]:
        """The bounds of the take so far, and the frame at which it is over unless more is said."""
        begun = [(first, stop) for first, stop in phrases(sounds.voice) if first < self._wait]
        if not begun:
            return 0, self._wait, self._wait
        for first, stop in begun:
            if _is_convincing(sounds, first, stop):
                return first, stop, self._end_of(first, stop)
        first, stop = max(begun, key=lambda at: np.sum(10 ** (sounds.levels[slice(*at)] / 20)))
        return first, stop, max(self._wait, self._end_of(*begun[-1]))

    def _end_of(self, first: int, stop: int) -> int:
        return min(stop + _OVER, max(0, first - MARGIN) + self._limit)

    def _look_at(self, frames: int) -> None:
        self._due = (frames - 1) * HOP + WIDTH


def _frames_in(seconds: float) -> int:
    return max(1, (round(seconds * RATE) - WIDTH) // HOP + 1)


def _is_convincing(sounds: Sounds, first: int, stop: int) -> bool:
    pause = sounds.levels[stop : stop + PAUSE][~sounds.tone[stop : stop + PAUSE]]
    loud = max(_CONVINCING_DB, pause.mean() + _CONVINCING_RISE) if len(pause) else _CONVINCING_DB
    return bool(
        stop - first >= _CONVINCING_SPAN
        and np.count_nonzero(sounds.voice[first:stop]) >= _CONVINCING_VOICE
        and sounds.levels[first:stop].max() > loud
    )


def _excerpt(heard: Samples, sounds: Sounds, first: int, stop: int) -> Samples:
    """Tones are cut out rather than silenced, since a hole would pass for a very quiet line."""
    keep = ~sounds.tone
    keep[: max(0, first - MARGIN)] = keep[stop + MARGIN :] = False
    # A frame stands for the middle one of its three hops.
    return heard.reshape(-1, HOP)[np.concatenate([keep[:1], keep, keep[-1:]])].ravel()
