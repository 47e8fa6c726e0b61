"""Time each feature as a command, in Python, over HTTP and on a line, small and large.

    python -m scripts.bench.interfaces [small] [large]

Each figure is in ms by the wall clock, and is the best of a few runs with real speech. A line's is
a whole simulated call, with its caller. scripts.bench.web times the console's pages.
"""

import argparse
import os
import subprocess
import tempfile
import time
from datetime import timedelta
from functools import partial
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np

from scripts.bench.evaluate import SPEECH, multiply
from scripts.bench.tables import row, table
from scripts.bench.web import fill, signed_in
from scripts.rigs.server import COMMAND
from scripts.rigs.voices import CLEAR_SPEAKER, ENROLMENT_DIGITS, Person, by_ear, saved
from voiceline import Calls, Customers, Home, Simulator, Verifier, calibrate, explain, replay
from voiceline.dsp.audio import silence
from voiceline.dsp.files import read_take, write_audio
from voiceline.dsp.signalling.tones import key_tones
from voiceline.ivr.evaluation.corpus import read_corpus

RUNS, PIN = 3, "739204"
SCENARIO = Path(__file__).parents[2] / "examples/simulation/first.toml"


class Size(NamedTuple):
    customers: int
    calls: int
    """In a month."""

    recording: int
    """Seconds."""


SIZES = {"small": Size(10, 100, 5), "large": Size(10_000, 500_000, 3000)}
fresh = map(str, count(10**9))


def best(way, runs=RUNS):
    """A way gets ready, untimed, and gives the work to be timed."""

    def once():
        work, began = way(), time.perf_counter()
        work()
        return 1000 * (time.perf_counter() - began)

    return f"{min(once() for _ in range(runs)):,.1f}" if way else ""


def just(*call, **options):
    return lambda: partial(*call, **options)


def feature(name, command=None, python=None, http=None, line=None, runs=RUNS):
    row(name, *(best(way, runs) for way in (command, python, http, line)))


def run(*words, stdin=None):
    done = subprocess.run([*COMMAND, *map(str, words)], input=stdin, capture_output=True, text=True)
    assert not done.returncode, done.stdout + done.stderr


def post(web, path, **options):
    return web.post(path, **options).raise_for_status()


def accepted(verdict):
    assert verdict["decision"] == "accept", verdict


def time_claims(folder, home, web, simulator, pin):
    """Every claim is a new customer's first, so that its takes are fresh and it is accepted."""
    verifier, flag, form = Verifier(home), ["--pin"] * bool(pin), {"pin": pin} if pin else {}
    owner, keyed = Person.real(CLEAR_SPEAKER), [f"{pin}#"] * bool(pin)
    takes = [saved(folder / f"{n}.wav", owner.say()) for n in range(5)]
    strings = {said: saved(folder / f"{said}.wav", owner.say(said)) for said in ENROLMENT_DIGITS}
    labelled = [f"{said}={path}" for said, path in strings.items()]
    uploads = [("takes", path.read_bytes()) for path in takes]
    uploads += [("digits", path.read_bytes()) for path in strings.values()]
    also = " and a PIN" if pin else ""

    def enrol(id):
        verifier.enrol(id, takes, digits=strings, pin=pin)
        return id

    def enrol_by_telephone():
        code, me = Customers(home).add(id := next(fresh)).digits, Person.real(CLEAR_SPEAKER)
        steps = "*", f"{id}#", f"{code}#", "1", *by_ear(me.say, 11), *keyed, *keyed
        return lambda: enrolled(simulator.call(*steps).verdict)

    def claim(work):
        def way():
            id, me = enrol(next(fresh)), Person.real(CLEAR_SPEAKER)
            for said in [""] * len(takes) + list(strings):
                me.say(said)
            take = saved(folder / "take.wav", me.say())
            return partial(
                work, id, take, saved(folder / "said.wav", me.say(verifier.challenge(id)))
            )

        return way

    def call():
        simulator.enrol(id := next(fresh), me := Person.real(CLEAR_SPEAKER), pin=pin)
        steps = f"{id}#", *by_ear(me.say, 2), *keyed
        return lambda: accepted(simulator.call(*steps).verdict.as_json())

    def upload(id, take, said):
        files = {"take": take.read_bytes(), "digits": said.read_bytes()}
        accepted(post(web, f"/api/customers/{id}/verify", files=files, data=form).json())

    feature(
        f"Enrol with digits{also}",
        just(lambda: run("enrol", next(fresh), *takes, *flag, "--digits", *labelled, stdin=pin)),
        just(lambda: enrol(next(fresh))),
        just(
            lambda: post(
                web,
                f"/api/customers/{next(fresh)}/enrol",
                files=uploads,
                data={"said": ENROLMENT_DIGITS} | form,
            )
        ),
        enrol_by_telephone,
    )
    feature(
        f"A claim with digits{also}",
        claim(lambda id, take, said: run("verify", id, take, "--digits", said, *flag, stdin=pin)),
        claim(
            lambda id, take, said: accepted(
                verifier.verify(id, take, digits=said, pin=pin).as_json()
            )
        ),
        claim(upload),
        call,
    )
    return enrol(next(fresh)), saved(folder / "take.wav", owner.say())


