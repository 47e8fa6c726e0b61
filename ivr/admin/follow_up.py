"""Following an alert up: how things stand now, the calls behind it, and closing it."""

from datetime import datetime, timedelta
from typing import Any, NamedTuple

from voiceline.ivr.alerts import AlertKind
from voiceline.ivr.errors import ConflictError, InputError, NotFoundError
from voiceline.ivr.home import Home
from voiceline.ivr.verification import lockout
from voiceline.store import alerts, audit, calls, customers
from voiceline.store.alerts import Alert
from voiceline.store.calls import Verdict
from voiceline.store.database import Transaction

MAX_NOTE = 1000

AROUND = timedelta(minutes=20)
"""The time in which failures are counted, and an alert is not repeated, with a call's length."""

OF_VOICES = AlertKind.CHANGED_VOICE, AlertKind.SHARED_VOICE


class Case(NamedTuple):
    alert: Alert
    state: str = ""
    """What has become of its line or its lock-out."""

    is_over: bool = False


class FollowUp:
    def __init__(self, home: Home, actor: str = "python") -> None:
        """`actor` is who the audit log will name."""
        self._home = home
        self._actor = actor

    def recent(
        self, limit: int, before: int | None = None, *, only_open: bool = False
    ) -> list[Case]:
        with self._home.store.reading() as tx:
            found = alerts.recent(tx, limit, before, only_open=only_open)
            return [case_of(tx, alert, self._home.now()) for alert in found]

    def count_open(self) -> int:
        with self._home.store.reading() as tx:
            return alerts.count_open(tx)

    def show(self, serial: int) -> Case:
        with self._home.store.reading() as tx:
            if not (alert := alerts.at_serial(tx, serial)):
                raise NotFoundError("there is no such alert")
            return case_of(tx, alert, self._home.now())

    def calls_behind(self, alert: Alert, limit: int) -> list[Verdict]:
        filters = filters_for(alert)
        with self._home.store.reading() as tx:
            return calls.search(tx, **filters, limit=limit) if filters else []

    def close(self, serial: int, note: str, *, and_earlier: bool = False) -> None:
        note = " ".join(note.split())
        if not 0 < len(note) <= MAX_NOTE or "\0" in note:
            raise InputError(f"say what was done, in a note of up to {MAX_NOTE:,} characters")
        first, now = 0 if and_earlier else serial, self._home.now()
        with self._home.store.writing() as tx:
            if not (closed := alerts.close(tx, first, serial, self._actor, note, now)):
                raise ConflictError("that was closed already, so your note was not saved")
            audit.note_each(tx, self._actor, "close alert", (f"number {n}" for n in closed))


def case_of(tx: Transaction, alert: Alert, now: datetime) -> Case:
    if alert.alert == AlertKind.LINE_DOWN:
        return Case(alert, "Back up", True) if alert.over_at else Case(alert, "Still down")
    if alert.alert != AlertKind.LOCK_OUT or not (owner := customers.find(tx, alert.customer or "")):
        return Case(alert)
    if lockout.is_locked(owner.locked_until, now):
        return Case(alert, "Still locked")
    if owner.locked_until:
        return Case(alert, "The wait has ended")
    verified = owner.accepted_at and owner.accepted_at > alert.at
    return Case(alert, "Unlocked, and verified since" if verified else "Unlocked", True)


def filters_for(alert: Alert) -> dict[str, Any] | None:
    """The search of the call log that finds the calls behind an alert, if it has any."""
    until = {"until": alert.at + AROUND}
    around = {"since": alert.at - AROUND} | until
    if alert.alert == AlertKind.FAILURE_SURGE:
        return around
    if alert.alert == AlertKind.MANY_IDS and alert.caller_id:
        return {"caller": alert.caller_id} | around
    if alert.alert in OF_VOICES:
        until = {}  # whoever enrolled can get in from then on
    return {"customer": alert.customer} | until if alert.customer else None
