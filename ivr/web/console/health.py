"""How calls have been going, and what `doctor` finds."""

from collections.abc import Callable, Iterable
from datetime import timedelta
from typing import Literal

from fastapi import APIRouter, Request, Response

from voiceline.ivr.web.console.charts import BARS, traffic_chart
from voiceline.ivr.web.pages import page
from voiceline.ivr.web.site import TheSite
from voiceline.store import traffic
from voiceline.store.outbox import outbox
from voiceline.store.traffic import Tally

router = APIRouter()

PERIODS = {"hour": 1, "day": 24, "week": 7 * 24, "month": 30 * 24}
RATES: dict[str, Callable[[Tally], bool]] = {
    "Accepted": lambda claims: claims.decision == "accept",
    "Rejected": lambda claims: claims.decision == "reject",
    "Asked to retry": lambda claims: claims.takes > 1 or claims.decision in ("retry", "defer"),
    "Locked out": lambda claims: claims.reason == "locked",
}
SAMPLE = 10_000
"""The most calls that are counted. A busier period is cut short, and the page says so."""


@router.get("/health")
def health(
    request: Request, site: TheSite, period: Literal["hour", "day", "week", "month"] = "day"
) -> Response:
    now = site.home.now()
    start = whole = now - timedelta(hours=PERIODS[period])
    with site.home.store.reading() as tx:
        start = max(start, traffic.start_of_newest(tx, SAMPLE, now) or start)
        tallies = traffic.tallies(tx, start, now, BARS)
        latency, backlog = traffic.latencies(tx, start, now, (0.5, 0.99)), outbox.count(tx)
    claims = [tally for tally in tallies if tally.kind == "verify" and tally.takes]
    return page(
        request,
        "health.html",
        period=period,
        periods=PERIODS,
        cut_short=start > whole,
        calls=_total(tallies),
        claims=_total(claims),
        rates={name: _total(filter(test, claims)) for name, test in RATES.items()},
        latency=[1000 * seconds for seconds in latency],
        chart=traffic_chart(tallies, start, now),
        backlog=backlog if site.home.settings.webhook else None,
        lines=site.service.lines,
        checkup=site.checkup,
    )


@router.get("/health/findings")
def findings(request: Request, site: TheSite) -> Response:
    return page(request, "findings.html", checkup=site.checkup)


def _total(tallies: Iterable[Tally]) -> int:
    return sum(tally.calls for tally in tallies)
