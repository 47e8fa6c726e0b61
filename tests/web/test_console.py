"""The console's pages and what guards them, without a browser."""

import csv
import io
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from websockets import InvalidStatus

from scripts.rigs.voices import Person, audio, synthetic
from tests.helpers import enrol_with_digits, on_both_databases
from tests.web.website import follow, logged
from voiceline.ivr.admin.customers import Customers
from voiceline.ivr.admin.groups import Groups
from voiceline.ivr.alerts import AlertKind, raise_alert
from voiceline.ivr.settings import changed
from voiceline.ivr.web import console
from voiceline.ivr.web.console import health
from voiceline.ivr.web.console.charts import score_chart

MARKUP = '"><script>alert(1)</script>'
FORMULA = "=1+2"


def routes():
    return [
        (method, route.path.format(id="007", serial=1))
        for router in console.ROUTERS
        for route in router.routes
        for method in getattr(route, "methods", ())
        if not route.path.startswith("/sign-in")
    ]


def words(answer):
    return " ".join(re.sub(r"<[^>]*>", " ", answer.text).split())


def assert_no_call(web, client, path, **options):
    with pytest.raises(InvalidStatus, match="403"), web.socket(client, path, **options):
        pass


def test_nothing_is_shown_or_done_before_sign_in(web):
    Customers(web.home).add("007")
    stranger = web.client(headers={"Origin": web.url})
    assert len(routes()) > 15
    for method, path in routes():
        answer = stranger.request(method, path)
        assert (answer.status_code, answer.headers["location"]) == (303, "/sign-in"), path
    for path in "/line", "/kiosk/line":
        assert_no_call(web, stranger, path)
    assert web.audited() == [("python", "add")]


def test_a_kiosk_can_place_calls_and_nothing_else(web):
    Customers(web.home).add("007")
    kiosk = web.signed_in("kiosk")
    statuses = {path: kiosk.request(method, path).status_code for method, path in routes()}
    assert {path: s for path, s in statuses.items() if s != 403} == {"/": 303, "/kiosk": 200}
    assert_no_call(web, kiosk, "/line")
    assert kiosk.post("/sign-in", data={"key": next(iter(kiosk.cookies.values()))}).is_error


def test_an_agent_can_look_and_unlock_and_nothing_else(web):
    Customers(web.home).add("007")
    raise_alert(web.home, AlertKind.LOCK_OUT, "locked", logged(web.home, customer="007"))
    agent = web.signed_in(role="agent")
    walk = sorted(routes(), key=lambda route: route[1] == "/sign-out")
    allowed = {" ".join(route) for route in walk if agent.request(*route).status_code != 403}
    assert allowed == {
        *("GET /", "GET /desk", "GET /customers", "GET /customers/007", "GET /calls"),
        *("GET /calls/1", "GET /alerts", "GET /alerts/open", "GET /alerts/1", "GET /alerts/1/call"),
        *("POST /customers/007/unlock", "GET /account", "POST /account", "GET /signed-in"),
        "POST /sign-out",
    }
    done = [action for actor, action in web.audited() if actor == "console:pat"]
    assert done == ["sign in", "unlock", "sign out"]
    agent = web.signed_in()
    assert agent.get("/").headers["location"] == "/desk"
    for path in "/line", "/kiosk/line":
        assert_no_call(web, agent, path)


@on_both_databases
def test_a_link_signs_in_one_browser_only_and_soon_expires(web, clock):
    link, late = web.link(), web.link()
    browsers = [web.client() for _ in range(6)]
    with ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(lambda browser: follow(browser, link), browsers))
    assert sorted(answer.status_code for answer in answers) == [303] + [403] * 5
    (cookie,) = (a.headers["set-cookie"] for a in answers if "set-cookie" in a.headers)
    assert {"HttpOnly", "SameSite=lax"} <= set(cookie.split("; "))
    clock.advance(minutes=31)
    assert web.client().get(late).status_code == 403


def test_a_sign_in_ends_by_signing_out_by_being_revoked_and_by_age(web, clock):
    leaving, revoked, ageing = (web.signed_in() for _ in range(3))
    copy = web.client(cookies=dict(leaving.cookies))
    leaving.post("/sign-out")
    ageing.post("/access/revoke", data={"id": web.access.find(*revoked.cookies.values()).id})
    assert [c.get("/calls").status_code for c in (copy, revoked, ageing)] == [303, 303, 200]
    clock.advance(hours=13)
    assert ageing.get("/calls").status_code == 303
    done = [action for actor, action in web.audited() if actor == "console:pat"]
    assert done == ["sign in"] * 3 + ["sign out", "revoke"]


