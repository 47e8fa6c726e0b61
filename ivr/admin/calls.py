"""Reading the call log: searches, names, reports, and who was verified in a call."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, NamedTuple, get_args

from voiceline.ivr.errors import InputError, NotFoundError
from voiceline.ivr.home import Home
from voiceline.ivr.outcome import Decision, Reason
from voiceline.ivr.times.moments import When, day_of, end_of, period, start_of, zone_named
from voiceline.ivr.verification.restrictions import shut_out
from voiceline.store import audit, calls, customers, traffic
from voiceline.store.calls import Verdict
from voiceline.store.customers import Customer
from voiceline.store.traffic import Visits

FRESH = timedelta(minutes=15)
"""How long after a call begins a dialplan or an agent may act on it."""

COLUMNS = (
    *("at", "call", "line", "caller_id", "kind", "customer", "decision", "reason"),
    *("score", "threshold", "takes", "latency", "factors", "transfer", "name"),
)
"""The columns of the log as CSV."""

_BATCH = 500
_UUID = re.compile(r"[0-9A-Fa-f]{8}(-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}")


class Verified(NamedTuple):
    customer: str
    name: str


@dataclass(frozen=True)
class Report:
    """The calls from `start` to just before `end`, with one entry for each ID and reason."""

    start: datetime
    end: datetime
    decisions: dict[str, int]
    accepted: list[Visits]
    failed: list[Visits]
    enrolled: list[Visits]
    exempt: list[Visits]
    """Calls by those who declined consent or cannot use their voice, which are not failures."""

    people: dict[str, int]
    """How many of today's customers are `enrolled`, `waiting` to be, `declined` and `unable`."""

    @property
    def parts(self) -> dict[str, list[Visits]]:
        return {name: getattr(self, name) for name in ("accepted", "failed", "enrolled", "exempt")}

    @property
    def uptake(self) -> str:
        enrolled, waiting, declined, unable = self.people.values()
        return (
            f"{enrolled:,} of {sum(self.people.values()):,} customers have enrolled. Yet to enrol:"
            f" {waiting:,}. Declined: {declined:,}. Cannot use their voice: {unable:,}."
        )

    def as_json(self) -> dict[str, Any]:
        span = {"start": self.start.isoformat(), "end": self.end.isoformat()}
        lists = {name: [visits.as_json() for visits in part] for name, part in self.parts.items()}
        return span | {"decisions": self.decisions, "people": self.people} | lists

    def rows(self) -> Iterator[list[object]]:
        """The rows for CSV, under the header `Visits._fields`."""
        return ([*each.as_json().values()] for part in self.parts.values() for each in part)


