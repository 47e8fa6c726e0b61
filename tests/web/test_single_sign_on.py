"""Signing in through OpenID Connect, against a real provider."""

import re
import tomllib
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
from msgspec.structs import replace

from scripts.rigs.glewlwyd import SECRET, glewlwyd
from tests.helpers import free_port
from tests.needs import need_module
from tests.web.operating import expect, go
from tests.web.website import follow, website
from voiceline.ivr.admin.operators import Operators
from voiceline.ivr.admin.sign_ins import SignIns
from voiceline.ivr.settings.web import OidcSettings
from voiceline.ivr.web.oidc import role_in

MANUAL = Path(__file__).parents[2] / "docs/console.md"


@pytest.fixture
def provider(tmp_path):
    need_module("authlib")
    with glewlwyd(tmp_path, free_port()) as provider:
        provider.add_user("ana", ["staff", "agent"])
        yield provider


@pytest.fixture
def web(home, provider):
    (table,) = re.findall(r"```toml\n\[web.oidc]\n(.*?)```", MANUAL.read_text(), re.DOTALL)
    oidc = tomllib.loads(table) | {"issuer": provider.issuer, "client_secret": SECRET}
    with website(home, oidc=oidc) as web:
        provider.add_client(f"{web.url}/sign-in/oidc/back")
        yield web


def test_an_invited_operator_has_the_providers_role_until_either_side_puts_them_out(
    web, provider, tab
):
    def sign_on(name="ana", key="", browser=None):
        browser = browser or web.client(headers={"Origin": web.url})
        request = browser.get("/sign-in/oidc", params={"key": key}).headers["location"]
        return browser, browser.get(provider.approve(name, request))

    web.signed_in()
    assert "ask an admin for a link" in sign_on()[1].text

    tab.goto(web.link(name="Ana Peña", role="admin"))
    with tab.expect_response(f"{provider.issuer}/auth?*") as asked:
        go(tab, "Use single sign-on")
    tab.wait_for_url(f"{provider.url}/**")
    tab.goto(provider.approve("ana", asked.value.url))
    expect(tab).to_have_url(f"{web.url}/desk")
    expect(tab.locator(".who")).to_contain_text("Ana Peña")
    assert "already signs in as Ana Peña" in sign_on(key=web.access.invite("twin"))[1].text

    provider.set_roles("ana", ["admin"])
    ana, _ = sign_on()
    assert ana.post("/access", data={"name": "hers", "scope": "admin"}).is_success
    password = dict.fromkeys(["password", "again"], "a way round the provider")
    assert ana.post("/account", data=password).status_code == 422
    provider.set_roles("ana", ["agent"])
    sign_on()
    assert ana.get("/access").status_code == 403
    assert "hers" not in [token.name for token in web.access.valid()]

    provider.set_roles("ana", ["staff"])
    assert "has no role" in sign_on()[1].text
    assert ana.get("/desk").status_code == 303
    provider.set_roles("ana", ["admin"])
    Operators(web.home).remove("Ana Peña")
    assert sign_on()[1].status_code == 403


def test_no_password_or_link_of_ones_own_gets_round_the_provider(web, tab):
    password = "a way round the provider"
    settings, browser = web.home.settings, web.client(headers={"Origin": web.url})
    web.home.settings = replace(settings, web=replace(settings.web, oidc=None))
    SignIns(web.home).with_link(web.access.invite("early"), password)
    web.home.settings = settings
    assert browser.post("/sign-in", data={"name": "early", "password": password}).status_code == 403

    chosen = dict.fromkeys(["password", "again"], password)
    assert browser.post("/sign-in", data={"key": web.access.invite("pat")} | chosen).is_error
    pat = web.signed_in()  # by a link from the terminal, as when the provider is down
    assert pat.post("/account", data=chosen).status_code == 422
    page = pat.post("/access/link", data={"name": "pat"}).text
    assert "Needs a new link" in page
    link = re.search(r"http\S+key=\w+", page)[0]
    assert follow(browser, link).status_code == 403
    for url in link, f"{web.url}/sign-in":
        tab.goto(url)
        expect(tab.get_by_role("link", name="Use single sign-on")).to_be_visible()
        expect(tab.locator("main form")).to_have_count(0)
    made = pat.post("/access", data={"name": "lobby", "scope": "kiosk"}).text
    kiosk = re.search(r"http\S+key=\w+", made)[0]
    assert follow(browser, kiosk).headers["location"] == "/kiosk"


def test_an_answer_works_only_once_and_in_the_browser_that_asked(web, provider):
    key, (mine, other) = web.access.invite("ana"), (web.client(), web.client())

    def ask(browser):
        return browser.get("/sign-in/oidc", params={"key": key}).headers["location"]

    answer = provider.approve("ana", request := ask(mine))
    assert other.get(answer).status_code == 403
    ours, theirs = (parse_qs(urlsplit(each).query)["state"][0] for each in (request, ask(other)))
    assert other.get(answer.replace(ours, theirs)).status_code == 403

    answer = provider.approve("ana", ask(mine))
    copy = web.client(cookies=dict(mine.cookies))
    assert [browser.get(answer).status_code for browser in (mine, copy)] == [303, 403]


@pytest.mark.parametrize(
    ("claim", "claims", "role"),
    [
        ("roles", {"roles": "admin"}, "admin"),
        ("roles", {"roles": ["agent", "admin"]}, "admin"),
        ("roles", {"roles": "administrator"}, None),
        ("roles", {"roles": {"admin": False}}, None),
        ("realm.roles", {"realm": {"roles": ["agent"]}}, "agent"),
        ("realm.roles", {"realm": "admin"}, None),
        ("https://desk.example/roles", {"https://desk.example/roles": ["agent"]}, "agent"),
    ],
)
def test_the_role_is_a_whole_value_of_the_claim(claim, claims, role):
    named = {"issuer": "https://id.example", "client_id": "", "client_secret": ""}
    assert role_in(claims, OidcSettings(**named, role_claim=claim)) == role