def enrolled(verdict):
    assert verdict.decision == "enrolled", verdict


def time_voices(folder, home, web, size, id, take):
    def unlocked(*call):
        """Each challenge goes unanswered, which counts as a failure."""

        def way():
            Customers(home).unlock(id)
            return partial(*call)

        return way

    feature(
        "Challenge",
        unlocked(run, "challenge", id),
        unlocked(Verifier(home).challenge, id),
        unlocked(post, web, f"/api/customers/{id}/challenge"),
    )
    page = folder / "page.html"
    feature("Explain", just(run, "explain", id, take, "--out", page), just(explain, home, id, take))
    call, phrase = folder / "call.wav", read_take(take)
    write_audio(call, np.r_[key_tones(f"{id}#"), silence(size.recording - 4), phrase])
    feature("Replay", just(run, "replay", call), just(replay, home, call))
    feature("Simulate four calls", just(run, "simulate", SCENARIO))


def time_upkeep(folder, home, web, size):
    staff, calls, customers = folder / "staff.csv", Calls(home), Customers(home)

    def changed_list(work):
        def way():
            note = next(fresh)
            rows = (
                f"{100_000 + n},Account {n},{note * (n % 20 == 0)}\n" for n in range(size.customers)
            )
            staff.write_text("id,name,note\n" + "".join(rows))
            return work

        return way

    feature(
        "Update from a list, 5 % changed",
        changed_list(lambda: run("customer", "import", staff, "--update")),
        changed_list(lambda: customers.import_list(staff, update=True)),
        changed_list(
            lambda: post(web, "/api/import?update=true", files={"file": staff.read_bytes()})
        ),
    )
    feature(
        "Suspend",
        just(run, "customer", "suspend", "100001"),
        just(customers.suspend, "100002"),
        just(post, web, "/api/customers/100003/suspend"),
    )
    customers.import_list(("id\n" + "".join(f"{n}\n" for n in range(size.customers))).encode())
    feature(
        "Codes for all who have yet to enrol",
        just(run, "customer", "code", "--all", "--renew"),
        just(lambda: list(customers.invite_all(renew=True))),
        just(post, web, "/api/codes?renew=true"),
    )
    day = f"{home.now() - timedelta(14):%F}"
    for name, week in ("A day's report", False), ("A week's report", True):
        feature(
            name,
            just(run, "report", day, *["--week"] * week),
            just(calls.report, day, week=week),
            just(
                lambda week=week: web.get(f"/api/report?day={day}&week={week}").raise_for_status()
            ),
        )
    feature("List the customers", just(run, "customer", "list"), just(customers.search))


def main(folder, name):
    size, os.environ["VOICELINE_HOME"] = SIZES[name], str(folder / "home")
    table(
        f"{size.customers:,} customers, {size.calls:,} calls, a replay of {size.recording} s",
        "Command | Python | HTTP | Line",
    )
    with Home() as home:
        fill(home, size.customers, size.calls)
    for pin in PIN, None:
        os.environ["VOICELINE_PIN"] = str(bool(pin)).lower()
        with Home() as home, signed_in(home) as web, Simulator(home) as simulator:
            id, take = time_claims(folder, home, web, simulator, pin)
            if not pin:
                time_voices(folder, home, web, size, id, take)
                time_upkeep(folder, home, web, size)
    corpus = SPEECH
    if name == "large":
        (corpus := folder / "corpus").mkdir()
        multiply(corpus)
    speakers = len(read_corpus(corpus))
    ways = just(run, "calibrate", corpus), just(calibrate, corpus, home.settings)
    feature(f"Calibrate on {speakers} speakers", *ways, runs=1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sizes", nargs="*", metavar="small|large", default=list(SIZES))
    for wanted in parser.parse_args().sizes:
        with tempfile.TemporaryDirectory() as scratch:
            main(Path(scratch), wanted)
