"""Starting the web: the bare command, its log, and TLS."""

import json
import re
import signal
import socket
import ssl
import subprocess
from contextlib import suppress

import httpx
import pytest

from scripts.rigs import voices
from scripts.rigs.server import serving
from tests.helpers import COMMAND, PATIENCE, voiceline
from tests.web.website import certify, follow, wav, website
from voiceline.hardware.errors import LineError
from voiceline.ivr.errors import InputError
from voiceline.ivr.settings import changed
from voiceline.ivr.settings.web import WebSettings


@pytest.mark.slow
def test_a_bare_serve_prints_a_link_that_signs_in_even_if_its_usual_port_is_taken():
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with socket.socket() as squatter:
        with suppress(OSError):  # taken already
            squatter.bind(WebSettings().address)
            squatter.listen()
        server = subprocess.Popen([*COMMAND, "serve"], **pipes)
        try:
            link = next(line.strip() for line in server.stdout if "http://127.0.0.1:" in line)
            with httpx.Client(follow_redirects=True, timeout=PATIENCE, trust_env=False) as browser:
                assert "Call and enrol" in follow(browser, link).text
        finally:
            server.send_signal(signal.SIGINT)
            _, log = server.communicate(timeout=PATIENCE)
    assert (server.returncode, "vl_" in log, "Traceback" in log) == (0, False, False)


@pytest.mark.slow
def test_tokens_come_from_the_command_line_and_no_secret_reaches_the_log(verifier):
    token = voiceline("token", "add", "crm", "--scope", "admin").stdout.strip()
    with serving("--web", "127.0.0.1:0") as server:
        address = re.search(r"127[\d.:]+", server.wait_for_log("answering web"))[0]
        link = voiceline("sign-in", "--web", address).stdout.strip()
        with httpx.Client(base_url=f"http://{address}", timeout=PATIENCE, trust_env=False) as api:
            assert [follow(api, link).status_code for _ in range(2)] == [303, 403]
            api.headers["Authorization"] = f"Bearer {token}"
            code = api.post("/api/customers/007/code").json()["code"]
            take = {"take": wav(voices.synthetic("owner")[5])}
            assert api.post("/api/customers/007/verify", files=take).json() == server.verdict()
            assert re.search(r"crm +admin", voiceline("token", "list").stdout)
            assert voiceline("token", "revoke", "crm").returncode == 0
            assert api.get(f"/api/calls?token={token}").status_code == 401
        refusal = json.loads(server.wait_for_log('"status": 401'))
    assert (refusal["level"], refusal["client"]) == ("info", "127.0.0.1")
    assert not re.search(f"vl_|{code}", "".join(server.log))


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"listen": "0.0.0.0:8427"}, "needs TLS"),
        ({"listen": "[::]:8427", "url": "https://voice.example"}, "needs TLS"),
        ({"listen": "voice.example:8427"}, "needs TLS"),
        ({"listen": "0.0.0.0:8427", "certificate": "cert.pem"}, "set url"),
        ({"url": "https://voice.example"}, "needs TLS"),
        ({"proxies": ["127.0.0.1"]}, "set url"),
        ({"proxies": ["*"], "url": "https://voice.example"}, "network"),
        ({"url": "http://voice.example"}, "https://"),
        ({"url": "https://voice.example/console"}, "path"),
    ],
)
def test_settings_that_would_leave_the_web_open_are_refused(settings, cause):
    with pytest.raises(InputError, match=cause):
        changed(WebSettings(), **settings)


def test_its_own_certificate_gives_tls_and_secure_cookies(home):
    certify(home.path)
    with website(home, certificate="c.pem", private_key="k.pem") as web:
        browser = web.client(verify=ssl.create_default_context(cafile=home.path / "c.pem"))
        assert "Secure" in follow(browser, web.link()).headers["set-cookie"]
        assert browser.get("/customers").is_success


def test_a_missing_certificate_or_a_taken_port_is_named(web):
    with pytest.raises(LineError, match="in use"), website(web.home, listen=web.url[7:]):
        pass
    with pytest.raises(LineError, match="certificate"), website(web.home, certificate="none.pem"):
        pass


def test_behind_a_declared_proxy_only_what_came_over_tls_is_served(home):
    with website(home, proxies=["127.0.0.1"], url="https://voice.example") as web:
        proxy = web.client(headers={"Host": "voice.example", "X-Forwarded-For": "192.0.2.1"})
        assert proxy.get("/sign-in").status_code == 403
        assert proxy.get("/healthz").is_success
        proxy.headers["X-Forwarded-Proto"] = "https"
        assert "Secure" in follow(proxy, web.link(), "https://voice.example").headers["set-cookie"]


def test_a_proxy_that_is_not_declared_is_not_believed(web):
    answer = follow(web.client(headers={"X-Forwarded-Proto": "https"}), web.link())
    assert "Secure" not in answer.headers["set-cookie"]
