"""Operators: their roles, their passwords, and what ends when one leaves."""

import json
import re

import pytest

from tests.helpers import on_both_databases, voiceline
from tests.web.operating import button, expect, go, press, shows
from voiceline import Home
from voiceline.ivr.admin.access import Access
from voiceline.ivr.admin.operators import LastAdminError, Operators
from voiceline.ivr.admin.sign_ins import RefusedError, SignIns
from voiceline.ivr.errors import InputError

PASSWORD = "peña under the bridge"


def with_password(home, name, role="admin", by="test"):
    return SignIns(home).with_link(Access(home, by).invite(name, role), PASSWORD).token


def test_an_agent_is_invited_sets_a_password_comes_back_and_leaves(web, operator, browser):
    go(operator, "Access")
    operator.get_by_label("Name", exact=True).fill("Sam\N{NO-BREAK SPACE}Lee")
    button(operator, "Invite").dblclick()
    with browser.new_context() as context:
        sam = context.new_page()
        sam.goto(operator.inner_text(".secret"))
        for again in "a slip", PASSWORD:
            sam.get_by_label("New password").fill(PASSWORD)
            sam.get_by_label("The same again").fill(again)
            press(sam, "Sign in")
            shows(sam, "Desk" if again == PASSWORD else "The two new passwords differ")
        expect(sam.get_by_role("navigation")).to_have_text("Desk Customers Calls Alerts")
        press(sam, "Sign out")
        sam.get_by_label("Name").fill("sam lee")
        sam.get_by_label("Password").fill(PASSWORD)
        press(sam, "Sign in")
        expect(sam).to_have_url(f"{web.url}/desk")

        go(operator, "Remove Sam Lee")
        press(operator, "Yes, remove")
        shows(operator, "Ended Sam Lee: console")
        expect(sam).to_have_url(f"{web.url}/sign-in")
    with pytest.raises(RefusedError):
        SignIns(web.home).with_password("Sam Lee", PASSWORD)


def test_an_admin_leaves_with_all_that_they_made_but_what_is_taken_over(web, operator):
    SignIns(web.home).sign_out(with_password(web.home, "sam"))  # so they have no sign-in
    sam = Access(web.home, "console:sam")
    old = sam.add_token("pbx", "verdicts", days=30)
    sam.add_token("spare", "admin")
    sam.invite("pat")
    SignIns(web.home).with_link(sam.add_kiosk_link("lobby"))
    with_password(web.home, "kim", "agent", by="console:sam")
    with_password(web.home, "alias", by="console:sam")
    with_password(web.home, "alias 2", by="console:alias")

    go(operator, "Access")
    go(operator, "Remove sam")
    for tick in "Keep pbx", "Also remove alias (", "Also remove alias 2":
        operator.get_by_label(tick).check()
    press(operator, "Yes, remove")
    for words in "Ended spare: admin", "Ended lobby: kiosk", "API token for pbx":
        shows(operator, words)
    new = web.access.find(operator.inner_text(".secret"))
    assert (new.scope, new.operator, bool(new.expires_at)) == ("verdicts", "pat", True)
    assert not web.access.find(old)
    assert {(t.name, t.scope) for t in web.access.valid()} == {("pat", "console"), new[1:3]}
    assert [each.name for each in Operators(web.home).everyone()] == ["kim", "pat"]
    assert SignIns(web.home).with_password("kim", PASSWORD)
    with pytest.raises(InputError, match="no operator 'sam'"):
        sam.invite("too late")


@pytest.mark.slow
def test_ending_one_browser_leaves_the_other_and_the_last_admin_stays(web, operator):
    second = web.signed_in()
    web.access.invite("never came")
    go(operator, "Access")
    operator.get_by_role("link", name="Revoke pat, console").last.click()
    press(operator, "Yes, revoke")
    shows(operator, "Ended pat: console")
    assert second.get("/calls").status_code == 303
    press(operator, "Make agent: pat")
    shows(operator, "is the last admin")
    go(operator, "Remove pat")
    press(operator, "Yes, remove")
    shows(operator, "Nobody was removed: pat is the last admin")


def test_a_refused_form_keeps_what_was_typed(web):
    form = {"name": "\N{ZERO WIDTH SPACE}", "scope": "metrics", "days": "30"}
    page = web.signed_in().post("/access", data=form).text
    assert re.search(r'all of them visible.*"metrics" selected.*value="30"', page, re.DOTALL)


@on_both_databases
def test_guessing_is_slowed_and_gives_no_name_away(web, clock):
    with_password(web.home, "sam")
    browser = web.client(headers={"Origin": web.url})

    def attempt(password, name="sam"):
        answer = browser.post("/sign-in", data={"name": name, "password": password})
        return answer.status_code, answer.text.replace(name, "sam")

    (refusal,) = {attempt("a guess") for _ in range(5)} | {attempt("a guess", "zed")}
    assert (refusal[0], attempt(PASSWORD)) == (403, refusal)
    clock.advance(seconds=31)
    attempt("a guess")
    clock.advance(seconds=31)
    assert attempt(PASSWORD) == refusal
    clock.advance(seconds=30)
    assert attempt(PASSWORD.replace("ñ", "n\N{COMBINING TILDE}"))[0] == 303
    assert web.audited().count(("console", "wrong password")) == 6


