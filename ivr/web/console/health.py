"""How calls have been going, and what `doctor` finds."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Literal

import numpy as np
from fastapi import APIRouter, Request, Response

from ivr.web.console.charts import traffic_chart
from ivr.web.pages import page
from ivr.web.site import TheSite
from store import calls, outbox
from store.calls import Brief

router = APIRouter()

PERIODS = {"hour": 1, "day": 24, "week": 7 * 24, "month": 30 * 24}
SAMPLE = 10_000
"""The most calls that are counted. A busier period is cut short, and the page says so."""


@router.get("/health")
def health(
    request: Request, site: TheSite, period: Literal["hour", "day", "week", "month"] = "day"
) -> Response:
    now = site.home.now()
    start = now - timedelta(hours=PERIODS[period])
    with site.home.store.reading() as tx:
        briefs, backlog = calls.briefs(tx, start, now, SAMPLE), outbox.count(tx)
    if cut_short := len(briefs) == SAMPLE:
        start = min(briefs[-1].at, now - timedelta(seconds=1))
    claims = [brief for brief in briefs if brief.kind == "verify" and brief.takes]
    latencies = [1000 * brief.latency for brief in claims if brief.latency is not None]
    return page(
        request,
        "health.html",
        period=period,
        periods=PERIODS,
        cut_short=cut_short,
        calls=len(briefs),
        claims=len(claims),
        rates=_rates(claims),
        latency=np.percentile(latencies, [50, 99]).tolist() if latencies else None,
        chart=traffic_chart(briefs, start, now),
        backlog=backlog if site.home.settings.webhook else None,
        lines=site.service.lines,
        checkup=site.checkup,
    )


@router.get("/health/findings")
def findings(request: Request, site: TheSite) -> Response:
    return page(request, "findings.html", checkup=site.checkup)


def _rates(claims: Sequence[Brief]) -> dict[str, int]:
    return {
        "Accepted": sum(claim.decision == "accept" for claim in claims),
        "Rejected": sum(claim.decision == "reject" for claim in claims),
        "Asked to retry": sum(c.takes > 1 or c.decision in ("retry", "defer") for c in claims),
        "Locked out": sum(claim.reason == "locked" for claim in claims),
    }
