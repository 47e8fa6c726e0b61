"""Time every page of the console and every kind of API request against a large store.

    python -m scripts.bench.web

The service runs in its own process. Customers and calls are made up, but each enrolled customer
has a real voiceprint, and the uploads are the demo's synthetic takes.
"""

import argparse
import io
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta
from functools import partial
from pathlib import Path
from urllib.parse import quote

import httpx
import psutil
import soundfile

from scripts.rigs.voices import ENROLMENT_DIGITS, Person, audio
from voiceline import Home, Verifier
from voiceline.dsp.files import read_audio, write_audio
from voiceline.ivr.admin.access import Access
from voiceline.ivr.simulation.synthetic import VOICES
from voiceline.store import alerts, calls, customers, schema
from voiceline.store.templates import voiceprints

TARGET_MS = 250
ROUNDS = 15
OUTCOMES = {
    ("accept", "match"): 85,
    ("reject", "mismatch"): 6,
    ("reject", "locked"): 1,
    ("retry", "noisy"): 3,
    ("incomplete", "hung_up"): 5,
}
TRUNK = "+44 1632 960000"
"""A switchboard, from which a tenth of the calls come."""

TAKES = sorted(VOICES.glob("owner-*.wav"))


def fill(home, people, entries):
    """Customers from 100000 up, and a month of calls, with an open alert for each lock-out.

    Every hundredth call is the first customer's.
    """
    rng, now = random.Random(0), home.now()
    ids = [str(100_000 + n) for n in range(people)]
    Verifier(home).enrol(ids[0], TAKES[:5])

    def entry(n):
        ((decision, reason),) = rng.choices(list(OUTCOMES), OUTCOMES.values())
        score = {"match": rng.gauss(4, 0.7), "mismatch": rng.gauss(0, 0.7)}.get(reason)
        return {
            "call": str(uuid.UUID(int=rng.getrandbits(128))),
            "at": now - timedelta(days=30) * (1 - n / entries),
            "line": rng.choice(["audiosocket", "sip", "modem"]),
            "caller_id": f"+44 1632 960{rng.randrange(1000):03}" if n % 10 else TRUNK,
            "kind": "verify",
            "customer": rng.choice(ids) if n % 100 else ids[0],
            "decision": decision,
            "reason": reason,
            "score": score,
            "threshold": score and 2.0,
            "factors": ("phrase",) if score else (),
            "takes": 0 if decision == "incomplete" else rng.choices([1, 2], [9, 1])[0],
            "latency": rng.uniform(0.004, 0.02),
        }

    with home.store.writing() as tx:
        customers.add(tx, [(id, f"Account {id}", "made up") for id in ids[1:]], now)
        voiceprint = voiceprints.find(tx, ids[0])
        for id in ids[1:]:
            voiceprints.add(
                tx,
                voiceprint._replace(customer=id),
                now,
                consent="operator",
                phrase=home.settings.phrase,
            )
        for start in range(0, entries, 50_000):
            batch = range(start, min(start + 50_000, entries))
            tx.sql.execute(schema.calls.insert(), [*map(entry, batch)])
        for verdict in reversed(calls.search(tx, reason="locked")):
            alerts.add(tx, "lock_out", "an ID was locked out", verdict.at, verdict)
        for kind in "many_ids", "failure_surge":
            alerts.add(tx, kind, "made up", now, *calls.search(tx, caller=TRUNK, limit=1))
    for n in range(50):
        Access(home).invite(f"Agent {n}", "agent")


def freshen(home):
    """Repeat the last quarter of an hour's calls, so that the desk is full in a kept store too."""
    with home.store.writing() as tx:
        for verdict in calls.search(tx, limit=200):
            calls.save(tx, replace(verdict, serial=None, at=home.now()))