def test_one_address_cannot_try_many_names(web, monkeypatch):
    monkeypatch.setattr("voiceline.ivr.web.console.sign_in.TRIES_PER_MINUTE", 2)
    browser = web.client(headers={"Origin": web.url})
    tries = (browser.post("/sign-in", data={"name": name, "password": "x"}) for name in "abc")
    assert [answer.status_code for answer in tries] == [403, 403, 429]


def test_a_new_password_needs_the_old_one_and_ends_other_sign_ins(home):
    sign_ins, here = SignIns(home), with_password(home, "samantha")
    there = sign_ins.with_password("samantha", PASSWORD).token
    for current, new in [
        *((PASSWORD, weak) for weak in ("too short", "abababababab", "Samantha1234")),
        ("a guess", "a longer sentence"),
    ]:
        with pytest.raises(InputError):
            sign_ins.change_password(here, current, new)
    sign_ins.change_password(here, PASSWORD, "a longer sentence")
    assert [Access(home).is_valid(token) for token in (here, there)] == [True, False]
    assert sign_ins.with_password("samantha", "a longer sentence")


def test_nobody_borrows_a_colleagues_name_unnoticed(home):
    for name in "sam", "kim":
        with_password(home, name)
    SignIns(home).with_link(Access(home, "console:sam").invite("kim"))
    assert [each.name for each in Operators(home).invited_by("sam")] == ["kim"]
    with pytest.raises(RefusedError):
        SignIns(home).with_password("kim", PASSWORD)


def test_an_agent_never_owns_a_token(home):
    access, operators = Access(home), Operators(home)
    for name in "sam", "kim":
        with_password(home, name)
    token = access.find(access.add_token("pbx", "admin", operator="sam"))
    with pytest.raises(InputError, match="first revoke or take over pbx"):
        operators.set_role("sam", "agent")
    token = access.find(access.hand_over(token.id, "kim")[1])
    operators.set_role("sam", "agent")
    with pytest.raises(InputError, match="sam is an agent"):
        access.hand_over(token.id, "sam")
    assert access.find(access.invite("SAM")).role == "agent"
    with pytest.raises(LastAdminError):
        operators.remove("sam", "kim")
    assert len(operators.everyone()) == 2


def test_only_a_way_in_that_works_under_the_settings_counts(home):
    def ways():
        listed = voiceline("operator", "list", "--json").stdout.splitlines()
        return {each["name"]: each["signs_in_by"] for each in map(json.loads, listed)}

    def check_kept(home, name):
        with pytest.raises(LastAdminError):
            Operators(home).remove(name)
        with pytest.raises(LastAdminError):
            Operators(home).set_role(name, "agent")

    sign_ins = SignIns(home)
    sign_ins.sign_out(with_password(home, "kim"))
    sign_ins.sign_out(sign_ins.with_identity("sub", "admin", Access(home).invite("sam")).token)
    assert ways() == {"kim": "password", "sam": "link"}
    check_kept(home, "kim")
    oidc = '[web.oidc]\nissuer = "http://127.0.0.1:1"\nclient_id = "id"\nclient_secret = "secret"'
    (home.path / "config.toml").write_text(oidc)
    assert ways() == {"kim": "link", "sam": "single sign-on"}
    with Home(home.path) as with_provider:
        check_kept(with_provider, "sam")


def test_a_password_that_a_leaver_chose_for_a_colleague_ends_once_it_is_changed(home):
    sign_ins = SignIns(home)
    for name in "pat", "sam":
        with_password(home, name)
    with_password(home, "kim", by="console:sam")
    Operators(home).remove("sam")
    leaver, kim = (sign_ins.with_password("kim", PASSWORD).token for _ in range(2))
    sign_ins.change_password(kim, PASSWORD, "a longer sentence")
    assert not Access(home).is_valid(leaver)
    with pytest.raises(RefusedError):
        sign_ins.with_password("kim", PASSWORD)


@pytest.mark.slow
def test_the_commands(home):
    access = Access(home)
    assert "/sign-in?key=" in voiceline("sign-in", "ana", "--role", "agent").stdout
    for name in "sam", "kim":
        with_password(home, name, by="console:sam" if name == "kim" else "test")
    pbx = access.find(voiceline("token", "add", "pbx", "--operator", "sam").stdout.strip())
    access.add_token("spare", "admin", operator="sam")
    assert access.find(voiceline("token", "hand", pbx.id, "kim").stdout.strip()).operator == "kim"
    removed = voiceline("operator", "remove", "sam")
    assert re.search(r"spare \(admin, \w+\): ended", removed.stdout)
    assert "who remain: kim\nAsk each to sign in again, and to change" in removed.stderr
    listed = map(json.loads, voiceline("operator", "list", "--json").stdout.splitlines())
    assert [(each["name"], each["role"]) for each in listed] == [("ana", "agent"), ("kim", "admin")]
