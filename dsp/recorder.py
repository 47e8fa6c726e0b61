"""Recording one take: listening until the caller has spoken and stopped."""

import numpy as np

from dsp.audio import RATE, Samples
from dsp.frames import HOP, WIDTH
from dsp.utterances import MARGIN, PAUSE, Sounds, find_sounds, phrases

# A sound briefer or fainter than this may be a cough or an echo, so the recorder waits for more.
_CONVINCING_FRAMES, _CONVINCING_DB = 45, -38
_SETTLE = 8  # frames: enough of a word that has just begun to tell it from a click


class Recorder:
    """Gathers audio, and looks at it only at the earliest moment that the take could be over.

    Those moments are counted in samples, so the size of the chunks makes no difference.
    """

    def __init__(self, wait: float = 6.0, limit: float = 12.0) -> None:
        """The caller has `wait` seconds to begin, and then `limit` seconds to speak."""
        self._wait, self._limit = round(wait * RATE / HOP), round(limit * RATE / HOP)
        self._chunks: list[Samples] = []
        self._heard = 0
        self._look_at(min(self._wait, _CONVINCING_FRAMES + PAUSE))

    def feed(self, samples: Samples) -> Samples | None:
        """The take, without tones, once it is over. If nobody spoke, it is the silence."""
        self._chunks.append(samples.copy())
        self._heard += len(samples)
        while self._heard >= self._due:
            self._chunks = [np.concatenate(self._chunks)]
            take = self._look(self._chunks[0][: self._due])
            if take is not None:
                return take
        return None

    def _look(self, heard: Samples) -> Samples | None:
        sounds = find_sounds(heard)
        now = len(sounds.levels)
        begun = [phrase for phrase in phrases(sounds.voice) if phrase[0] < self._wait]
        convincing = [phrase for phrase in begun if _is_convincing(sounds, *phrase)]
        if not begun:
            first, stop, end = 0, now, self._wait + PAUSE // 4
        else:
            first, stop = convincing[0] if convincing else max(begun, key=lambda p: p[1] - p[0])
            end = min(
                (convincing[0] if convincing else begun[-1])[1] + PAUSE + _SETTLE,
                first + self._limit,
            )
            if not convincing:
                end = max(end, self._wait + PAUSE // 4)
        if now < end:
            self._look_at(
                min(end, now + _CONVINCING_FRAMES + PAUSE)
                if convincing
                else min(end, now + PAUSE + _SETTLE)
            )
            return None
        keep = ~sounds.tone
        keep[: max(0, first - MARGIN)] = keep[stop + MARGIN :] = False
        return heard[HOP : (now + 1) * HOP].reshape(-1, HOP)[keep].ravel()

    def _look_at(self, frames: int) -> None:
        self._due = (frames - 1) * HOP + WIDTH


def _is_convincing(sounds: Sounds, first: int, stop: int) -> bool:
    levels = sounds.levels[first:stop][sounds.voice[first:stop]]
    return len(levels) >= _CONVINCING_FRAMES and levels.max() > _CONVINCING_DB
