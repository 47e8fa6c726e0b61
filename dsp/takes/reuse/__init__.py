"""Recognising a recording of an earlier take, even after an edit and another line.

A fingerprint is a byte that names its format, then the take's speckle, and in format 2 its grain.
Format 3 is several of format 2, each after its length: those of an answer and of what lay round it.
A fingerprint of silence, a damaged one and one of an unknown format resemble nothing.
"""

from collections.abc import Sequence

import numpy as np

from voiceline.dsp.audio import Samples
from voiceline.dsp.speech.frames import HOP, WIDTH
from voiceline.dsp.takes.reuse import grain, search, speckle
from voiceline.dsp.takes.reuse.bits import Words
from voiceline.dsp.takes.take import WHOLE, Stretches, Take
from voiceline.dsp.takes.utterances import audible_and_tone

_FIRST_FORMAT, _FORMAT, _SEVERAL = b"\x01", b"\x02", b"\x03"
_GRAIN_AT = 1 + 8 * speckle.WORDS
_SIZES = {
    _FIRST_FORMAT: range(_GRAIN_AT, _GRAIN_AT + 1),
    _FORMAT: range(_GRAIN_AT, _GRAIN_AT + 8 * grain.MOST_STORED + 1, 8),
}
_LEAST_PEAK = 0.05  # a quieter take is turned up to this, as someone replaying it would
_SPEEDS = tuple(1.02**step for step in range(-6, 7))  # each speckle covers 1% either way
_ROUNDING = 30  # bits by which another release or processor may differ on the same take


class Heard:
    """A take, analysed once for its own fingerprint and for the search among earlier ones."""

    def __init__(self, take: Take) -> None:
        self._given, self._audible = take, _audible(take)
        self._grain = grain.grain_of(self._audible)
        self.fingerprint = _FORMAT
        """All that is stored: 769 bytes and 400 for each second of speech, up to 2,817."""
        if self._audible.speech.stop:
            bits = speckle.speckle_of(speckle.hushed(self._audible))
            self.fingerprint += bits.tobytes() + grain.stored(self._grain, self._audible).tobytes()

    def is_source_of(self, stored: bytes) -> bool:
        """Whether a fingerprint, of any format, is of this very take and not of a copy."""
        if stored[:1] != _FIRST_FORMAT or not is_reused(self.fingerprint, [stored]):
            return any(_is_same(part, self.fingerprint) for part in _parts([stored]))
        speech = self._given.samples[self._given.speech.span]  # format 1 hushed nothing
        if not len(speech):
            return False
        return _is_same(stored, _FIRST_FORMAT + speckle.speckle_of(speech).tobytes())

    def is_edited(self, earlier: Sequence[bytes]) -> bool:
        """The thorough check, for a take that holds any part of an earlier one, however retimed."""
        return (
            self.overlap(earlier) >= search.THRESHOLD
            or self.old_resemblance(earlier) >= speckle.THRESHOLD
        )

    def overlap(self, earlier: Sequence[bytes]) -> int:
        """The score of the thorough check against fingerprints that have a grain."""
        grains = [each[_GRAIN_AT:] for each in _parts(earlier) if len(each) > _GRAIN_AT]
        return search.overlap(self._grain, grains) if grains else 0

    def old_resemblance(self, earlier: Sequence[bytes]) -> float:
        """The score against format 1, which has no grain: at many speeds, and by half takes."""
        old = [each for each in earlier if each[:1] == _FIRST_FORMAT]
        if not (old and self._audible.speech.stop):
            return 0.0
        whole = speckle.hushed(self._audible)
        quarter = len(whole) // 4
        halves = [speckle.speckle_of(whole[n * quarter : (n + 2) * quarter]) for n in range(3)]
        speckles = np.concatenate([speckle.speckle_of(whole, _SPEEDS), *halves])
        return speckle.resemblance(speckles, _speckles(old))


def heard_within(take: Take, answer: Stretches) -> Heard:
    """Only the answer is sought among earlier takes, but all that was said is remembered."""
    if answer == WHOLE:
        return take.once(Heard)
    inside = take.within(answer)  # muted and not cut out, which would upset the timing
    heard, rest = Heard(Take(take.samples * inside)), Heard(Take(take.samples * ~inside))
    parts = heard.fingerprint, rest.fingerprint, take.once(Heard).fingerprint
    heard.fingerprint = _SEVERAL + b"".join(len(part).to_bytes(2) + part for part in parts)
    return heard


def fingerprint(samples: Samples) -> bytes:
    return Heard(Take(samples)).fingerprint


def is_reused(fingerprint: bytes, earlier: Sequence[bytes]) -> bool:
    """The quick check, for a plain copy."""
    return resemblance(fingerprint, earlier) >= speckle.THRESHOLD


def is_edited(samples: Samples, earlier: Sequence[bytes]) -> bool:
    return Heard(Take(samples)).is_edited(earlier)


def resemblance(fingerprint: bytes, earlier: Sequence[bytes]) -> float:
    """The score of the quick check."""
    return speckle.resemblance(_speckles([fingerprint])[:1], _speckles(earlier))


def _audible(take: Take) -> Take:
    """The take at a usable level and without keys or beeps, which are alike in every call."""
    if 0 < (peak := abs(take.samples).max(initial=0)) < _LEAST_PEAK:
        take = Take(take.samples / peak * np.float32(_LEAST_PEAK))
    (tones,) = audible_and_tone(take)[1].nonzero()
    if not len(tones):
        return take
    samples = take.samples.copy()
    samples[tones[:, None] * HOP + np.arange(WIDTH)] = 0
    return Take(samples)


def _is_same(one: bytes, other: bytes) -> bool:
    differing = (int.from_bytes(one) ^ int.from_bytes(other)).bit_count()
    return one[:1] == other[:1] and len(one) == len(other) and differing <= _ROUNDING


def _parts(fingerprints: Sequence[bytes]) -> list[bytes]:
    """All those of formats 1 and 2 that are among these or in them, and are not damaged."""
    parts = [each for each in fingerprints if each[:1] != _SEVERAL]
    for rest in (each[1:] for each in fingerprints if each[:1] == _SEVERAL):
        while rest:
            end = 2 + int.from_bytes(rest[:2])
            parts.append(rest[2:end])
            rest = rest[end:]
    return [part for part in parts if len(part) in _SIZES.get(part[:1], ())]


def _speckles(fingerprints: Sequence[bytes]) -> Words:
    joined = bytearray().join([each[1:_GRAIN_AT] for each in _parts(fingerprints)])
    return np.frombuffer(joined, "<u8").reshape(-1, speckle.WORDS)
