"""Places every call that test_asterisk.py looks at, side by side, since each takes real time."""

import asyncio
import os
import threading
import uuid
from collections import defaultdict
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx

from scripts.rigs import voices
from scripts.rigs.asterisk import ADDRESS, PATIENCE, Telephone, asterisk
from scripts.rigs.server import serving
from scripts.rigs.sipp import SERVICE
from voiceline import Verifier
from voiceline.ivr.admin.access import Access
from voiceline.ivr.admin.customers import Customers

EXAMPLE = Path(__file__).parents[2] / "examples/asterisk/voiceline.conf"
RELEASED = Path(__file__).with_name("dialplan-0.1.0.conf")
WEB, PROXY = "127.0.0.1:8427", ("127.0.0.1", 8500)
SITE = "http://{}:{}".format(*PROXY)

AT_ONCE = 10
"""Calls. More would save no time, since the enrolment is the longest, and would tax a busy CPU."""

STRANGER = 30
"""A speaker who is never enrolled."""

ENTRANCES = "verify", "verify-by-dial", "verify-by-sip", "verify-0.1.0"
REFUSALS = "wrong-token", "unknown-call"
"""Errors that the service itself words."""

OUTAGES = "gateway-json", "no-answer"
API_ERRORS = [
    *(("verify", n, error) for n in (1, 2) for error in (*REFUSALS, *OUTAGES)),
    *(("verify-0.1.0", n, error) for n in (1, 2) for error in REFUSALS),
]

SILENCES = 1, 35
"""Seconds that a destination plays nothing: less and more than the service waits for news."""

CONFIG = f"""
challenge = false
pin = false

[sip]
transfer_to = "sip:accepted@{ADDRESS};call={{call}}"
"""

ENDPOINTS = f"""
[voiceline](telephone)
context=from-voiceline
aors=voiceline

[voiceline]
type=aor
contact=sip:voiceline@{SERVICE}
"""

# The extension that is dialled has three parts: the name of the test's case, the context to enter,
# and a UUID to use in place of a fresh one. Owners' calls reach the API without the proxy.
OUR_SIDE = f"""
[callers]
exten => _[a-z].,1,Set(_CASE=${{CUT(EXTEN,_,1)}})
 same => n,ExecIf($["${{CUT(CASE,-,1)}}" != "owner"]?Set(VOICELINE={SITE}/${{CASE}}/api/calls))
 same => n,Set(CUSTOMER=left over)
 same => n,Set(CALL_UUID=${{CUT(EXTEN,_,3)}})
 same => n,GotoIf($["${{CALL_UUID}}" = ""]?${{CUT(EXTEN,_,2)}},s,1)
 same => n,Answer()
 same => n,Goto(${{CUT(EXTEN,_,2)}},s,3)

[verified]
exten => s,1,NoOp(${{CURL({SITE}/${{CASE}}/arrived/verified/${{CUSTOMER}})}})
 same => n,GotoIf($["${{CUT(CASE,-,1)}}" != "silence"]?person,dial,1)
 same => n,Wait(${{CUT(CASE,-,2)}})
 same => n,NoOp(${{CURL({SITE}/${{CASE}}/arrived/end/)}})

[unverified]
exten => s,1,NoOp(${{CURL({SITE}/${{CASE}}/arrived/unverified/${{URIENCODE(${{CUSTOMER}})}})}})
 same => n,Goto(person,dial,1)

[person]
exten => dial,1,Dial(Local/answer@person/n,,S(2))
; It reports before it answers, so that however slow the report is, the call cannot end first.
exten => answer,1,NoOp(${{CURL({SITE}/${{CASE}}/arrived/person/)}})
 same => n,Answer()
 same => n,Echo()
"""


@dataclass
class Case:
    """What became of one call."""

    customer: str | None = None
    arrivals: list = field(default_factory=list)
    """Each context of ours that it reached, and what ${CUSTOMER} was there."""

    later_tokens: list = field(default_factory=list)
    """The Authorization header of each CURL() that those contexts made."""

    requests: int = 0
    error_at: tuple | None = None
    verdict: dict | None = None


class Proxy(BaseHTTPRequestHandler):
    """Stands before the API, to spoil a request. The contexts also report each arrival to it."""

    def do_GET(self):
        _, name, path = self.path.split("/", 2)
        case, token = self.server.cases[name], self.headers["Authorization"]
        if path.startswith("arrived/"):
            case.arrivals.append(tuple(path.split("/")[1:]))
            case.later_tokens.append(token)
            self._answer(200, b"")
        else:
            case.requests += 1
            with suppress(httpx.ConnectError):
                self._relay(case, path, token)

    def _relay(self, case, path, token):
        match case.error_at[1] if case.error_at and case.error_at[0] == case.requests else None:
            case "wrong-token":
                self._forward(path, token + "x")
            case "unknown-call":
                self._forward(path.replace("calls/", "calls/0"), token)
            case "gateway-json":
                self._answer(502, b'{"error": "accept", "customer": "1"}')
            case "no-answer":
                self.rfile.read()  # until Asterisk gives up
            case None:
                self._forward(path, token)

    def _forward(self, path, token):
        reply = self.server.api.get(path, headers={"Authorization": token})
        self._answer(reply.status_code, reply.content)

    def _answer(self, status, body):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def proxying(cases):
    api = httpx.Client(base_url=f"http://{WEB}", timeout=PATIENCE, trust_env=False)
    with api, ThreadingHTTPServer(PROXY, Proxy) as proxy:
        proxy.cases, proxy.api = cases, api
        proxy.socket.listen(100)  # the calls all end together
        threading.Thread(target=proxy.serve_forever).start()
        try:
            yield
        finally:
            proxy.shutdown()


