"""Restoring into a store that is not empty."""

import shutil
from pathlib import Path

import pytest
from sqlalchemy import text

from tests.helpers import dump, on_both_databases, voiceline
from tests.store.rows import accepts, challenge, claim, enrol, enrolment, fill, unsealed
from tests.store.test_formats import FIXTURES, engine_of, install
from voiceline import Customers, Groups, Home, InputError, Settings
from voiceline.ivr.admin.access import Access
from voiceline.ivr.admin.backup import back_up, restore
from voiceline.ivr.admin.expiry import expire
from voiceline.ivr.settings import changed
from voiceline.ivr.verification.backend import DialogueBackend
from voiceline.store import alerts, calls, customers, fingerprints, recordings
from voiceline.store.outbox import outbox
from voiceline.store.restore import Restored
from voiceline.store.templates import voiceprints

pytestmark = on_both_databases

FIRST, SECOND, NONE = ("first",) * 3, ("second",) * 3, (None,) * 3


@pytest.fixture
def backup(tmp_path):
    return tmp_path / "backup"


@pytest.fixture
def other(tmp_path, clock):
    with Home(tmp_path / "other", Settings(), clock) as other:
        yield other


def log(home):
    """Each call's customer, having checked that all which refers to a call has the right one."""
    with home.store.reading() as tx:
        entries = {verdict.serial: verdict for verdict in calls.search(tx)}
        heard = list(recordings.each(tx))
        for customer in customers.search(tx):
            heard += [(one.call, one.data) for one in fingerprints.of(tx, customer.id)]
        assert all(entries[serial].call == data.decode() for serial, data in heard)
    return sorted((verdict.call, verdict.customer) for verdict in entries.values())


def run(home, *statements):
    with home.store.writing() as tx:
        for statement in statements:
            tx.sql.execute(text(statement))


def test_the_later_log_fingerprints_and_lock_outs_stay(home, backup):
    fill(home, "1")
    back_up(home, backup)
    claim(home, "1", "later")
    with home.store.writing() as tx:
        customers.update(tx, "1", failures=7, locked_until=home.now(), accepted_at=home.now())
    before = dump(home)
    assert restore(home, backup, replace=True) == Restored()
    assert dump(home) | {"audit": []} == before | {"audit": []}


def test_a_take_accepted_since_the_backup_is_still_known(used, backup):
    back_up(used, backup)
    assert accepts(used)
    restore(used, backup, revert_all=True)
    assert not accepts(used)
    assert accepts(used, take=7)


def test_forgotten_fingerprints_that_come_back_push_out_no_newer_one(home, backup):
    enrol(home, "1")
    for heard in "abcdefg":
        claim(home, "1", heard)
        if heard == "c":
            back_up(home, backup)
        if heard == "f":
            restore(home, backup, replace=True)
    assert [data for _, data in unsealed(home)["fingerprints"]] == [b"e", b"f", b"g"]


@pytest.mark.parametrize("revert_all", [False, True])
def test_no_spent_code_challenge_or_token_comes_back(home, backup, revert_all):
    for id in "123":
        Customers(home).add(id)
        challenge(home, id)
    token = Access(home).add_token("pbx", "verdicts")
    back_up(home, backup)
    enrol(home, "1")
    newer = Customers(home).new_code("2")
    Customers(home).delete("3")
    run(home, "DELETE FROM challenges")
    Access(home).revoke("pbx")
    restore(home, backup, replace=True, revert_all=revert_all)
    assert unsealed(home)["codes"] == [("2", newer.digits.encode())]
    assert (unsealed(home)["challenges"], Access(home).find(token)) == ([], None)


def test_damage_is_undone(home, backup):
    for id in "1234":
        enrol(home, id, name=f"customer {id}")
        claim(home, id, f"call {id}")
    with home.store.writing() as tx:
        voiceprints.link(tx, "3", {"1": 0.5, "4": 0.2}, keep=9)
    back_up(home, backup)
    contents, entries, links = unsealed(home), log(home), dump(home)["neighbours"]
    for table in "voiceprints", "pins", "fingerprints", "recordings":
        run(home, f"UPDATE {table} SET sealed = 'rot' WHERE customer = '1'")
    run(
        home,
        "DELETE FROM digit_templates WHERE customer = '2'",
        "DELETE FROM calls WHERE serial = 2",
    )
    run(home, "DELETE FROM customers WHERE id = '3'")
    done = restore(home, backup, replace=True)
    assert done == Restored(repaired=["1", "2"], brought_back=["3"], calls=1)
    assert (unsealed(home), log(home), dump(home)["neighbours"]) == (contents, entries, links)
    assert Customers(home).show("3").name == "customer 3"


