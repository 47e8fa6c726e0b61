"""The browser's kiosk and telephone on a line with a menu of languages."""

import pytest

from tests.helpers import record_language
from tests.web.test_chromium import expect, hear, page, press  # noqa: F401
from tests.web.website import website

pytestmark = pytest.mark.realtime


def test_a_page_is_in_the_first_language_until_the_caller_chooses_another(home, page):  # noqa: F811
    record_language(home, "fr")
    with website(home, language=("fr", "en")) as web:
        page.goto(web.link("kiosk"))
        expect(page.locator(".welcome")).to_contain_text("Have your ID ready.")
        press(page, "Touchez pour commencer")
        hear(page, "Pour le français, tapez 1. For English, press 2")
        expect(page.get_by_role("button", name="Dièse")).to_be_enabled()
        press(page, "2")
        hear(page, "Key your I.D.")
        expect(page.locator(".telephone")).to_have_attribute("lang", "en")
        press(page, "Hang up")
        expect(page.locator(".phase")).to_have_text("Prêt")

        page.goto(web.link())
        press(page, "Call and enrol")  # the guide answers the menu too
        hear(page, "Pour accepter, tapez un")
        press(page, "Raccrocher")
