"""The console in a real browser, with real speech for its microphone."""

import re

import pytest

from scripts.rigs.voices import CLEAR_SPEAKER, PIN, Person
from tests.helpers import PATIENCE
from tests.needs import need_module
from tests.web.calling import (
    ALLOWED_MICROPHONE,
    FAKE_MICROPHONE,
    give_voice,
    hear,
    result_is,
    speak,
)
from tests.web.chromium import chromium
from tests.web.operating import expect, press, sign_in
from tests.web.website import logged
from voiceline import Calls, Habits
from voiceline.dsp.audio import silence
from voiceline.ivr.admin.customers import Customers
from voiceline.ivr.alerts import AlertKind, raise_alert

pytestmark = pytest.mark.realtime


@pytest.fixture
def page():
    with chromium(*ALLOWED_MICROPHONE) as page:
        give_voice(page)
        yield page


@pytest.mark.settings(challenge=False, pin=False)
def test_an_operator_adds_a_customer_who_enrols_by_a_call_and_is_told_from_a_stranger(web, page):
    owner, stranger = Person.real(1), Person.real(4)
    sign_in(page, web.link())
    page.get_by_role("link", name="Customers").click()
    press(page, "Add a customer")
    page.get_by_label("ID (digits").fill("042")
    press(page, "Add")
    code = page.locator(".secret").inner_text()
    page.get_by_role("link", name="Telephone").click()

    def call(keys, person, title):
        page.speaker = person.say
        press(page, "Call")
        hear(page, "Key your I.D.")
        page.keyboard.type(keys)
        if "*" in keys:
            hear(page, "Press one to agree")
            press(page, "1")
        result_is(page, title)

    call(f"*042#{code}#", owner, "Enrolled")
    call("042#", owner, "Verified")
    call("042#", stranger, "Not verified")
    page.goto(f"{web.url}/customers/042")
    expect(page.locator("main")).to_contain_text("Given by key press")
    expect(page.locator("tbody .badge")).to_have_text(["Rejected", "Accepted", "Enrolled"])
    expect(page.locator(".plot circle")).to_have_count(2)


def test_an_owner_with_habits_gets_in_at_the_kiosk_at_the_first_try(web, page):
    (owner := Person.synthetic("owner")).enrol(web.service.verifier, "1001", pin=PIN)
    hesitant = Habits(owner, filler=0.5, start_over=2, pause=1.2)
    page.speaker = lambda digits: hesitant.say(digits) if digits else silence(0.1)
    sign_in(page, web.link("kiosk"))
    press(page, "Touch to begin")
    hear(page, "Key your I.D.")
    page.keyboard.type("10")
    hear(page, "Say:")
    page.keyboard.type("01#")
    expect(page.locator(".telephone")).to_contain_text("1001")
    page.wait_for_timeout(500)  # for the last key to sound
    speak(page, owner.say())
    hear(page, "Repeat:")
    page.keyboard.type(f"{PIN}#")
    expect(page.locator(".result strong")).not_to_be_empty(timeout=PATIENCE * 1000)
    (verdict,) = Calls(web.home).search()
    assert (verdict.customer, verdict.reason, verdict.takes) == ("1001", "match", 1)


def test_the_guide_enrols_a_newcomer_verifies_them_and_refuses_their_recording(web, page):
    def key_pin(prompt):
        expect(page.locator(".caption")).to_contain_text(prompt, timeout=PATIENCE * 1000)
        page.keyboard.type(f"{PIN}#")

    newcomer = Person.real(CLEAR_SPEAKER)
    sign_in(page, web.link())
    page.speaker = newcomer.say
    press(page, "Call and enrol")
    hear(page, "Press one to agree")
    assert [action for _, action in web.audited() if action in ("add", "code")] == ["add"]
    press(page, "1")  # which waits until the guide has let go of the keys
    expect(page.get_by_role("meter")).to_have_attribute("aria-valuenow", re.compile("[1-9]"))
    key_pin("Key a new PIN")
    key_pin("Key it again")
    result_is(page, "Enrolled")
    press(page, "Call and be verified")
    hear(page, "Say:")
    key_pin("Key your PIN")
    result_is(page, "Verified")
    expect(page.get_by_role("heading", level=1)).to_have_text("It knows your voice")

    page.speaker = newcomer.play_back
    page.get_by_role("button", name="Call as").click()
    key_pin("Key your PIN")
    hear(page, "Once more")
    press(page, "Hang up")
    refused, accepted, _ = web.api().get("/api/calls").json()
    assert (accepted["decision"], accepted["factors"]) == ("accept", ["phrase", "digits", "pin"])
    assert (refused["decision"], refused["reason"]) == ("reject", "wrong_digits")


@pytest.mark.settings(challenge=False)
def test_a_kiosk_shows_no_score_and_goes_back_to_idle(web, page):
    Person.real(1).enrol(web.service.verifier, "7")
    sign_in(page, web.link("kiosk"))
    page.speaker = Person.real(4).say
    press(page, "Touch to begin")
    hear(page, "Key your I.D.")
    press(page, "7")  # and a pause ends the ID
    result_is(page, "Not verified")
    assert page.inner_text(".result").strip() == "Not verified"
    expect(page.get_by_role("button", name="Touch to begin")).to_be_visible()


def test_a_refused_microphone_gets_advice_and_adds_no_customer(web):
    with chromium(FAKE_MICROPHONE, "--use-fake-ui-for-media-stream=deny") as page:
        sign_in(page, web.link())
        press(page, "Call and enrol")
        result_is(page, "No microphone")
        assert "Allow the microphone" in page.inner_text(".result")
    assert Customers(web.home).search() == []


def test_every_page_passes_axe_and_fits_a_phone(web, verifier, page):
    axe = need_module("axe_playwright_python.sync_playwright").Axe()
    for decision in "accept", "reject", "retry", "enrolled", "incomplete":
        logged(web.home, customer="007", decision=decision, score=1.0, threshold=2.0, takes=1)
    raise_alert(
        web.home, AlertKind.LOCK_OUT, "an ID was locked out", logged(web.home, customer="007")
    )
    Customers(web.home).add("1" * 20, "W" * 200)
    sign_in(page, web.link())
    paths = "", "live", "customers", "customers/007", "calls", "health", "access", "audit"
    paths += "customers/007/edit", "import", "codes", "groups", "calls/2", "reports", "alerts"
    paths += "reference", "access/remove?name=pat", f"sign-in?key={web.access.invite('sam')}"
    paths += "account", f"access/revoke?id={web.access.valid()[0].id}", "desk", "alerts/1"
    for path in (*paths, "kiosk", "sign-in", "nothing"):
        page.goto(f"{web.url}/{path}")
        for scheme, width in ("light", 1280), ("dark", 340):
            page.emulate_media(color_scheme=scheme)
            page.set_viewport_size({"width": width, "height": 800})
            found = axe.run(page)
            assert not found.violations_count, f"/{path}: {found.generate_report()}"
            assert page.evaluate("document.documentElement.scrollWidth") <= width, path


def test_live_parts_of_pages_keep_themselves_fresh(web, page):
    sign_in(page, web.link())
    page.goto(f"{web.url}/health")
    expect(page.locator("#findings .badge").first).to_have_text("OK")
    page.goto(f"{web.url}/live")
    logged(web.home, reason="stalled")
    expect(page.locator("#latest")).to_contain_text("The line went dead")
    web.access.revoke("pat")
    expect(page).to_have_url(f"{web.url}/sign-in")
