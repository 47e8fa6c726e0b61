"""A help desk's week, as its admins and an agent live it in their browsers."""

from contextlib import ExitStack

import openpyxl
import pytest

from scripts.rigs.voices import CLEAR_SPEAKER, PIN, Person
from tests.web.chromium import new_page
from tests.web.operating import download, expect, go, press, shows
from voiceline import HangUp, Simulator

PASSWORD = "a long enough sentence"
NUMBER = "+441632960123"
FIRST_LIST = "01;Ann;Lee\n02;Bo;Ek\n03;Cy;Ng\n04;Di;Roy\n05;Ed;Orr\n06;Flo;Paz\n"
NEXT_LIST = "02;Gil;New\n03;Cy;Ng\n04;Di;Roy\n05;Ed;Orr\n06;Flo;Paz\n07;Hal;Ito\n"


@pytest.fixture
def invite(browser):
    """Gives the page of a new colleague, who has chosen a password."""

    def invite(admin, name, role):
        go(admin, "Access")
        admin.get_by_label("Name", exact=True).fill(name)
        admin.get_by_label("Role").select_option(role)
        press(admin, "Invite")
        page = stack.enter_context(new_page(browser))
        page.goto(admin.inner_text(".secret"))
        for label in "New password", "The same again":
            page.get_by_label(label).fill(PASSWORD)
        press(page, "Sign in")
        expect(page.locator(".who")).to_contain_text(name)
        return page

    with ExitStack() as stack:
        yield invite


@pytest.fixture
def call(web, clock):
    def call(*steps, **options):
        clock.advance(seconds=1)
        return simulator.call(*steps, **options).verdict

    with Simulator(web.home) as simulator:
        yield call


def choose_list(admin, rows):
    go(admin, "Customers")
    go(admin, "Import")
    file = {"name": "hr.csv", "mimeType": "text/csv", "buffer": f"No;First;Last\n{rows}".encode()}
    admin.get_by_label("A staff list").set_input_files(file)


def import_chosen(admin, summary):
    press(admin, "Preview")
    shows(admin, f"Preview: {summary}")
    press(admin, "Make these changes")
    shows(admin, "Imported")


def get_codes(admin):
    """The code of each ID, and the IDs of the newcomers."""
    go(admin, "Codes")
    with download(admin, "Download the codes").open("rb") as file:
        _, *rows = openpyxl.load_workbook(file).active.values
    return {row[0]: row[3] for row in rows}, [row[0] for row in rows if row[-1] == "yes"]


@pytest.mark.slow
def test_the_week(web, operator, invite, call):
    head, ann, impostor = operator, Person.real(CLEAR_SPEAKER), Person.real(4)
    agent, deputy = invite(head, "sam", "agent"), invite(head, "kim", "admin")
    newest, banner = agent.locator(".caller").first, agent.get_by_role("complementary")

    def enrol(id, person):
        steps = f"*{id}#", f"{codes[id]}#", "1", person, f"{PIN}#", f"{PIN}#"
        assert call(*steps).decision == "enrolled"

    # The deputy loads HR's list, and gives out codes and a token for the PBX.
    choose_list(deputy, FIRST_LIST)
    press(deputy, "Preview")
    shows(deputy, "Name the column of IDs")
    deputy.get_by_text("Columns and other options").click()
    deputy.get_by_label("ID column").fill("No")
    deputy.get_by_label("Name columns").fill("First + Last")
    for tick in "Update those who exist", "Suspend those who are not listed":
        deputy.get_by_label(tick).check()
    import_chosen(deputy, "6 added")
    codes, _ = get_codes(deputy)
    go(deputy, "Access")
    deputy.get_by_label("Program or kiosk").fill("pbx")
    press(deputy, "Give access")
    old_token = deputy.inner_text(".secret")

    # One person enrols and is verified, and another declines.
    enrol("01", ann)
    assert call("*02#", f"{codes['02']}#", "2").reason == "no_consent"
    call("02#")
    expect(newest).to_contain_text("Anyone can key such an ID")
    verified = call("01#", ann, f"{PIN}#")
    expect(newest.locator("h2")).to_have_text("Ann Lee")

    # An impostor locks her out. The agent hands the call on, and the head follows it up.
    for _ in range(5):
        attack = call("01#", impostor, "55512#", HangUp(), caller_id=NUMBER)
    expect(newest).to_contain_text("4 other failures")
    expect(newest.locator("h2")).to_contain_text("NOT VERIFIED")
    expect(banner).to_contain_text("An ID was locked out")
    go(head, "Desk")
    head.get_by_role("searchbox").fill(attack.call)
    press(head, "Find")
    expect(head.locator(".caller")).to_have_count(1)
    go(head, NUMBER)
    expect(head.locator("tbody .badge")).to_have_text(["Rejected"] * 5)
    go(agent, "01")
    press(agent, "Unlock")
    shows(agent, "Unlocked")
    go(head, "An ID was locked out")
    expect(head.locator("h1")).to_contain_text("Unlocked")
    head.get_by_label("What was done").fill("Blocked the number")
    press(head, "Close the alert")
    shows(head, "Closed by pat")
    expect(banner.locator("a")).to_have_count(0)

    # She enrols with a colleague's code too, and gets in as him until the head resets his ID.
    enrol("03", Person.real(CLEAR_SPEAKER))
    expect(banner).to_contain_text("enrolled under two IDs")
    agent.goto(f"{web.url}/desk?call={call('03#', ann, f'{PIN}#').call}")
    expect(newest.locator("h2")).to_have_text("Cy Ng")
    expect(newest).to_contain_text("doubts whose voice")
    go(head, "One voice seems to be enrolled under two IDs")
    expect(head.locator("tbody .badge")).to_have_text(["Accepted", "Enrolled"])
    go(head, "03")
    press(head, "Reset")
    press(head, "Yes, reset")
    expect(newest).to_contain_text("has since been erased")

    # She is not on the next list, and a newcomer has the ID of the one who declined.
    choose_list(head, NEXT_LIST)
    import_chosen(head, "1 added, 1 changed, 1 suspended, 0 resumed, 4 unchanged; 1 held")
    agent.goto(f"{web.url}/desk?call={verified.call}")
    expect(newest).to_contain_text("has since been suspended")
    go(head, "Show the held IDs")
    go(head, "02")
    press(head, "Somebody else")
    press(head, "Yes, reset")
    shows(head, "Enrolment code")
    go(head, "Customers")
    assert get_codes(head)[1] == ["02", "07"]

    # Both colleagues leave, and the PBX goes on with a new secret.
    go(head, "Access")
    go(head, "Remove kim")
    head.get_by_label("Keep pbx").check()
    press(head, "Yes, remove")
    shows(head, "Removed kim")
    for token, status in (old_token, 401), (head.inner_text(".secret"), 200):
        pbx = web.client(headers={"Authorization": f"Bearer {token}"})
        assert pbx.get(f"/api/calls/{attack.call}").status_code == status
    go(head, "Remove sam")
    press(head, "Yes, remove")
    expect(agent).to_have_url(f"{web.url}/sign-in")
    deputy.goto(f"{web.url}/access")
    for name, leaver in ("kim", deputy), ("sam", agent):
        leaver.get_by_label("Name").fill(name)
        leaver.get_by_label("Password").fill(PASSWORD)
        press(leaver, "Sign in")
        shows(leaver, "did not work")
