"""Staff lists, restrictions, reports and names over HTTP, and what the console shows of them."""

import csv
import io

import pytest

from scripts.rigs import voices
from tests.web.website import logged, wav
from voiceline import Customers


def rows(answer):
    return list(csv.DictReader(io.StringIO(answer.text)))


def test_a_customer_is_edited_restricted_and_shown_so(verifier, web):
    api, path = web.api(), "/api/customers/007"
    hours = {"hours": "mon 08:00-09:00", "zone": "Europe/Madrid"}
    assert api.put("/api/groups/R&D/lab", json=hours).json()["name"] == "R&D/lab"
    edit = {"name": "Gate", "group": "r&d/lab", "ends": "2020-01-01"}
    assert api.patch(path, json=edit).json()["status"] == "ended"
    assert api.post(f"{path}/suspend").json()["status"] == "suspended"
    verdict = api.post(f"{path}/verify", files={"take": wav(voices.synthetic("owner")[5])}).json()
    assert (verdict["decision"], verdict["reason"]) == ("reject", "suspended")
    console = web.signed_in()
    assert ">Suspended<" in console.get("/customers").text
    assert "mon 08:00-09:00 Europe/Madrid" in console.get("/customers/007").text
    assert "The customer was suspended" in console.get("/calls").text
    assert api.delete("/api/groups/R&D/lab").status_code == 409
    api.post(f"{path}/resume")
    after = api.patch(path, json={"ends": None, "group": None}).json()
    assert (after["status"], after["name"], after["group_hours"]) == ("enrolled", "Gate", None)
    assert [api.delete("/api/groups/R&D/lab").status_code for _ in range(2)] == [204, 404]
    for bad in {}, {"name": None}, {"status": "enrolled"}, {"hours": "soon"}:
        assert api.patch(path, json=bad).status_code == 422


def test_a_held_id_is_confirmed(verifier, web):
    api, path = web.api(), "/api/customers/007"
    api.patch(path, json={"name": "Ann Lee"})
    done = api.post("/api/import?update=true", files={"file": b"id,name\n007,Ann Ito\n"})
    held = api.get(path).json()
    assert (done.json()["held"], held["status"], held["former_name"]) == (
        ["007"],
        "held",
        "Ann Lee",
    )
    assert api.post(f"{path}/confirm").json()["status"] == "enrolled"
    assert api.post(f"{path}/confirm").status_code == 409


def test_a_list_is_uploaded_and_its_people_are_invited(web):
    api = web.api()
    api.post("/api/customers", json={"id": "1", "ends": "2999-01-01"})
    listed = {"file": b"id,a,b\n" + b"".join(b"%d,Front,desk\n" % n for n in range(6000))}
    options = {"update": True, "name_columns": ["a", "b"]}
    stray = api.post("/api/import", params=options, files=listed, data={"dry_run": "true"})
    assert stray.status_code == 422
    for dry_run in True, False:
        done = api.post("/api/import", params=options | {"dry_run": dry_run}, files=listed).json()
        assert (len(done["added"]), done["changed"]) == (5999, {"1": {"name": ["", "Front desk"]}})
    for route in "/api/codes", "/api/codes.csv", "/api/customers/1/code":
        assert api.post(route, json={"days": 7}).status_code == 422
    codes = api.post("/api/codes?days=7").json()
    assert len({each["id"] for each in codes}) == 6000
    assert rows(api.post("/api/codes.csv"))[-1]["code"] == codes[-1]["code"]


def test_the_log_and_the_report_have_names(web):
    Customers(web.home).add("007", "Gate")
    for decision in "accept", "reject":
        logged(web.home, customer="007", decision=decision)
    api = web.api()
    assert [row["name"] for row in rows(api.get("/api/calls.csv?decision=accept"))] == ["Gate"]
    assert api.get("/api/calls.csv?since=yesterday").status_code == 422
    assert api.get("/api/report?week=true&zone=Asia/Tokyo").json()["failed"][0]["name"] == "Gate"
    assert [row["decision"] for row in rows(api.get("/api/report.csv"))] == ["accept", "reject"]


@pytest.mark.parametrize(
    ("name", "plain"),
    [
        ("José O'Ñ-Peña", "José O\N{RIGHT SINGLE QUOTATION MARK}Ñ-Peña"),
        ('"Gate", ${north}\r\nX: <1>;`a`', "Gate north X 1 a"),
        ("", "007"),
    ],
)
def test_an_agent_sees_who_was_verified(verifier, web, name, plain):
    Customers(web.home).edit("007", name=name)
    logged(web.home, "1", customer="007", decision="accept")
    agent = web.api("names")
    assert agent.get("/api/calls/1/who").json() == {"customer": "007", "name": name}
    assert agent.get("/api/calls/1/name").text == plain


@pytest.mark.parametrize("change", ["suspend", "end", "reset", "enrol", "delete", "reuse the ID"])
def test_a_call_lapses_at_the_desk_and_in_the_api_alike(verifier, web, clock, change):
    def verified():
        answers = [api.get(f"/api/calls/1/{part}").is_success for part in ("who", "name")]
        return [*answers, "NOT VERIFIED" not in desk.get("/desk?call=1").text]

    people, api, desk = Customers(web.home), web.api("names"), web.signed_in()
    logged(web.home, "1", customer="007", decision="accept")
    assert verified() == [True] * 3
    clock.advance(seconds=1)
    if change == "suspend":
        people.suspend("007")
    if change == "end":
        people.edit("007", ends="2020-01-01")
    if change == "reset":
        people.reset("007")
    if change in ("delete", "reuse the ID"):
        people.delete("007")
    if change in ("enrol", "reuse the ID"):
        verifier.enrol("007", [*map(voices.audio, voices.synthetic("owner")[5:])], replace=True)
    assert verified() == [False] * 3


def test_any_other_call_gives_an_agent_the_same_one_word(verifier, web, clock):
    logged(web.home, "old", customer="007", decision="accept")
    clock.advance(minutes=16)
    logged(web.home, "good", customer="007", decision="accept")
    for decision in "reject", "defer", "enrolled":
        logged(web.home, decision, customer="007", decision=decision)
    agent, ids = web.api("names"), ("old", "reject", "defer", "enrolled", "none")
    assert len({agent.get(f"/api/calls/{id}/who").text for id in ids}) == 1
    answers = [agent.get(f"/api/calls/{id}/name") for id in (*ids, "", "a/b", "good?")]
    answers += [other.get("/api/calls/good/name") for other in (web.client(), web.api("verdicts"))]
    assert {(answer.is_success, answer.text) for answer in answers} == {(False, "error")}
