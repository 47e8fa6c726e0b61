"""How long claims wait while another process rotates the key, backs up and restores.

    python -m scripts.bench.upkeep [CUSTOMERS]

Each customer has a copy of one synthetic voiceprint, 105 fingerprints and 100 calls in the log.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from uuid import uuid4

from scripts.rigs.postgres import postgres_server
from scripts.rigs.server import COMMAND
from scripts.rigs.voices import audio, synthetic
from voiceline import FaultError, Home, Verifier
from voiceline.store import customers, fingerprints, schema
from voiceline.store.templates import voiceprints

CALL = {"line": "sip", "kind": "verify", "decision": "accept", "reason": "match", "takes": 1}


def fill(home: Home, size: int) -> None:
    Verifier(home).enrol("0", [audio(take) for take in synthetic("owner")[:5]])
    with home.store.writing(long=True) as tx:
        voiceprint, heard, now = voiceprints.find(tx, "0"), fingerprints.of(tx, "0")[0], home.now()
        for id in map(str, range(1, size)):
            customers.add(tx, [(id, "", "")], now)
            voiceprints.add(tx, voiceprint._replace(customer=id), now, consent="", phrase="")
            sealed = tx.vault.seal(heard.data, schema.fingerprints.name, id)
            row = {"customer": id, "factor": "phrase", "kind": "owner", "sealed": sealed}
            tx.sql.execute(schema.fingerprints.insert(), [row] * 105)
            call = CALL | {"customer": id, "at": now, "factors": ("phrase",)}
            tx.sql.execute(
                schema.calls.insert(), [call | {"call": uuid4().hex} for _ in range(100)]
            )


def claims_during(home: Home, *command: object) -> str:
    verifier, take = Verifier(home), audio(synthetic("stranger")[0])
    began, waits, faults = time.perf_counter(), [], 0
    with subprocess.Popen([*COMMAND, *map(str, command)], stdout=subprocess.DEVNULL) as job:
        while job.poll() is None:
            start = time.perf_counter()
            try:
                verifier.verify(str(len(waits) % 100), take)
            except FaultError:
                faults += 1
            waits.append(time.perf_counter() - start)
            time.sleep(0.1)
    assert job.returncode == 0
    took = time.perf_counter() - began
    return f"{took:.0f} s; {len(waits)} claims, {faults} faults, the slowest {max(waits):.2f} s"


def main(size: int = 2000) -> None:
    with postgres_server() as new_database:
        for name, url in ("SQLite", None), ("PostgreSQL", new_database()):
            with tempfile.TemporaryDirectory() as folder:
                os.environ["VOICELINE_HOME"] = folder
                os.environ |= {"VOICELINE_DATABASE_URL": url} if url else {}
                backup = Path(folder, "backup")
                with Home() as home:
                    fill(home, size)
                    for command in (
                        ["rotate-key"],
                        ["backup", backup],
                        ["restore", backup, "--replace"],
                        ["customer", "delete", size - 1],
                    ):
                        print(name, command[0], claims_during(home, *command), flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
