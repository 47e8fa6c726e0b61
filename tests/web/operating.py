"""What the tests of an operator's pages share."""

from tests.needs import need_module


def expect(locator):
    return need_module("playwright.sync_api").expect(locator)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def press(page, name):
    page.wait_for_load_state()  # a button shows before its page's scripts have run
    button(page, name).click()


def go(page, name):
    page.get_by_role("link", name=name, exact=True).first.click()


def shows(page, words):
    expect(page.locator("main")).to_contain_text(words)


def sign_in(page, link):
    page.goto(link)
    with page.expect_navigation():
        page.locator("main button").click()


def download(page, name):
    with page.expect_download() as file:
        press(page, name)
    return file.value.path()
