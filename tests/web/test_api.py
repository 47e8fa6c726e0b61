"""The HTTP API, through a real server."""

import asyncio
import io
import json
import re
import select
import socket
import tempfile
import threading
from contextlib import ExitStack, suppress
from datetime import timedelta
from functools import partial
from unittest.mock import Mock

import pytest
import soundfile
from prometheus_client.parser import text_string_to_metric_families

from scripts.rigs import voices
from tests.helpers import PATIENCE, on_both_databases, with_an_agent
from tests.web.website import logged, wav, website
from voiceline import Customers
from voiceline.ivr.errors import InputError
from voiceline.ivr.web import limits
from voiceline.ivr.web.limits import MAX_FORM, MAX_UPLOAD
from voiceline.store import calls
from voiceline.store.errors import StoreError


def operations(web):
    """Every method and path in the description that needs a token."""
    paths = web.client().get("/openapi.json").json()["paths"]
    return [(m.upper(), path) for path in paths for m in paths[path] if path != "/healthz"]


def enrol(api, id="007", **query):
    takes = [("takes", (f"{n}.wav", wav(t))) for n, t in enumerate(voices.synthetic("owner")[:5])]
    return api.post(f"/api/customers/{id}/enrol", files=takes, params=query)


def verify(api, role, number, id="007"):
    return api.post(
        f"/api/customers/{id}/verify", files={"take": wav(voices.synthetic(role)[number])}
    )


def connected(web):
    return socket.create_connection(("127.0.0.1", web.client().base_url.port), PATIENCE)


def status_before_the_body(web, path, headers):
    """The answer to a request whose body is never sent."""
    with connected(web) as peer:
        lines = [f"POST {path} HTTP/1.1", "Host: localhost", *map(": ".join, headers.items())]
        peer.sendall("\r\n".join([*lines, "", ""]).encode())
        return int(peer.recv(100).split()[1])


def test_every_route_answers_401_without_a_valid_token(web):
    signed_in = web.signed_in()
    others = "vl_wrong", web.access.invite("pat"), *signed_in.cookies.values()
    clients = [web.client(headers={"Authorization": f"Bearer {secret}"}) for secret in others]
    unknown = [("GET", "/api"), ("PUT", "/api/nothing/here"), ("OPTIONS", "/api/customers")]
    assert len(operations(web)) >= 13
    for method, path in operations(web) + unknown:
        for client in web.client(), signed_in, *clients:
            answer = client.request(method, path.format(id="007", name="lab"))
            assert (answer.status_code, answer.headers["www-authenticate"]) == (401, "Bearer")
            assert path.endswith(("/decision", "/name")) or "token" in answer.json()["error"]


def test_a_refusal_does_not_wait_for_the_body(web):
    def status(scope, size, path="/api/customers/007/verify"):
        token = {"Authorization": web.api(scope).headers["authorization"]} if scope else {}
        return status_before_the_body(web, path, {"Content-Length": str(size)} | token)

    assert status(None, 1000) == 401
    assert status("verdicts", 1000) == 403
    assert status("verify", MAX_UPLOAD + 1) == 413
    assert status("admin", MAX_FORM + 1, "/api/customers") == 413


def test_a_body_of_unstated_length_is_cut_off_at_the_limit(web):
    body = iter([b" " * MAX_FORM, b'{"id": "1"}'])
    answer = web.api().post("/api/customers", content=body)
    assert (answer.status_code, f"{MAX_FORM:,}" in answer.json()["error"]) == (413, True)


def test_uploads_cannot_fill_the_memory(web, monkeypatch):
    api, path = web.api(), "/api/customers/007/verify"
    monkeypatch.setattr(limits, "MAX_HELD", 300_000)
    sizes = 200_000, 400_000, 200_000
    answers = [api.post(path, files={"take": bytes(size)}) for size in sizes]
    assert [answer.status_code for answer in answers] == [422, 429, 422]


