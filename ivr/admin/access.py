"""Who may use the API and the console. Each change goes into the audit log."""

import re
import secrets
from datetime import UTC, datetime, timedelta

from voiceline.ivr.errors import InputError
from voiceline.ivr.home import Home
from voiceline.store import audit, operators, tokens
from voiceline.store.operators import Operator
from voiceline.store.tokens import Token

API_SCOPES = {
    "verdicts": "read a verdict by its call's ID",
    "names": "see who was verified in a recent call, by its ID",
    "verify": "verify by upload",
    "enrol": "add and enrol a new customer by upload",
    "metrics": "read the metrics",
    "admin": "use all the API",
}
BROWSER_SCOPES = {"console": "use the console", "kiosk": "place calls from the kiosk screen"}
LINK = " link"
"""The suffix on the scope of a link, which is a token that can only be exchanged for a sign-in."""

LINK_MINUTES = 30
KIOSK_LIFE = timedelta(days=365)
MAX_NAME = 60

_LONG_AGO, _NEVER = datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC)
_LABEL = re.compile(r"(?P<name>.*) \((?P<scope>[a-z ]+), (?P<id>\w+)\)")
"""Reads what `_label` wrote."""


class Access:
    def __init__(self, home: Home, actor: str = "python") -> None:
        """`actor` is who the audit log will name."""
        self._home = home
        self._actor = actor

    def add_token(self, name: str, scope: str, days: int | None = None) -> str:
        """Give the secret of a new API token, which cannot be had again."""
        if scope not in API_SCOPES:
            raise InputError(f"the scope must be one of {', '.join(API_SCOPES)}, not {scope!r:.40}")
        return self._add(name, scope, timedelta(days) if days else None)

    def add_link(self, name: str, scope: str = "console") -> str:
        """Give the secret of a link that signs one browser in, with one of `BROWSER_SCOPES`."""
        return self._add(name, scope + LINK, timedelta(minutes=LINK_MINUTES))

    def sign_in(self, key: str) -> tuple[Token, str] | None:
        """Exchange a link for a sign-in and its secret."""
        given, now, secret = self.find_link(key), self._home.now(), _new_secret()
        if not given:
            return None
        scope = given.scope.removesuffix(LINK)
        hours = timedelta(hours=self._home.settings.web.sign_in_hours)
        end = now + (KIOSK_LIFE if scope == "kiosk" else hours)
        token = given._replace(scope=scope, issued_at=now, expires_at=end)
        with self._home.store.writing() as tx:
            # It keeps the link's ID, so that revoking the link ends it too.
            if not tokens.exchange(tx, key, token, secret):
                return None
            audit.note(tx, actor_of(token), "sign in", _label(token))
        return token, secret

    def sign_out(self, token: Token) -> None:
        with self._home.store.writing() as tx:
            if tokens.remove(tx, token.id):
                audit.note(tx, actor_of(token), "sign out", _label(token))

    def find_link(self, secret: str) -> Token | None:
        """Look a link up without using it."""
        token = self.find(secret)
        return token if token and token.scope.endswith(LINK) else None

    def find(self, secret: str) -> Token | None:
        with self._home.store.reading() as tx:
            return tokens.find(tx, secret, self._home.now())

    def valid(self) -> list[Token]:
        with self._home.store.reading() as tx:
            return tokens.valid(tx, self._home.now())

    def is_valid(self, token: Token) -> bool:
        with self._home.store.reading() as tx:
            return tokens.is_valid(tx, token.id, self._home.now())

    def made_by(self, name: str) -> list[Token]:
        """The tokens under other names that this operator may have a copy of.

        These are the ones that they made, and any made by signing in with one of those. The audit
        log supplies the steps of that chain which have since expired.
        """
        with self._home.store.reading(long=True) as tx:
            issues = audit.of_kind(tx, "issue")
        link_life = timedelta(minutes=LINK_MINUTES, hours=self._home.settings.web.sign_in_hours)
        may_be_them, ids = {f"console:{name}": _NEVER}, set()  # each actor, and until when
        for issue in issues:
            label = _LABEL.fullmatch(issue.subject)
            if label and issue.at <= may_be_them.get(issue.actor, _LONG_AGO):
                ids.add(label["id"])
                ends = {"admin": _NEVER, "console" + LINK: issue.at + link_life}
                actor, end = f"console:{label['name']}", ends.get(label["scope"], _LONG_AGO)
                may_be_them[actor] = max(end, may_be_them.get(actor, end))
        return [t for t in self.valid() if t.id in ids and t.name != name]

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
            raise InputError(
                f"a name must have 1 to {MAX_NAME} printable characters, not {name!r:.70}"
            )
        now, secret = self._home.now(), _new_secret()
        end = now + life if life else None
        owner = name.strip() if scope == "console" + LINK else "operator"
        token = Token(_new_id(), name.strip(), scope, now, end, owner, self._actor)
        with self._home.store.writing(alone=True) as tx:
            if not operators.find(tx, owner):
                operators.add(tx, Operator(owner, "admin", now, self._actor))
            tokens.add(tx, token, secret)
            audit.note(tx, self._actor, "issue", _label(token))
        return secret


def actor_of(token: Token) -> str:
    """Who the audit log names for what is done with a token."""
    return f"{'api' if token.scope in API_SCOPES else token.scope}:{token.name}"


def _new_id() -> str:
    return secrets.token_hex(5)


def _new_secret() -> str:
    return f"vl_{secrets.token_hex(24)}"


def _label(token: Token) -> str:
    return f"{token.name} ({token.scope}, {token.id})"
