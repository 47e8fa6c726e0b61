"""Who may use the API and the console. Each change goes into the audit log."""

import secrets
from datetime import timedelta

from voiceline.ivr.errors import InputError
from voiceline.ivr.home import Home
from voiceline.store import audit, tokens
from voiceline.store.database import Transaction
from voiceline.store.tokens import Token

API_SCOPES = {
    "verdicts": "read a verdict by its call's ID",
    "names": "see who was verified in a recent call, by its ID",
    "verify": "verify by upload",
    "metrics": "read the metrics",
    "admin": "use all the API, and sign in to the console",
}
BROWSER_SCOPES = {"console": "use the console", "kiosk": "place calls from the kiosk screen"}
LINK = " link"
"""Ends the scope of a token that is good for nothing but to be exchanged, once, for a sign-in."""

LINK_MINUTES = 30
KIOSK_LIFE = timedelta(days=365)
MAX_NAME = 60


class Access:
    def __init__(self, home: Home, actor: str = "python") -> None:
        """`actor` is who the audit log will name."""
        self._home = home
        self._actor = actor

    def add_token(self, name: str, scope: str, days: int | None = None) -> str:
        """Give the secret of a new API token, which cannot be had again."""
        if scope not in API_SCOPES:
            raise InputError(f"a scope is one of {', '.join(API_SCOPES)}, not {scope!r:.40}")
        return self._add(name, scope, timedelta(days) if days else None)

    def add_link(self, name: str, scope: str = "console") -> str:
        """Give the secret of a link that signs one browser in, with one of `BROWSER_SCOPES`."""
        return self._add(name, scope + LINK, timedelta(minutes=LINK_MINUTES))

    def sign_in(self, secret: str) -> tuple[Token, str] | None:
        """Exchange a link or an admin token for a sign-in and its secret."""
        if not (given := self.find(secret)):
            return None
        with self._home.store.writing() as tx:
            if given.scope == "admin":
                scope, parent = "console", given.id
            elif given.scope.endswith(LINK) and tokens.remove(tx, given.id):
                scope, parent = given.scope.removesuffix(LINK), None
            else:
                return None
            hours = timedelta(hours=self._home.settings.web.sign_in_hours)
            life = KIOSK_LIFE if scope == "kiosk" else hours
            if parent and given.expires_at:
                life = min(life, given.expires_at - self._home.now())
            token, secret = self._issue(tx, given.name, scope, life, parent)
            audit.note(tx, actor_of(token), "sign in", _label(token))
            return token, secret

    def find(self, secret: str) -> Token | None:
        with self._home.store.reading() as tx:
            return tokens.find(tx, secret, self._home.now())

    def valid(self) -> list[Token]:
        with self._home.store.reading() as tx:
            return tokens.valid(tx, self._home.now())

    def revoke(self, id_or_name: str) -> list[Token]:
        """End the token with this ID, or all with this name, and the sign-ins made with them."""
        with self._home.store.writing() as tx:
            if not (revoked := tokens.remove(tx, id_or_name)):
                raise InputError(f"no token or sign-in has the ID or name {id_or_name!r:.70}")
            for token in revoked:
                audit.note(tx, self._actor, "revoke", _label(token))
            return revoked

    def _add(self, name: str, scope: str, life: timedelta | None) -> str:
        if not (name.strip() and name.isprintable() and len(name) <= MAX_NAME):
            raise InputError(f"a name is 1 to {MAX_NAME} printable characters, not {name!r:.70}")
        with self._home.store.writing() as tx:
            token, secret = self._issue(tx, name.strip(), scope, life)
            audit.note(tx, self._actor, "issue", _label(token))
            return secret

    def _issue(
        self,
        tx: Transaction,
        name: str,
        scope: str,
        life: timedelta | None,
        parent: str | None = None,
    ) -> tuple[Token, str]:
        now, secret = self._home.now(), f"vl_{secrets.token_hex(24)}"
        token = Token(secrets.token_hex(5), name, scope, now, now + life if life else None, parent)
        tokens.add(tx, token, secret)
        return token, secret


def actor_of(token: Token) -> str:
    """Who the audit log names for what is done with a token."""
    return f"{'api' if token.scope in API_SCOPES else token.scope}:{token.name}"


def _label(token: Token) -> str:
    return f"{token.name} ({token.scope}, {token.id})"
