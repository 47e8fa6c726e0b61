"""Ways to drive the product as its users do."""

import asyncio
import json
import queue
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from voiceline.dsp.simulation.linemodel import LineModel
from voiceline.hardware.simulation.caller import Caller
from voiceline.hardware.simulation.loopback import Loopback
from voiceline.store.schema import metadata

COMMAND = [sys.executable, "-m", "voiceline"]
PATIENCE = 240  # seconds; a first run compiles the kernels on a busy machine

on_both_databases = pytest.mark.parametrize("database", ["sqlite", "postgresql"], indirect=True)


class Clock:
    """Stands still until a test moves it, so that no slow machine can outlast a lock-out."""

    def __init__(self):
        self._now = datetime.now(UTC)

    def __call__(self):
        return self._now

    def advance(self, **time):
        self._now += timedelta(**time)


def voiceline(*args, **options):
    """Run a command in its own process."""
    command = [*COMMAND, *map(str, args)]
    return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, **options)


def script(name, *args):
    """The output of one of the project's scripts, which must succeed."""
    command, root = [sys.executable, "-m", f"scripts.{name}", *args], Path(__file__).parents[1]
    done = subprocess.run(command, cwd=root, capture_output=True, text=True, timeout=PATIENCE)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def phone(service, *moves, seed=0):
    """Place a call over the loopback line, and give its verdict."""
    return asyncio.run(service.answer(Loopback(Caller(moves, LineModel(), seed))))


def free_port(kind=socket.SOCK_STREAM):
    with socket.socket(type=kind) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Server:
    """A `voiceline serve --json` process."""

    def __init__(self, *args, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        self.process = subprocess.Popen([*COMMAND, "serve", "--json", *args], **pipes, **options)
        self.log = []
        self._verdicts = queue.Queue()
        self._logged = threading.Condition()
        for reader in self._read_verdicts, self._read_log:
            threading.Thread(target=reader, daemon=True).start()

    def verdict(self):
        """That of the next call to end."""
        return json.loads(self._verdicts.get(timeout=PATIENCE))

    def wait_for_log(self, words):
        """The first line of the log that has these words."""

        def found():
            return next((line for line in self.log if words in line), None)

        with self._logged:
            self._logged.wait_for(lambda: found() or self.process.stderr.closed, PATIENCE)
        assert found(), f"no {words!r} in the log:\n{''.join(self.log)}"
        return found()

    def _read_verdicts(self):
        with self.process.stdout as lines:
            for line in lines:
                self._verdicts.put(line)

    def _read_log(self):
        for line in self.process.stderr:
            with self._logged:
                self.log.append(line)
                self._logged.notify_all()
        with self._logged:
            self.process.stderr.close()
            self._logged.notify_all()


@contextmanager
def serving(*args, **options):
    server = Server(*map(str, args), **options)
    try:
        server.wait_for_log("ready for calls")
        yield server
    finally:
        server.process.kill()
        server.process.wait()


def dump(home):
    """Every row in the store."""
    with home.store.reading() as tx:
        return {
            name: sorted(map(tuple, tx.sql.execute(table.select())), key=repr)
            for name, table in metadata.tables.items()
        }
