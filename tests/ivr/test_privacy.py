import base64
import json
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from scripts.rigs.voices import audio, synthetic
from tests.helpers import dump, on_both_databases, phone, voiceline
from voiceline import Customers, Home, InputError, Settings, Verifier
from voiceline.ivr.admin.access import Access
from voiceline.ivr.admin.backup import back_up, restore, rotate_key
from voiceline.ivr.admin.expiry import expire
from voiceline.ivr.calls.service import Service
from voiceline.ivr.settings import changed
from voiceline.store import calls
from voiceline.store.schema import metadata


@pytest.fixture
def used(verifier, home):
    """A home whose one customer has a voiceprint, a recorded call and a new code."""
    home.settings = changed(home.settings, record_calls=True)
    assert phone(Service(home), "007#", synthetic("owner")[5]).accepted
    Customers(home).new_code("007")
    return home


def accepts(home, take=6):
    return Verifier(home).verify("007", audio(synthetic("owner")[take])).accepted


def sealed_values(home):
    tables = [table for table in metadata.sorted_tables if "sealed" in table.c]
    with home.store.reading() as tx:
        return [row.sealed for table in tables for row in tx.sql.execute(table.select())]


def on_disk(home, values):
    """Whether any stretch of these values is in any file of the home."""
    disk = b"".join(path.read_bytes() for path in home.path.rglob("*") if path.is_file())
    stretches = [value[at : at + 24] for value in values for at in range(0, len(value) - 24, 999)]
    return any(stretch in disk for stretch in stretches if len(set(stretch)) > 8)


def test_nothing_of_a_voice_is_on_disk_in_the_clear(used):
    kept = json.loads(voiceline("customer", "export", "007").stdout)
    assert (len(kept["fingerprints"]), len(kept["recordings"]), len(kept["calls"])) == (6, 1, 1)
    values = map(base64.b64decode, [kept["template"], *kept["fingerprints"], *kept["recordings"]])
    assert not on_disk(used, values)


def test_deleting_a_customer_leaves_nothing_of_them_on_disk_while_the_service_runs(used):
    values = sealed_values(used)
    assert accepts(used)
    values += sealed_values(used)
    assert on_disk(used, values)
    assert voiceline("customer", "delete", "007").returncode == 0
    assert not on_disk(used, values)
    with used.store.reading() as tx:
        assert [verdict.customer for verdict in calls.search(tx)] == [None, None]


def test_a_customer_deleted_in_mid_call_leaves_no_recording(used):
    def delete_once_judged(call):
        if call.verdict.takes and Customers(used).search():
            Customers(used).delete("007")

    service = Service(used)
    service.watchers.append(delete_once_judged)
    assert phone(service, "007#", synthetic("owner")[6][:2500], None).takes == 1
    assert sealed_values(used) == []


def test_a_restore_revives_no_revoked_token(used, tmp_path):
    secret = Access(used).add_token("pbx", "verdicts")
    back_up(used, tmp_path / "backup")
    Access(used).revoke("pbx")
    restore(used, tmp_path / "backup", replace=True)
    assert Access(used).find(secret) is None


@on_both_databases
def test_a_new_key_seals_everything_and_a_running_node_follows(used, tmp_path):
    back_up(used, tmp_path / "backup")
    before, old_key = sealed_values(used), used.key_file.read_text()
    with Home(used.path) as operator:
        rotate_key(operator)
    assert not set(before) & set(sealed_values(used))
    assert not on_disk(used, before)
    assert accepts(used)

    new_key = used.key_file.read_text().removeprefix(old_key)
    (tmp_path / "old key").write_text(old_key)
    used.key_file.write_text(new_key)
    used.close()
    assert len(Customers(used).export("007")["recordings"]) == 1
    restore(used, tmp_path / "backup", tmp_path / "old key", replace=True)
    assert used.key_file.read_text() == new_key
    assert accepts(used)


@on_both_databases
def test_backup_and_restore_work_while_claims_are_made(used, tmp_path):
    stranger, verifier = audio(synthetic("stranger")[0]), Verifier(used)
    with ThreadPoolExecutor(2) as pool:
        claims = [pool.submit(verifier.verify, "999", stranger) for _ in range(60)]
        back_up(used, tmp_path / "backup")
        Customers(used).delete("007")
        restore(used, tmp_path / "backup")
    assert {claim.result().reason for claim in claims} == {"unknown_customer"}
    assert accepts(used)


def test_a_backup_restores_whole_into_a_new_home_but_only_with_its_key(used, tmp_path):
    assert voiceline("backup", tmp_path / "backup").returncode == 0
    with Home(tmp_path / "new") as new:
        with pytest.raises(InputError, match="key"):
            restore(new, tmp_path / "backup")
        restore(new, tmp_path / "backup", used.key_file)
        assert Customers(new).export("007") == Customers(used).export("007")
        assert accepts(new)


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
        ("007 has a damaged", "restore", tmp_path / "rotten", "--replace"),
        ("part of the home", "customer", "export", "--out", used.database_file),
        ("part of the home", "customer", "export", "--out", used.key_file),
        ("exists", "backup", tmp_path / "backup"),
    ]:
        result = voiceline(*command)
        assert (result.returncode, cause in result.stderr) == (2, True), result.stderr
    assert dump(used) == before


def test_one_command_copies_a_home_into_postgresql(used, new_postgres_database):
    url = new_postgres_database()
    assert voiceline("copy-to", url).returncode == 0
    with Home(used.path, Settings(database_url=url)) as copy:
        assert dump(copy) == dump(used)
        assert accepts(copy)
    assert voiceline("copy-to", url).returncode == 2


@on_both_databases
def test_recordings_go_after_30_days_and_voiceprints_after_three_idle_years(used, clock):
    def after(days):
        clock.advance(days=days)
        return expire(used, trust_clock=True)

    assert [after(29), after(2), after(1000)] == [(0, 0), (0, 1), (0, 0)]
    assert accepts(used)
    assert [after(1090), after(10)] == [(0, 0), (1, 0)]
    assert sealed_values(used) == []


def test_the_hourly_round_erases_on_time(used, clock):
    clock.advance(days=-9999)
    expire(used)  # a round under a clock that was not yet set
    clock.advance(days=9999)
    erased = []
    for _ in range(31):
        clock.advance(days=1)
        erased.append(expire(used))
    assert erased == [(0, 0)] * 30 + [(0, 1)]


def test_a_clock_that_jumps_ahead_accepts_nobody_and_erases_nothing(used, clock):
    clock.advance(days=3650)
    assert expire(used) == (0, 0)
    assert Verifier(used).verify("007", audio(synthetic("owner")[6])).reason == "expired"
    clock.advance(days=-3650)
    assert accepts(used)