def begin_upload(web, api, sent):
    """A connection on which this many bytes of a larger upload have been sent."""
    head = (
        "POST /api/customers/007/verify HTTP/1.1\r\nHost: localhost\r\nContent-Length: 999999\r\n"
        f"Authorization: {api.headers['authorization']}\r\n"
        "Content-Type: multipart/form-data; boundary=x\r\n\r\n"
        '--x\r\nContent-Disposition: form-data; name="take"; filename="a"\r\n\r\n'
    )
    peer = connected(web)
    peer.sendall(head.encode() + bytes(sent))
    return peer


def test_one_tokens_unfinished_uploads_leave_room_for_another(web, monkeypatch):
    monkeypatch.setattr(limits, "MAX_HELD", 400_000)
    monkeypatch.setattr(limits, "MAX_SHARE", 200_000)
    greedy, other = web.api(), web.api()
    with ExitStack() as stack:
        waiting = [stack.enter_context(begin_upload(web, greedy, 99_000)) for _ in range(4)]
        while len(waiting) > 2:
            refused, *_ = select.select(waiting, [], [], PATIENCE)[0]
            assert b" 429 " in refused.recv(100)
            waiting.remove(refused)
        answer = other.post("/api/customers/007/verify", files={"take": bytes(150_000)})
        assert answer.status_code == 422


def test_an_upload_that_trickles_is_given_up_on(web, monkeypatch):
    monkeypatch.setattr(limits, "DEADLINE", 0.3)
    with begin_upload(web, web.api(), 10) as peer:
        for _ in range(200):
            if select.select([peer], [], [], 0.05)[0]:
                break
            with suppress(ConnectionError):
                peer.sendall(b"a")
        peer.settimeout(0)
        assert b" 408 " in peer.recv(100)


def test_a_token_with_a_long_queue_does_not_hold_up_another():
    begun, busy, free = [], threading.Semaphore(0), threading.Semaphore(0)

    def work(who):
        begun.append(who)
        busy.release()
        free.acquire()

    async def queue():
        workers, counted = limits.Workers(), 0
        senders = ["busy"] * 20 + ["other"]
        jobs = [asyncio.create_task(workers.run(who, partial(work, who))) for who in senders]
        for finished, done in enumerate(asyncio.as_completed(jobs)):
            for _ in range(min(finished + limits.UPLOAD_WORKERS, len(jobs)) - counted):
                counted += await asyncio.to_thread(busy.acquire)  # or one could overtake another
            free.release()
            await done

    asyncio.run(queue())
    assert begun.index("other") <= 2 * limits.UPLOAD_WORKERS


@pytest.mark.parametrize("sent", ["", "GET /hea", "GET /healthz HTTP/1.1\r\nHost: x\r\n\r\nGET /"])
def test_a_peer_that_stops_before_its_request_is_made_is_dropped(web, monkeypatch, sent):
    monkeypatch.setattr("voiceline.hardware.http.STALL", 0.2)
    with connected(web) as peer, suppress(ConnectionError):  # a reset is a drop too
        peer.sendall(sent.encode())
        assert peer.makefile("rb").read().count(b"200 OK") <= 1


def test_a_body_that_stops_coming_is_given_up_on(web, monkeypatch):
    headers = {"Authorization": web.api().headers["authorization"], "Content-Length": "10"}
    monkeypatch.setattr(limits, "STALL", 0.1)
    assert status_before_the_body(web, "/api/customers", headers) == 408


@pytest.mark.parametrize(
    ("scope", "allowed"),
    [
        ("names", {"/api/calls/{id}/name", "/api/calls/{id}/who"}),
        ("verdicts", {"/api/calls/{id}", "/api/calls/{id}/decision"}),
        ("verify", {"/api/customers/{id}/challenge", "/api/customers/{id}/verify"}),
        ("metrics", {"/metrics"}),
    ],
)
def test_a_scope_reaches_its_own_routes_and_no_others(web, scope, allowed):
    api = web.api(scope)
    reached = {
        path
        for method, path in operations(web)
        if api.request(method, path.format(id="007", name="lab")).status_code != 403
    }
    assert reached == allowed
    assert api.get("/customers").headers["location"] == "/sign-in"


