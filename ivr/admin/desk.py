"""What an agent needs to know of a caller who has just been put through."""

from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from itertools import islice
from typing import NamedTuple

from voiceline.ivr.admin.calls import FRESH, lapse_of
from voiceline.ivr.admin.follow_up import OF_VOICES, Case, case_of
from voiceline.ivr.home import Home
from voiceline.ivr.outcome import Reason
from voiceline.store import alerts, calls, customers
from voiceline.store.alerts import Alert
from voiceline.store.calls import Verdict
from voiceline.store.customers import Customer
from voiceline.store.database import Transaction

MOST = 20
"""Calls on the desk at once."""

LATELY = timedelta(hours=24)
MOST_EARLIER, MOST_ALERTS = 100, 3

FEWEST_DIGITS = 4
"""Of the end of a number, by which it may be found."""


class Caller(NamedTuple):
    verdict: Verdict
    owner: Customer | None
    """Whose ID was claimed."""

    lapsed: str | None
    """Why a call that was accepted no longer verifies anyone: a key of `advice.LAPSED`."""

    failures: list[Verdict]
    """The other recent ones under that ID, newest first."""

    alerts: list[Case]
    """The open or recent ones about that ID, and then the recent ones about that number."""

    @property
    def is_verified(self) -> bool:
        return self.verdict.accepted and not self.lapsed

    @property
    def is_doubted(self) -> bool:
        """Whether an open alert says that the voice under this ID may be somebody else's."""
        raised = (case.alert for case in self.alerts if not case.alert.closed_at)
        return any(
            it.alert in OF_VOICES and self.verdict.customer in (it.customer, it.other_customer)
            for it in raised
        )


def recent_callers(home: Home, find: str = "", going: Collection[str] = ()) -> list[Caller]:
    """Newest first, but not the calls still `going`. `find` is a customer's ID or a number."""
    with home.store.reading() as tx:
        limit = None if find else MOST + len(going)
        recent = calls.search(tx, since=home.now() - FRESH, limit=limit)
    wanted = (v for v in recent if v.call not in going and (not find or _matches(v, find)))
    return callers_in(home, [*islice(wanted, MOST)])


def callers_in(home: Home, verdicts: Sequence[Verdict]) -> list[Caller]:
    now = home.now()
    with home.store.reading() as tx:
        raised = alerts.about(tx, verdicts, now - LATELY) if verdicts else []
        return [_caller(tx, verdict, raised, now) for verdict in verdicts]


def _caller(tx: Transaction, verdict: Verdict, raised: Sequence[Alert], now: datetime) -> Caller:
    id, number = verdict.customer or "", verdict.caller_id or ""
    owner = customers.find(tx, id)
    others = calls.search(tx, customer=id, since=now - LATELY, limit=MOST_EARLIER)
    of_id = [alert for alert in raised if id in (alert.customer, alert.other_customer)]
    of_id.sort(key=lambda alert: (bool(alert.closed_at), alert.alert not in OF_VOICES))
    of_number = [alert for alert in raised if alert.caller_id == number and now - alert.at < LATELY]
    cases = [case_of(tx, alert, now) for alert in [*dict.fromkeys(of_id + of_number)][:MOST_ALERTS]]
    if owner and owner.added_at > verdict.at:
        owner = None
    lapsed = lapse_of(verdict, owner, now) if verdict.accepted else None
    failures = [other for other in others if _failed(other) and other.serial != verdict.serial]
    return Caller(verdict, owner, lapsed, failures, cases)


def _failed(verdict: Verdict) -> bool:
    if verdict.decision == "incomplete":
        return verdict.kind == "verify" and verdict.takes > 0
    return verdict.decision not in ("accept", "enrolled") and verdict.reason != Reason.EXEMPT


def _matches(verdict: Verdict, find: str) -> bool:
    """A telephone may show a number with spaces, or with a 0 in place of the country's code."""
    if find in (verdict.customer, verdict.caller_id):
        return True
    typed, number = (calls.bare_number(text) for text in (find, verdict.caller_id or ""))
    typed = typed.lstrip("0")
    return typed.isdigit() and len(typed) >= FEWEST_DIGITS and number.endswith(typed)