def test_an_enrolment_changed_since_stays_until_it_is_reverted(home, backup, clock):
    for id in "1245":
        enrol(home, id)
    enrol(home, "3", factors=["phrase"])
    back_up(home, backup)
    clock.advance(days=-1)  # a clock that has gone back makes no difference
    Customers(home).reset("1")
    enrol(home, "2", "second", ["phrase"])
    enrol(home, "3", "second", ["digits"])
    enrol(home, "4", "second", ["pin"])
    run(home, "UPDATE voiceprints SET sealed = 'rot' WHERE customer IN ('2', '4')")
    enrol(home, "6", "second")

    done = restore(home, backup, replace=True)
    assert done == Restored(repaired=["4"], left=list("12346"), still_damaged=["2"])
    assert [enrolment(home, id) for id in "1346"] == [
        NONE,
        ("first", "second", None),
        ("first", "first", "second"),
        SECOND,
    ]
    assert restore(home, backup, revert=["1"]).reverted == ["1"]
    assert (enrolment(home, "1"), dump(home)["codes"]) == (FIRST, [])
    assert restore(home, backup, revert_all=True).removed == ["6"]
    assert [enrolment(home, id) for id in "2346"] == [FIRST, ("first", None, None), FIRST, NONE]


def test_an_impostor_s_enrolment_that_was_reverted_does_not_come_back(home, backup, tmp_path):
    Customers(home).add("1")
    back_up(home, backup)
    enrol(home, "1", "impostor")
    back_up(home, tmp_path / "later")
    restore(home, backup, revert=["1"])
    restore(home, tmp_path / "later", replace=True)
    assert enrolment(home, "1") == NONE


def test_what_has_expired_stays_erased(home, backup, clock):
    fill(home, "1")
    back_up(home, backup)
    clock.advance(days=1096)
    expire(home, trust_clock=True)
    restore(home, backup, replace=True)
    assert not any(unsealed(home).values())
    clock.advance(days=-1096)  # the clock was wrong
    restore(home, backup, revert_all=True)
    assert (enrolment(home, "1"), len(unsealed(home)["recordings"])) == (FIRST, 1)


def test_a_deleted_customer_comes_back_only_by_name(home, backup):
    for id in "123":
        enrol(home, id, name="the first holder")
        claim(home, id, f"call {id}")
    back_up(home, backup)
    for id in "123":
        Customers(home).delete(id)
    home.now.advance(seconds=1)
    Customers(home).add("3", "the second holder")
    run(home, "DELETE FROM calls WHERE serial = 2")

    assert restore(home, backup, replace=True) == Restored(left=list("123"), calls=1)
    assert [customer.name for customer in Customers(home).search()] == ["the second holder"]
    assert [table for table, rows in unsealed(home).items() if rows] == ["codes"]
    assert log(home) == [("call 1", None), ("call 2", None), ("call 3", None)]

    assert restore(home, backup, revert=["1"]).brought_back == ["1"]
    assert log(home) == [("call 1", "1"), ("call 2", None), ("call 3", None)]
    assert (enrolment(home, "1"), unsealed(home)["recordings"]) == (FIRST, [("1", b"call 1")])
    assert restore(home, backup, replace=True) == Restored(left=["2", "3"])
    with pytest.raises(InputError, match="has a customer 9"):
        restore(home, backup, revert=["9"])


def test_nothing_comes_back_unasked_even_if_no_customer_is_left(home, backup):
    fill(home, "1")
    token = Access(home).add_token("pbx", "verdicts")
    Groups(home).set("lab", "always")
    back_up(home, backup)
    Customers(home).delete("1")
    Access(home).revoke("pbx")
    Groups(home).delete("lab")
    run(home, "DELETE FROM audit")  # which has no say
    before = dump(home)
    assert restore(home, backup) == Restored(left=["1"])
    assert (dump(home) | {"audit": []}, Access(home).find(token)) == (before, None)