def test_a_token_ends_when_it_is_revoked_or_expires_and_is_never_stored(web, clock):
    secrets = [web.access.add_token("pbx", "admin"), web.access.add_token("brief", "admin", days=1)]
    pbx, brief = (web.client(headers={"Authorization": f"bearer {s}"}) for s in secrets)
    assert [api.get("/api/calls").status_code for api in (pbx, brief)] == [200, 200]
    stored = b"".join(file.read_bytes() for file in web.home.path.iterdir())
    assert b"brief" in stored
    assert not any(secret[3:].encode() in stored for secret in secrets)

    clock.advance(days=2)
    assert [api.get("/api/calls").status_code for api in (pbx, brief)] == [200, 401]
    web.access.revoke("pbx")
    assert pbx.get("/api/calls").status_code == 401
    with pytest.raises(InputError, match="no token"):
        web.access.revoke("pbx")


def test_past_its_rate_a_token_is_refused_and_others_are_not(home):
    with website(home, requests_per_minute=3) as web:
        hasty, other = web.api(), web.api()
        answers = [hasty.get("/api/calls") for _ in range(7)]  # enough, even if a minute turns
        assert [answer.status_code for answer in answers[:3]] == [200] * 3
        refused = next(answer for answer in answers if answer.status_code == 429)
        assert 0 < int(refused.headers["retry-after"]) <= 60
        assert other.get("/api/calls").status_code == 200


@on_both_databases
def test_a_customer_is_added_changed_and_deleted_and_all_of_it_is_audited(web):
    api = web.api()
    added = api.post("/api/customers", json={"id": "007", "name": "Zoë <b>", "note": "front desk"})
    api.post("/api/customers", json={"id": "7"})
    assert added.status_code == 201
    assert re.fullmatch(r"\d{8}", added.json()["code"])
    assert [found["id"] for found in api.get("/api/customers").json()] == ["007", "7"]
    assert [found["id"] for found in api.get("/api/customers?offset=1").json()] == ["7"]
    assert [found["name"] for found in api.get("/api/customers?search=DESK").json()] == ["Zoë <b>"]

    assert api.post("/api/customers/007/code").json()["code"] != added.json()["code"]
    assert enrol(api).json()["status"] == "enrolled"
    assert api.post("/api/customers/007/unlock").json()["failures"] == 0
    assert "code" in api.post("/api/customers/007/reset").json()
    assert api.get("/api/customers/007").json()["status"] == "not enrolled"
    assert api.delete("/api/customers/007").status_code == 204
    assert api.get("/api/customers/007").status_code == 404
    done = [action for actor, action in web.audited() if actor == "api:a admin token"]
    assert done == ["add", "add", "code", "enrol", "unlock", "reset", "delete"]


def test_uploads_are_judged_by_the_same_verifier_lock_out_included(web):
    api = web.api()
    enrol(api)
    assert (enrol(api).status_code, enrol(api, replace=True).status_code) == (409, 200)
    accepted = verify(api, "owner", 5).json()
    assert (accepted["decision"], accepted["line"]) == ("accept", "http")
    assert web.api("verdicts").get(f"/api/calls/{accepted['call']}").json() == accepted

    assert [verify(api, "stranger", 0).json()["decision"] for _ in range(5)] == ["reject"] * 5
    assert verify(api, "owner", 6).json()["reason"] == "locked"
    api.post("/api/customers/007/unlock")
    assert verify(api, "owner", 6).json()["reason"] == "reused"
    assert verify(api, "owner", 7).json()["decision"] == "accept"
    assert verify(api, "owner", 7).json()["reason"] == "reused"


def test_an_upload_of_two_people_needs_its_channel(web, tmp_path):
    api, path = web.api(), "/api/customers/007"
    sent = [with_an_agent(tmp_path / "call.wav", take).read_bytes() for take in range(7)]
    takes = [("takes", call) for call in sent[:5]]
    assert "`channel`" in api.post(f"{path}/enrol", files=takes).json()["error"]
    assert api.post(f"{path}/enrol?channel=2", files=takes).status_code == 200

    def claim(take, **fields):
        return api.post(f"{path}/verify", files={"take": take}, data=fields).json()

    assert "`channel`" in claim(sent[5])["error"]
    assert "no channel 3" in claim(sent[5], channel=3)["error"]
    assert claim(sent[5], channel=1)["decision"] == "reject"
    assert claim(sent[5], channel=2)["decision"] == "accept"
    assert claim(sent[6][44:], channel=2, raw="s16le:8000:2")["decision"] == "accept"