class Calls:
    def __init__(self, home: Home, actor: str = "python") -> None:
        """`actor` is who the audit log will name."""
        self._home = home
        self._actor = actor

    def search(
        self,
        *,
        customer: str | None = None,
        caller: str | None = None,
        decision: str | None = None,
        reason: str | None = None,
        line: str | None = None,
        since: When | None = None,
        until: When | None = None,
        zone: str | None = None,
        before: int | None = None,
        limit: int | None = None,
    ) -> list[Verdict]:
        """Newest first, after the entry with the serial `before`. A date means all of that day."""
        if decision not in (None, *get_args(Decision)):
            choices = ", ".join(get_args(Decision))
            raise InputError(f"the decision must be one of {choices}, not {decision!r:.40}")
        start, end = period(since, until, zone_named(zone))
        with self._home.store.reading(long=True) as tx:
            return calls.search(
                tx,
                customer=customer,
                caller=caller,
                decision=decision,
                reason=reason,
                line=line,
                since=start,
                until=end,
                before=before,
                limit=limit,
            )

    def pages(self, limit: int | None = None, **filters: Any) -> Iterator[list[Verdict]]:
        """A search's results a few hundred at a time, so that a long log need not fit in memory."""
        left = limit or 2**63
        while page := self.search(**filters, limit=min(left, _BATCH)):
            yield page
            filters, left = filters | {"before": page[-1].serial}, left - len(page)

    def names(self, verdicts: Sequence[Verdict]) -> list[str]:
        """The name of each verdict's customer, or empty if no customer had that ID at the time."""
        return [
            "" if not owner else owner.name if owner.former_name is None else owner.former_name
            for owner in self._owners(verdicts)
        ]

    def export(self, limit: int | None = None, **filters: Any) -> Iterator[list[list[object]]]:
        """A search's results as rows of `COLUMNS`, in batches. Times are in its `zone`."""
        self.search(**filters, limit=1)  # so that a bad filter is refused before anything is sent
        with self._home.store.writing() as tx:
            audit.note(tx, self._actor, "export calls")
        return self._batches(limit, filters)

    def report(
        self,
        day: When | None = None,
        *,
        week: bool = False,
        zone: str | None = None,
        most: int | None = None,
    ) -> Report:
        """Report on a day, by default today, or on its week from Monday to Sunday.

        With `most`, which is much quicker, only the first so many IDs of each reason are listed.
        """
        where = zone_named(zone)
        first = day_of(self._home.now() if day is None else day, where)
        first -= timedelta(first.weekday() if week else 0)
        start, end = start_of(first, where), end_of(first + timedelta(6 if week else 0), where)
        with self._home.store.reading(long=True) as tx:
            if most:
                found = traffic.first_visits(tx, start, end, where, most)
            else:
                found = traffic.visits(tx, start, end, where)
            decisions = traffic.decisions(tx, start, end)
            people = customers.uptake(tx, self._home.now())
        parts: dict[str, list[Visits]] = {"accept": [], "failed": [], "enrolled": []}
        exempt: list[Visits] = []
        for each in found:
            others = (
                exempt if each.reason in (Reason.EXEMPT, Reason.NO_CONSENT) else parts["failed"]
            )
            parts.get(each.decision, others).append(each)
        span = start.astimezone(where), end.astimezone(where)
        accepted, failed, enrolled = parts.values()
        return Report(*span, decisions, accepted, failed, enrolled, exempt, people)

    def export_report(self, day: When | None = None, **options: Any) -> Report:
        """The same report, noted in the audit log because it will be saved as a file."""
        report = self.report(day, **options)
        with self._home.store.writing() as tx:
            audit.note(tx, self._actor, "export report")
        return report

    def find(self, call: str) -> Verdict | None:
        """The verdict under this call ID, which is nobody's if two calls have had it."""
        with self._home.store.reading() as tx:
            return calls.find(tx, call_id(call))

    def who(self, call: str | Verdict | None) -> Verified:
        """Whom a call verified. All but an accept that has not lapsed give the same error."""
        verdict = self.find(call) if isinstance(call, str) else call
        if verdict and verdict.accepted:
            with self._home.store.reading() as tx:
                owner = customers.find(tx, verdict.customer or "")
            if owner and not lapse_of(verdict, owner, self._home.now()):
                return Verified(owner.id, owner.name)
        minutes = FRESH // timedelta(minutes=1)
        raise NotFoundError(
            f"nobody was verified in a call with that ID in the last {minutes} minutes"
        )

    def is_fresh(self, verdict: Verdict) -> bool:
        return self._home.now() - verdict.at <= FRESH

    def _owners(self, verdicts: Sequence[Verdict]) -> list[customers.Details | None]:
        with self._home.store.reading(long=True) as tx:
            known = customers.details(tx, list({v.customer for v in verdicts if v.customer}))
        owners = ((known.get(verdict.customer or ""), verdict) for verdict in verdicts)
        return [owner if owner and owner.added_at <= v.at else None for owner, v in owners]

    def _batches(self, limit: int | None, filters: dict[str, Any]) -> Iterator[list[list[object]]]:
        zone = zone_named(filters.get("zone"))
        for batch in self.pages(limit, **filters):
            rows = []
            for verdict, name in zip(batch, self.names(batch), strict=True):
                at = verdict.at.astimezone(zone).isoformat(timespec="milliseconds")
                row = vars(verdict) | {"at": at, "factors": " ".join(verdict.factors), "name": name}
                rows.append([row[column] for column in COLUMNS])
            yield rows


def lapse_of(verdict: Verdict, owner: Customer | None, now: datetime) -> str | None:
    """Why an accepted call no longer verifies `owner`, who has its ID now. None if it does."""
    if now - verdict.at > FRESH:
        return "old"
    if not owner or owner.added_at > verdict.at:
        return "gone"
    if shut_out(owner, now):
        return "shut_out"
    # An admin resets an ID on finding that an impostor has enrolled under it.
    return None if owner.enrolled_at and owner.enrolled_at <= verdict.at else "reset"


def call_id(text: str) -> str:
    """A call's ID as the log spells it, since a PBX may write a UUID in capitals."""
    return text.lower() if _UUID.fullmatch(text) else text
