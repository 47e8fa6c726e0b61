"""Which sounds are the caller's answer, and whether it seems whole. Only their levels are used.

Times are in frames of 10 ms, and levels in dB of full scale.
"""

from dataclasses import dataclass
from itertools import pairwise
from statistics import median
from typing import NamedTuple

import numpy as np

from voiceline.dsp.speech.endpoints import SILENCE_DB, Mask
from voiceline.dsp.speech.frames import Frames, highest, lowest
from voiceline.dsp.takes.utterances import MARGIN, runs

Run = tuple[int, int]

HESITATION = 240
"""Quiet for this long ends any answer."""

_QUICK_DIGITS, _QUICK_PHRASE, _UNCOUNTED = 50, 65, 170
_AFTER_REMARK, _UNEVEN = 45, 20
_BEYOND_RHYTHM, _SLOWEST = 18, 120  # a caller who has paused for so long may do so again

_CLICK, _BRIEFEST_WORD, _BRIEFEST_DIGIT = 6, 13, 22
_BETWEEN_WORDS, _WORD_TO_WORD = 11, 38  # a gap that comes any sooner is a consonant's
_FIVE_WORDS = 180

_FAINTEST = -60
_LOUD, _AUDIBLE = -30, -38  # normal speech peaks at about -19
# A sound this near the caller's loudest is theirs; this far, not.
_NEAR_PEAK, _FAR_FROM_PEAK = 9, 26
_ABOVE_NOISE = 4
_UNSTEADY = 5  # from the room's usual level to its louder moments
_CROWDED = 12  # talk that comes this near the caller's loudest spoils their answer
_ENOUGH_ROOM = 50


class Expected(NamedTuple):
    """What a caller has been asked to say."""

    digits: int = 0
    seconds: float = 1.5
    """If it is the phrase, how long that takes."""

    is_patient: bool = False
    """Whether to wait out a hesitation even after an answer that seems whole."""

    @property
    def briefest(self) -> float:
        """The frames in which a quick speaker gets through the phrase."""
        return 75 * self.seconds


class Room(NamedTuple):
    """What was to be heard before the answer."""

    level: float
    """That of its louder moments."""

    spread: float = 0
    """From its usual level to that, which is wide for talk and narrow for a hiss."""

    @property
    def reach(self) -> float:
        """The level that its sounds stay under."""
        return self.level + _ABOVE_NOISE + min(self.spread, 2 * _UNSTEADY) * 0.7


