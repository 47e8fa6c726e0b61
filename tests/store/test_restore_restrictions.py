"""A restore never lifts a suspension, an end date or hours."""

import pytest

from tests.helpers import on_both_databases
from voiceline import Customers, Groups, Home, Settings
from voiceline.ivr.admin.backup import back_up, restore

pytestmark = on_both_databases

MONDAYS, FRIDAYS = "mon 08:00-18:00 UTC", "fri 08:00-18:00 UTC"


@pytest.fixture
def old(home, tmp_path, clock):
    """A backup from before anyone was restricted."""
    Groups(home).set("lab", "always")
    for id in "123":
        Customers(home).add(id, group="lab" if id == "3" else None)
    back_up(home, tmp_path / "old")
    clock.advance(days=1)
    Customers(home).suspend("1")
    Customers(home).edit("2", ends="2030-01-01", hours=MONDAYS)
    Groups(home).set("lab", FRIDAYS)
    return tmp_path / "old"


def restrictions(home):
    everyone = Customers(home).search()
    return [(c.id, c.suspended_by, c.ends_at, c.hours, c.group_hours) for c in everyone]


@pytest.mark.parametrize("how", [{"replace": True}, {"revert_all": True}])
def test_an_older_backup_lifts_nothing(home, old, how):
    before = restrictions(home)
    restore(home, old, **how)
    assert restrictions(home) == before


def test_a_newer_backup_brings_its_restrictions_and_an_older_one_no_lifted_ones(
    home, old, tmp_path
):
    Groups(home).set("new", MONDAYS)
    Customers(home).add("4", group="new")
    back_up(home, tmp_path / "new")
    with Home(tmp_path / "other", Settings()) as other:
        restore(other, old, home.key_file)
        done = restore(other, tmp_path / "new", home.key_file, replace=True)
        assert (restrictions(other), done.customers.suspended) == (restrictions(home), ["1"])
        Customers(other).resume("1")
        restore(other, tmp_path / "new", home.key_file, replace=True)
        assert not Customers(other).show("1").suspended_by


def test_whoever_was_restricted_and_then_deleted_comes_back_suspended(home, old):
    for id in "123":
        Customers(home).delete(id)
    assert restore(home, old, revert_all=True).customers.suspended == ["1", "2"]
    assert restrictions(home)[2] == ("3", None, None, None, FRIDAYS)


def test_a_leaver_whose_id_was_given_out_again_comes_back_suspended(home, old, tmp_path, clock):
    back_up(home, tmp_path / "new")
    Customers(home).delete("1")
    clock.advance(days=1)
    Customers(home).add("1")
    assert restore(home, tmp_path / "new", revert=["1"]).customers.suspended == ["1"]
