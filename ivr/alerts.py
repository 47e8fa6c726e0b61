"""What an operator should hear of at once. docs/console.md says when each kind is raised."""

import logging
from contextlib import nullcontext
from enum import StrEnum, auto

from voiceline.ivr.home import Home
from voiceline.store import alerts
from voiceline.store.alerts import Alert
from voiceline.store.calls import Verdict
from voiceline.store.database import Transaction
from voiceline.store.outbox import alert_outbox

log = logging.getLogger(__name__)


class AlertKind(StrEnum):
    LOCK_OUT = auto()
    REUSED_RECORDING = auto()
    MANY_IDS = auto()
    FAILURE_SURGE = auto()
    LINE_DOWN = auto()
    CHANGED_VOICE = auto()
    SHARED_VOICE = auto()


def raise_alert(
    home: Home,
    kind: AlertKind,
    detail: str,
    about: Verdict | str | None = None,
    tx: Transaction | None = None,
    **customers: str,
) -> None:
    """Log and store it, in `tx` if given. `about` is a call, or the name of a line.

    `customers` are the `customer` and `other_customer` of an alert about voices.
    """
    if home.is_rehearsal:
        return
    place = {"call": about.call} if isinstance(about, Verdict) else {"line": about}
    log.warning("alert: %s", detail, extra={"fields": {"alert": kind.value} | place})
    # This number is no customer's, so it must not go when one whom it tried is deleted.
    number = about.caller_id if kind is AlertKind.MANY_IDS and isinstance(about, Verdict) else None
    with nullcontext(tx) if tx else home.store.writing() as writing:
        serial = alerts.add(
            writing, kind.value, detail, home.now(), about, caller_id=number, **customers
        )
        if home.settings.webhook and home.settings.webhook.alerts_url:
            alert_outbox.add(writing, serial, home.now())


def note_line_up(home: Home, line: str) -> None:
    with home.store.writing() as tx:
        alerts.set_over(tx, AlertKind.LINE_DOWN.value, line, home.now())


def recent_alerts(home: Home, limit: int = 20, before: int | None = None) -> list[Alert]:
    """Newest first. For the next page, give the last `serial` as `before`."""
    with home.store.reading() as tx:
        return alerts.recent(tx, limit, before)