def test_a_large_upload_never_touches_the_disk(web, verifier, monkeypatch):
    big = io.BytesIO()
    samples = voices.audio(voices.synthetic("owner")[5]).at(96000)
    soundfile.write(big, samples[:, None].repeat(2, axis=1), 96000, "FLOAT", format="WAV")
    assert big.tell() > 1 << 20
    monkeypatch.setattr(tempfile, "tempdir", str(web.home.path / "missing"))
    answer = web.api("verify").post("/api/customers/007/verify", files={"take": big.getvalue()})
    assert answer.json()["decision"] == "accept"


@on_both_databases
def test_bad_input_gets_one_line_that_names_the_cause(web):
    api, take = web.api(), {"take": wav(voices.synthetic("owner")[0])}
    api.post("/api/customers", json={"id": "1"})
    add, claim = "/api/customers", "/api/customers/1/verify"
    broken = {"Content-Type": "multipart/form-data; boundary=x"}
    as_json = {"Content-Type": "application/json"}
    for answer, status, cause in [
        (api.post(add, json={"id": "1"}), 409, "already exists"),
        (api.post(add, data={"id": "2"}), 422, "Content-Type"),
        (api.post(add, json={"id": 7}), 422, "string"),
        (api.post(add, json={"id": "x y"}), 422, "an ID is"),
        (api.post(add, json={"id": "2", "nmae": ""}), 422, "nmae"),
        (api.post(add, json={"id": "2", "name": "\0"}), 422, "not text"),
        (api.post(add, content=rb'{"id": "2", "name": "\ud800"}', headers=as_json), 422, "name"),
        (api.post(add, content=b"{", headers=as_json), 422, "JSON"),
        (api.post(add, content=b"[" * 50_000, headers=as_json), 400, "body"),
        (api.post("/api/customers/2/unlock"), 404, "no customer 2"),
        (api.post(claim), 422, "take"),
        (api.post(claim, content=b"nonsense", headers=broken), 400, "multipart"),
        (api.post(claim, files={"take": ("a.wav", b"")}), 422, "a.wav: is empty"),
        (api.post(claim, files={"take": ("a.m4a", b"\0\0\0 ftypM4A ")}), 422, "damaged"),
        (api.post("/api/customers/-x/verify", files=take), 422, "an ID is"),
        (api.post("/api/customers/1/enrol", files={"takes": take["take"]}), 422, "3 to 20"),
        (api.get("/api/calls?limit=1001"), 422, "limit"),
        (api.get("/api/calls?decison=accept"), 422, "decison"),
        (api.get("/api/calls?since=0001-01-01"), 422, "year"),
        (api.get(f"/api/calls?before={2**64}"), 422, "before"),
        (api.get("/api/calls/%00"), 400, "not text"),
    ]:
        assert (answer.status_code, list(answer.json())) == (status, ["error"]), answer.text
        assert cause in answer.json()["error"]
    assert api.get("/api/calls").json() == []


def test_a_fault_of_the_store_is_503_and_never_an_accept(web, verifier):
    api = web.api()
    assert web.client().get("/healthz").json() == {"status": "ok"}
    with web.home.store.writing() as tx:
        tx.sql.exec_driver_sql("ALTER TABLE calls RENAME TO lost")
    answers = verify(api, "owner", 5), api.get("/api/calls"), web.client().get("/healthz")
    assert [answer.status_code for answer in answers] == [503] * 3
    assert answers[-1].json() == {"status": "fault"}


def test_an_unforeseen_error_is_json_that_gives_nothing_away(web, monkeypatch):
    monkeypatch.setattr(calls, "search", None)
    answer = web.api().get("/api/calls")
    assert (answer.status_code, "NoneType" in answer.json()["error"]) == (500, False)


