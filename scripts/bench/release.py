"""This version beside release 0.2.0 and CAM++: the first start, a claim, and every interface.

    git worktree add ../release 565fe31
    python -m scripts.bench.release ../release [--campp PYTHON] [--sizes small large]

PYTHON is that of the environment which ../shared/speech/campp.py describes. Both versions run in
this environment, and judge the same files. Each runs its own scripts.bench.interfaces.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from scripts.bench.claim import ENROLMENT, claims_with_digits, peers_cost, write_takes
from scripts.bench.interfaces import SIZES
from scripts.bench.tables import row, table
from scripts.rigs.needs import SHARED

ROUNDS = 3

CLAIMS = f"""
import pathlib, sys, tempfile, time, voiceline as api
people = [own.split("|") for own in sys.argv[1:]]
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


FILL = """
import sys, scripts.bench.web, voiceline
with voiceline.Home() as home:
    scripts.bench.web.fill(home, *map(int, sys.argv[1:]))
"""

MEASURED = """
import resource, subprocess, sys, time
began = time.perf_counter()
command = sys.executable, "-m", "voiceline", *sys.argv[1:]
subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10
print(f"{time.perf_counter() - began:.1f} s, {peak:,} MB", end="")
"""

UPKEEP = "calls --since 2000-01-01 --json", "doctor", "backup {}", "restore {} --replace"


class Version(NamedTuple):
    checkout: Path
    scratch: Path

    def python(self, *words):
        own = {"NUMBA_CACHE_DIR": self.scratch / "cache", "VOICELINE_HOME": self.scratch / "home"}
        env = os.environ | own | {"OPENBLAS_NUM_THREADS": "1", "PYTHONPATH": self.checkout / "src"}
        options = {"cwd": self.checkout, "env": env, "capture_output": True, "text": True}
        done = subprocess.run([sys.executable, *words], **options)
        assert not done.returncode, done.stderr
        return done.stdout

    def first_start(self):
        """Seconds by the clock, and of CPU."""
        began, before = time.perf_counter(), sum(os.times()[2:4])
        self.python("-m", "voiceline", "doctor")
        return time.perf_counter() - began, sum(os.times()[2:4]) - before

    def claim(self, people):
        files = ("|".join(map(str, own)) for own in people)
        return float(self.python("-c", CLAIMS, *files))

    def upkeep(self, size):
        """The time and memory of each command that goes through a whole store."""
        shutil.rmtree(self.scratch / "home")
        self.python("-c", FILL, str(size.customers), str(size.calls))
        file = self.scratch / f"backup-{size.calls}"
        return [self.python("-c", MEASURED, *each.format(file).split()) for each in UPKEEP]

    def interfaces(self, size):
        """The cells of each feature."""
        lines = self.python("-m", "scripts.bench.interfaces", size).splitlines()
        rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines)
        return {cells[0]: cells[1:] for cells in rows if cells and cells[0].strip("-")}


def main(scratch, options):
    # A checkout looks for the corpora beside itself.
    copy = shutil.copytree(
        options.release, scratch / "release", symlinks=True, ignore=shutil.ignore_patterns(".*")
    )
    (scratch / "shared").symlink_to(SHARED)
    versions = Version(Path(__file__).parents[2], scratch / "new"), Version(copy, scratch / "old")
    table("Side by side", "This version | 0.2.0 | CAM++")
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

    for size in options.sizes:
        new, old = (version.interfaces(size) for version in versions)
        table(f"{size}, in ms, with 0.2.0's in brackets", "Command | Python | HTTP | Line")
        for name in (name for name in new if name in old):
            pairs = zip(new[name], old[name], strict=True)
            row(name, *(now and f"{now} ({then})" for now, then in pairs))
        table(f"{size}, the whole store", "This version | 0.2.0")
        costs = (version.upkeep(SIZES[size]) for version in versions)
        for command, *pair in zip(UPKEEP, *costs, strict=True):
            row(command.format("FILE"), *pair)
        upgrader = versions[0]._replace(scratch=versions[1].scratch)
        row("The upgrade from 0.2.0", upgrader.python("-c", MEASURED, "calls", "--limit", "1"), "")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("release", type=Path, help="a checkout of 0.2.0")
    parser.add_argument("--campp", metavar="PYTHON")
    parser.add_argument("--sizes", nargs="*", default=list(SIZES), choices=SIZES)
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), parser.parse_args())
