"""The webhook, against a receiver of our own on loopback."""

import asyncio
import hmac
import json
import queue
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from scripts.rigs import voices
from scripts.rigs.server import serving
from tests.helpers import PATIENCE, blocks, on_both_databases
from voiceline.ivr.admin import webhook
from voiceline.ivr.admin.webhook import Webhook
from voiceline.ivr.outcome import Reason
from voiceline.ivr.settings import changed
from voiceline.ivr.settings.web import WebhookSettings
from voiceline.ivr.verification.attempt import Attempt
from voiceline.ivr.verification.backend import DialogueBackend
from voiceline.store.outbox import outbox

SECRET = "sixteen or more characters"


class Receiver(ThreadingHTTPServer):
    request_queue_size = 64
    status = 204
    """None drops the connection unanswered."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/hook"
        self.requests = queue.Queue()
        self.awake = threading.Event()
        self.awake.set()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body, status = self.rfile.read(int(self.headers["Content-Length"])), self.server.status
        self.server.requests.put((self.headers, body))
        self.server.awake.wait()
        if status:
            self.send_response(status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def receiver(home):
    with Receiver() as receiver:
        threading.Thread(target=receiver.serve_forever, args=[0.02]).start()
        home.settings = changed(home.settings, webhook=WebhookSettings(receiver.url, SECRET))
        yield receiver
        receiver.awake.set()
        receiver.shutdown()


def hang_up(home):
    return DialogueBackend(home).close(Attempt.begin(home, "modem"), Reason.HUNG_UP).verdict


def send_due(home, nodes=1):
    async def send():
        senders = [Webhook(home, home.settings.webhook) for _ in range(nodes)]
        await asyncio.gather(*(sender.send_due() for sender in senders))

    asyncio.run(send())


def waiting(home):
    with home.store.reading() as tx:
        return outbox.count(tx)


@pytest.mark.parametrize(("who", "decision"), [("owner", "accept"), ("stranger", "reject")])
def test_a_verdict_is_posted_once_signed_and_timestamped(home, receiver, verifier, who, decision):
    verdict = verifier.verify("007", voices.audio(voices.synthetic(who)[-1]))
    assert verdict.decision == decision
    send_due(home)
    send_due(home)
    ((headers, body),) = receiver.requests.queue
    sent = headers["Voiceline-Timestamp"]
    expected = hmac.new(SECRET.encode(), f"{sent}.".encode() + body, "sha256").hexdigest()
    assert headers["Voiceline-Signature"] == f"sha256={expected}"
    assert int(sent) == int(home.now().timestamp())
    assert (json.loads(body), waiting(home)) == (verdict.as_json(), 0)

    manual = {"hmac": hmac, "time": time, "SECRET": SECRET}
    exec(*blocks("api", "python"), manual)
    assert [manual["is_genuine"](headers, each) for each in (body, body + b" ")] == [True, False]


@pytest.mark.parametrize("status", [None, 500, 404, 307])
def test_what_is_not_acknowledged_is_tried_later_and_no_redirect_is_followed(
    home, clock, receiver, status
):
    hang_up(home)
    receiver.status = status
    send_due(home)
    send_due(home)
    assert (receiver.requests.qsize(), waiting(home)) == (1, 1)

    receiver.status = 200
    clock.advance(seconds=1)
    send_due(home)
    assert (receiver.requests.qsize(), waiting(home)) == (2, 0)


def test_a_receiver_that_never_answers_is_given_up_on_for_now(home, receiver, monkeypatch):
    monkeypatch.setattr(webhook, "TIMEOUT", 0.1)
    receiver.status = None
    receiver.awake.clear()
    hang_up(home)
    send_due(home)
    assert waiting(home) == 1


@on_both_databases
def test_a_clock_that_goes_back_holds_nothing_up(home, clock, receiver):
    hang_up(home)
    clock.advance(days=-365)
    send_due(home)
    assert waiting(home) == 0


@on_both_databases
def test_several_senders_share_the_work_and_repeat_none_of_it(home, receiver):
    ids = sorted(hang_up(home).call for _ in range(40))
    send_due(home, nodes=3)
    assert sorted(json.loads(body)["call"] for _, body in receiver.requests.queue) == ids


@pytest.mark.realtime
def test_a_verdict_outlives_a_receiver_that_is_down_and_a_service_that_is_killed(home, receiver):
    verdict = hang_up(home)
    (home.path / "config.toml").write_text(f'[webhook]\nurl="{receiver.url}"\nsecret="{SECRET}"')
    receiver.status = 503
    with serving("--web", "127.0.0.1:0") as server:
        server.wait_for_log("the webhook will be tried again")
    receiver.status = 200
    receiver.requests = queue.Queue()
    with serving("--web", "127.0.0.1:0"):
        _, body = receiver.requests.get(timeout=PATIENCE)
    assert json.loads(body)["call"] == verdict.call


@pytest.mark.parametrize(
    ("url", "secret", "cause"),
    [
        ("http://crm.example/hook", SECRET, "https"),
        ("crm.example", SECRET, "https"),
        ("https://crm.example/hook", "short", "16 characters"),
    ],
)
def test_a_webhook_in_clear_or_with_a_weak_secret_is_refused(url, secret, cause):
    with pytest.raises(ValueError, match=cause):
        WebhookSettings(url, secret)


def test_alerts_go_to_their_own_address_and_never_among_the_verdicts(home, receiver, verifier):
    def sent(**options):
        asyncio.run(Webhook(home, home.settings.webhook, **options).send_due())
        bodies = [json.loads(body) for _, body in receiver.requests.queue]
        receiver.requests.queue.clear()
        return [body.get("alert") or body["reason"] for body in bodies]

    enrolled = voices.audio(voices.synthetic("owner")[0])
    verifier.verify("007", enrolled)
    assert (sent(), sent(alerts=True)) == (["reused"], [])
    only_alerts = WebhookSettings(secret=SECRET, alerts_url=receiver.url)
    home.settings = changed(home.settings, webhook=only_alerts)
    verifier.verify("007", enrolled)
    assert (waiting(home), sent(alerts=True)) == (0, ["reused_recording"])
