import os
from uuid import uuid4

import pytest
from filelock import lock_descriptor
from sqlalchemy import text

from scripts.rigs.postgres import data_folder
from tests.helpers import on_both_databases
from tests.store.rows import claim, fill, killed_at, listening
from voiceline import Customers
from voiceline.ivr.admin.backup import back_up
from voiceline.ivr.admin.expiry import expire
from voiceline.ivr.alerts import AlertKind, raise_alert
from voiceline.store import calls, customers, postgres, rewrite
from voiceline.store import database as store_module
from voiceline.store.files import DRAFT, opened, replacing
from voiceline.store.schema import alerts

NAME = "Wilhelmina Quaternion"


def files_with(words, folder):
    return [p for p in folder.rglob("*") if p.is_file() and words.encode() in p.read_bytes()]


@on_both_databases
@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize("held_up", [False, True])
def test_a_deleted_name_and_number_leave_the_database_s_files(
    home, database, held_up, large, monkeypatch
):
    def traces():
        if database == "sqlite":
            return [files_with(words, home.path) for words in (NAME, "5550100")]
        with home.store.writing(long=True) as tx:
            tx.sql.exec_driver_sql("CHECKPOINT")
            oid = tx.sql.scalar(
                text("SELECT oid FROM pg_database WHERE datname = current_database()")
            )
        pages = data_folder(home.settings.database_url) / "base" / str(oid)
        return [files_with(words, pages) for words in (NAME, "5550100")]

    monkeypatch.setattr(store_module, "PATIENCE", 2)
    Customers(home).add("1", "Someone else")
    fill(home, "2", NAME)
    if large:
        monkeypatch.setattr(postgres, "LARGEST_REWRITE", 0)
    with home.store.writing() as tx:
        raise_alert(home, AlertKind.LOCK_OUT, "locked", calls.search(tx)[0], tx)
        tx.sql.execute(alerts.update().values(note=f"rang {NAME}"))
        tx.sql.exec_driver_sql("ANALYZE")
    assert all(traces())
    if held_up:
        with home.store.reading(long=True) as tx:  # as a backup is
            customers.search(tx)
            Customers(home).delete("2")
        assert traces()[0]
        expire(home)
    else:
        Customers(home).delete("2")
        if large:
            expire(home)
    assert traces() == [[], []]


@pytest.mark.parametrize("database", ["postgresql"], indirect=True)
def test_a_large_log_is_rewritten_once_and_loses_no_change_made_meanwhile(home, monkeypatch):
    def ask(query):
        with home.store.reading() as tx:
            return sorted(tx.sql.exec_driver_sql(query))

    def shape():
        return (
            ask("SELECT indexdef FROM pg_indexes WHERE schemaname = current_schema()"),
            ask("SELECT conname, conrelid::regclass, confrelid::regclass FROM pg_constraint"),
            ask("SELECT tgname FROM pg_trigger WHERE NOT tgisinternal"),
            ask("SELECT relacl::text FROM pg_class WHERE relname = 'calls'"),
        )

    def meanwhile(sql, cursor, statement, *_):
        if "FOR SHARE" in statement:
            claim(home, "1", uuid4().hex)
            with home.store.writing() as tx:
                tx.sql.exec_driver_sql("UPDATE calls SET takes = takes + 1")
                tx.sql.exec_driver_sql("DELETE FROM calls WHERE serial = 1")
            logs.append(ask("SELECT * FROM calls"))

    monkeypatch.setattr(postgres, "LARGEST_REWRITE", 0)
    monkeypatch.setattr(rewrite, "STEP", 2)
    for id in "12345":
        fill(home, id)
    with home.store.writing() as tx:
        tx.sql.exec_driver_sql("GRANT SELECT ON calls TO PUBLIC")
    before, logs = shape(), []
    for id in "23":
        Customers(home).delete(id)
        with listening("before_cursor_execute", meanwhile):
            expire(home)
            steps = len(logs)
            expire(home)
        assert len(logs) == steps > 1
        assert (ask("SELECT * FROM calls"), shape()) == (logs[-1], before)
        logs.clear()


@pytest.mark.parametrize(
    ("command", "moment"),
    [
        ("backup", "voiceline.store.copying.advance_serial"),
        ("backup", "os.fsync"),
        ("restore", "voiceline.store.audit.note"),
    ],
)
def test_a_killed_backup_or_restore_leaves_no_draft(home, tmp_path, monkeypatch, command, moment):
    fill(home, "1", NAME)
    (folder := tmp_path / "backups").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    back_up(home, tmp_path / "whole")
    args = [folder / "new"] if command == "backup" else [tmp_path / "whole", "--replace"]
    killed_at(moment, command, *args)
    assert list(folder.iterdir()) == []


def test_where_drafts_need_names_the_next_file_clears_only_the_abandoned(tmp_path, monkeypatch):
    monkeypatch.delattr(os, "O_TMPFILE")
    (tmp_path / f"{DRAFT}left").write_text(NAME)
    with replacing(tmp_path / "one") as one, replacing(tmp_path / "two") as two:
        one.write_text("1"), two.write_text("2")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"one": "1", "two": "2"}


def test_no_other_process_can_write_during_a_commit_or_a_checkpoint(home):
    """SQLite before 3.51.3 can lose a commit that coincides with another's checkpoint."""
    locked = {}

    def try_the_lock(moment):
        with opened(home.path) as folder:
            free = lock_descriptor(folder, blocking=False)
        locked[moment] = locked.get(moment, True) and not free

    def on_statement(sql, cursor, statement, *_):
        if "wal_checkpoint" in statement:
            try_the_lock("checkpoint")

    Customers(home).add("1")
    with (
        listening("before_cursor_execute", on_statement),
        listening("commit", lambda _: try_the_lock("commit")),
    ):
        Customers(home).delete("1")
    try_the_lock("afterwards")
    assert locked == {"commit": True, "checkpoint": True, "afterwards": False}
