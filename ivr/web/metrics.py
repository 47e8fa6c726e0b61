"""What this node has done since it started, for Prometheus. No label names a customer."""

from collections.abc import Iterator

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
)
from prometheus_client.core import CounterMetricFamily, Metric
from prometheus_client.registry import Collector

from voiceline.ivr.alerts import AlertKind
from voiceline.ivr.calls.service import Service
from voiceline.ivr.home import Home
from voiceline.store import alerts
from voiceline.store.calls import Verdict
from voiceline.store.outbox import outbox

_SECONDS = 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10


class _AlertCounts(Collector):
    """Read from the store, so that those raised by a command or before a restart count too."""

    def __init__(self, home: Home) -> None:
        self._home = home

    def collect(self) -> Iterator[Metric]:
        with self._home.store.reading() as tx:
            counts = alerts.counts(tx)
        family = CounterMetricFamily("voiceline_alerts", "Alerts raised", labels=["alert"])
        for kind in AlertKind:
            family.add_metric([kind.value], counts.get(kind, 0))
        yield family


class Metrics:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._verdicts = Counter(
            "voiceline_verdicts",
            "Calls and uploaded claims that have ended",
            ["line", "decision", "reason"],
            registry=registry,
        )
        self._judging = Histogram(
            "voiceline_judging_seconds", "Time to judge a take", buckets=_SECONDS, registry=registry
        )
        self._requests = Counter(
            "voiceline_http_requests", "Requests answered", ["route", "status"], registry=registry
        )
        calls = Gauge("voiceline_calls", "Calls in progress", registry=registry)
        calls.set_function(lambda: len(service.calls))
        backlog = Gauge("voiceline_webhook_backlog", "Verdicts yet to deliver", registry=registry)
        backlog.set_function(self._backlog)
        registry.register(_AlertCounts(service.home))

    def count_verdict(self, verdict: Verdict) -> None:
        self._verdicts.labels(verdict.line, verdict.decision, verdict.reason).inc()
        if verdict.latency is not None:
            self._judging.observe(verdict.latency)

    def count_request(self, route: str, status: int) -> None:
        self._requests.labels(route, status).inc()

    def as_text(self) -> bytes:
        return generate_latest(self._registry)

    def _backlog(self) -> int:
        with self._service.home.store.reading() as tx:
            return outbox.count(tx)
