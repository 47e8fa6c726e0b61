"""Who is enrolled from which takes, and who then claims to be whom.

A cohort helps most against the people in it, and real impostors are in none. So the speakers are
dealt into groups, and each group in turn is the customers while all the rest are strangers.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from voiceline.ivr.dialogue.table import ENROLMENT_STRINGS, ENROLMENT_TAKES
from voiceline.ivr.errors import InputError
from voiceline.ivr.evaluation.splits import Method, Split, splits
from voiceline.ivr.verification.enrolment import FEWEST_TAKES

LARGEST_GROUP = 100
"""Enough to fill a cohort, while the cost of enrolment grows only in step with the corpus."""


@dataclass(frozen=True)
class Protocol:
    method: Method = Method.HOLD_OUT

    takes: int = ENROLMENT_TAKES
    """The most to enrol from."""

    trials: int = 200_000
    """Where there could be more strangers' trials, about this many are drawn."""

    seed: int = 0

    @property
    def fewest_takes(self) -> int:
        """That must be good, unless a speaker has fewer to give."""
        return min(self.takes, FEWEST_TAKES)

    @property
    def owners_need(self) -> int:
        """Takes: to enrol from, and one to test."""
        return 2

    def can_enrol(self, takes: int) -> bool:
        return takes >= self.owners_need

    def for_digits(self) -> "Protocol":
        return _OfDigits(Method.HOLD_OUT, ENROLMENT_STRINGS, self.trials, self.seed)


class _OfDigits(Protocol):
    """Always the first six strings, since it is those that hold every digit three times."""

    @property
    def fewest_takes(self) -> int:
        return self.takes

    @property
    def owners_need(self) -> int:
        return self.takes + 1


class PlannedClaim(NamedTuple):
    speaker: str
    take: int

    second: int | None
    """The take to follow it with, if it is deferred or unusable."""

    customers: list[str]


class Fold(NamedTuple):
    """One set of customers, with the takes that each enrols from and the claims made on them."""

    enrolments: dict[str, list[int]]
    claims: list[PlannedClaim]


def plan(counts: Mapping[str, int], protocol: Protocol) -> list[Fold]:
    """From the number of takes that each speaker has. Those with too few are only strangers."""
    if len(counts) < 2:
        raise InputError(f"an evaluation needs two or more speakers, not {len(counts)}")
    able = [speaker for speaker, count in counts.items() if protocol.can_enrol(count)]
    if not able:
        raise InputError(
            f"no speaker has {protocol.owners_need} takes, "
            f"{protocol.owners_need - 1} to enrol from and one to test"
        )
    turns = {speaker: [Split([], list(range(count)))] for speaker, count in counts.items()}
    turns |= {speaker: splits(protocol.method, counts[speaker], protocol.takes) for speaker in able}
    tests = {speaker: sum(len(split.test) for split in own) for speaker, own in turns.items()}

    rng = np.random.default_rng(protocol.seed)
    shuffled = [able[n] for n in rng.permutation(len(able))]
    parts = min(len(able), max(2, math.ceil(len(able) / LARGEST_GROUP)))
    groups = [shuffled[n::parts] for n in range(parts)]
    total = sum(tests.values())
    possible = sum(len(group) * (total - sum(tests[c] for c in group)) for group in groups)

    def claims(group: list[str], turn: int) -> list[PlannedClaim]:
        made = []
        for speaker, own in turns.items():
            test = own[turn].test if turn < len(own) else []
            for take, following in zip(test, test[1:] + test[:1], strict=True):
                drawn = np.flatnonzero(rng.random(len(group)) < protocol.trials / possible)
                customers = [speaker] if speaker in group else [group[n] for n in drawn]
                made.append(PlannedClaim(speaker, take, following if test[1:] else None, customers))
        return [claim for claim in made if claim.customers]

    return [
        Fold({c: turns[c][turn % len(turns[c])].design for c in group}, claims(group, turn))
        for group in groups
        for turn in range(max(map(len, turns.values())))
    ]