@dataclass(frozen=True)
class Answer:
    sounds: list[Run]
    syllables: Mask
    """Which frames of the whole recording are the peak of one."""

    peak: float
    room: Room

    @property
    def first(self) -> int:
        return self.sounds[0][0]

    @property
    def stop(self) -> int:
        return self.sounds[-1][1]

    @property
    def is_loud(self) -> bool:
        """Whether it is surely said into the telephone, and so may interrupt a prompt."""
        return self.peak > max(_LOUD, self.room.reach)

    @property
    def stands_out(self) -> bool:
        return self.peak > max(_AUDIBLE, self.room.reach)

    @property
    def is_talked_over(self) -> bool:
        is_talk = self.room.spread > _UNSTEADY and self.room.level > _AUDIBLE - _CROWDED
        return is_talk and self.peak < self.room.level + _CROWDED

    @property
    def words(self) -> list[Run]:
        words = self.sounds[:1]
        for first, stop in self.sounds[1:]:
            began, ended = words[-1]
            is_next = first - ended >= _BETWEEN_WORDS and first - began >= _WORD_TO_WORD
            words.append((first if is_next else words.pop()[0], stop))
        return [(first, stop) for first, stop in words if stop - first >= _BRIEFEST_WORD]

    def is_more_than_a_filler(self) -> bool:
        return self._length() >= 60 and self._syllables_in(self.first, self.stop) >= 3

    def most_digits(self) -> int:
        """As many as it could hold, were they short ones that are run together."""
        return sum(
            max(1, min(self._syllables_in(first, stop) + 1, (stop - first) // _BRIEFEST_DIGIT))
            for first, stop in self.words
        )

    def seems_whole(self, expected: Expected) -> bool:
        if expected.digits:
            return len(self.words) >= expected.digits and self._length() >= _FIVE_WORDS
        return self.is_more_than_a_filler() and self._length() >= expected.briefest

    def pause(self, expected: Expected) -> int:
        """The quiet after which it is over."""
        if expected.is_patient and self.room.spread <= _UNSTEADY:  # or it would gather other talk
            return HESITATION
        words, syllables = len(self.words), self._syllables_in(self.first, self.stop)
        # Digits cannot be counted if they are run together, or come after a false start.
        if expected.digits and (words > expected.digits or syllables >= max(5, 3 * words)):
            return _UNCOUNTED
        if not self.seems_whole(expected):
            return HESITATION
        # What came before a break in their rhythm may have been a filler or a false start.
        if expected.digits and max(gaps := _gaps(self.words)) > median(gaps) + _UNEVEN:
            return _UNCOUNTED
        rhythm = min(max(_gaps(self.sounds), default=0) + _BEYOND_RHYTHM, _SLOWEST)
        return max(_QUICK_DIGITS if expected.digits else _QUICK_PHRASE, rhythm)

    def _length(self) -> int:
        """Without its hesitations."""
        return self.stop - self.first - sum(max(0, gap - MARGIN) for gap in _gaps(self.sounds))

    def _syllables_in(self, first: int, stop: int) -> int:
        return int(np.count_nonzero(self.syllables[first:stop]))


def answers_in(
    levels: Frames, ours: Mask, earlier: Mask, since: int, told: int, expected: Expected
) -> list[Answer]:
    """The stretches of the loudest voice that began at frame `since` or later.

    `ours` are the frames of keys, tones and echo, and `earlier` those of answers already taken.
    By frame `told` the caller has heard what to say.
    """
    sound = np.where(ours, np.float32(SILENCE_DB), levels)
    lasting = lowest(sound, _CLICK // 2)
    if (peak := float(lasting[since:].max(initial=SILENCE_DB))) < _FAINTEST:
        return []
    start = since + int((lasting[since:] > peak - _NEAR_PEAK).argmax())
    live = levels[~ours & (levels > SILENCE_DB)]
    noise = float(np.partition(live, len(live) // 8)[len(live) // 8])
    before = levels[: max(0, start - MARGIN)][~(ours | earlier)[: max(0, start - MARGIN)]]
    # Other talk goes on. A caller's own remark or soft start does not, and is no part of the room.
    room = min(_room(half, noise) for half in np.array_split(before, 2))

    least = min(max(room.level + _ABOVE_NOISE, peak - _FAR_FROM_PEAK), peak - _NEAR_PEAK - 3)
    voice = sound > max(least, noise + _ABOVE_NOISE, _FAINTEST)
    own = min(room.reach, peak - _NEAR_PEAK)
    sounds = [
        (first, stop)
        for first, stop in runs(voice)
        if first >= since and stop - first >= _CLICK and sound[first:stop].max() > own
    ]
    syllables = voice & (sound == highest(sound, 6)) & (sound > lowest(sound, 12) + 5)

    def answer(group: list[Run]) -> Answer:
        return Answer(group, syllables, float(lasting[group[0][0] : group[-1][1]].max()), room)

    found: list[Answer] = []
    for run in sounds:
        # Digits cannot be over before they have been heard, so an earlier remark stands apart.
        is_remark = found and expected.digits and found[-1].stop < told
        pause = _AFTER_REMARK if is_remark else found[-1].pause(expected) if found else 0
        goes_on = found and run[0] - found[-1].stop < pause
        found.append(answer([*found.pop().sounds, run] if goes_on else [run]))
    # A remark with just the words that the rest lacks was digits, repeated as they were heard.
    if len(found) > 1 and found[-2].is_loud and found[-1].first - found[-2].stop < HESITATION:
        both = answer(found[-2].sounds + found[-1].sounds)
        if len(found[-1].words) < len(both.words) == expected.digits:
            found[-2:] = [both]
    return found


def still_to_say(answers: list[Answer], expected: Expected) -> int:
    """The least time in which the latest answer could become whole."""
    if expected.digits:
        words = len(answers[-1].words) if answers else 0
        return max(0, expected.digits - words - 1) * _WORD_TO_WORD
    said = answers[-1].stop - answers[-1].first if answers else 0
    return max(0, round(expected.briefest) - said)


def _gaps(sounds: list[Run]) -> list[int]:
    return [first - stop for (_, stop), (first, _) in pairwise(sounds)]


def _room(levels: Frames, noise: float) -> Room:
    if len(levels) < _ENOUGH_ROOM:
        return Room(noise + _ABOVE_NOISE / 2)
    usual, louder = np.sort(levels)[[len(levels) // 2, 9 * len(levels) // 10]].tolist()
    return Room(louder, louder - usual)
