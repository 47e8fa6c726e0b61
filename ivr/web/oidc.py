"""Single sign-on through OpenID Connect: the code flow with PKCE, which Authlib carries out."""

import logging
from collections.abc import Mapping
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, quote, unquote, urlencode

from voiceline.ivr.admin.sign_ins import RefusedError
from voiceline.ivr.errors import FaultError, InputError
from voiceline.ivr.settings.web import OidcSettings

log = logging.getLogger(__name__)

PATIENCE = 10
"""Seconds to wait for the provider."""


class Proof(NamedTuple):
    identity: str
    role: str | None
    key: str
    """That of the link with which they began, if any."""


class Provider:
    def __init__(self, settings: OidcSettings, origin: str) -> None:
        try:
            from authlib.integrations.starlette_client import OAuth
        except ImportError:
            advice = 'single sign-on needs Authlib: in a clone of voiceline, pip install ".[oidc]"'
            raise InputError(advice) from None

        self._settings = settings
        self._back = f"{origin}/sign-in/oidc/back"
        self._client: Any = OAuth().register(
            "provider",
            client_id=settings.client_id,
            client_secret=settings.client_secret,
            server_metadata_url=f"{settings.issuer.rstrip('/')}/.well-known/openid-configuration",
            client_kwargs={
                "scope": " ".join(dict.fromkeys(("openid", *settings.scopes))),
                "code_challenge_method": "S256",
                "timeout": PATIENCE,
            },
        )

    async def begin(self, key: str) -> tuple[str, str]:
        """Where to send the browser, and a memo for it to keep, so that any node can finish."""
        try:
            begun = await self._client.create_authorization_url(self._back)
        except Exception as error:
            raise FaultError(f"single sign-on cannot reach its provider: {error!r}") from error
        memo = {name: begun[name] for name in ("state", "nonce", "code_verifier")}
        return begun["url"], quote(urlencode(memo | {"key": key}), safe="")

    async def finish(self, answer: Mapping[str, str], memo: str | None) -> Proof:
        begun = dict(parse_qsl(unquote(memo or "")))
        if not ({"state", "nonce"} <= begun.keys() and begun["state"] == answer.get("state")):
            raise RefusedError("that single sign-on did not begin in this browser, or is too old")
        if "code" not in answer:
            log.warning("the provider refused a single sign-on: %.80r", answer.get("error"))
            raise RefusedError("the provider did not sign you in")
        try:
            token = await self._client.fetch_access_token(
                self._back, code=answer["code"], code_verifier=begun["code_verifier"]
            )
            claims = await self._client.parse_id_token(token, begun["nonce"])
            identity = f"{claims['iss']} {claims['sub']}"
        except Exception as error:  # whatever went wrong, nobody has been proved
            log.error("a single sign-on failed: %r", error)
            raise RefusedError("single sign-on failed, and the service's log says why") from None
        return Proof(identity, role_in(claims, self._settings), begun.get("key", ""))


def role_in(claims: Mapping[str, Any], settings: OidcSettings) -> str | None:
    """The claim is a value or a list of them. Dots in its name may lead into an object."""
    name = settings.role_claim
    value: Any = claims
    for part in [name] if name in claims else name.split("."):
        value = value.get(part, {}) if isinstance(value, Mapping) else {}
    held = value if isinstance(value, list) else [value]
    return "admin" if settings.admin in held else "agent" if settings.agent in held else None