@pytest.mark.parametrize("by_list", [False, True])
def test_a_name_and_a_voice_go_together(home, backup, by_list):
    people = Customers(home)
    enrol(home, "1", name="Leaver")
    claim(home, "1", "theirs")
    back_up(home, backup)
    home.now.advance(seconds=1)
    if by_list:
        people.import_list(b"id,name\n1,Newcomer\n", update=True)
        restore(home, backup, replace=True)
        assert people.show("1").held
    else:
        people.edit("1", name="Newcomer")
    people.reset("1")
    enrol(home, "1", "second")
    restore(home, backup, replace=True)
    assert (people.show("1").name, enrolment(home, "1")) == ("Newcomer", SECOND)
    assert len(unsealed(home)["recordings"]) == (not by_list)
    restore(home, backup, revert=["1"])
    assert (people.show("1").name, enrolment(home, "1")) == ("Leaver", FIRST)
    assert ([call.call for call in people.calls("1")], people.show("1").held) == (["theirs"], False)


def test_a_lost_voiceprint_that_comes_back_under_another_name_is_held(home, backup):
    enrol(home, "1", name="Leaver")
    back_up(home, backup)
    run(home, "DELETE FROM voiceprints")
    Customers(home).import_list(b"id,name\n1,Newcomer\n", update=True)
    restore(home, backup, replace=True)
    assert Customers(home).show("1").former_name == "Leaver"


def test_no_restore_lifts_a_restriction(home, backup):
    def restrictions():
        return [(c.suspended_by, c.ends_at, c.hours, c.group_hours) for c in people.search()]

    people = Customers(home)
    Groups(home).set("lab", "always")
    for id in "123":
        people.add(id, group="lab" if id == "3" else None)
    back_up(home, backup)
    people.suspend("1")
    people.edit("2", ends="2030-01-01", hours="mon 08:00-18:00 UTC")
    Groups(home).set("lab", "fri 08:00-18:00 UTC")
    before = restrictions()
    restore(home, backup, revert_all=True)
    assert restrictions() == before
    for id in "123":
        people.delete(id)
    Groups(home).delete("lab")
    assert restore(home, backup, revert_all=True).suspended == ["1", "2"]
    assert restrictions()[1:] == [("operator", None, None, None), (None, None, None, "always")]


def test_a_home_with_no_customers_gets_everything_and_keeps_its_own(home, other, backup):
    fill(other, "1")
    tokens = [Access(each).add_token("pbx", "verdicts") for each in (home, other)]
    for each, hours in (home, "always"), (other, "mon 08:00-18:00 UTC"):
        Groups(each).set("lab", hours)
    back_up(other, backup)
    Customers(home).add("1")
    Customers(home).delete("1")
    with home.store.writing() as tx:
        stray = calls.Verdict(customer="9", call="stray", line="sip", at=home.now())
        outbox.add(tx, calls.save(tx, stray), home.now())
        alerts.add(tx, "lock_out", "an ID was locked out", home.now(), stray)

    done = restore(home, backup, other.key_file)
    assert done == Restored(whole=True, brought_back=["1"], calls=1)
    assert unsealed(home) == unsealed(other) | {"challenges": []}
    assert all(map(Access(home).find, tokens))
    assert Groups(home).all() == Groups(other).all()
    claim(home, "1", "next")
    assert sorted(id for _, id in log(home)) == ["1", "1", "9"]
    with home.store.reading() as tx:
        assert (outbox.count(tx), alerts.recent(tx, 9)[0].customer) == (3, "9")
    assert restore(home, backup, other.key_file, replace=True) == Restored()


@pytest.mark.parametrize("how", [{}, {"replace": True}, {"revert": ["1"]}, {"revert_all": True}])
def test_another_home_s_backup_is_refused(home, other, backup, how):
    enrol(home, "1", "first")
    enrol(other, "1", "second")
    back_up(other, backup)
    before = dump(home)
    with pytest.raises(InputError, match="of another home"):
        restore(home, backup, other.key_file, **how)
    assert dump(home) == before


