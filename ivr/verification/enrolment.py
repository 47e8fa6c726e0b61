"""Making a voiceprint: from an operator's files, or by telephone with an operator's code."""

import secrets
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from voiceline.dsp.audio import Samples
from voiceline.dsp.engines import engine_named
from voiceline.dsp.takes.reuse import fingerprint, is_reused
from voiceline.ivr.errors import ConflictError, FaultError, InputError
from voiceline.ivr.home import Home
from voiceline.ivr.ids import checked_id
from voiceline.ivr.outcome import ADMITTED, KEPT, Outcome
from voiceline.ivr.verification import lockout
from voiceline.ivr.verification.attempt import Attempt
from voiceline.ivr.verification.cohort import CANDIDATES, kinships
from voiceline.ivr.verification.decision import UnusableError, usable_take
from voiceline.ivr.verification.sources import Source, samples_of
from voiceline.ivr.verification.templates import readable
from voiceline.store import audit, customers, fingerprints
from voiceline.store.database import Transaction
from voiceline.store.templates import Voiceprint, voiceprints

TAKES_BY_TELEPHONE = 5
FEWEST_TAKES, MOST_TAKES = 3, 20
EARLIEST_YEAR = 2026
CLOCK_SLACK = timedelta(minutes=5)  # between the nodes that issue and check a code

WRONG_CODE = Outcome("retry", "wrong_code")
ODD_TAKE = Outcome("retry", "odd_take")


class Enrolment:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._engine = engine_named(home.settings.engine)

    def from_files(
        self,
        customer: str,
        sources: Sequence[Source],
        names: Sequence[str],
        replace: bool,
        actor: str,
    ) -> None:
        checked_id(customer)
        if not FEWEST_TAKES <= len(sources) <= MOST_TAKES:
            wanted = f"{FEWEST_TAKES} to {MOST_TAKES}"
            raise InputError(f"an enrolment needs {wanted} takes, not {len(sources)}")
        takes: list[Any] = []
        prints: list[bytes] = []
        for source, name in zip(sources, names, strict=True):
            samples = samples_of(source)
            try:
                takes.append(usable_take(self._engine, samples))
            except UnusableError as error:
                raise InputError(f"{name} is unusable: {error.outcome.reason}") from None
            prints.append(fingerprint(samples))
            if is_reused(prints[-1], prints[:-1]):
                raise InputError(f"{name} is the same recording as an earlier take")
        if (odd := self._engine.odd_take(takes)) is not None:
            raise InputError(f"{names[odd]} does not sound like the other takes")

        voiceprint, kin = self._build(customer, takes)
        with self._home.store.writing(alone=True) as tx:
            known = customers.hold(tx, customer) and customers.find(tx, customer)
            if not known:
                customers.add(tx, [(customer, "", "")], self._home.now())
            elif known.enrolled_at and not replace:
                raise ConflictError(
                    f"customer {customer} is already enrolled: reset them, or ask to replace"
                )
            self._keep(tx, voiceprint, kin, prints, consent="operator")
            audit.note(tx, actor, "enrol", customer)
        if known and known.enrolled_at:
            self._home.store.scrub()

    def admit(self, attempt: Attempt, customer: str, code: str) -> Outcome:
        """Check a code. A wrong one is a failure against the ID, so codes cannot be guessed."""
        with self._home.store.writing() as tx:
            standing, now = customers.hold(tx, customer), self._home.now()
            if standing is None or lockout.is_locked(standing.locked_until, now):
                return WRONG_CODE
            if not self._is_valid(tx, customer, code):
                lockout.count_failure(tx, customer, standing, now)
                return WRONG_CODE
            customers.begin_enrolment(tx, customer)
        attempt.code = code
        return ADMITTED

    def train(self, attempt: Attempt, customer: str, samples: Samples) -> Outcome:
        """Take one more take from a caller who has been admitted and has consented."""
        usable_take(self._engine, samples)
        heard = fingerprint(samples)
        if is_reused(heard, attempt.fingerprints):
            return ODD_TAKE
        attempt.takes.append(samples)
        attempt.fingerprints.append(heard)
        if len(attempt.takes) < TAKES_BY_TELEPHONE:
            return KEPT
        takes = [self._engine.analyse(take) for take in attempt.takes]
        if (odd := self._engine.odd_take(takes)) is not None:
            del attempt.takes[odd], attempt.fingerprints[odd]
            return ODD_TAKE

        voiceprint, kin = self._build(customer, takes)
        with self._home.store.writing(alone=True) as tx:
            # The code may have been used or withdrawn while the caller spoke.
            if customers.hold(tx, customer) and self._is_valid(tx, customer, attempt.code):
                self._keep(tx, voiceprint, kin, attempt.fingerprints, consent="key press")
                outcome = Outcome("enrolled", "enrolled")
            else:
                outcome = Outcome("reject", "wrong_code")
            attempt.log(tx, self._home, outcome, last=True)
        return outcome

    def _is_valid(self, tx: Transaction, customer: str, digits: str) -> bool:
        code = customers.code(tx, customer)
        return (
            code is not None
            and secrets.compare_digest(code.digits, digits)
            and code.issued_at - CLOCK_SLACK <= self._home.now() < code.expires_at
        )

    def _build(self, customer: str, takes: Sequence[Any]) -> tuple[Voiceprint, dict[str, float]]:
        """The slow part, which holds up no claim: the template, and its kinship with others."""
        engine = self._engine
        template = engine.enrol(takes)
        with self._home.store.reading() as tx:
            candidates = voiceprints.newest(tx, engine.name, CANDIDATES)
        others = readable(other for other in candidates if other.customer != customer)
        voiceprint = Voiceprint(customer, engine.name, engine.version, engine.dump(template))
        return voiceprint, kinships(engine, template, others)

    def _keep(
        self,
        tx: Transaction,
        voiceprint: Voiceprint,
        kin: dict[str, float],
        prints: Sequence[bytes],
        consent: str,
    ) -> None:
        customer, now = voiceprint.customer, self._home.now()
        if now.year < EARLIEST_YEAR:  # the voiceprint would expire as soon as the clock was set
            raise FaultError(f"the clock says {now:%Y-%m-%d}: set it")
        voiceprints.delete(tx, customer)
        voiceprints.add(tx, voiceprint, now, consent=consent, phrase=self._home.settings.phrase)
        # Spare links keep a cohort whole when some of its members are deleted.
        voiceprints.link(tx, customer, kin, keep=2 * self._engine.cohort_size)
        for heard in prints:
            fingerprints.add(
                tx, customer, heard, call=None, factor="phrase", kind="enrolment", keep=60
            )
        customers.drop_code(tx, customer)
        lockout.clear(tx, customer)
