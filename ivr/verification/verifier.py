"""The one place that decides on a claim, and the Python API."""

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

from voiceline.dsp.audio import Samples
from voiceline.dsp.engines import engine_named
from voiceline.dsp.takes.reuse import fingerprint, is_reused
from voiceline.ivr.dialogue import Admit, Judge, Question, Train
from voiceline.ivr.errors import FaultError
from voiceline.ivr.home import Home
from voiceline.ivr.ids import checked_id
from voiceline.ivr.outcome import FAULT, Outcome
from voiceline.ivr.verification import lockout
from voiceline.ivr.verification.attempt import Attempt
from voiceline.ivr.verification.decision import UnusableError, decide, usable_take
from voiceline.ivr.verification.enrolment import Enrolment
from voiceline.ivr.verification.sources import Source, samples_of
from voiceline.ivr.verification.templates import cohort_of, template_of
from voiceline.store import customers, fingerprints, recordings
from voiceline.store.calls import Verdict
from voiceline.store.customers import Standing
from voiceline.store.database import Transaction
from voiceline.store.fingerprints import Fingerprint
from voiceline.store.templates import voiceprints

log = logging.getLogger(__name__)

REMEMBERED_TAKES = 100
"""For each customer, besides those of the enrolment."""


class Verifier:
    """Safe to share between threads. Each take is judged in one transaction."""

    def __init__(self, home: Home) -> None:
        self.home = home
        self._enrolment = Enrolment(home)

    def enrol(
        self,
        customer: str,
        takes: Sequence[Source],
        *,
        replace: bool = False,
        names: Sequence[str] = (),
        actor: str = "python",
    ) -> None:
        """Enrol from three or more takes, adding the customer if new.

        `names` are what an error calls the takes, and `actor` is who the audit log names.
        """
        names = names or [
            str(take) if isinstance(take, Path | str) else f"take {number}"
            for number, take in enumerate(takes, 1)
        ]
        self._enrolment.from_files(customer, takes, names, replace, actor)

    def verify(
        self, customer: str, take: Source, second: Source | None = None, *, line: str = "python"
    ) -> Verdict:
        """Make one real claim. A second take is used if the first is deferred or unusable."""
        attempt = Attempt.begin(self.home, line, customer=checked_id(customer))
        takes = [samples_of(source) for source in (take, second) if source is not None]
        try:
            for number, samples in enumerate(takes, 1):
                if not attempt.settled:
                    self._judge(attempt, customer, samples, last=number == len(takes))
        except FaultError:
            with suppress(FaultError):
                self.close(attempt, "fault")
            raise
        return attempt.verdict

    def answer(self, attempt: Attempt, question: Question) -> Outcome:
        """Answer the dialogue of a call. Whatever goes wrong, the answer is `FAULT`."""
        try:
            if isinstance(question, Judge):
                return self._judge(attempt, question.customer, question.samples, last=False)
            return self._enrol(attempt, question)
        except FaultError as error:
            log.error("call %s: %s", attempt.verdict.call, error)
            return FAULT

    def close(self, attempt: Attempt, reason: str, recording: bytes | None = None) -> None:
        """Log a call that is over, unless its verdict has been; `reason` is why it ended."""
        if attempt.settled and not recording:
            return
        with _all_or_nothing(attempt), self.home.store.writing() as tx:
            customer = attempt.verdict.customer
            standing = customers.hold(tx, customer) if customer else None
            if not attempt.settled:
                outcome = _parting_outcome(attempt, reason)
                if customer and standing and _walked_out(attempt, reason):
                    lockout.count_failure(tx, customer, standing, self.home.now())
                attempt.log(tx, self.home, outcome, last=True)
            if recording and customer and standing and attempt.verdict.serial:
                recordings.add(tx, attempt.verdict.serial, customer, recording, self.home.now())

    def _enrol(self, attempt: Attempt, question: Admit | Train) -> Outcome:
        with _all_or_nothing(attempt):
            if isinstance(question, Admit):
                outcome = self._enrolment.admit(attempt, question.customer, question.code)
            else:
                attempt.revise(takes=attempt.verdict.takes + 1)
                try:
                    outcome = self._enrolment.train(attempt, question.customer, question.samples)
                except UnusableError as error:
                    outcome = error.outcome
            attempt.revise(**dict(list(vars(outcome).items())[:4]))
            return outcome

    def _judge(self, attempt: Attempt, customer: str, samples: Samples, *, last: bool) -> Outcome:
        began, now = time.perf_counter(), self.home.now()
        with _all_or_nothing(attempt), self.home.store.writing() as tx:
            standing = customers.hold(tx, customer)
            try:
                outcome, heard = self._weigh(tx, attempt, customer, standing, samples)
            except UnusableError as error:
                outcome, heard = error.outcome, None
            if standing and outcome.decision == "accept":
                lockout.clear(tx, customer, accepted_at=max(now, _last_used(standing, now)))
            elif standing and outcome.decision != "retry" and not attempt.counted:
                # Counted before the caller hears anything, so that no hang-up or crash undoes it.
                lockout.count_failure(tx, customer, standing, now)
                attempt.counted = True
            attempt.revise(takes=attempt.verdict.takes + 1, latency=time.perf_counter() - began)
            # An unusable second take leaves the deferral standing.
            deferred = outcome.decision == "retry" and attempt.verdict.decision == "defer"
            logged = attempt.outcome if deferred else outcome
            attempt.log(tx, self.home, logged, last=last or outcome.is_final)
            if heard:
                fingerprints.add(
                    tx,
                    customer,
                    heard,
                    call=attempt.verdict.serial,
                    factor="phrase",
                    kind="owner",
                    keep=REMEMBERED_TAKES,
                )
        return outcome

    def _weigh(
        self,
        tx: Transaction,
        attempt: Attempt,
        customer: str,
        standing: Standing | None,
        samples: Samples,
    ) -> tuple[Outcome, bytes | None]:
        """The outcome of a take, and its fingerprint if it is one to remember."""
        settings, now = self.home.settings, self.home.now()
        voiceprint = voiceprints.find(tx, customer)
        engine = engine_named(voiceprint.engine if voiceprint else settings.engine)
        # First, so that a bad take gets the same advice whoever the ID belongs to.
        take = usable_take(engine, samples)
        if standing is None:
            return Outcome("reject", "unknown_customer"), None
        if voiceprint is None:
            begun = standing.began_enrolment
            return Outcome("reject", "enrolment_incomplete" if begun else "not_enrolled"), None
        if self._is_locked(attempt, standing):
            return Outcome("reject", "locked"), None
        if now - _last_used(standing, now) > timedelta(days=settings.voiceprint_idle_days):
            return Outcome("reject", "expired"), None

        template, cohort = template_of(voiceprint), cohort_of(tx, engine, customer)
        takes = [*map(engine.analyse, attempt.takes), take]
        outcome = decide(engine, settings.strictness, template, takes, cohort)
        heard, earlier = fingerprint(samples), fingerprints.of(tx, customer)
        if is_reused(heard, attempt.fingerprints) or self._is_reused(tx, heard, earlier):
            outcome = replace(outcome, decision="reject", reason="reused")
        elif outcome.decision == "reject":
            return outcome, None  # a stranger's voice is not ours to keep
        attempt.takes.append(samples)
        attempt.fingerprints.append(heard)

        sure = (outcome.score or 0) >= engine.thresholds(settings.strictness, 1).adapt
        if settings.adapt and outcome.decision == "accept" and len(takes) == 1 and sure:
            adapted = engine.dump(engine.adapt(template, take, cohort))
            voiceprints.update(tx, voiceprint._replace(version=engine.version, template=adapted))
        return outcome, heard

    def _is_locked(self, attempt: Attempt, standing: Standing) -> bool:
        """A deferred take is always followed up, even if its own count began the lock-out."""
        return not attempt.counted and lockout.is_locked(standing.locked_until, self.home.now())

    def _is_reused(self, tx: Transaction, heard: bytes, earlier: Sequence[Fingerprint]) -> bool:
        return is_reused(heard, [old.data for old in earlier])


@contextmanager
def _all_or_nothing(attempt: Attempt) -> Iterator[None]:
    """Turn any error into a fault, and forget what the lost transaction told the attempt."""
    before = replace(attempt)
    try:
        yield
    except Exception as error:
        vars(attempt).update(vars(before))
        raise FaultError(str(error) or repr(error)) from error


def _last_used(standing: Standing, now: datetime) -> datetime:
    return max(filter(None, (standing.enrolled_at, standing.accepted_at)), default=now)


def _parting_outcome(attempt: Attempt, reason: str) -> Outcome:
    """A deferral or an unusable take stands as the verdict, since it says more than the hang-up."""
    last = attempt.outcome
    if reason == "fault" or last.decision not in ("defer", "retry"):
        return Outcome("incomplete", reason)
    return last if attempt.verdict.kind == "verify" else Outcome("incomplete", last.reason)


def _walked_out(attempt: Attempt, reason: str) -> bool:
    """Whether the caller hung up after speaking, and has not yet been counted for it."""
    verdict = attempt.verdict
    spoke = verdict.kind == "verify" and verdict.takes > 0 and verdict.reason != "silent"
    return reason == "hung_up" and spoke and not attempt.counted
