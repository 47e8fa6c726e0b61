"""`voiceline serve` in a process of its own."""

import json
import queue
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

SEEDED = Path(__file__).with_name("seeded")
COMMAND = [sys.executable, str(SEEDED / "voiceline")]
PATIENCE = 240  # seconds; a first run compiles the kernels on a busy machine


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