@on_both_databases
def test_the_log_is_filtered_and_paged_without_gaps_or_repeats(web, clock):
    then = clock() - timedelta(days=1)
    for n in range(7):  # all in the same instant
        logged(web.home, f"c{n}", at=then, customer=str(n % 2), decision="reject", reason="locked")
    logged(web.home, "new", line="sip", decision="accept", reason="match")
    api = web.api()

    def found(**query):
        return [verdict["call"] for verdict in api.get("/api/calls", params=query).json()]

    assert found(line="sip") == found(decision="accept") == found(reason="match") == ["new"]
    assert found(decision="accept", line="modem") == found(customer="1", reason="match") == []
    assert found(customer="1", reason="locked", limit=1) == ["c5"]
    assert found(line="modem", limit=2) == ["c6", "c5"]
    assert found(since=(then + timedelta(hours=1)).isoformat()) == ["new"]
    assert found(customer="1", until=clock().isoformat()) == ["c5", "c3", "c1"]
    assert found(until=clock().isoformat(), before=3) == ["c1", "c0"]
    assert found(until=then.isoformat(), before=8) == []
    paged, before = [], ""
    while page := api.get("/api/calls", params={"limit": 3, "before": before}).json():
        paged, before = [*paged, *(verdict["call"] for verdict in page)], page[-1]["serial"]
    assert paged == found() == ["new", *(f"c{n}" for n in range(6, -1, -1))]


def test_the_usual_slips_with_curl_are_explained(web):
    api, as_json = web.api(), {"Content-Type": "application/json"}
    without_the_at = api.post("/api/customers/007/verify", files={"take": (None, "one.wav")})
    misquoted = api.post("/api/customers", content="{id: 007}", headers=as_json)
    assert without_the_at.json()["error"] == "'take' must be a file, as from curl -F take=@FILE"
    assert misquoted.json()["error"].startswith("the body must be a JSON object")


def test_a_dialplan_gets_one_word_and_never_a_stale_accept(web, clock):
    api, id = web.api("verdicts"), "0a1b2c3d-0000-4000-8000-00000000abcd"
    assert api.get(f"/api/calls/{id}/decision").status_code == 404
    logged(web.home, id, decision="accept")
    assert api.get(f"/api/calls/{id.upper()}/decision").text == "accept"
    clock.advance(minutes=16)
    assert api.get(f"/api/calls/{id}/decision").status_code == 404
    assert api.get(f"/api/calls/{id}").json()["decision"] == "accept"


def test_every_error_that_a_dialplan_can_meet_is_one_plain_word(home, monkeypatch):
    path = "/api/calls/1/decision"
    with website(home, requests_per_minute=20) as web:
        api, hasty = web.api("verdicts"), web.api("verdicts")
        ids = "1", "", "a/b", "%00", "%22", "%0A", "a?b"
        answers = [
            *(api.get(f"/api/calls/{id}/decision") for id in ids),
            *map(api.get, [f"{path}/", "/api/calls/decision", "/calls/1/decision"]),
            web.client().get(path),
            web.api("metrics").get(path),
            web.api().post(path),
            api.get(path, headers={"Host": "elsewhere"}),
            [hasty.get(path) for _ in range(21)][-1],
        ]
        for fault in StoreError("gone"), TypeError():
            monkeypatch.setattr(calls, "find", Mock(side_effect=fault))
            answers.append(api.get(path))
        with connected(web) as peer:
            peer.sendall(b"GET /api/calls/a b/decision HTTP/1.1\r\nHost: localhost\r\n\r\n")
            assert b"\r\nerror" in peer.makefile("rb").read()
    assert {answer.text for answer in answers} == {"error"}
    assert {answer.status_code for answer in answers} == {400, 401, 403, 404, 405, 429, 500, 503}


def test_a_call_in_progress_hides_an_older_verdict_with_its_id(web):
    with web.socket(web.signed_in()) as page:
        page.recv(PATIENCE)
        (call,) = web.service.calls
        id = logged(web.home, call.verdict.call, decision="accept").call
        assert web.api().get(f"/api/calls/{id}/decision").text == "incomplete"
        assert web.api().get(f"/api/calls/{id}").json()["reason"] == "in_progress"


