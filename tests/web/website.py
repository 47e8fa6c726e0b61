"""A real service with its web server on loopback, in a thread so that tests share its clock."""

import asyncio
import io
import json
import subprocess
import threading
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager

import httpx
from websockets.sync.client import connect

from scripts.rigs import voices
from tests.helpers import PATIENCE
from tests.needs import need_program
from voiceline.dsp.audio import RATE, Audio, silence, to_pcm16
from voiceline.dsp.files import write_audio
from voiceline.dsp.signalling.tones import key_tones
from voiceline.hardware.browser import PULSE
from voiceline.ivr.admin.access import Access
from voiceline.ivr.calls.service import Service
from voiceline.ivr.settings import changed
from voiceline.ivr.verification.attempt import Attempt
from voiceline.ivr.web.line import WebLine
from voiceline.store import audit, calls


class Website:
    def __init__(self, service, line, stack):
        self.service, self.home = service, service.home
        self.access = Access(self.home, "test")
        scheme = "https" if line.settings.certificate else "http"
        self.url = f"{scheme}://127.0.0.1:{line.settings.address.port}"
        self.stack = stack

    def client(self, verify=False, **options):
        client = httpx.Client(
            base_url=self.url, timeout=PATIENCE, trust_env=False, verify=verify, **options
        )
        return self.stack.enter_context(client)

    def api(self, scope="admin", **options):
        token = self.access.add_token(f"a {scope} token", scope)
        return self.client(headers={"Authorization": f"Bearer {token}"}, **options)

    def link(self, scope="console", name="pat", role=None):
        key = (
            self.access.add_kiosk_link(name) if scope == "kiosk" else self.access.invite(name, role)
        )
        return f"{self.url}/sign-in?key={key}"

    def signed_in(self, scope="console", name="pat", role=None):
        client = self.client(headers={"Origin": self.url})
        follow(client, self.link(scope, name, role))
        return client

    def socket(self, client, path="/line", rate=RATE, **options):
        cookie = "; ".join(f"{name}={value}" for name, value in client.cookies.items())
        return connect(
            f"{self.url.replace('http', 'ws')}{path}?rate={rate}",
            additional_headers={"Cookie": cookie},
            open_timeout=PATIENCE,
            proxy=None,
            **{"origin": self.url} | options,
        )

    def audited(self):
        with self.home.store.reading() as tx:
            return [(entry.actor, entry.action) for entry in audit.recent(tx, 100)][::-1]


@contextmanager
def website(home, **settings):
    web = changed(home.settings.web, **{"listen": "127.0.0.1:0"} | settings)
    home.settings = changed(home.settings, web=web)
    service, started, stop = Service(home), Future(), threading.Event()
    line = WebLine(service, lambda verdict: None)

    async def serve():
        try:
            async with service.running([line]):
                started.set_result(None)
                await asyncio.to_thread(stop.wait)
        except Exception as error:
            started.set_exception(error)

    thread = threading.Thread(target=asyncio.run, args=[serve()])
    thread.start()
    try:
        started.result(PATIENCE)
        with ExitStack() as stack:
            yield Website(service, line, stack)
    finally:
        stop.set()
        thread.join()


def certify(folder):
    """Put a certificate for loopback in c.pem, and its key in k.pem."""
    folder.mkdir(exist_ok=True)
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    names = "-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"
    command = [
        need_program("openssl"),
        *request.split(),
        *names,
        "-keyout",
        "k.pem",
        "-out",
        "c.pem",
    ]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)


def follow(client, link, origin=None):
    """Press the button that a sign-in link shows."""
    url, key = link.split("/sign-in?key=")
    return client.post(f"{url}/sign-in", data={"key": key}, headers={"Origin": origin or url})


def wav(take, seed=0):
    file = io.BytesIO()
    write_audio(file, voices.audio(take, seed).samples)
    return file.getvalue()


def logged(home, call=None, line="modem", **fields):
    """Put an entry straight into the call log."""
    attempt = Attempt.begin(home, line, call).with_verdict(**fields)
    with home.store.writing() as tx:
        return attempt.with_verdict(serial=calls.save(tx, attempt.verdict)).verdict


def converse(socket, keys, takes, rate=RATE):
    """Do what the page does, as fast as the service allows, and give all that it was told.

    A take may be a function of the digits on the screen. Once the takes run out, it stays silent.
    """

    def send(samples):
        samples, block = Audio(samples, RATE).at(rate), rate // 5
        for start in range(0, len(samples) - block + 1, block):
            socket.send(to_pcm16(samples[start : start + block]))

    takes, told, asking = iter(takes), [], None
    for message in socket:
        if message == PULSE:
            continue
        if isinstance(message, str):
            told.append(json.loads(message))
            asking = told[-1] if "state" in told[-1] else asking
            continue
        socket.send("played")
        if asking and asking["state"] == "id":
            send(key_tones(keys, off=0.12))
            send(silence(0.4))
        elif asking and asking["recording"]:
            take = next(takes, silence(7))
            send(voices.audio(take(asking["digits"]) if callable(take) else take).samples)
            send(silence(3))
        asking = None
    return told
