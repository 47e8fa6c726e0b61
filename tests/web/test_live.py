"""Pages that keep up with the service, and say when they cannot, in a real browser."""

from tests.web.operating import expect, go, press, shows
from tests.web.website import logged
from voiceline.ivr.admin.customers import Customers


def test_live_warns_while_the_service_hangs(web, operator):
    go(operator, "Live")
    operator.route("**/live", lambda request: None)  # never answered
    expect(operator.get_by_role("alert")).to_contain_text("not answering")
    operator.unroute("**/live")
    expect(operator.get_by_role("alert")).to_be_hidden()


def test_live_goes_on_while_a_link_has_the_focus_and_the_link_keeps_it(web, operator):
    Customers(web.home).add("007")
    first = logged(web.home, customer="007")
    go(operator, "Live")
    link = operator.locator(f"#call-{first.serial}").get_by_role("link", name="007")
    link.focus()
    logged(web.home, customer="007", reason="stalled")
    shows(operator, "The line went dead")
    expect(link).to_be_focused()


def test_a_line_that_is_down_is_marked(web, operator):
    go(operator, "Live")
    expect(operator.locator("#lines")).not_to_contain_text("Down")
    web.service.lines[0].status = "unplugged"
    shows(operator, "Down Unplugged")
    operator.goto(f"{web.url}/health")
    shows(operator, "Down Unplugged")


def test_a_form_stays_when_the_service_has_gone(web, operator):
    go(operator, "Access")
    operator.get_by_label("Program or kiosk").fill("pbx")
    operator.context.set_offline(True)
    press(operator, "Give access")
    shows(operator, "The service is not answering, so this was not sent")
    operator.context.set_offline(False)
    press(operator, "Give access")
    shows(operator, "API token for pbx")


def test_errors_are_in_plain_words(web, operator):
    for path, words in {
        "nothing": "There is no such page",
        "sign-out": "That address only takes a form",
        "health?period=year": "The value for 'period' is missing, or is not one that this page",
    }.items():
        operator.goto(f"{web.url}/{path}")
        shows(operator, words)
        expect(operator).to_have_title("That did not work · voiceline")


def test_the_console_links_to_a_readable_description_of_the_api(web, operator):
    go(operator, "The API")
    verify = operator.locator("details", has_text="POST /api/customers/{id}/verify")
    verify.locator("summary").click()
    for words in "verify or admin", "take (file, in the form, required)":
        expect(verify).to_contain_text(words)
    verify.get_by_role("link", name="Verdict").click()
    expect(operator.locator(":target")).to_contain_text("one of accept, defer")