def test_a_call_that_ends_while_its_id_is_looked_up_still_hides_an_older_verdict(web, monkeypatch):
    api, find, ended = web.api(), calls.find, threading.Event()

    def find_as_the_call_ends(tx, id):
        found = find(tx, id)
        page.close()
        ended.wait(PATIENCE)
        return found

    with web.socket(web.signed_in()) as page:
        page.recv(PATIENCE)
        (call,) = web.service.calls
        id = logged(web.home, call.verdict.call, decision="accept").call
        web.service.watchers.append(lambda call: call.ended and ended.set())
        monkeypatch.setattr(calls, "find", find_as_the_call_ends)
        assert api.get(f"/api/calls/{id}/decision").text == "incomplete"


def test_a_call_that_could_not_be_logged_hides_an_older_verdict(web, clock, monkeypatch):
    api, id = web.api("verdicts"), logged(web.home, decision="accept").call
    ended = threading.Event()
    web.service.watchers.append(lambda call: call.ended and ended.set())
    with monkeypatch.context() as patch:
        patch.setattr("voiceline.hardware.line.uuid4", lambda: id)
        patch.setattr(calls, "save", Mock(side_effect=OSError("the disk is full")))
        with web.socket(web.signed_in()) as page:
            page.recv(PATIENCE)
        assert ended.wait(PATIENCE)
    assert api.get(f"/api/calls/{id}").json()["reason"] == "fault"
    clock.advance(seconds=1)
    logged(web.home, id, decision="accept")
    assert api.get(f"/api/calls/{id}/decision").text == "incomplete"


@pytest.mark.parametrize("decisions", [("reject", "accept"), ("accept", "accept")])
def test_an_id_that_two_calls_have_had_gives_neither_s_verdict(web, decisions):
    Customers(web.home).add("007")
    for line in "audiosocket", "twilio":
        for decision in decisions:
            logged(web.home, line, line, customer="007", decision=decision)
    api = web.api()
    verdict = api.get("/api/calls/audiosocket").json()
    assert (verdict["customer"], verdict["reason"]) == (None, "repeated_id")
    assert api.get("/api/calls/audiosocket/decision").text == "incomplete"
    assert api.get("/api/calls/audiosocket/who").status_code == 404
    assert api.get("/api/calls/twilio/decision").text == "accept"  # one caller, sent back


@on_both_databases
def test_saving_a_verdict_never_overwrites_another_call_that_has_its_serial(home):
    other = logged(home, "other", decision="reject")
    mine = logged(home, "mine", decision="accept", serial=other.serial)
    with home.store.reading() as tx:
        assert (calls.find(tx, "other"), calls.find(tx, "mine")) == (other, mine)


def test_metrics_count_verdicts_and_name_no_customer(web, verifier):
    api = web.api()
    verify(api, "owner", 5)
    verify(api, "stranger", 0)
    families = text_string_to_metric_families(web.api("metrics").get("/metrics").text)
    samples = [sample for family in families for sample in family.samples]
    counts = {
        s.labels["decision"]: s.value for s in samples if s.name == "voiceline_verdicts_total"
    }
    assert counts == {"accept": 1, "reject": 1}
    assert [s.value for s in samples if s.name == "voiceline_judging_seconds_count"] == [2]
    assert "007" not in json.dumps([sample.labels for sample in samples])


def test_the_description_is_open_and_points_to_no_other_host(web):
    description = web.client().get("/openapi.json")
    assert "decision" in description.json()["components"]["schemas"]["Verdict"]["properties"]
    assert "://" not in description.text
    assert web.signed_in().get("/docs").status_code == 404


def test_a_date_means_all_of_that_day_in_the_log_and_in_its_export(web, clock):
    logged(web.home, "noon", at=clock().astimezone().replace(hour=12))
    api, day = web.api(), clock().astimezone().date().isoformat()
    for since in day, "1970-01-01T00:00:00Z":
        query = {"since": since, "until": day}
        assert [each["call"] for each in api.get("/api/calls", params=query).json()] == ["noon"]
        assert ",noon," in api.get("/api/calls.csv", params=query).text