def test_a_backup_newer_than_the_store_is_refused(home, other, backup, tmp_path):
    enrol(other, "1")
    back_up(other, backup)
    restore(home, backup, other.key_file)
    Customers(other).delete("1")
    back_up(other, tmp_path / "newer")
    with pytest.raises(InputError, match="newer than this store"):
        restore(home, tmp_path / "newer", other.key_file, replace=True)


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: path.name)
def test_a_backup_of_every_released_format_restores_whole(home, fixture, tmp_path):
    with Home(shutil.copytree(fixture, tmp_path / "old"), Settings()) as old:
        assert restore(home, fixture / "voiceline.sqlite", fixture / "key").whole
        assert Customers(home).search() == Customers(old).search()
        assert unsealed(home) == unsealed(old) | {"challenges": []}
        assert dump(home)["tokens"] == dump(old)["tokens"]


@pytest.mark.parametrize("fixture", FIXTURES[:2], ids=lambda path: path.name)  # with no erasures
def test_what_an_earlier_release_deleted_stays_deleted(home, fixture):
    install(fixture, home)
    with engine_of(home).begin() as sql:
        sql.exec_driver_sql("DELETE FROM customers WHERE id = '004'")
        sql.exec_driver_sql("DELETE FROM voiceprints WHERE customer IN ('002', '003')")
        sql.exec_driver_sql(
            "INSERT INTO audit (at, actor, action, subject)"
            " VALUES (2e9, 'python', 'delete', '004'), (2e9, 'python', 'reset', '002')"
        )
    done = restore(home, fixture / "voiceline.sqlite", replace=True)
    assert done == Restored(repaired=["003"], left=["002", "004"])


def test_a_backup_of_format_1_takes_no_digits_away_and_keeps_the_phrase(home, tmp_path):
    old = shutil.copytree(Path(__file__).with_name("format-1"), tmp_path / "old")
    backup, key = old / "voiceline.sqlite", old / "key"
    restore(home, backup, key)
    enrol(home, "001", "second", ["digits"])
    run(home, "UPDATE voiceprints SET phrase = 'as enrolled'")
    before = unsealed(home)
    done = restore(home, backup, key, replace=True)
    assert (done.calls, done.left, unsealed(home)) == (0, ["001"], before)
    assert Customers(home).show("001").phrase == "as enrolled"
    assert sorted(path.name for path in old.iterdir()) == ["key", "voiceline.sqlite"]


@pytest.mark.parametrize(("reset", "phrase"), [(1, "Open sesame"), (3, "")])
def test_a_backup_of_format_1_is_not_given_a_phrase_that_was_set_later(
    home, tmp_path, reset, phrase
):
    old = shutil.copytree(Path(__file__).with_name("format-1"), tmp_path / "old")
    home.settings = changed(home.settings, phrase="Open sesame")
    restore(home, old / "voiceline.sqlite", old / "key")
    enrolled = [customer.id for customer in Customers(home).search() if customer.phrase]
    assert [Customers(home).show(id).phrase for id in enrolled] == ["Open sesame"] * 3
    home.settings = changed(home.settings, phrase="A later phrase")
    for id in enrolled[:reset]:
        Customers(home).reset(id)
    restore(home, old / "voiceline.sqlite", old / "key", revert_all=True)
    assert [Customers(home).show(id).phrase for id in enrolled] == [phrase] * 3
    assert not DialogueBackend(home).plan(("en",)).name_phrase


def test_the_command_says_what_it_did_and_how_to_get_the_rest(home, backup):
    for id in "123":
        enrol(home, id)
    back_up(home, backup)
    Customers(home).delete("1")
    Customers(home).reset("2")
    Customers(home).add("4")
    assert voiceline("restore", backup, "--replace").stdout.splitlines()[1:] == [
        "  added, deleted, reset, expired or enrolled since, and left so: 3 (1 2 4)",
        "  to make a customer as the backup has them, add --revert ID, or --revert-all",
    ]
    assert "  brought back: 1 (1)\n" in voiceline("restore", backup, "--revert", "1").stdout
