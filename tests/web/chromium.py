"""Debian's Chromium under Playwright, kept off the network."""

from contextlib import contextmanager

from tests.helpers import PATIENCE
from tests.needs import need_module, need_program

QUIET = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@contextmanager
def chromium(*flags):
    """A page, whose scripts must not fail or break the content security policy."""
    playwright = need_module("playwright.sync_api")
    playwright.expect.set_options(timeout=PATIENCE * 1000 / 4)
    with playwright.sync_playwright() as driver:
        program = need_program("chromium")
        browser = driver.chromium.launch(executable_path=program, args=[*QUIET, *flags])
        page, errors = browser.new_context().new_page(), []
        page.set_default_timeout(PATIENCE * 1000 / 4)
        page.on("pageerror", errors.append)
        page.on("console", lambda line: "Security Policy" in line.text and errors.append(line.text))
        yield page
        browser.close()
    assert not errors
