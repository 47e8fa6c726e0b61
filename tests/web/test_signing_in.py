"""Getting into the console and being put out of it, in a real browser."""

import json
import re
import socket
import subprocess
import time
from contextlib import contextmanager, suppress

import pytest
from websockets import ConnectionClosed

from scripts.rigs.server import serving
from tests.helpers import PATIENCE, free_port, voiceline
from tests.needs import need_program
from tests.web.operating import button, expect, go, press, shows, sign_in
from tests.web.website import certify, website
from voiceline.ivr.admin.calls import Calls
from voiceline.ivr.admin.customers import Customers
from voiceline.ivr.home import Home

NGINX = """
daemon off; master_process off; pid nginx.pid; events {{}}
http {{
    access_log off; client_body_temp_path .; proxy_temp_path .;
    fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    server {{
        listen 127.0.0.1:{port} ssl; ssl_certificate c.pem; ssl_certificate_key k.pem;
        location / {{
            proxy_pass {service};
            proxy_http_version 1.1;
            proxy_set_header Host $http_host;
            proxy_set_header Upgrade $http_upgrade;
            proxy_set_header Connection $http_connection;
            proxy_set_header X-Forwarded-Proto $scheme;
            proxy_set_header X-Forwarded-For $remote_addr;
        }}
    }}
}}
"""
FIRST_WORD_OF_A_CALL = """() => new Promise((resolve, reject) => {
    const line = new WebSocket(`wss://${location.host}/line?rate=8000`);
    line.onmessage = () => resolve(true);
    line.onerror = reject;
})"""


@contextmanager
def nginx(folder, port, service):
    (folder / "nginx.conf").write_text(NGINX.format(port=port, service=service))
    command = [need_program("nginx"), "-p", folder, "-c", "nginx.conf", "-e", "stderr"]
    with subprocess.Popen(command) as proxy:
        try:
            while proxy.poll() is None:
                with (
                    suppress(ConnectionRefusedError),
                    socket.create_connection(("127.0.0.1", port)),
                ):
                    break
                time.sleep(0.05)
            yield
        finally:
            proxy.terminate()


def test_a_preview_spends_no_link_and_a_link_asks_before_it_changes_who_you_are(web, tab):
    link = web.link()
    preview = web.client().get(link)
    assert (preview.status_code, "set-cookie" in preview.headers) == (200, False)
    sign_in(tab, link)
    expect(tab.locator(".who")).to_contain_text("pat")

    other = web.link(name="sam")
    tab.goto(other)
    shows(tab, "signed in as pat, and going on ends that")
    go(tab, "Stay as you are")
    expect(tab.locator(".who")).to_contain_text("pat")
    tab.goto(other)
    button(tab, "Sign in").dblclick()
    expect(tab.locator(".who")).to_contain_text("sam")
    press(tab, "Sign out")
    expect(tab).to_have_url(f"{web.url}/sign-in")
    assert [entry for entry in web.audited() if entry[0] != "test"] == [
        *(("console:pat", "sign in"), ("console:sam", "sign in")),
        *(("console:pat", "sign out"), ("console:sam", "sign out")),
    ]


def test_a_kiosk_that_opens_its_spent_link_again_gets_its_own_screen(web, tab):
    sign_in(tab, link := web.link("kiosk"))
    tab.goto(link)
    expect(tab).to_have_url(f"{web.url}/kiosk")


def test_an_ended_sign_in_says_so_and_keeps_the_form_and_the_page(web, operator, clock):
    operator.goto(f"{web.url}/customers")
    press(operator, "Add a customer")
    operator.get_by_label("ID (digits").fill("042")
    clock.advance(hours=13)
    press(operator, "Add")
    shows(operator, "Your sign-in has ended, so this was not sent")

    other = operator.context.new_page()
    other.goto(wanted := f"{web.url}/calls?customer=042")
    shows(other, "Your sign-in has ended")
    sign_in(other, web.link())
    expect(other).to_have_url(wanted)
    press(operator, "Add")
    shows(operator, "Enrolment code")
    assert Customers(web.home).show("042")


@pytest.mark.parametrize("wanted", ["//127.0.0.1:1", "/%5C127.0.0.1:1", "http://127.0.0.1:1"])
def test_signing_in_leads_only_to_a_page_of_the_console(web, wanted):
    cookie = f"voiceline{web.url.split(':')[-1]}-return"
    browser = web.client(headers={"Origin": web.url}, cookies={cookie: wanted})
    answer = browser.post("/sign-in", data={"key": web.access.invite("pat")})
    assert answer.headers["location"] == "/"


def test_one_of_a_programs_tokens_is_revoked_alone(web, operator):
    _, new = (web.access.add_token("pbx", "verdicts") for _ in range(2))
    go(operator, "Access")
    go(operator, "Revoke pbx, verdicts")
    press(operator, "Yes, revoke")
    expect(operator.get_by_role("row", name="pbx")).to_have_count(1)
    assert web.access.find(new)


@pytest.mark.parametrize("database", ["postgresql"], indirect=True)
def test_revoking_on_one_node_ends_the_sign_in_and_the_call_on_another(web, operator, clock):
    with Home(web.home.path, clock=clock) as home, website(home) as other:
        sam = other.signed_in(name="sam")
        with other.socket(sam) as line:
            assert json.loads(line.recv(PATIENCE))
            go(operator, "Access")
            go(operator, "Remove sam")
            press(operator, "Yes, remove")
            with pytest.raises(ConnectionClosed):  # noqa: PT012
                while True:
                    line.recv(PATIENCE / 4)
        assert sam.get("/calls").headers["location"] == "/sign-in"
    assert [verdict.reason for verdict in Calls(web.home).search()] == ["signed_out"]


@pytest.mark.parametrize("proxied", [False, True], ids=["own certificate", "nginx"])
def test_an_operator_signs_in_acts_and_calls_over_tls(home, tab, proxied):
    certify(home.path)
    url = f"https://127.0.0.1:{(port := free_port())}"
    own = {"listen": f"127.0.0.1:{port}", "certificate": "c.pem", "private_key": "k.pem"}
    with website(home, **{"url": url, "proxies": ["127.0.0.1"]} if proxied else own) as web:
        if proxied:
            web.stack.enter_context(nginx(home.path, port, web.url))
        sign_in(tab, voiceline("sign-in", "pat").stdout.strip())
        expect(tab).to_have_url(f"{url}/")
        assert [(c["secure"], c["httpOnly"]) for c in tab.context.cookies()] == [(True, True)]
        go(tab, "Access")
        tab.get_by_label("Name", exact=True).fill("sam")
        press(tab, "Invite")
        expect(tab.locator(".secret")).to_contain_text(f"{url}/sign-in?key=")
        assert tab.evaluate(FIRST_WORD_OF_A_CALL)
        tab.close()


@pytest.mark.slow
def test_the_commands_know_the_services_port(home):
    with serving("--web", "127.0.0.1:0") as server:
        address = re.search(r"127[\d.:]+", server.wait_for_log("answering web"))[0]
        assert voiceline("sign-in", "sam").stdout.startswith(f"http://{address}/sign-in?key=")
