"""Blind trials of prompted digits, judged on the digits alone."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from voiceline.dsp.audio import Samples
from voiceline.dsp.engines import AnyDigits
from voiceline.dsp.engines.base import NoSpeechError
from voiceline.dsp.takes.take import Take
from voiceline.ivr.errors import InputError
from voiceline.ivr.lists.table import Row
from voiceline.ivr.outcome import Outcome, Reason
from voiceline.ivr.verification.cohort import cohorts
from voiceline.ivr.verification.deciding import UnusableError, finite, usable_take
from voiceline.ivr.verification.digits import LENGTH
from voiceline.ivr.verification.thresholds import Level, thresholds_of


class DigitsTrial(NamedTuple):
    customer: str
    file: str
    digits: str
    outcome: Outcome

    def __bool__(self) -> bool:
        return bool(self.outcome)


class DigitsPanel:
    """Customers' digits with the cohorts that they would have had, if enrolled in this order."""

    def __init__(self, engine: AnyDigits, level: Level, templates: Mapping[str, Any]):
        self.engine, self.templates, self.cohorts = engine, templates, cohorts(engine, templates)
        self._threshold = thresholds_of(engine, level).accept

    def judge(self, customer: str, digits: str, take: Any) -> Outcome:
        """The score is of the voice, but the words must be right too."""
        if customer not in self.templates:
            return Outcome("reject", Reason.NOT_ENROLLED)
        said = self.engine.score(self.templates[customer], digits, take, self.cohorts[customer])
        score = finite(said.voice, self.engine)
        if score >= self._threshold and said.words > 0:
            return Outcome("accept", Reason.MATCH, score, self._threshold)
        reason = Reason.WRONG_DIGITS if score >= self._threshold else Reason.MISMATCH
        return Outcome("reject", reason, score, self._threshold)

    def judge_all(self, claims: Sequence[tuple[str, str]], samples: Samples) -> list[Outcome]:
        """Try one take as each of these customers, when asked for those digits."""
        try:
            take = usable_take(self.engine, Take(samples))
        except UnusableError as error:
            return [error.outcome] * len(claims)
        return [self.judge(customer, digits, take) for customer, digits in claims]


def digits_template(engine: AnyDigits, strings: Iterable[tuple[str, Samples]]) -> Any | None:
    """A template from whichever strings hold any speech."""
    analysed = []
    for digits, samples in strings:
        with suppress(NoSpeechError):
            analysed.append((digits, engine.analyse(samples)))
    return engine.enrol(analysed) if analysed else None


def has_digits(rows: Sequence[Row]) -> bool:
    """Whether any row names digits, in which case all must."""
    if not any(row.cells["digits"] for row in rows):
        return False
    for where, cells in rows:
        if not re.fullmatch("[0-9]" * LENGTH, cells["digits"]):
            raise InputError(
                f"{where}: every row of both lists needs {LENGTH} digits, such as 07438,"
                f" not {cells['digits']!r:.40}"
            )
    return True
