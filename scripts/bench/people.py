"""How long a staff list takes to import, and then to keep in step with.

    python -m scripts.bench.people [PEOPLE]

Each figure is the CPU time of one whole command, the best of three. It exits with 1 if any update
takes three times as long as the first import.
"""

import os
import resource
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from scripts.rigs.server import COMMAND

RUNS, LIMIT = 3, 3
IN_STEP = "--update", "--suspend-missing"


def staff(ids, renamed=lambda id: False):
    rows = (f"{id:07},Teléfono,{id}{' bis' * renamed(id)},Floor {id % 9}\n" for id in ids)
    return "id,first name,last name,note\n" + "".join(rows)


def seconds(home, path, options, expected):
    def used():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    command, began = [*COMMAND, "customer", "import", path, *options], used()
    env = os.environ | {"VOICELINE_HOME": str(home)}
    done = subprocess.run(command, env=env, capture_output=True, text=True, check=True)
    assert expected in done.stdout.splitlines()[-1], done.stdout[-200:]
    return used() - began


def main(count):
    some = count // 20
    turnover = staff(range(some, count + some), lambda id: id < 2 * some)
    cases = {
        "first import": (staff(range(count)), (), f"imported {count}"),
        "update, nothing new": (staff(range(count)), IN_STEP, f"{count} unchanged"),
        "update, 5 % each added, changed and gone": (
            turnover,
            IN_STEP,
            f"{some} added, {some} changed, {some} suspended",
        ),
        "update, every name changed": (
            staff(range(count), lambda id: True),
            IN_STEP,
            f"{count} changed",
        ),
    }
    best = dict.fromkeys(cases, float("inf"))
    for _ in range(RUNS):
        with TemporaryDirectory() as folder:
            first, path = Path(folder, "first"), Path(folder, "staff.csv")
            # Making the store is no part of an import.
            env = os.environ | {"VOICELINE_HOME": str(first)}
            subprocess.run([*COMMAND, "customer", "list"], env=env, capture_output=True, check=True)
            for name, (text, options, expected) in cases.items():
                path.write_text(text, "utf-8")
                home = shutil.copytree(first, Path(folder, name)) if options else first
                best[name] = min(best[name], seconds(home, path, options, expected))
    for name, taken in best.items():
        print(f"{name:42} {taken:5.2f} s  {taken / best['first import']:.2f} times")
    return max(best.values()) >= LIMIT * best["first import"]


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 100_000))