@contextmanager
def signed_in(home):
    """A client of a running service, with both a sign-in and an admin token."""
    command = ["env", f"VOICELINE_HOME={home.path}", sys.executable, "-m", "voiceline", "serve"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with subprocess.Popen([*command, "--web", "127.0.0.1:0"], **pipes) as server:
        try:
            link = next(line.strip() for line in server.stdout if "http://" in line)
            headers = {"Authorization": f"Bearer {Access(home).add_token('bench', 'admin')}"}
            url = re.match(r"http://[^/]+", link)[0]
            with httpx.Client(base_url=url, headers=headers, timeout=600, trust_env=False) as web:
                web.post("/sign-in", data={"key": link.split("=")[1]}, headers={"Origin": url})
                web.server = psutil.Process(server.pid)
                yield web
        finally:
            server.kill()


def addresses(home, entries):
    with home.store.reading() as tx:
        middle = calls.at_serial(tx, entries // 2)
        (latest,) = calls.search(tx, limit=1)
        surge, many_ids, lock_out = (alert.serial for alert in alerts.recent(tx, 3))
    token = Access(home).find(Access(home).add_token("pbx", "verdicts"))
    return [
        *("/desk", f"/desk?call={latest.call}", "/desk?find=960000", "/desk?find=100000"),
        *(
            "/alerts/open",
            "/alerts?open=true",
            *(f"/alerts/{n}" for n in (surge, many_ids, lock_out)),
        ),
        *(
            f"/calls?caller={quote(TRUNK)}{also}"
            for also in ("", "&reason=reused", "&customer=100001")
        ),
        *("/calls?caller=123", "/sign-in", "/account", "/access/remove?name=operator"),
        f"/access/revoke?id={token.id}",
        *("/", "/kiosk", "/live", "/access", "/audit", "/customers", "/customers?offset=9900"),
        *(
            "/customers?search=nobody",
            "/customers/100000",
            "/calls",
            f"/calls?before={middle.serial}",
        ),
        *(
            "/calls?customer=100000&decision=accept&reason=reused",
            f"/calls?until={middle.at:%Y-%m-%d}",
        ),
        # These match nothing, or nearly everything.
        *("/calls?reason=reused", "/calls?decision=accept&line=browser", "/calls?line=sip"),
        *("/customers?search=account+made", "/customers?search=100000", "/customers?only=no_pin"),
        *("/customers/100000/edit", "/import", "/codes", "/groups", "/audit?words=nobody"),
        *(f"/calls/{middle.serial}", "/alerts", "/reference", f"/reports?day={middle.at:%Y-%m-%d}"),
        f"/reports?day={middle.at:%Y-%m-%d}&week=true",
        *("/healthz", "/metrics", "/api/customers", "/api/calls?limit=1000"),
        f"/api/calls/{middle.call}",
        # Last, because the first visit sets the doctor reading every voiceprint.
        *("/health", "/health?period=month", "/health/findings"),
    ]


def timed(web, name, requests):
    """Print the median and the most of the time and of the server's CPU, the first included."""
    times, cpu = [], []
    for request in requests:
        used, began = sum(web.server.cpu_times()[:2]), time.perf_counter()
        request().raise_for_status()
        times.append(1000 * (time.perf_counter() - began))
        cpu.append(1000 * (sum(web.server.cpu_times()[:2]) - used))
    figures = (f"{of(each):8.0f}" for each in (times, cpu) for of in (statistics.median, max))
    print(f"{name[:48]:50}", *figures, sep="", flush=True)
    return max(times)


def time_uploads(web):
    studio = io.BytesIO()
    samples = read_audio(TAKES[5]).at(96_000)[:, None].repeat(2, axis=1)
    soundfile.write(studio, samples, 96_000, "FLOAT", format="WAV")
    for take in TAKES[5].read_bytes(), studio.getvalue():
        post = [lambda t=take: web.post("/api/customers/100001/verify", files={"take": t})]
        web.post("/api/customers/100001/unlock")
        timed(web, f"verify, {len(take) >> 10} kB", post * 4)  # any more would be locked out
    takes = [("takes", take.read_bytes()) for take in TAKES[:5]]
    enrol = [lambda: web.post("/api/customers/1/enrol?replace=true", files=takes)]
    timed(web, "enrol, five takes", enrol * 3)
    time_digits(web, "/api/customers/2")


def time_digits(web, customer):
    owner = Person.synthetic("owner")

    def wav(digits=""):
        write_audio(file := io.BytesIO(), audio(owner.say(digits)).samples)
        return file.getvalue()

    def claims():
        for _ in range(3):  # as many as the owner has fresh takes for
            digits = web.post(f"{customer}/challenge").json()["digits"]
            files = {"take": wav(), "digits": wav(digits)}
            yield partial(web.post, f"{customer}/verify", files=files)

    files = [("takes", wav()) for _ in range(5)] + [("digits", wav(s)) for s in ENROLMENT_DIGITS]
    upload = {"files": files, "data": {"said": ENROLMENT_DIGITS}}
    timed(
        web,
        "enrol, with digits",
        [lambda: web.post(f"{customer}/enrol?replace=true", **upload)] * 3,
    )
    timed(web, "challenge", [lambda: web.post(f"{customer}/challenge")] * 3)
    web.post(f"{customer}/unlock")  # those went unanswered
    timed(web, "verify, with digits", claims())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--customers", type=int, default=10_000)
    parser.add_argument("--calls", type=int, default=1_000_000)
    parser.add_argument("--home", type=Path, help="keep the store here, to use it again")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, Home(args.home or scratch) as home:
        if not home.database_file.exists():
            fill(home, args.customers, args.calls)
        freshen(home)
        paths = addresses(home, args.calls)
        with signed_in(home) as web:
            print(f"{'ms':50}{'median':>8}{'slowest':>8}{'CPU':>8}{'most':>8}")
            time_uploads(web)
            timed(
                web, "/calls.csv?customer=100000", [lambda: web.get("/calls.csv?customer=100000")]
            )
            slowest = max(
                timed(web, path, [lambda path=path: web.get(path)] * ROUNDS) for path in paths
            )
    print(f"The slowest page took {slowest:.0f} ms; the target is {TARGET_MS}.")


if __name__ == "__main__":
    main()