@pytest.mark.parametrize("scope", ["verdicts", "admin"])
def test_no_api_token_opens_the_console(web, scope):
    browser = web.client(headers={"Origin": web.url})
    assert browser.post("/sign-in", data={"key": web.access.add_token("a", scope)}).is_error
    assert browser.get("/calls").status_code == 303


def test_an_operator_gives_access_without_a_terminal(web):
    operator = web.signed_in()

    def give(scope):
        return operator.post("/access", data={"name": "lobby", "scope": scope})

    link = re.search(r"http\S+vl_\w+", give("kiosk").text)[0]
    assert follow(web.client(), link).headers["location"] == "/kiosk"
    token = re.search(r"vl_\w+", give("metrics").text)[0]
    assert web.client(headers={"Authorization": f"Bearer {token}"}).get("/metrics").is_success
    assert give("everything").status_code == 422


def test_another_site_can_neither_act_nor_call_nor_read(web):
    Customers(web.home).add("007")
    operator = web.signed_in()
    for origin in "http://other.example", "http://127.0.0.1:1", "null":
        assert operator.post("/customers/007/delete", headers={"Origin": origin}).status_code == 403
        assert_no_call(web, operator, "/line", origin=origin)
    assert web.client(cookies=operator.cookies).post("/customers/007/delete").status_code == 403
    assert_no_call(web, operator, "/line", origin=None)
    rebound = operator.get("/customers", headers={"Host": "other.example"})
    assert (rebound.status_code, "007" in rebound.text) == (400, False)
    assert operator.get("/customers/007").status_code == 200


@on_both_databases
def test_users_text_stays_text_on_every_page_under_a_strict_policy(web):
    Customers(web.home, MARKUP).add("007", MARKUP, MARKUP)
    logged(web.home, customer="007", caller_id=MARKUP, line=MARKUP)
    web.access.add_token(MARKUP, "verdicts")
    operator = web.signed_in()
    paths = "/customers", "/customers/007", "/calls", "/live", "/access", "/audit"
    paths += "/customers/007/edit", "/calls/1", "/reports", "/alerts", "/groups"
    paths += "/desk", "/alerts/1", "/alerts/open"
    Groups(web.home).set(MARKUP, "always")
    raise_alert(web.home, AlertKind.LINE_DOWN, MARKUP, MARKUP)
    answers = [operator.get(path) for path in paths] + [
        operator.get("/customers", params={"search": MARKUP}),
        operator.get("/calls", params={"customer": MARKUP}),
        operator.get("/customers/<script>"),
        operator.get(web.link(name=MARKUP)),
        operator.get("/access/remove", params={"name": MARKUP}),
        operator.get("/desk", params={"find": MARKUP}),
        operator.post("/import", files={"file": b"id,name\n1,<script>"}),
        operator.post("/customers", data={"id": MARKUP, "name": MARKUP}),
    ]
    for answer in answers:
        assert ("&lt;script&gt;" in answer.text, "<script>" in answer.text) == (True, False)
        policy = answer.headers["content-security-policy"]
        assert (policy.startswith("default-src 'none'"), "unsafe" in policy) == (True, False)


def test_an_export_is_whole_filtered_audited_and_holds_no_formula(web, monkeypatch):
    monkeypatch.setattr("voiceline.ivr.admin.calls._BATCH", 2)
    Customers(web.home).add("007", FORMULA, 'two\rlines, "quoted"')
    for n in range(5):
        logged(web.home, str(n), customer="007", caller_id=FORMULA, score=-1.5)
    logged(web.home, customer="8")
    operator = web.signed_in()

    def rows(path):
        return list(
            csv.DictReader(io.StringIO(operator.get(path).text.lstrip("\ufeff"), newline=""))
        )

    exported = rows("/calls.csv?customer=007&decision=&since=")
    assert [row["call"] for row in exported] == list("43210")
    assert {(row["caller_id"], row["score"]) for row in exported} == {(f"'{FORMULA}", "-1.5")}
    assert rows("/customers.csv") == [
        {"id": '="007"', "name": f"'{FORMULA}", "note": 'two\rlines, "quoted"'}
        | {"email": "", "group": "", "status": "not enrolled"}
    ]
    assert [action for _, action in web.audited()[-2:]] == ["export calls", "export customers"]


