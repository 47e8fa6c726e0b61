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
def launched(*flags):
    playwright = need_module("playwright.sync_api")
    playwright.expect.set_options(timeout=PATIENCE * 1000 / 4)
    with playwright.sync_playwright() as driver:
        program = need_program("chromium-headless-shell")
        browser = driver.chromium.launch(executable_path=program, args=[*QUIET, *flags])
        yield browser
        browser.close()


@contextmanager
def new_page(browser):
    """With cookies of its own. Its scripts must not fail or break the content security policy."""
    with browser.new_context(ignore_https_errors=True) as context:
        context.set_default_timeout(PATIENCE * 1000 / 4)
        page, errors = context.new_page(), []
        page.on("pageerror", errors.append)
        page.on("console", lambda line: "Security Policy" in line.text and errors.append(line.text))
        yield page
    assert not errors


@contextmanager
def chromium(*flags):
    with launched(*flags) as browser, new_page(browser) as page:
        yield page
