"""The stretches of speech in a whole call, with its tones and clicks left out.

Unlike a single take, a call has loud and soft talkers and its noise comes and goes, so each frame's
level is judged against the few seconds around it.
"""

from typing import NamedTuple

import numpy as np

from voiceline.dsp.audio import Samples
from voiceline.dsp.speech.endpoints import SILENCE_DB, Mask
from voiceline.dsp.speech.frames import HOP, WIDTH, Frames, highest, lowest
from voiceline.dsp.takes.take import Take

# All in frames of 10 ms.
PAUSE = 95
"""Quiet for this long ends a phrase."""

MARGIN = 30
"""Kept on either side of a phrase: its weakest sounds, and a measure of the noise."""

_CLICK, _SYLLABLE = 6, 15
_DROPOUT, _INSTANT, _LULL, _AROUND = 2, 4, 40, 200  # either side of a frame

# All in dB.
_FAINTEST, _FAINTEST_TONE = -60, -50
_ABOVE_NOISE = 4
_NEAR_PEAK, _FAR_FROM_PEAK = 11, 28  # a sound this near it is always voice, and this far never


class Sounds(NamedTuple):
    """The level of each frame, and which are voice and which are tone."""

    levels: Frames
    voice: Mask
    tone: Mask


def utterances(samples: Samples) -> list[slice]:
    """Each phrase, with a margin. Pauses within one do not split it, but a tone does."""
    _, voice, tone = find_sounds(samples)
    found = []
    for begin, end in runs(~tone):
        for first, stop in phrases(voice[begin:end]):
            if stop - first >= _SYLLABLE:
                start, stop = max(begin, begin + first - MARGIN), min(end, begin + stop + MARGIN)
                found.append(slice(start * HOP, (stop - 1) * HOP + WIDTH))
    return found


def find_sounds(samples: Samples) -> Sounds:
    call = Take(samples)
    audible, tone = audible_and_tone(call)
    untoned = np.where(tone, np.float32(SILENCE_DB), call.levels)
    peak = highest(lowest(untoned, _INSTANT), _AROUND)
    # Music and other talk are not steady, but show what they can reach in the quietest second.
    murmur = lowest(highest(untoned, _LULL), 3 * _AROUND)
    least = np.clip(murmur + _ABOVE_NOISE, peak - _FAR_FROM_PEAK, peak - _NEAR_PEAK)
    return Sounds(call.levels, audible & (untoned > least), tone)


def audible_and_tone(take: Take) -> tuple[Mask, Mask]:
    """Which frames stand out from the noise, and which are touched by a tone."""
    levels = take.levels
    # The noise is the highest level that the sound stays above for seconds, but for lost packets.
    noise = highest(lowest(highest(levels, _DROPOUT), _AROUND), _AROUND)
    audible = levels > np.maximum(noise + _ABOVE_NOISE, _FAINTEST)
    return audible, take.tones(audible & (levels > _FAINTEST_TONE))


def phrases(voice: Mask) -> list[tuple[int, int]]:
    """The first frame of each phrase, and the one after its last."""
    found: list[tuple[int, int]] = []
    for first, stop in runs(voice):
        if stop - first >= _CLICK:
            joins = found and first - found[-1][1] < PAUSE
            found.append((found.pop()[0] if joins else first, stop))
    return found


def hops_of(frames: Mask) -> Mask:
    """A frame stands for the middle one of its three hops, and the end frames for the ends too."""
    return np.concatenate([frames[:1], frames, frames[-1:]])


def runs(mask: Mask) -> list[tuple[int, int]]:
    """Where each run of true values starts and stops."""
    padded = np.zeros(len(mask) + 2, np.bool_)
    padded[1:-1] = mask
    edges = (padded[1:] != padded[:-1]).nonzero()[0].tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))
