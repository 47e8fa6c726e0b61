"""IDs that are not digits, wherever an ID goes."""

import csv
import re

import pytest

from scripts.rigs.voices import audio, saved, synthetic
from tests.helpers import on_both_databases, voiceline
from tests.web.website import wav
from voiceline import Customers, InputError, Verifier, replay

EMAIL = "Ann+shop@example.com"
IDS = EMAIL, "0a1b2c3d-0000-4000-8000-00000000abcd", "10037037K", "c25", "1" * 21


def test_an_apps_own_id_is_enrolled_and_verified_by_upload(web):
    api, takes = web.api(), [wav(take) for take in synthetic("owner")]
    enrolled = api.post(f"/api/customers/{EMAIL}/enrol", files=[("takes", t) for t in takes[:5]])
    assert enrolled.json()["id"] == EMAIL
    verdict = api.post("/api/customers/Ann%2Bshop%40example.com/verify", files={"take": takes[5]})
    assert (verdict.json()["customer"], verdict.json()["decision"]) == (EMAIL, "accept")
    other = api.post(f"/api/customers/{EMAIL.lower()}/verify", files={"take": takes[6]})
    assert other.json()["reason"] == "unknown_customer"

    console = web.signed_in()
    link = re.search(r'href="(/calls\?customer=.*?)"', console.get(f"/customers/{EMAIL}").text)[1]
    assert f'href="/customers/{EMAIL}"' in console.get(link).text


def test_a_recording_is_replayed_against_an_id_that_cannot_be_keyed(home, tmp_path):
    Verifier(home).enrol(EMAIL, [audio(take) for take in synthetic("owner")[:5]])
    verdict = replay(home, saved(tmp_path / "call.wav", synthetic("owner")[5]), customer=EMAIL)
    assert (verdict.customer, verdict.decision) == (EMAIL, "accept")


@on_both_databases
def test_a_search_finds_an_id_in_any_case_and_puts_the_exact_one_first(home):
    customers = Customers(home)
    for id in "A-C25", "C25":
        customers.add(id)
    assert [found.id for found in customers.search("c25")] == ["A-C25", "C25"]
    assert [found.id for found in customers.search("C25")] == ["C25", "A-C25"]


def test_ids_come_back_from_a_list_as_they_were_and_only_digits_are_padded(web):
    customers, like_dates = Customers(web.home), ("MAR1", "1-2", "12E5", "1AM")
    customers.import_list("\n".join(["id", "7", *IDS, *like_dates, ""]).encode(), id_digits=5)
    assert {found.id for found in customers.search()} == {"00007", *IDS, *like_dates}
    exported = web.signed_in().get("/customers.csv")
    cells = {row[0] for row in csv.reader(exported.text.splitlines())}
    assert cells > {f'="{id}"' for id in like_dates}
    assert not customers.import_list(exported.content, update=True).added


@pytest.mark.parametrize(
    "bad",
    [
        *["..", "a/b", "a?b", "a#b", "a%41", "a b", "a\n", 'a"', "a'", "$(a)", "<b>", "é"],
        *["-a", "+34", "@a", "=a", "1.23457E+11", "1001.0", "2027-01-02", "Total", "undefined"],
    ],
)
def test_what_would_not_stay_text_or_stands_in_for_an_id_is_refused(home, bad):
    with pytest.raises(InputError, match="an ID is"):
        Customers(home).add(bad)


@pytest.mark.slow
def test_doctor_names_the_ids_that_cannot_be_keyed_only_where_there_is_a_line(home):
    for id in "007", *IDS:
        Customers(home).add(id)
    assert "IDs" not in voiceline("doctor").stdout
    (home.path / "config.toml").write_text('[audiosocket]\nlisten = "127.0.0.1:0"\n')
    done = voiceline("doctor")
    assert done.returncode == 0
    assert re.search(
        f"warn  IDs: 5 cannot be keyed .*: {re.escape(', '.join(sorted(IDS)))}\n", done.stdout
    )
