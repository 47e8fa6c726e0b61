"""A store that stops answering is a fault within seconds, and a long job is given its time."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from sqlalchemy import text

from scripts.rigs.postgres import frozen
from scripts.rigs.voices import audio, synthetic
from tests.helpers import PATIENCE, phone
from tests.store.rows import accepts, fill, listening, unsealed
from tests.web.website import website
from voiceline import Customers, FaultError, Home, StoreError
from voiceline.ivr.admin.backup import back_up, restore
from voiceline.store import calls, postgres
from voiceline.store import database as store_module

pytestmark = [
    pytest.mark.realtime,
    pytest.mark.parametrize("database", ["postgresql"], indirect=True),
]


@pytest.fixture
def impatient(home, monkeypatch):
    """A home that gives up after two seconds. Any set-up that was asked for first is done."""
    monkeypatch.setattr(store_module, "PATIENCE", 2)
    home.close()
    return home


def log_once_it_answers(home):
    time.sleep(postgres.RETRY_AFTER)
    with home.store.reading() as tx:
        return [(verdict.decision, verdict.reason) for verdict in calls.search(tx)]


def test_a_frozen_server_is_a_fault_for_calls_and_health_until_it_wakes(verifier, impatient):
    with website(impatient) as site, ThreadPoolExecutor(30) as pool:
        client = site.client()
        assert client.get("/healthz").status_code == 200
        with frozen(impatient.settings.database_url):
            call = pool.submit(phone, site.service, "007#", synthetic("owner")[5])
            crowd = [pool.submit(client.get, "/healthz") for _ in range(25)]  # beyond the pool
            assert {probe.result(PATIENCE).status_code for probe in crowd} == {503}
            assert call.result(PATIENCE).reason == "fault"
            with pytest.raises(StoreError, match="timeout"), Home(impatient.path) as another:
                Customers(another).search()
        assert log_once_it_answers(impatient) == []
        assert client.get("/healthz").status_code == 200
        assert accepts(impatient)


def test_a_commit_that_a_frozen_server_finds_on_waking_is_refused(verifier, impatient):
    with ExitStack() as stack:

        def freeze(sql):
            stack.enter_context(frozen(impatient.settings.database_url))

        with listening("commit", freeze), pytest.raises(FaultError, match="no answer"):
            verifier.verify("007", audio(synthetic("owner")[5]))
    with Home(impatient.path) as another_node:
        assert log_once_it_answers(another_node) == []


def test_an_accept_whose_commit_outlasts_the_deadline_is_logged_as_a_fault(verifier, impatient):
    with impatient.store.writing() as tx:
        tx.sql.exec_driver_sql("""
            CREATE FUNCTION slow_disk() RETURNS trigger LANGUAGE plpgsql
                AS 'BEGIN PERFORM pg_sleep(3); RETURN NULL; END';
            CREATE CONSTRAINT TRIGGER in_commit AFTER INSERT ON calls
                INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION slow_disk()
        """)
    with pytest.raises(FaultError, match="no answer"):
        verifier.verify("007", audio(synthetic("owner")[5]))
    assert log_once_it_answers(impatient) == [("incomplete", "fault")]


def test_a_slow_query_fails_alone(impatient):
    with pytest.raises(StoreError, match="statement timeout"), impatient.store.reading() as tx:
        tx.sql.execute(text("SELECT pg_sleep(9)"))
    assert Customers(impatient).search() == []


@pytest.mark.parametrize("job", ["migration", "import", "backup", "restore"])
def test_a_long_job_may_outlast_the_deadline(impatient, tmp_path, job):
    home, slowed = impatient, []

    def slow_down(sql, cursor, statement, *_):
        if sql.dialect.name == "postgresql" and "customers" in statement and not slowed:
            slowed.append(sql.connection.cursor().execute("SELECT pg_sleep(2.3)"))

    if job != "migration":
        fill(home, "1")
        back_up(home, tmp_path / "backup")
    with listening("before_cursor_execute", slow_down):
        {
            "migration": lambda: unsealed(home),
            "import": lambda: Customers(home).import_list(b"id\n2\n"),
            "backup": lambda: back_up(home, tmp_path / "second"),
            "restore": lambda: restore(home, tmp_path / "backup", replace=True),
        }[job]()
    assert slowed
