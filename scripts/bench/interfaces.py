"""Time each command and the Python API, on small and large inputs.

    python -m scripts.bench.interfaces [--peer PYTHON]

PYTHON is that of an environment with Resemblyzer, to time one whole claim beside it. Each figure
is the best of several runs on the wall clock. The HTTP API is timed by scripts.bench.web.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import count
from pathlib import Path

import numpy as np
import soundfile

from scripts.rigs.needs import need_speech
from scripts.rigs.voices import ENROLMENT_DIGITS, Person, audio, real, saved
from voiceline import Customers, Home, Verifier, replay
from voiceline.dsp.audio import RATE, Audio, silence
from voiceline.dsp.files import write_audio
from voiceline.dsp.signalling.tones import key_tones

VOICELINE = Path(sys.executable).with_name("voiceline")
fresh = map(str, count(10**9))


def timed(what: str, work: Callable[[], object], runs: int = 5, against: float = 0) -> float:
    def once() -> float:
        began = time.perf_counter()
        work()
        return time.perf_counter() - began

    seconds = min(once() for _ in range(runs))
    ratio = f"{seconds / against:6.2f}x" if against else ""
    print(f"{what:52}{1000 * seconds:9.1f} ms {ratio}", flush=True)
    return seconds


def run(*command: object) -> None:
    done = subprocess.run([*map(str, command)], capture_output=True, text=True)
    assert done.returncode in (0, 1), done.stderr


def command(what: str, *args: object, **options: float) -> None:
    timed(f"voiceline {what}", lambda: run(VOICELINE, *args), **options)


def main(folder: Path, peer: str | None) -> None:
    os.environ["VOICELINE_HOME"] = str(folder / "home")
    takes = [saved(folder / f"{n}.wav", take) for n, take in enumerate(real(1, "fudan/english"))]
    studio, short, long = folder / "studio.flac", folder / "short.wav", folder / "long.wav"
    waited = Audio(np.r_[silence(55), audio(real(1, "fudan/english")[6]).samples], RATE).at(48_000)
    soundfile.write(studio, np.c_[waited, waited], 48_000)
    for path, pause in (short, 1), (long, 3000):
        write_audio(path, np.r_[key_tones("1#"), silence(pause), audio(real(2)[0]).samples])
    enrol, trial = folder / "enrol.csv", folder / "trial.csv"
    enrol.write_text("customer,file\n" + "".join(f"1,{take}\n" for take in takes[:5]))
    trial.write_text(f"customer,file\n1,{takes[5]}\n")
    lists = "--enrol", enrol, "--trials", trial, "--out", folder / "scores.csv"
    run(VOICELINE, "enrol", "1", *takes[:5])

    numpy = timed('python -c "import numpy"', lambda: run(sys.executable, "-c", "import numpy"), 15)
    command("--help", "--help", runs=15, against=numpy)
    command("customer list", "customer", "list", runs=15, against=numpy)
    theirs = peer and timed(
        "peer.py, one claim", lambda: run(peer, need_speech() / "peer.py", *lists), 3
    )
    unused = iter(takes[7:])
    timed("voiceline verify", lambda: run(VOICELINE, "verify", "1", next(unused)), against=theirs)
    command("verify, a minute of 48 kHz stereo", "verify", "1", studio, runs=3)
    command("enrol, 5 takes", "enrol", "2", "--replace", *takes[:5])
    person = Person.real(1)
    phrases = [saved(folder / f"phrase {n}.wav", person.say()) for n in range(5)]
    strings = {said: saved(folder / f"{said}.wav", person.say(said)) for said in ENROLMENT_DIGITS}
    labelled = [f"{said}={path}" for said, path in strings.items()]
    command("enrol, with digits", "enrol", "3", "--replace", *phrases, "--digits", *labelled)
    command("challenge", "challenge", "3")
    command("score, 1 trial", "score", *lists, runs=3)
    for name, path in ("a call", short), ("50 minutes", long):
        command(f"replay, {name}", "replay", path, runs=3)
        command(f"dtmf, {name}", "dtmf", path, runs=3)
    command("doctor", "doctor", runs=3)
    command("demo", "demo", runs=3)

    with Home() as home:
        verifier, customers = Verifier(home), Customers(home)
        customers.unlock("1")
        timed("Verifier.enrol, 5 takes", lambda: verifier.enrol(next(fresh), takes[:5]))
        timed(
            "Verifier.enrol, with digits",
            lambda: verifier.enrol(next(fresh), phrases, digits=strings),
        )
        timed("Verifier.verify", lambda: verifier.verify("1", next(unused)))
        timed("replay, a call", lambda: replay(home, short))
        timed("Customers.add", lambda: customers.add(next(fresh)))

    for size in 10_000, 100_000:
        os.environ["VOICELINE_HOME"] = str(folder / f"home of {size}")
        (people := folder / "people.csv").write_text(
            "id,name\n" + "".join(f"{n:06},Desk {n}\n" for n in range(size))
        )
        command(f"customer import, {size:,}", "customer", "import", people, runs=1)
        for action in "list", "export":
            command(f"customer {action}, {size:,}", "customer", action, runs=2)
        command(f"customer show, among {size:,}", "customer", "show", "000007", runs=2)
        command(f"backup, {size:,}", "backup", folder / f"backup of {size}", runs=1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", metavar="PYTHON")
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), parser.parse_args().peer)
