"""Posts each verdict or alert from an outbox to its receiver, until it is acknowledged."""

import asyncio
import hmac
import json
import logging
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from datetime import timedelta

import httpx

from voiceline.ivr.home import Home
from voiceline.ivr.settings.web import WebhookSettings
from voiceline.store.outbox import LONGEST_WAIT, Delivery, alert_outbox, outbox

log = logging.getLogger(__name__)

POLL = 0.2
TIMEOUT = 10
LEASE = timedelta(seconds=2 * TIMEOUT)
BATCH = 16
STOP_GRACE = 2
"""Seconds that a service which is stopping spends on what is still due."""


class Webhook:
    """Every node runs one. Each entry arrives at least once, in no promised order."""

    def __init__(self, home: Home, settings: WebhookSettings, *, alerts: bool = False) -> None:
        self._home = home
        self._secret = settings.secret.encode()
        self._url = settings.alerts_url if alerts else settings.url
        self._outbox = alert_outbox if alerts else outbox
        self._stopping = False
        self._client = httpx.AsyncClient(
            verify=ssl.create_default_context(),
            follow_redirects=False,
            trust_env=False,
            timeout=None,
        )

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        sender = asyncio.create_task(self._keep_sending())
        try:
            yield
        finally:
            self._stopping = True
            with suppress(TimeoutError):
                await asyncio.wait_for(sender, STOP_GRACE)
            await self._client.aclose()

    async def send_due(self) -> None:
        while deliveries := await asyncio.to_thread(self._take_due):
            failures = await asyncio.gather(*map(self._post, deliveries))
            await asyncio.to_thread(self._record, deliveries, failures)
            if all(failures):  # the receiver is down, so go gently
                return

    async def _keep_sending(self) -> None:
        last = False
        while not last:
            await asyncio.sleep(POLL)
            last = self._stopping
            try:
                await self.send_due()
            except Exception as error:
                log.error("the webhook is held up: %s", error)
                await asyncio.sleep(TIMEOUT)

    def _take_due(self) -> list[Delivery]:
        # Nearly always nothing is due, and finding that out need not hold up a writer.
        with self._home.store.reading() as tx:
            if not self._outbox.any_due(tx, self._home.now()):
                return []
        with self._home.store.writing() as tx:
            return self._outbox.take_due(tx, self._home.now(), LEASE, BATCH)

    async def _post(self, delivery: Delivery) -> str | None:
        """Why the receiver did not take it, if it did not."""
        body = json.dumps(delivery.body)
        sent = int(self._home.now().timestamp())
        signature = hmac.new(self._secret, f"{sent}.{body}".encode(), "sha256")
        headers = {
            "Content-Type": "application/json",
            "Voiceline-Timestamp": str(sent),
            "Voiceline-Signature": f"sha256={signature.hexdigest()}",
        }
        request = self._client.stream("POST", self._url, content=body, headers=headers)
        try:
            async with asyncio.timeout(TIMEOUT), request as answer:
                return None if answer.is_success else f"status {answer.status_code}"
        except (httpx.HTTPError, TimeoutError) as error:
            return str(error) or type(error).__name__

    def _record(self, deliveries: list[Delivery], failures: list[str | None]) -> None:
        with self._home.store.writing() as tx:
            for delivery, failure in zip(deliveries, failures, strict=True):
                if failure:
                    wait = min(timedelta(seconds=2 ** min(delivery.attempts - 1, 20)), LONGEST_WAIT)
                    self._outbox.postpone(tx, delivery, self._home.now() + wait)
                else:
                    self._outbox.remove(tx, delivery)
        if failed := [failure for failure in failures if failure]:
            fields = {"entries": len(failed), "why": failed[0]}
            log.warning("the webhook will be tried again", extra={"fields": fields})
