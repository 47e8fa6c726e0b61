"""Finds what a caller did in the recording of a call."""

from bisect import bisect_left
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from dsp.audio import FRAME, RATE, Samples
from dsp.dtmf import Press, decode_keys
from dsp.files import AudioError, read_channels
from dsp.frames import HOP
from dsp.recorder import Recorder
from dsp.tones import END_HZ, is_pitch
from dsp.utterances import find_sounds, runs, utterances
from ivr.dialogue import Pressed, Spoke
from ivr.errors import InputError
from ivr.tape import Label

LONGEST_RECORDING = 3600
"""Seconds."""


class Move(NamedTuple):
    at: int
    event: Pressed | Spoke


def callers_side(path: Path) -> tuple[Samples, list[Press]]:
    """The channel in which the keys are loudest, and those keys."""
    try:
        channels = [audio.at() for audio in read_channels(path, max_seconds=LONGEST_RECORDING)]
    except AudioError as error:
        raise InputError(str(error)) from None

    def loudness(side: tuple[Samples, list[Press]]) -> float:
        samples, presses = side
        return sum(float(samples[press.at : press.at + 2 * FRAME].std()) for press in presses)

    return max(((channel, decode_keys(channel)) for channel in channels), key=loudness)


def labelled_moves(samples: Samples, label: Label) -> list[Move]:
    """The moves in one of our own recordings, with each take cut just as it was in the call."""
    takes = (
        Move(at, Spoke(take)) for at in label.takes if (take := _take(samples[at:])) is not None
    )
    return [*(Move(0, Pressed(key)) for key in label.customer + "#"), *takes]


def heard_moves(samples: Samples, presses: Sequence[Press]) -> list[Move]:
    """The moves in a recording made elsewhere."""
    if not presses:
        return []
    keys = [Move(press.at, Pressed(press.key)) for press in presses]
    takes = [Move(span.start, Spoke(samples[span])) for span in _takes(samples, presses)]
    return sorted(keys + takes, key=lambda move: move.at)


def _take(samples: Samples) -> Samples | None:
    return Recorder().feed(samples)


def _takes(samples: Samples, presses: Sequence[Press]) -> list[slice]:
    """Where both sides are mixed, only speech that answers a beep is the caller's."""
    spoken = utterances(samples)
    starts, keyed = [span.start for span in spoken], [press.at for press in presses]
    tones = [(first * HOP, stop * HOP) for first, stop in runs(find_sounds(samples).tone)]
    cued, both_sides = [], False
    for (start, stop), (following, _) in zip(tones, [*tones[1:], (len(samples), 0)], strict=False):
        is_key = bisect_left(keyed, start - 2 * FRAME) != bisect_left(keyed, stop)
        if is_key or start < keyed[0] or not 0.1 <= (stop - start) / RATE <= 1.5:
            continue
        if is_pitch(samples[(start + stop) // 2 :][:FRAME], END_HZ):
            both_sides = True
        else:
            cued += spoken[bisect_left(starts, start) : bisect_left(starts, following)]
    return cued if cued or both_sides else spoken
