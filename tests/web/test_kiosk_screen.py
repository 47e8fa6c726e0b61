"""The browser's kiosk, left alone with the public, in a real browser."""

import threading

import pytest

from tests.helpers import PATIENCE, record_language
from tests.web.cable import cable_to
from tests.web.calling import digits_are, hear, passes_axe, result_is
from tests.web.operating import button, expect, press, sign_in
from tests.web.website import website
from voiceline.ivr.admin.customers import Customers

pytestmark = pytest.mark.realtime

SMALLEST = {"width": 320, "height": 480}, {"width": 480, "height": 320}
HIDDEN_PARTS = """() => [...document.querySelectorAll("button, h2, .screen > *")]
    .filter((part) => {
        const box = part.getBoundingClientRect();
        const frame = part.closest(".screen")?.getBoundingClientRect();
        const bottom = frame?.bottom ?? innerHeight;
        return box.top < 0 || box.left < 0 || box.right > innerWidth || box.bottom > bottom;
    })
    .map((part) => part.textContent)"""


def begin_keying(page):
    press(page, "Touch to begin")
    hear(page, "Key your I.D.")
    page.keyboard.type("42")
    digits_are(page, "42")


def is_cut_off_with_no_digits(page):
    result_is(page, "Cut off")
    assert not {"42", "Connected"} & set(page.inner_text(".screen").split())


def is_out_of_order(page, why):
    expect(page.get_by_role("alert")).to_contain_text(f"Out of order {why}", use_inner_text=True)
    expect(page.get_by_role("alert")).to_be_visible()
    expect(button(page, "Touch to begin")).to_be_hidden()


def fits(page):
    for size in SMALLEST:
        page.set_viewport_size(size)
        assert page.evaluate(HIDDEN_PARTS) == [], size


def test_a_kiosk_goes_through_a_network_cut_and_comes_back_by_itself(web, tab):
    with cable_to(web.url) as cable:
        sign_in(tab, web.link("kiosk").replace(web.url, cable.url))
        begin_keying(tab)
        cable.cut = True
        is_cut_off_with_no_digits(tab)
        is_out_of_order(tab, "Please try again later.")
        cable.cut = False
        begin_keying(tab)
        tab.close()


def test_a_kiosk_drops_the_visitors_digits_when_the_service_hangs(web, tab):
    sign_in(tab, web.link("kiosk"))
    begin_keying(tab)
    freed = threading.Event()
    web.service.watchers.append(lambda call: freed.wait(PATIENCE))
    try:
        press(tab, "Hash")
        is_cut_off_with_no_digits(tab)
    finally:
        freed.set()


def test_a_revoked_kiosk_says_that_it_is_out_of_order(web, tab):
    sign_in(tab, web.link("kiosk", "lobby"))
    begin_keying(tab)
    web.access.revoke("lobby")
    result_is(tab, "Out of order")
    is_out_of_order(tab, "This kiosk is no longer signed in.")
    passes_axe(tab)
    fits(tab)


def test_a_kiosk_with_no_microphone_says_that_it_is_out_of_order(web, tab):
    tab.add_init_script("navigator.mediaDevices.enumerateDevices = async () => []")
    sign_in(tab, web.link("kiosk"))
    is_out_of_order(tab, "No microphone")


def test_a_kiosk_says_that_star_clears_and_a_second_one_starts_no_enrolment(web, tab):
    sign_in(tab, web.link("kiosk"))
    begin_keying(tab)
    expect(tab.locator(".phase")).to_contain_text("* clears it")
    tab.keyboard.type("**7#")
    hear(tab, "Say:")


def test_a_kiosk_that_reboots_and_opens_its_own_link_can_call(web, tab):
    sign_in(tab, link := web.link("kiosk"))
    lasting = [cookie for cookie in tab.context.cookies() if cookie["expires"] > 0]
    tab.context.clear_cookies()
    tab.context.add_cookies(lasting)
    tab.goto(link)
    begin_keying(tab)


def test_a_kiosk_reloaded_in_mid_enrolment_says_so_and_then_rests(web, tab):
    sign_in(tab, web.link("kiosk"))
    press(tab, "Touch to begin")
    hear(tab, "Key your I.D.")
    tab.keyboard.type("*7#")
    hear(tab, "enrolment code")
    tab.reload()
    expect(tab.get_by_text("Enrolment not finished")).to_be_visible()
    expect(button(tab, "Touch to begin")).to_be_visible()


def test_the_keys_and_the_longest_words_fit_the_smallest_screens(home, tab):
    record_language(home, "de")
    code = Customers(home).add("1" * 20).digits
    with website(home, language=("en", "de")) as web:
        sign_in(tab, web.link("kiosk"))
        fits(tab)
        press(tab, "Touch to begin")
        hear(tab, "For English")
        tab.keyboard.type(f"2*{'1' * 20}#{code}#")
        hear(tab, "Stimmabdruck")
        fits(tab)
        passes_axe(tab)
        press(tab, "Auflegen")
        result_is(tab, "Registrierung unvollständig")
        fits(tab)


LISTEN_TO_THE_SPEAKER = """
    const connect = AudioNode.prototype.connect;
    const start = AudioBufferSourceNode.prototype.start;
    const isHeard = (node) => node instanceof AudioDestinationNode
        || (!(node instanceof AudioWorkletNode) && (node.next ?? []).some(isHeard));
    AudioNode.prototype.connect = function (next) {
        (this.next ??= []).push(next);
        return connect.call(this, next);
    };
    window.beeps = [];
    AudioBufferSourceNode.prototype.start = function () {
        if (isHeard(this) && this.buffer.duration < 0.2) {
            beeps.push(this.buffer.getChannelData(0).slice(0, 50).join());
        }
        start.call(this);
    };"""


@pytest.mark.parametrize("how", ["tap", "click"])
def test_no_key_looks_or_sounds_unlike_the_others_once_it_is_pressed(web, browser, how):
    with browser.new_context(has_touch=how == "tap") as context:
        (page := context.new_page()).add_init_script(LISTEN_TO_THE_SPEAKER)
        sign_in(page, web.link("kiosk"))
        press(page, "Touch to begin")
        hear(page, "Key your I.D.")
        untouched = page.locator(".keypad").screenshot()
        for key in "83":
            getattr(button(page, key), how)()
        digits_are(page, "83")
        assert page.locator(".keypad").screenshot() == untouched
        first, second = page.evaluate("beeps")
        assert first == second
