"""Which channel of a recorded call is the caller's."""

from pathlib import Path

from voiceline.dsp.audio import FRAME, Samples
from voiceline.dsp.files import CHOOSE_A_CHANNEL, AudioError, read_channels
from voiceline.dsp.signalling.dtmf import Press, decode_keys
from voiceline.dsp.takes.sides import CallSide, differ, has_keys_of
from voiceline.ivr.errors import InputError

LONGEST_RECORDING = 3600
"""Seconds."""

_CLEARLY = 2  # times as loud


def read_keys(
    path: Path, channel: int | None = None, raw: str | None = None
) -> tuple[list[Samples], list[Press]]:
    """A recording's channels and keys. The chosen one, or that with the loudest keys, is first."""
    try:
        channels = read_channels(path, first=channel, raw=raw, max_seconds=LONGEST_RECORDING)
    except AudioError as error:
        raise InputError(str(error)) from None
    if channel:
        return channels, decode_keys(channels[0])
    sides = [(samples, decode_keys(samples)) for samples in channels]
    sides.sort(key=lambda side: _loudness(*side), reverse=True)
    presses = sides[0][1]
    if not all(has_keys_of(presses, others) for _, others in sides[1:]):
        raise InputError(f"{path}: holds different keys in its channels: {CHOOSE_A_CHANNEL}")
    return [samples for samples, _ in sides], presses


def read_call(
    path: Path, channel: int | None = None, raw: str | None = None
) -> tuple[list[Samples], list[Press]]:
    """The caller's channel, then any that hold another side of the call; and the caller's keys."""
    (caller, *others), presses = read_keys(path, channel, raw)
    if not (others and presses):
        return [caller], presses
    own, other_sides = CallSide(caller), []
    for other in map(CallSide, others):
        if other.is_heard and not differ(own, other):
            continue
        shown = _loudness(caller, presses) > _CLEARLY * _loudness(other.samples, other.presses)
        if not (channel or shown):
            raise InputError(f"{path}: has the keys on both of its sides: {CHOOSE_A_CHANNEL}")
        other_sides.append(other.samples)
    return [caller, *other_sides], presses


def read_unkeyed(path: Path, channel: int | None = None, raw: str | None = None) -> list[Samples]:
    """As `read_call`, where no keys show whose side is whose. Two sides need `channel`."""
    caller, *others = map(CallSide, read_keys(path, channel, raw)[0])
    if not channel:
        caller, *others = sorted([caller, *others], key=lambda side: -float(side.samples.std()))
    sides = [other.samples for other in others if other.is_heard and differ(caller, other)]
    if sides and not channel:
        raise InputError(f"{path}: has two sides, and no keys: {CHOOSE_A_CHANNEL}")
    return [caller.samples, *sides]


def _loudness(samples: Samples, presses: list[Press]) -> float:
    return sum(float(samples[press.at : press.at + 2 * FRAME].std()) for press in presses)
