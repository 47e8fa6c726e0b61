"""This version beside release 0.1.0 and CAM++: a claim, a call in progress, and the first start.

    git worktree add ../release 8fab574
    python -m scripts.bench.release ../release [--campp PYTHON] [--calls 200]

PYTHON is that of the environment which ../shared/speech/campp.py describes. Both versions run in
this environment, and judge the same files. Each runs its own benchmark of AudioSocket calls, in
which 0.1.0 asks for no digits. `--calls 0` leaves those out.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from scripts.bench.claim import ENROLMENT, claims_with_digits, peers_cost, write_takes
from scripts.bench.tables import row, table
from scripts.rigs.needs import SHARED

ROUNDS = 3

CLAIMS = f"""
import pathlib, sys, tempfile, time
api, people = __import__(sys.argv[1]), [own.split("|") for own in sys.argv[2:]]
with tempfile.TemporaryDirectory() as folder, api.Home(pathlib.Path(folder)) as home:
    verifier = api.Verifier(home)
    for n, own in enumerate(people):
        verifier.enrol(str(n), own[:{ENROLMENT}])
    first, *claims = [(str(n), take) for n, own in enumerate(people) for take in own[{ENROLMENT}:]]
    verifier.verify(*first)
    start = time.process_time()
    for claim in claims:
        verifier.verify(*claim)
    print(1000 * (time.process_time() - start) / len(claims))
"""


class Version(NamedTuple):
    checkout: Path
    package: str
    calls_benchmark: str
    scratch: Path

    def python(self, *words):
        own = {"NUMBA_CACHE_DIR": self.scratch / "cache", "VOICELINE_HOME": self.scratch / "home"}
        env = os.environ | own | {"OPENBLAS_NUM_THREADS": "1"}
        options = {"cwd": self.checkout, "env": env, "capture_output": True, "text": True}
        done = subprocess.run([sys.executable, *words], **options)
        assert not done.returncode, done.stderr
        return done.stdout

    def first_start(self):
        """Seconds by the clock, and of CPU."""
        began, before = time.perf_counter(), sum(os.times()[2:4])
        self.python("-m", self.package, "doctor")
        return time.perf_counter() - began, sum(os.times()[2:4]) - before

    def claim(self, people):
        files = ("|".join(map(str, own)) for own in people)
        return float(self.python("-c", CLAIMS, self.package, *files))

    def calls(self, count):
        """Each one's per cent of a core, and the 99th percentile of the wait for a verdict."""
        said = self.python(
            "-m", *self.calls_benchmark.split(), "--calls", str(count), "--seconds", "10"
        )
        return [re.search(figure, said)[1] for figure in (r"(\S+) % of a", r"percentile (\d+)")]


def main(scratch, options):
    # 0.1.0 looks for the corpora beside itself.
    copy = shutil.copytree(
        options.release, scratch / "release", ignore=shutil.ignore_patterns(".*")
    )
    (scratch / "shared").symlink_to(SHARED)
    versions = (
        Version(
            Path(__file__).parents[2], "voiceline", "scripts.bench.calls --no-pin", scratch / "new"
        ),
        Version(copy, "ivr", "scripts.bench_calls", scratch / "old"),
    )
    table("Side by side", "This version | 0.1.0 | CAM++")
    clock, cpu = zip(*(version.first_start() for version in versions), strict=True)
    row("The first start, s", *clock, "")
    row("The first start, s of CPU", *cpu, "")

    def campp(files, each=1):
        return each * peers_cost(options.campp, "campp", files) if options.campp else ""

    *people, _ = write_takes(scratch)
    rounds = [[version.claim(people) for version in versions] for _ in range(ROUNDS)]
    takes = [take for own in people for take in own[ENROLMENT:]]
    row("A claim on the phrase, ms of CPU", *map(min, zip(*rounds, strict=True)), campp(takes))
    cost, _, takes = claims_with_digits(scratch)
    row("A claim with digits, ms of CPU", cost, "", campp(takes, 2))

    if options.calls:
        shares, waits = zip(*(version.calls(options.calls) for version in versions), strict=True)
        row(f"One of {options.calls} calls, % of a core", *shares, "")
        row("Its wait for a verdict, 99th percentile, ms", *waits, "")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("release", type=Path, help="a checkout of 0.1.0")
    parser.add_argument("--campp", metavar="PYTHON")
    parser.add_argument("--calls", type=int, default=200, help="calls at once")
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), parser.parse_args())
