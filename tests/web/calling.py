"""What the tests of the telephone and the kiosk share."""

import base64
from pathlib import Path

from scripts.rigs.voices import audio
from tests.helpers import PATIENCE
from tests.needs import need_module
from tests.web.operating import expect

FAKE_MICROPHONE = "--use-fake-device-for-media-stream"
ALLOWED_MICROPHONE = FAKE_MICROPHONE, "--use-fake-ui-for-media-stream"


def give_voice(page):
    """Each take that the page asks for is then `page.speaker(digits)`."""
    page.add_init_script(path=Path(__file__).with_name("microphone.js"))
    page.expose_function("answer", lambda digits: _encoded(page.speaker(digits)))


def speak(page, take):
    """At once, whatever the page is asking for."""
    page.evaluate("take => speak(take)", _encoded(take))


def _encoded(take):
    return base64.b64encode(audio(take).at(48000)).decode()


def hear(page, words):
    expect(page.locator(".caption")).to_contain_text(words)


def digits_are(page, digits):
    expect(page.locator(".digits")).to_have_text(digits)


def result_is(page, title):
    expect(page.locator(".result strong")).not_to_be_empty(timeout=PATIENCE * 1000)
    assert page.locator(".result strong").inner_text() == title, page.inner_text(".result")


def passes_axe(page):
    found = need_module("axe_playwright_python.sync_playwright").Axe().run(page)
    assert not found.violations_count, found.generate_report()
