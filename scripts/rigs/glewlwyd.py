"""A real OpenID Connect provider on loopback: Debian's glewlwyd, with a database of its own."""

import sqlite3
import subprocess
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import httpx
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    NoEncryption,
    PrivateFormat,
    PublicFormat,
)

from scripts.rigs.needs import need_program

SCHEMA = Path("/usr/share/dbconfig-common/data/glewlwyd/install/sqlite3")
CLIENT, SECRET, PASSWORD = "voiceline", "the-clients-secret", "password"
CONFIG = """
port={port}
bind_address="127.0.0.1"
external_url="{url}"
login_url="login.html"
api_prefix="api"
static_files_path="{pages}/"
static_files_mime_types=({{ extension=".html"; mime_type="text/html"; }});
log_mode="console"
log_level="ERROR"
cookie_secure=0
admin_scope="g_admin"
profile_scope="g_profile"
user_module_path="/usr/lib/glewlwyd/user"
client_module_path="/usr/lib/glewlwyd/client"
user_auth_scheme_module_path="/usr/lib/glewlwyd/scheme"
plugin_module_path="/usr/lib/glewlwyd/plugin"
hash_algorithm="SHA512"
database={{ type="sqlite3"; path="{database}"; }};
"""


class Provider:
    def __init__(self, url, admin):
        self.url, self.issuer, self._admin = url, f"{url}/api/oidc", admin

    def call(self, method, path, body=None):
        return self._admin.request(method, path, json=body).raise_for_status()

    def set_up(self):
        """With PKCE required, and each user's `roles` in their ID token."""
        users = self.call("GET", "/mod/user/database").json()
        users["parameters"]["data-format"]["roles"] = {
            "multiple": True,
            "read": True,
            "write": True,
        }
        self.call("PUT", "/mod/user/database", users)
        self.call("PUT", "/mod/user/database/reset")
        key = rsa.generate_private_key(65537, 2048)
        private = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
        public = key.public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo)
        parameters = {
            "iss": self.issuer,
            "jwt-type": "rsa",
            "jwt-key-size": "256",
            "key": private.decode(),
            "cert": public.decode(),
            "jwks-show": True,
            "access-token-duration": 600,
            "refresh-token-duration": 600,
            "code-duration": 600,
            "auth-type-code-enabled": True,
            "auth-type-id-token-enabled": True,
            "pkce-allowed": True,
            "pkce-required": True,
            "subject-type": "public",
            "allowed-scope": ["openid"],
            "claims": [{"name": "roles", "user-property": "roles", "mandatory": True}],
        }
        plugin = {"module": "oidc", "name": "oidc", "display_name": "OIDC"}
        self.call("POST", "/mod/plugin/", plugin | {"parameters": parameters})

    def add_client(self, redirect):
        client = {"client_id": CLIENT, "confidential": True, "password": SECRET, "scope": []}
        ways = {
            "authorization_type": ["code"],
            "token_endpoint_auth_method": ["client_secret_basic"],
        }
        self.call("POST", "/client/", client | ways | {"redirect_uri": [redirect]})

    def add_user(self, name, roles):
        user = {"username": name, "password": PASSWORD, "scope": ["openid", "g_profile"]}
        self.call("POST", "/user/", user | {"roles": roles})

    def set_roles(self, name, roles):
        self.call("PUT", f"/user/{name}", {"scope": ["openid", "g_profile"], "roles": roles})

    def approve(self, name, request):
        """Do what its login page does. Gives the address to which it sends the browser back."""
        with httpx.Client(base_url=f"{self.url}/api", trust_env=False) as user:
            user.post("/auth/", json={"username": name, "password": PASSWORD}).raise_for_status()
            user.put(f"/auth/grant/{CLIENT}", json={"scope": "openid"}).raise_for_status()
            return user.get(f"{request}&g_continue").headers["location"]


@contextmanager
def glewlwyd(folder, port):
    program, url = need_program("glewlwyd"), f"http://127.0.0.1:{port}"
    database, config = folder / "glewlwyd.sqlite", folder / "glewlwyd.conf"
    with closing(sqlite3.connect(database)) as sql:
        sql.executescript(f"PRAGMA synchronous = OFF; {SCHEMA.read_text()}")
    (pages := folder / "pages").mkdir()
    (pages / "login.html").write_text("`approve` stands in for this page.")
    config.write_text(CONFIG.format(port=port, url=url, database=database, pages=pages))
    admin = httpx.Client(base_url=f"{url}/api", trust_env=False, timeout=60)
    with subprocess.Popen([program, f"--config-file={config}"]) as server, admin:
        try:
            provider = Provider(url, admin)
            while server.poll() is None:
                with suppress(httpx.ConnectError):
                    provider.call("POST", "/auth/", {"username": "admin", "password": PASSWORD})
                    break
                time.sleep(0.05)
            provider.set_up()
            yield provider
        finally:
            server.terminate()
