"""Finds what a caller did in the recording of a call."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from voiceline.dsp.audio import FRAME, RATE, Samples
from voiceline.dsp.signalling.dtmf import Press
from voiceline.dsp.signalling.tones import END_HZ, is_pitch
from voiceline.dsp.speech.frames import HOP
from voiceline.dsp.takes.quality import flaw_of
from voiceline.dsp.takes.sides import CallSide, overheard
from voiceline.dsp.takes.take import Take
from voiceline.dsp.takes.utterances import find_sounds, runs, utterances
from voiceline.ivr.calls.recording import Label
from voiceline.ivr.dialogue.messages import Pressed, Spoke

_NOISES = "silent", "short", "not_speech"


class CallerAction(NamedTuple):
    at: int
    event: Pressed | Spoke


class Beep(NamedTuple):
    """The stretch from a beep to the next tone."""

    start: int
    stop: int
    is_end: bool
    """Whether the beep was our own second tone, after which it is the service that speaks."""


def labelled_actions(samples: Samples, label: Label) -> list[CallerAction]:
    """The actions in one of our own recordings, with each take cut just as it was in the call."""
    actions = [CallerAction(0, Pressed(key)) for key in label.customer + "#"]
    for n, (at, following) in enumerate(pairwise([*label.takes, len(samples)])):
        take = samples[at : label.ends[n]] if label.ends[n:] else _answer_in(samples[at:following])
        actions.append(CallerAction(at, Spoke(take)))
    return actions


def _answer_in(listened_to: Samples) -> Samples:
    spans = [listened_to[span] for span in utterances(listened_to)]
    return max(spans, key=lambda span: float(abs(span).sum()), default=listened_to)


def heard_actions(channels: Sequence[Samples], presses: Sequence[Press]) -> list[CallerAction]:
    """The actions in a recording made elsewhere, whose first channel is the caller's."""
    keys = [CallerAction(press.at, Pressed(press.key)) for press in presses]
    beeps = max((_beeps(samples, presses) for samples in channels), key=len)
    takes = _takes(channels[0], _own_stretches(channels), beeps, presses)
    return sorted(keys + takes, key=lambda action: action.at)


def _own_stretches(channels: Sequence[Samples]) -> list[tuple[int, int]]:
    """The parts of the caller's channel in which no other side can be overheard."""
    if len(channels) == 1:
        return [(0, len(channels[0]))]
    own, *others = map(CallSide, channels)
    leaks = np.any([overheard(own, other) for other in others], axis=0)
    return [(first * HOP, stop * HOP) for first, stop in runs(~leaks)]


def _beeps(samples: Samples, presses: Sequence[Press]) -> list[Beep]:
    """The service's beeps, if its side of the call is in this channel."""
    keyed, beeps = [press.at for press in presses], list[Beep]()
    tones = [(first * HOP, stop * HOP) for first, stop in runs(find_sounds(samples).tone)]
    for (start, stop), (following, _) in pairwise([*tones, (len(samples), 0)]):
        is_key = bisect_left(keyed, start - 2 * FRAME) != bisect_left(keyed, stop)
        if not is_key and start > min(keyed, default=-1) and 0.1 <= (stop - start) / RATE <= 1.5:
            is_end = bool(beeps) and is_pitch(samples[(start + stop) // 2 :][:FRAME], END_HZ)
            beeps.append(Beep(stop, following, is_end))
    return beeps


def _takes(
    samples: Samples,
    own: Sequence[tuple[int, int]],
    beeps: Sequence[Beep],
    presses: Sequence[Press],
) -> list[CallerAction]:
    """Prompts may be mixed in or echoed, so where there are beeps only what answers one counts."""

    def spoken(start: int, stop: int) -> list[tuple[int, Samples]]:
        parts = ((max(start, begin), min(stop, end)) for begin, end in own)
        return [take for part in parts if part[0] < part[1] for take in _spoken(samples, *part)]

    takes = [take for beep in beeps if not beep.is_end for take in spoken(beep.start, beep.stop)]
    if not takes and not any(beep.is_end for beep in beeps):
        takes = spoken(presses[0].at if presses else 0, len(samples))
    # Coughs and knocks count as takes only where there is nothing better.
    phrases = [(at, take) for at, take in takes if flaw_of(Take(take)) not in _NOISES]
    return [CallerAction(at, Spoke(take)) for at, take in phrases or takes]


def _spoken(samples: Samples, start: int, stop: int) -> list[tuple[int, Samples]]:
    stretch = samples[start:stop]
    return [(start + span.start, stretch[span]) for span in utterances(stretch)]
