"""Debian's Firefox over WebDriver BiDi, kept off the network. Playwright needs its own build."""

import json
import subprocess
from contextlib import contextmanager
from itertools import count

from websockets.sync.client import connect

from tests.hardware.pulse import wait_until
from tests.helpers import PATIENCE, free_port
from tests.needs import need_program

PREFERENCES = {"network.dns.disabled": True, "media.navigator.permission.disabled": True}
ENTER = "\ue007"
_WAYS = "Down", "Up"


class Firefox:
    def __init__(self, socket):
        self._socket, self._ids = socket, count()
        self._ask("session.new", capabilities={})
        self._tab = self._ask("browsingContext.create", type="tab")["context"]

    def open(self, url):
        self._ask("browsingContext.navigate", context=self._tab, url=url, wait="complete")

    def text(self, selector):
        """Empty if there is no such element."""
        return self._value(f"document.querySelector('{selector}')?.innerText ?? ''")["value"]

    def wait_for(self, selector, words=""):
        wait_until(
            lambda: (text := self.text(selector)) and words in text, lambda: self.text("main")
        )

    def click(self, selector):
        origin = {
            "type": "element",
            "element": self._value(f"document.querySelector('{selector}')"),
        }
        move = {"type": "pointerMove", "x": 0, "y": 0, "origin": origin}
        self._act("pointer", [move, *({"type": f"pointer{way}", "button": 0} for way in _WAYS)])

    def type(self, keys):
        self._act("key", [{"type": f"key{way}", "value": key} for key in keys for way in _WAYS])

    def _act(self, device, actions):
        source = {"type": device, "id": device, "actions": actions}
        self._ask("input.performActions", context=self._tab, actions=[source])

    def _value(self, expression):
        options = {"target": {"context": self._tab}, "awaitPromise": False}
        return self._ask("script.evaluate", expression=expression, **options)["result"]

    def _ask(self, method, **params):
        self._socket.send(json.dumps({"id": next(self._ids), "method": method, "params": params}))
        answer = json.loads(self._socket.recv(PATIENCE))
        assert answer["type"] == "success", answer
        return answer["result"]


@contextmanager
def firefox(profile, env):
    profile.mkdir()
    lines = (f"user_pref({json.dumps(k)}, {json.dumps(v)});\n" for k, v in PREFERENCES.items())
    (profile / "user.js").write_text("".join(lines))
    port, log = free_port(), profile / "log"
    options = "--headless", "--width=1280", "--height=900", f"--remote-debugging-port={port}"
    command = [need_program("firefox-esr"), *options, "--profile", profile]
    with (
        log.open("w") as file,
        subprocess.Popen(command, env=env, stdout=file, stderr=file) as process,
    ):
        try:
            wait_until(lambda: "BiDi listening" in log.read_text(), log.read_text)
            with connect(f"ws://127.0.0.1:{port}/session", proxy=None) as socket:
                yield Firefox(socket)
        finally:
            process.terminate()
