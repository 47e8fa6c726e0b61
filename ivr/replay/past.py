"""The circumstances of a claim as they were, whatever has been tried since."""

from collections.abc import Iterable
from datetime import datetime

from voiceline.dsp.takes.reuse import Heard, is_reused, resemblance
from voiceline.ivr.outcome import Reason
from voiceline.ivr.verification.circumstances import Circumstances
from voiceline.ivr.verification.restrictions import RESTRICTIONS
from voiceline.store import calls
from voiceline.store.calls import Verdict
from voiceline.store.customers import Standing
from voiceline.store.database import Store, Transaction
from voiceline.store.fingerprints import Fingerprint

FILE_LINES = ("python", "command", "http")
"""The names under which claims made with a file, and so in no call, are logged."""


class AsRecorded(Circumstances):
    """The call as it was: its digits, its lock-out, and only the takes that came before it."""

    def __init__(self, original: Verdict | None = None, digits: Iterable[str] = ()) -> None:
        """`original` is the call's entry in the log. If not given, it is found by its takes."""
        self.original, self._digits = original, iter(digits)
        self.requires_digits = original is not None and original.reason == Reason.NO_DIGITS

    def draw_digits(self) -> str:
        return next(self._digits, "")

    def is_locked(self, standing: Standing, now: datetime) -> bool:
        if self.original is not None:
            return self.original.reason == Reason.LOCKED
        return super().is_locked(standing, now)

    def restriction(self, standing: Standing, now: datetime) -> Reason | None:
        if self.original is not None:
            return next((met for met in RESTRICTIONS if met == self.original.reason), None)
        return super().restriction(standing, now)

    def heard_before(
        self, store: Store, heard: Heard, stored: list[Fingerprint]
    ) -> list[Fingerprint]:
        if self.original is None:
            with store.reading() as tx:
                self.original = self.find_original(tx, heard, stored)
        if self.original is None or not (serial := self.original.serial):
            return stored
        if self.original.reason == Reason.REUSED:  # even if what it copied has been forgotten since
            return [Fingerprint(0, serial, "", heard.fingerprint)]
        return [old for old in stored if old.call is None or old.call < serial]

    def find_original(
        self, tx: Transaction, heard: Heard, stored: list[Fingerprint]
    ) -> Verdict | None:
        """The call on a line that a take is most like: a copy has been through one line more."""
        alike = [old for old in stored if is_reused(heard.fingerprint, [old.data])]
        for old in sorted(alike, key=lambda old: -resemblance(heard.fingerprint, [old.data])):
            call = calls.at_serial(tx, old.call) if old.call else None
            if call is not None and call.line not in FILE_LINES:
                return call
        return None


class AsOffered(AsRecorded):
    """A take as it was first offered, if this very file has been in a claim."""

    def find_original(
        self, tx: Transaction, heard: Heard, stored: list[Fingerprint]
    ) -> Verdict | None:
        first = next((old.call for old in stored if heard.is_source_of(old.data)), None)
        return calls.at_serial(tx, first) if first else super().find_original(tx, heard, stored)
