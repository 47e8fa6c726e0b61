"""One score for a whole claim, from its phrase and its digits."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from voiceline.dsp.engines.base import Strictness

ACCEPT: dict[Strictness, float] = {"lenient": 2.0, "standard": 4.0, "strict": 7.0}
ADAPT = 14.0
_SHARE, _LEAST = 0.75, -1.0


class DigitsScore(NamedTuple):
    voice: float
    """The natural logarithm of the likelihood ratio, owner to stranger."""

    words: float
    """Positive if exactly the prompted digits were said, in their order."""


class Joint(NamedTuple):
    score: float
    threshold: float
    phrase_ok: bool
    digits_ok: bool
    words_ok: bool
    adapt: bool
    """Whether the claim is sure enough for both templates to learn from its last try."""

    @property
    def accepted(self) -> bool:
        return self.score >= self.threshold and self.phrase_ok and self.digits_ok and self.words_ok


def joint(
    phrase: Sequence[float],
    both_phrases: float | None,
    digits: Sequence[DigitsScore],
    strictness: Strictness,
) -> Joint:
    """Judge a claim from the scores of each try so far, and of two phrases together."""
    by_phrase = phrase[-1] if both_phrases is None else both_phrases
    by_digits = fmean([said.voice for said in digits[:-1] if said.words > 0] + [digits[-1].voice])
    score, words_ok = _SHARE * (by_phrase + by_digits), digits[-1].words > 0
    sure = len(digits) == 1 and words_ok and score >= ADAPT and min(by_phrase, by_digits) > 5
    # Other words, or a part of the phrase, score 0 at most: the digits must not make up for that.
    return Joint(score, ACCEPT[strictness], by_phrase > 0, by_digits > _LEAST, words_ok, sure)
