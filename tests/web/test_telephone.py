"""The telephone page's keys, and what it says when a call goes wrong, in a real browser."""

import threading

import pytest

from scripts.rigs.voices import Person, synthetic
from tests.helpers import PATIENCE
from tests.web.calling import digits_are, give_voice, hear, passes_axe, result_is
from tests.web.operating import button, expect, press, shows, sign_in
from tests.web.website import website
from voiceline.ivr.admin.customers import Customers
from voiceline.ivr.settings import changed
from voiceline.ivr.verification.enrolment import prepare

pytestmark = pytest.mark.realtime

KEEP_DEVICES = """{
    const { createMediaStreamSource } = AudioContext.prototype;
    AudioContext.prototype.createMediaStreamSource = function (stream) {
        Object.assign(window, { audio: this, microphone: stream.getTracks()[0] });
        return createMediaStreamSource.call(this, stream);
    };
}"""


def call(page):
    press(page, "Call")
    hear(page, "Key your I.D.")


def id_is(page, id):
    expect(page.locator(".keyed-id")).to_have_text(f"I.D. {id}")


@pytest.mark.parametrize(
    ("path", "name"), [("/", "Call"), ("/", "Call and enrol"), ("/kiosk", "Touch to begin")]
)
def test_a_button_is_disabled_until_its_script_has_loaded(web, operator, path, name):
    held = []
    operator.route("**/static/handset.js", lambda request: held.append(request))
    with operator.expect_request("**/static/handset.js"):
        operator.goto(web.url + path, wait_until="commit")
    expect(button(operator, name)).to_be_disabled()
    held[0].continue_()
    expect(button(operator, name)).to_be_enabled()


def test_an_old_page_cannot_enrol_over_someone_who_has_enrolled_since(web, operator):
    id = web.signed_in().post("/trial").json()["id"]
    Person.synthetic("owner").enrol(web.service.verifier, id)
    before = Customers(web.home).show(id)
    press(operator, "Call and enrol")
    expect(operator.get_by_role("alert")).to_contain_text(f"Customer {id} has enrolled")
    expect(button(operator, "Call")).to_be_visible()
    assert Customers(web.home).show(id) == before
    assert before.code_expires_at is None
    passes_axe(operator)


def test_the_guide_keys_alone_shows_the_id_and_a_hang_up_is_explained(web, operator):
    press(operator, "Call and enrol")
    expect(operator.locator(".phase")).to_have_text("Keying for you")
    expect(button(operator, "5")).to_be_disabled()
    operator.keyboard.type("55")
    expect(operator.locator(".digits")).not_to_be_empty()
    operator.keyboard.type("5#")
    hear(operator, "Press one to agree")
    (trial,) = Customers(web.home).search()
    id_is(operator, trial.id)
    press(operator, "1")
    hear(operator, "Five times")
    passes_axe(operator)
    press(operator, "Hang up")
    result_is(operator, "Enrolment not finished")
    operator.reload()
    hear(operator, "Press Call")


def test_a_reload_in_mid_enrolment_is_explained_once(operator):
    call(operator)
    operator.keyboard.type("*")
    hear(operator, "Key your I.D., then hash.")
    operator.keyboard.type("42#")
    hear(operator, "enrolment code")
    operator.reload()
    result_is(operator, "Enrolment not finished")
    operator.reload()
    hear(operator, "Press Call")


def test_a_double_click_keeps_the_call_and_a_reload_says_that_it_was_lost(operator):
    operator.wait_for_load_state()
    button(operator, "Call").dblclick()
    hear(operator, "Key your I.D.")
    operator.reload()
    result_is(operator, "Cut off")


@pytest.mark.settings(challenge=False)
def test_hanging_up_while_an_enrolment_is_stored_says_that_it_was(web, tab, monkeypatch):
    def slowly(*given):
        storing.set()
        left.wait(PATIENCE)
        return prepare(*given)

    storing, left, takes = threading.Event(), threading.Event(), iter(synthetic("owner"))
    monkeypatch.setattr("voiceline.ivr.verification.enrolment_call.prepare", slowly)
    web.home.settings = changed(web.home.settings, pin=False)
    give_voice(tab)
    tab.speaker = lambda digits: next(takes)
    sign_in(tab, web.link())
    press(tab, "Call and enrol")
    hear(tab, "Press one to agree")
    press(tab, "1")
    expect(tab.locator(".phase")).to_contain_text("Take 5 of 5", timeout=PATIENCE * 1000)
    while not storing.is_set() and button(tab, "Hang up").count():
        tab.wait_for_timeout(100)
    press(tab, "Hang up")
    left.set()
    result_is(tab, "Enrolled")


def test_the_guide_gives_an_operator_their_own_phrase_and_says_what_is_in_the_way(web):
    browser = web.signed_in()
    id = browser.post("/trial").json()["id"]
    Person.synthetic("owner").enrol(web.service.verifier, id)
    web.home.settings = changed(web.home.settings, phrase="Open sesame")
    page = browser.get("/").text
    assert ("We were away a year ago" in page, "You have no PIN" in page) == (True, True)
    Customers(web.home).suspend(id)
    assert "Your status is “suspended”" in browser.get("/").text


def test_enter_ends_a_number_after_a_click_and_presses_a_key_after_tab(operator):
    call(operator)
    press(operator, "4")
    operator.keyboard.press("Tab")
    operator.keyboard.press("Enter")  # on the first key
    press(operator, "2")
    operator.keyboard.press("Enter")
    id_is(operator, "412")


def test_backspace_clears_a_number_and_never_starts_an_enrolment(operator):
    call(operator)
    for key in "Backspace", "9", "9", "Backspace", "Backspace", "4", "2", "Enter":
        operator.keyboard.press(key)
    id_is(operator, "42")
    hear(operator, "Say:")


def test_a_stopped_service_is_no_answer_and_not_a_missing_microphone(home, tab):
    with website(home) as web:
        sign_in(tab, web.link())
    press(tab, "Call and enrol")
    result_is(tab, "No answer")
    shows(tab, "has stopped")


def test_the_sound_comes_back_after_an_interruption_but_a_lost_microphone_ends_the_call(web, tab):
    tab.add_init_script(KEEP_DEVICES)
    sign_in(tab, web.link())
    call(tab)
    tab.evaluate("audio.suspend()")
    tab.wait_for_function("() => audio.state === 'running'")

    # As in a browser that lets the sound back only at a touch.
    tab.evaluate("""async () => {
        audio.resume = () => Promise.reject();
        await audio.suspend();
        await new Promise((resolve) => setTimeout(resolve, 200));
        delete audio.resume;
    }""")
    assert tab.evaluate("audio.state") == "suspended"
    press(tab, "7")
    digits_are(tab, "7")

    tab.evaluate("microphone.dispatchEvent(new Event('ended'))")
    result_is(tab, "No microphone")
