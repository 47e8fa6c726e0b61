import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from scripts.rigs.voices import audio, synthetic
from tests.helpers import dump, on_both_databases, voiceline
from tests.store.rows import accepts, fill, unsealed
from voiceline import Customers, Home, InputError, Settings, Verifier
from voiceline.ivr.admin.backup import back_up, restore


@on_both_databases
def test_backup_and_restore_work_while_claims_are_made(used, tmp_path):
    stranger, verifier = audio(synthetic("stranger")[0]), Verifier(used)
    with ThreadPoolExecutor(2) as pool:
        claims = [pool.submit(verifier.verify, "999", stranger) for _ in range(60)]
        back_up(used, tmp_path / "backup")
        Customers(used).delete("007")
        restore(used, tmp_path / "backup", revert=["007"])
    assert {claim.result().reason for claim in claims} == {"unknown_customer"}
    assert accepts(used)


def test_a_backup_restores_whole_into_a_new_home_but_only_with_its_key(used, tmp_path):
    assert voiceline("backup", tmp_path / "backup").returncode == 0
    with Home(tmp_path / "new") as new:
        with pytest.raises(InputError, match=r"no key at .*; use --key"):
            restore(new, tmp_path / "backup")
        assert not Customers(new).search()  # which gives the new home a key of its own
        with pytest.raises(InputError, match=r"wrong key.*; use --key"):
            restore(new, tmp_path / "backup")
        restore(new, tmp_path / "backup", used.key_file)
        assert Customers(new).export("007") == Customers(used).export("007")
        assert accepts(new)


@pytest.mark.slow
def test_a_restore_overwrites_nothing_by_mistake(used, tmp_path):
    back_up(used, tmp_path / "backup")
    with closing(sqlite3.connect(tmp_path / "other")) as other:
        other.execute("CREATE TABLE recipes (name)")
    (tmp_path / "cut").write_bytes((tmp_path / "backup").read_bytes()[:150_000])
    shutil.copy(tmp_path / "backup", tmp_path / "rotten")
    with closing(sqlite3.connect(tmp_path / "rotten")) as rotten, rotten:
        rotten.execute("UPDATE voiceprints SET sealed = zeroblob(99)")
    before = dump(used)
    for cause, *command in [
        ("--replace", "restore", tmp_path / "backup"),
        ("not a store", "restore", tmp_path / "other", "--replace"),
        ("malformed", "restore", tmp_path / "cut", "--replace"),
        ("not a backup", "restore", used.key_file, "--replace"),
        ("007 has a damaged", "restore", tmp_path / "rotten", "--revert", "007"),
        ("part of the home", "customer", "export", "--out", used.database_file),
        ("part of the home", "customer", "export", "--out", used.key_file),
        ("exists", "backup", tmp_path / "backup"),
    ]:
        result = voiceline(*command)
        assert (result.returncode, cause in result.stderr) == (2, True), result.stderr
    assert dump(used) == before


def test_one_command_copies_a_home_into_postgresql(used, new_postgres_database):
    url = new_postgres_database()
    fill(used, "1")
    assert voiceline("copy-to", url).returncode == 0
    with Home(used.path, Settings(database_url=url)) as copy:
        assert dump(copy) == dump(used)
        assert accepts(copy)
    assert voiceline("copy-to", url).returncode == 2


@on_both_databases
def test_a_new_home_takes_digits_and_pins_but_no_challenge_which_may_be_spent(home, tmp_path):
    fill(home, "1")
    back_up(home, tmp_path / "backup")
    with Home(tmp_path / "new", Settings()) as new:
        assert restore(new, tmp_path / "backup", home.key_file).whole
        assert unsealed(new) == unsealed(home) | {"challenges": []}
        assert all(unsealed(home).values())