@on_both_databases
def test_the_audit_log_names_whom_an_enrolment_or_an_import_added_and_exports_whole(
    web, verifier, monkeypatch
):
    monkeypatch.setattr("voiceline.ivr.web.console.audit.BATCH", 2)
    Customers(web.home).import_list(b"id\n1\n2\n3\n")
    exported = web.signed_in().get("/audit.csv?words=ADD").text
    subjects = [row["subject"] for row in csv.DictReader(io.StringIO(exported))]
    assert subjects == ["3", "2", "1", '="007"']


def test_an_operator_manages_a_customer_and_sees_each_code_once(web):
    operator = web.signed_in()
    added = operator.post("/customers", data={"id": " 007 ", "name": "Front desk", "note": ""})
    code = re.search(r"Enrolment code (\d{8})", words(added))[1]
    assert code not in operator.get("/customers/007").text
    assert "already exists" in operator.post("/customers", data={"id": "007"}).text
    for action in "code", "unlock", "reset", "delete":
        assert operator.post(f"/customers/007/{action}", follow_redirects=True).is_success
    assert "There is no customer 007" in operator.get("/customers/007").text
    done = [action for actor, action in web.audited() if actor == "console:pat"]
    assert done == ["sign in", "add", "code", "unlock", "reset", "delete"]


def test_the_guide_adds_one_customer_however_often_it_is_tried(web):
    operator = web.signed_in()
    first, second = (operator.post("/trial").json() for _ in range(2))
    assert [customer.id for customer in Customers(web.home).search()] == [first["id"]]
    assert (second["id"], second["code"] != first["code"]) == (first["id"], True)


@on_both_databases
def test_health_counts_the_claims_of_its_period(web, clock, monkeypatch):
    claim = {"takes": 1, "latency": 0.01}
    logged(web.home, decision="accept", at=clock() - timedelta(days=2), **claim)
    logged(web.home, decision="incomplete")
    logged(web.home, decision="accept", **claim)
    logged(web.home, decision="accept", **claim | {"takes": 2})
    clock.advance(hours=1)
    logged(web.home, decision="accept", **claim)
    logged(web.home, decision="reject", reason="locked", **claim | {"latency": 0.5})
    operator = web.signed_in()
    day = words(operator.get("/health"))
    for figure in "Accepted 75.0%", "retry 25.0%", "Locked out 25.0%", "5 calls":
        assert figure in day
    assert "judge 10 ms 99% within 500 ms" in day
    assert "Accepted 80.0%" in words(operator.get("/health?period=week"))
    monkeypatch.setattr(health, "SAMPLE", 2)
    assert "count the newest 2 calls" in words(operator.get("/health"))


def test_a_plot_puts_each_score_on_its_side_of_the_threshold(home):
    verdicts = [logged(home, score=score, threshold=1.0) for score in (3.0, None, -2.0, 1.0)]
    above, below, level = score_chart(verdicts).marks
    assert 0 < above.score < above.threshold == level.score < below.score < 100
    assert (above.left, above.right, level.right) == pytest.approx((0, below.left, 100))
    assert score_chart(verdicts[-1:]).marks[0].score == 50
    assert score_chart(verdicts[1:2]) is None


def test_a_rejected_claim_has_its_page_and_its_entry_in_the_api(web, verifier):
    verdict = verifier.verify("007", audio(synthetic("stranger")[0]))
    page = web.signed_in().get(f"/calls/{verdict.serial}").raise_for_status().text
    assert all(words in page for words in ("Rejected", verdict.call, "below the threshold"))
    assert web.api().get(f"/api/calls/{verdict.call}").json() == verdict.as_json()


@pytest.mark.parametrize(
    ("pin", "notice"),
    [
        (None, "has no PIN, so a clone of their voice could get in"),
        (True, "has no PIN, and so cannot get in"),
        (False, "None, and not asked for"),
    ],
)
def test_the_console_says_what_a_missing_factor_means(web, verifier, pin, notice):
    enrol_with_digits(web.home, "008", Person.synthetic("owner"))
    browser = web.signed_in()
    assert "cannot get in on a line or at a kiosk" in browser.get("/customers/007").text
    web.home.settings = changed(web.home.settings, pin=pin)
    page, listed = (browser.get(path).text for path in ("/customers/008", "/customers"))
    assert notice in page
    assert ("not asked for" in page, "has no PIN" in page) == (pin is False, pin is not False)
    assert ("phrase, digits, no PIN" in listed) == (pin is not False)