class Switchboard:
    """After `run`, it has each call's `Case` by name, and both logs."""

    def __init__(self, folder, home):
        self.cases = defaultdict(Case)
        self.token = Access(home).add_token("pbx", "verdicts")
        self._folder, self._home = folder, home
        self._speakers = iter(range(2, STRANGER))

    def run(self):
        (self._home.path / "config.toml").write_text(CONFIG)
        environment = {"VOICELINE_HOME": str(self._home.path)}
        lines = "--audiosocket", "127.0.0.1:9092", "--sip", SERVICE, "--web", WEB
        with proxying(self.cases), asterisk(self._folder, self._dialplan(), ENDPOINTS) as log:
            asyncio.run(_all(self._call(f"down-{way}", way, []) for way in ENTRANCES))
            calls = self._plan()
            with serving(*lines, env=os.environ | environment) as server:
                asyncio.run(_all(calls))
                self._read_verdicts()
                asyncio.run(self._kill_in_mid_call(server))
        self.cases = dict(self.cases)
        self.service_log, self.asterisk_log = "".join(server.log), log.read_text()

    def _dialplan(self):
        """Includes the example, as the manual does. Release 0.1.0's has its own token to leak."""
        example = EXAMPLE.read_text().replace("paste-the-token-here", self.token)
        (self._folder / "voiceline.conf").write_text(example)
        released = RELEASED.read_text().partition("[verify]")[2]
        token = Access(self._home).add_token("old pbx", "verdicts")
        released = released.replace("${VOICELINE_TOKEN}", token)
        return f"[globals]\nOTHER=1\n#include voiceline.conf\n[verify-0.1.0]{released}\n{OUR_SIDE}"

    def _plan(self):
        calls = [self._enrol_and_call(), self._repeat_a_uuid()]
        calls += [self._claim(f"silence-{n}", "verify-by-sip") for n in SILENCES]
        for way in ENTRANCES:
            calls += [self._claim(f"{who}-{way}", way, who) for who in ("owner", "stranger")]
        for way, request, error in API_ERRORS:
            name = f"{error}-{request}-{way}"
            self.cases[name].error_at = request, error
            # An error at the first request is dangerous if it lets a stranger on to the second.
            calls.append(self._claim(name, way, "stranger" if request == 1 else "owner"))
        return calls

    def _moves(self, name, who):
        """Each case has a customer of its own, so that no call can spoil another."""
        speaker = next(self._speakers)
        customer = self.cases[name].customer = f"{speaker:03}"
        takes = [voices.audio(take) for take in voices.real(speaker)[:5]]
        Verifier(self._home).enrol(customer, takes)
        voice = voices.real(speaker if who == "owner" else STRANGER)
        return [f"{customer}#", *voice[5:]]

    def _claim(self, name, way, who="owner"):
        return self._call(name, way, self._moves(name, who))

    async def _call(self, name, way, moves, call_id="", phone=None):
        self.cases.setdefault(name, Case())
        await (phone or Telephone(*moves)).dial(self._folder, f"{name}_{way}_{call_id}")

    async def _enrol_and_call(self):
        code, takes = Customers(self._home).add("1976").digits, voices.real(1)
        await self._call("enrolment", "verify", ["*", "1976#", f"{code}#", "1", *takes[:7]])
        await self._call("newly-enrolled", "verify", ["1976#", *takes[7:]])

    def _repeat_a_uuid(self):
        owner = self._moves("uuid-first", "owner")
        stranger, shared = self._moves("uuid-after", "stranger"), str(uuid.uuid4())

        async def calls():
            await self._call("uuid-first", "verify", owner, shared)
            await self._call("uuid-after", "verify-by-dial", stranger, shared)

        return calls()

    async def _kill_in_mid_call(self, server):
        phones = {way: Telephone() for way in ("verify", "verify-by-dial")}

        async def kill():
            for phone in phones.values():
                await asyncio.wait_for(phone.spoken_to.wait(), PATIENCE)
            server.process.kill()

        calls = [self._call(f"killed-{way}", way, [], phone=p) for way, p in phones.items()]
        await _all([*calls, kill()])

    def _read_verdicts(self):
        token = {"Authorization": f"Bearer {Access(self._home).add_token('tests', 'admin')}"}
        reply = httpx.get(f"http://{WEB}/api/calls?limit=100", headers=token, trust_env=False)
        latest = {verdict["customer"]: verdict for verdict in reversed(reply.json())}
        for case in self.cases.values():
            case.verdict = latest.get(case.customer)


async def _all(calls):
    lines = asyncio.Semaphore(AT_ONCE)

    async def in_turn(call):
        async with lines:
            await call

    await asyncio.gather(*map(in_turn, calls))
