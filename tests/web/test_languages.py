"""The browser's kiosk and telephone on a line with a menu of languages."""

import pytest

from tests.helpers import record_language
from tests.web.calling import hear
from tests.web.operating import expect, press, sign_in
from tests.web.test_chromium import page  # noqa: F401
from tests.web.website import website

pytestmark = pytest.mark.realtime


def test_a_page_is_in_the_first_language_until_the_caller_chooses_another(home, page):  # noqa: F811
    record_language(home, "fr")
    with website(home, language=("fr", "en")) as web:
        sign_in(page, web.link("kiosk"))
        expect(page.locator(".welcome")).to_contain_text("Have your ID ready.")
        press(page, "Touchez pour commencer")
        hear(page, "Pour le français, tapez 1. For English, press 2")
        expect(page.get_by_role("button", name="Dièse")).to_be_enabled()
        press(page, "2")
        hear(page, "Key your I.D.")
        for key in "Backspace", "7", "Enter":  # the menu's key is no digit to erase
            page.keyboard.press(key)
        hear(page, "Say:")
        expect(page.locator(".telephone")).to_have_attribute("lang", "en")
        press(page, "Hang up")
        expect(page.locator(".phase")).to_have_text("Prêt")

        sign_in(page, web.link())
        press(page, "Call and enrol")  # the guide answers the menu too
        hear(page, "Tapez un pour accepter")
        press(page, "Raccrocher")
