"""One person is never taken for another who has, or had, the same ID. The voices are synthetic."""

import numpy as np
import pytest

from scripts.rigs.voices import audio, synthetic
from tests.helpers import dump, on_both_databases, voiceline
from tests.ivr.test_restrictions import heard
from tests.store.rows import claim, enrol
from voiceline import Calls, Customers, InputError
from voiceline.ivr.admin.importing import Import
from voiceline.ivr.admin.staff_list import Layout, StaffList
from voiceline.store import calls, recordings

LEAVER, NEWCOMER = "Zoë O'Hara", "Ben Ito"


@pytest.fixture
def people(home):
    return Customers(home)


def listed(name):
    return f"id,name,ends\n007,{name},\n".encode()


def rename(people, name=NEWCOMER, **options):
    return people.import_list(listed(name), update=True, ends_column="ends", **options)


def owner(take):
    return audio(synthetic("owner")[take])


@on_both_databases
def test_a_leaver_is_refused_under_a_new_name_until_it_is_confirmed(verifier, home, people):
    left = f"id,name,ends\n007,{LEAVER},2020-01-01\n".encode()
    people.import_list(left, update=True, ends_column="ends")
    before, foreseen = dump(home), rename(people, dry_run=True)
    assert (foreseen.held, dump(home)) == (["007"], before)
    assert rename(people) == foreseen
    for lift in people.resume, people.unlock, people.new_code:
        lift("007")
    for name in NEWCOMER, LEAVER, "A third":
        assert rename(people, name).held == ["007"]
    assert people.show("007").former_name == LEAVER
    assert verifier.verify("007", owner(5)).reason == "held"
    people.confirm("007")
    assert verifier.verify("007", owner(6)).accepted
    with pytest.raises(InputError, match="not held"):
        people.confirm("007")


@pytest.mark.parametrize(
    ("old", "new", "ends", "held"),
    [
        (LEAVER, "ZOE  O\u2019hara", "none", False),
        ("Mary Ann", "MaryAnn", "none", False),
        (LEAVER, "", "none", False),
        ("", NEWCOMER, "none", False),
        ("", NEWCOMER, "2020-01-01", True),
        (LEAVER, "Zoë Hara", "none", True),
    ],
)
def test_only_another_name_holds_an_id(home, people, old, new, ends, held):
    enrol(home, "007", name=old)
    people.edit("007", ends=ends)
    assert bool(rename(people, new).held) == people.show("007").held == held


@on_both_databases
def test_somebody_who_enrols_while_a_list_is_read_is_held(home, people):
    people.add("007", LEAVER)
    job = Import(home, StaffList(listed(NEWCOMER), "the list", Layout()), update=True)
    enrol(home, "007")
    job.apply("test")
    assert (job.changes.held, people.show("007").held) == (["007"], True)


def test_a_code_that_was_sent_to_another_name_is_withdrawn(people):
    people.add("007", LEAVER)
    done = rename(people)
    assert (done.held, done.codes_withdrawn) == ([], ["007"])
    assert people.show("007").code_expires_at is None


@pytest.mark.settings(challenge=False)
def test_a_held_id_sounds_like_an_unknown_one_and_takes_no_code(verifier, home, people):
    people.edit("007", name=LEAVER)
    code = people.new_code("007").digits
    rename(people)
    assert people.invite_all() == []
    tries = ("007#", *synthetic("owner")[5:7]), (f"*007#{code}#", f"{code}#", f"{code}#")
    held = [heard(home, *moves) for moves in tries]
    people.confirm("007")
    assert heard(home, *tries[1])[0] == "wrong_code"
    people.delete("007")
    for (reason, sound), moves in zip(held, tries, strict=True):
        assert (reason, np.array_equal(sound, heard(home, *moves)[1])) == ("held", True)


@on_both_databases
def test_a_newcomer_gets_nothing_of_the_leaver_s(verifier, home, people, clock):
    def names():
        report = log.report(accepted.at)
        with pytest.raises(InputError, match="nobody was verified"):
            log.who(accepted.call)
        return log.names([accepted]) + [visits.name for visits in report.accepted]

    people.edit("007", name=LEAVER)
    log, accepted = Calls(home), verifier.verify("007", owner(5))
    claim(home, "007", "recorded")
    rename(people)
    assert names() == [LEAVER, LEAVER]
    with pytest.raises(InputError, match="is held"):
        people.export("007")

    clock.advance(seconds=1)
    people.reset("007")
    assert names() == ["", ""]
    kept = people.export("007")
    assert (kept["name"], kept["status"], kept["accepted_at"]) == (NEWCOMER, "not enrolled", None)
    assert not any(kept[part] for part in ("template", "fingerprints", "calls", "recordings"))
    assert (dump(home)["recordings"], len(log.search(customer="007"))) == ([], 2)


@on_both_databases
def test_a_new_customer_has_no_call_of_whoever_keyed_their_id_before(home, people, clock):
    early = calls.Verdict(customer="007", call="early", line="sip", caller_id="555", at=home.now())
    clock.advance(seconds=1)
    people.add("007", NEWCOMER)
    with home.store.writing() as tx:  # the call ends only now
        recordings.add(tx, calls.save(tx, early), "007", b"a stranger", home.now())
    claim(home, "007", "theirs")
    kept = people.export("007")
    assert ([call["call"] for call in kept["calls"]], len(kept["recordings"])) == (["theirs"], 1)
    assert [verdict.call for verdict in people.calls("007")] == ["theirs"]
    assert [(each.name, each.calls) for each in Calls(home).report().failed] == [
        ("", 1),
        (NEWCOMER, 1),
    ]


def test_the_commands_say_that_an_id_is_held_and_what_to_do(home, tmp_path):
    enrol(home, "007", name=LEAVER)
    (tmp_path / "staff.csv").write_bytes(listed(NEWCOMER))
    done = voiceline("customer", "import", tmp_path / "staff.csv", "--update")
    assert "007: held" in done.stdout
    assert "customer confirm" in done.stderr
    shown = voiceline("customer", "show", "007")
    assert LEAVER in shown.stdout
    assert "customer reset" in shown.stderr
    assert "held" in voiceline("customer", "list").stdout
    assert voiceline("customer", "confirm", "007").stdout == "007: confirmed\n"


def test_nobody_is_enrolled_over_a_held_id(verifier, people):
    people.edit("007", name=LEAVER)
    rename(people)
    with pytest.raises(InputError, match="is held"):
        verifier.enrol("007", [owner(take) for take in range(5, 8)], replace=True)


def test_a_newcomers_code_does_not_go_to_the_leavers_address(verifier, people):
    people.edit("007", name=LEAVER, note="leaver@example.com")
    rename(people)
    people.reset("007")
    assert [(each.name, each.note) for each in people.invite_all()] == [(NEWCOMER, "")]
