import os
import resource
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from scripts.rigs.voices import audio, saved, synthetic
from tests.helpers import PATIENCE, dump, phone, script, voiceline
from voiceline import FaultError, Verifier
from voiceline.ivr.calls.service import Service
from voiceline.store import database

ROOT = Path(__file__).parents[2]


@pytest.mark.slow
def test_kills_at_random_moments_lose_nothing_and_leave_nothing_half_written():
    assert script("soak.kills", "45").startswith("45 kills lost nothing")


@pytest.mark.slow
def test_a_short_soak_of_calls_leaks_nothing():
    assert script("soak.calls", "200").endswith("flat, with every verdict right\n")


@pytest.mark.slow
def test_a_full_disk_is_a_fault_and_never_an_accept(verifier, home, tmp_path):
    take = saved(tmp_path / "take.wav", synthetic("owner")[5])
    assert voiceline("verify", "007", saved(tmp_path / "warm.wav", synthetic("owner")[6])).stdout
    before = dump(home)

    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    result = voiceline("verify", "007", take, preexec_fn=fill_disk)
    assert (result.returncode, result.stdout) == (3, "")
    assert result.stderr.startswith("voiceline: fault: the store failed: disk")
    assert dump(home) == before
    assert voiceline("verify", "007", take).returncode == 0


@pytest.mark.settings(challenge=False)
def test_a_locked_database_is_a_fault_and_never_an_accept(verifier, home, monkeypatch):
    monkeypatch.setattr(database, "PATIENCE", 0.05)
    home.close()
    service, take = Service(home), synthetic("owner")[5]
    with closing(sqlite3.connect(home.database_file)) as other:
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(FaultError, match="locked"):
            verifier.verify("007", audio(take))
        assert phone(service, "007#", take).reason == "fault"
    assert phone(service, "007#", take).accepted


def test_a_clock_that_was_never_set_enrols_nobody(home, clock):
    clock.advance(days=-365 * 50)
    with pytest.raises(FaultError, match="the clock says"):
        Verifier(home).enrol("1", [audio(take) for take in synthetic("owner")[:3]])


@pytest.mark.slow
def test_an_install_with_nowhere_to_cache_its_kernels_still_works(tmp_path):
    # Even root cannot make a folder where a file is.
    shutil.copytree(
        ROOT / "dsp", tmp_path / "voiceline/dsp", ignore=shutil.ignore_patterns("__py*")
    )
    (tmp_path / "voiceline/__init__.py").touch()
    for package in list(tmp_path.rglob("__init__.py")):
        (blocked := package.with_name("__pycache__")).touch()
    nowhere = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    program = "from voiceline.dsp.signalling import dtmf, tones\n"
    program += "print(dtmf.decode_keys(tones.key_tones('7'))[0].key)"
    output = subprocess.check_output(
        [sys.executable, "-c", program], cwd=tmp_path, env=os.environ | nowhere, timeout=PATIENCE
    )
    assert output == b"7\n"
