import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from tests.helpers import dump, on_both_databases
from voiceline import Customers, Home, StoreError
from voiceline.store import customers
from voiceline.store.schema import REVISION, metadata, neighbours
from voiceline.store.templates import Voiceprint, voiceprints


def add(tx, home, *ids):
    customers.add(tx, [(id, "", "") for id in ids], home.now())
    for id in ids:
        voiceprints.add(
            tx, Voiceprint(id, "any", 1, id.encode()), home.now(), consent="operator", phrase=""
        )


@on_both_databases
def test_the_migrations_arrive_at_the_schema(home):
    with home.store.reading() as tx:
        context = MigrationContext.configure(tx.sql)
        assert context.get_current_revision() == REVISION
        assert compare_metadata(context, metadata) == []


@on_both_databases
def test_a_transaction_is_all_or_nothing(home):
    with pytest.raises(StoreError), home.store.writing() as tx:
        add(tx, home, "1", "2", "1")
    with home.store.for_rehearsal().writing() as tx:
        add(tx, home, "3")
    assert Customers(home).search() == []


@on_both_databases
def test_several_nodes_may_open_a_new_store_at_once(home):
    def join(number):
        with Home(home.path) as node:
            Customers(node).add(str(number))

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(join, range(6)))
    assert len(Customers(home).search()) == 6
    assert len(home.store.keys.vaults()) == 1


@on_both_databases
def test_a_search_takes_its_words_as_text(home):
    Customers(home).add("1", "North GATE", "100% sure")
    Customers(home).add("2", "South gate", "'; DROP TABLE customers; --")
    found = {
        words: [c.id for c in Customers(home).search(words)] for words in ("gate", "%", "'; drop")
    }
    assert found == {"gate": ["1", "2"], "%": ["1"], "'; drop": ["2"]}


@on_both_databases
def test_each_customer_keeps_their_nearest_neighbours_until_those_are_deleted(home):
    def cohort(customer):
        with home.store.reading() as tx:
            return {other.template: kin for other, kin in voiceprints.cohort(tx, customer, 9)}

    with home.store.writing() as tx:
        add(tx, home, "1", "2", "3", "4")
        voiceprints.link(tx, "2", {"1": 0.1}, keep=2)
        voiceprints.link(tx, "3", {"1": 0.3, "2": 0.5}, keep=2)
        voiceprints.link(tx, "4", {"1": 0.2, "2": 0.0, "3": 0.9, "gone": 1.0}, keep=2)
    assert (cohort("1"), cohort("4")) == ({b"3": 0.3, b"4": 0.2}, {b"3": 0.9, b"1": 0.2})
    Customers(home).delete("3")
    assert cohort("1") == {b"4": 0.2}
    assert not any("3" in link for link in dump(home)[neighbours.name])


@on_both_databases
def test_a_template_moved_to_another_customer_does_not_open(home):
    with home.store.writing() as tx:
        add(tx, home, "1", "2")
        theirs = "SELECT sealed FROM voiceprints WHERE customer = '1'"
        tx.sql.execute(text(f"UPDATE voiceprints SET sealed = ({theirs})"))
        assert voiceprints.find(tx, "1").template == b"1"
        with pytest.raises(StoreError, match="customer 2"):
            voiceprints.find(tx, "2")


def test_the_home_its_key_and_its_database_are_private(home):
    Customers(home).add("1")
    assert {path.stat().st_mode & 0o077 for path in (home.path, *home.path.iterdir())} == {0}


@on_both_databases
@pytest.mark.parametrize(
    ("key", "cause"), [(None, "missing"), ("ab" * 32, "wrong key"), ("", "not hold a key")]
)
def test_a_missing_or_wrong_key_stops_the_store_and_is_not_replaced(home, key, cause):
    Customers(home).add("1")
    home.close()
    home.key_file.unlink()
    if key is not None:
        home.key_file.write_text(key)
    with pytest.raises(StoreError, match=cause):
        Customers(home).search()
    assert (home.key_file.read_text() if home.key_file.exists() else None) == key


def test_a_store_from_a_newer_release_is_refused_untouched(home):
    Customers(home).add("1")
    home.close()
    with closing(sqlite3.connect(home.database_file)) as database, database:
        database.execute("UPDATE alembic_version SET version_num = '999'")
    before = home.database_file.read_bytes()
    with pytest.raises(StoreError, match="newer release"):
        Customers(home).search()
    assert home.database_file.read_bytes() == before
