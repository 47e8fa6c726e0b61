"""What users stored with an earlier release opens whole."""

import shutil
from hashlib import sha256
from pathlib import Path

import pytest
from alembic import command
from alembic.config import Config
from sqlalchemy import MetaData, NullPool, create_engine, make_url

from scripts.rigs.voices import ENROLMENT_DIGITS, PIN, Person, audio, synthetic
from tests.helpers import on_both_databases
from voiceline import Customers, Verifier
from voiceline.ivr.admin.access import Access
from voiceline.ivr.settings import changed
from voiceline.store import calls, challenges, migrations
from voiceline.store.copying import advance_serial
from voiceline.store.database import Transaction
from voiceline.store.schema import metadata
from voiceline.store.vault import KeyFile

pytestmark = on_both_databases

FIXTURES = sorted(Path(__file__).parent.glob("format-*"))


def engine_of(home):
    url = home.settings.database_url
    url = make_url(url).set(drivername="postgresql+psycopg") if url else None
    return create_engine(url or f"sqlite:///{home.database_file}", poolclass=NullPool)


def contents(engine):
    """Every row as it is stored, whatever the format."""
    (found := MetaData()).reflect(engine)
    with engine.connect() as sql:
        return {
            table.name: [
                row._asdict() for row in sql.execute(table.select().order_by(*table.primary_key))
            ]
            for table in found.sorted_tables
            if table.name != "alembic_version"
        }


def install(fixture, home):
    """Put a fixture in a home that has not been opened. PostgreSQL gets it in the same format."""
    shutil.copytree(fixture, home.path)
    if not home.settings.database_url:
        return
    rows = contents(create_engine(f"sqlite:///{home.database_file}", poolclass=NullPool))
    with engine_of(home).begin() as sql:
        config = Config(attributes={"connection": sql, "phrase": ""})
        config.set_main_option("script_location", migrations.__path__[0])
        command.upgrade(config, fixture.name.removeprefix("format-"))
        (made := MetaData()).reflect(sql)
        for name in filter(rows.get, rows):
            sql.execute(made.tables[name].insert(), rows[name])
            advance_serial(Transaction(sql, None), metadata.tables[name])


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: path.name)
def test_a_store_of_every_released_format_opens_whole(fixture, home):
    install(fixture, home)
    everyone = Customers(home).search()
    assert [(c.id, c.engine) for c in everyone] == [
        ("001", "aligned"),
        ("002", "furui"),
        ("003", "rosenberg"),
        ("004", None),
        *([] if fixture == FIXTURES[0] else [("005", "aligned")]),
    ]
    assert [found.id for found in Customers(home).search("FRÖNT yet")] == ["004"]
    assert len(Customers(home).export("001")["recordings"]) == 1
    home.now, verifier = lambda: everyone[0].added_at, Verifier(home)
    assert [(token.name, token.made_by) for token in Access(home).valid()] == [("pbx", "python")]
    owner, stranger = (list(map(audio, synthetic(role))) for role in ("owner", "stranger"))
    for customer in "001", "002", "003":
        assert verifier.verify(customer, *owner[6:8]).accepted
        assert verifier.verify(customer, *stranger).reason == "mismatch"
        assert verifier.verify(customer, owner[0]).reason == "reused"


@pytest.mark.parametrize("fixture", FIXTURES[1:], ids=lambda path: path.name)
def test_stored_digits_and_pins_open(fixture, home):
    install(fixture, home)
    home.settings = changed(home.settings, pin=True)
    added_at, person = Customers(home).search()[0].added_at, Person.synthetic("owner")
    home.now, verifier, said = lambda: added_at, Verifier(home), map(audio, synthetic("owner")[6:])
    person.say("".join([*ENROLMENT_DIGITS, *"0123456789"]))  # past the takes that were heard
    for pin, reason in ("70392", "wrong_pin"), (PIN, "match"):
        answer = audio(person.say(verifier.challenge("005")))
        assert verifier.verify("005", next(said), digits=answer, pin=pin).reason == reason


@pytest.mark.parametrize("digits", [b"", b"38160"])
def test_a_challenge_that_was_answered_in_format_2_is_not_left_open(home, digits):
    install(FIXTURES[1], home)
    sealed = KeyFile(home.key_file).vaults()[-1].seal(digits, "challenges", "005")
    with engine_of(home).begin() as sql:
        sql.execute(metadata.tables["challenges"].update().values(sealed=sealed))
    with home.store.reading() as tx:
        assert bool(challenges.find(tx, "005")) == bool(digits)


def test_the_tokens_of_format_2_get_operators_and_keep_their_rights(home):
    install(FIXTURES[1], home)
    old = [  # the secret, which is also the ID, and then the name, scope, maker and parent
        ("a", "sam", "console", "console:pat", None),
        ("b", "spare", "admin", "console:sam", None),
        ("c", "spare", "console", "console:sam", "b"),
        ("d", "lobby", "kiosk", "console:left: long ago", None),
    ]
    with engine_of(home).begin() as sql:
        (stored := MetaData()).reflect(sql)
        for id, name, scope, made_by, parent in old:
            row = {"id": id, "name": name, "scope": scope, "made_by": made_by, "parent": parent}
            row |= {"digest": sha256(id.encode()).hexdigest(), "issued_at": 0}
            sql.execute(stored.tables["tokens"].insert(), row)
    assert {(token.name, token.scope, token.operator) for token in Access(home).valid()} == {
        ("pbx", "verdicts", "operator"),
        ("sam", "console", "sam"),
        ("spare", "admin", "sam"),
        ("lobby", "kiosk", "left: long ago"),
    }
    assert Access(home).find("b").scope == "admin"


def test_the_migration_from_format_1_keeps_every_value_and_fills_in_the_new(home):
    install(FIXTURES[0], home)
    with engine_of(home).begin() as sql:
        sql.exec_driver_sql("UPDATE installation SET aged_to = 1798868154.5")
        sql.exec_driver_sql(
            "INSERT INTO calls (call, at, line, kind, decision, reason, takes)"
            " VALUES ('unscored', 0, 'sip', 'verify', 'incomplete', 'hung_up', 0)"
        )
    old = contents(engine_of(home))
    home.settings = changed(home.settings, phrase="Open sesame")
    with home.store.reading() as tx:
        assert [verdict.factors for verdict in calls.search(tx)] == [("phrase",), ()]
    new = contents(engine_of(home))

    old["installation"][0]["expired_until"] = old["installation"][0].pop("aged_to")
    assert old["tokens"][0].pop("parent") is None
    for table, rows in old.items():
        assert all(row.items() <= now.items() for row, now in zip(rows, new[table], strict=True))
    assert [row["phrase"] for row in new["voiceprints"]] == ["Open sesame"] * 3
    assert [(row["factor"], row["kind"]) for row in new["fingerprints"]] == [
        *[("phrase", "enrolment")] * 15,
        ("phrase", "owner"),
    ]
