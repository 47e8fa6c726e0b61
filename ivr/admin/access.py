"""Links and tokens, each of which belongs to an operator. Each change goes into the audit log."""

import secrets
from datetime import timedelta

from voiceline.ivr.admin.operators import (
    CONSOLE,
    change_role,
    check_actor,
    checked_role,
    found,
    label_of,
)
from voiceline.ivr.errors import ConflictError, InputError, NotFoundError
from voiceline.ivr.home import Home
from voiceline.store import audit, operators, tokens
from voiceline.store.database import Transaction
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

AT_THE_TERMINAL = "operator"
"""The admin who owns what is made outside the console, unless another is named."""

LINK_MINUTES = 30
MAX_NAME = 60


class Access:
    def __init__(self, home: Home, actor: str = "python") -> None:
        """`actor` is who the audit log will name."""
        self._home = home
        self._actor = actor

    def add_token(
        self, name: str, scope: str, days: int | None = None, operator: str | None = None
    ) -> str:
        """Give the secret of a new API token, which cannot be had again."""
        if scope not in API_SCOPES:
            raise InputError(f"the scope must be one of {', '.join(API_SCOPES)}, not {scope!r:.40}")
        with self._home.store.writing(alone=True) as tx:
            life = timedelta(days) if days else None
            return self._issue(tx, _checked(name), scope, life, self._owner(tx, operator))

    def add_kiosk_link(self, name: str, operator: str | None = None) -> str:
        """Give the secret of a link that turns one browser into a kiosk."""
        with self._home.store.writing(alone=True) as tx:
            return self._link(tx, _checked(name), "kiosk", self._owner(tx, operator))

    def invite(self, name: str, role: str | None = None, *, only_new: bool = False) -> str:
        """Give the secret of a link that signs an operator in, and add them if they are new.

        With no `role`, a new one is an admin, and any other keeps the role that they have.
        """
        name = _checked(name)
        with self._home.store.writing(alone=True) as tx:
            check_actor(tx, self._actor)
            operator = operators.find(tx, name)
            if operator and only_new:
                raise ConflictError(f"{operator.name} is an operator already")
            if operator and role:
                change_role(tx, self._actor, operator, role, self._home)
            operator = operator or self._add_operator(tx, name, role or "admin")
            return self._link(tx, operator.name, "console", operator)

    def hand_over(self, id: str, operator: str | None = None) -> tuple[Token, str]:
        """Give a program's token to an admin, with a new secret. A kiosk gets a new link."""
        now = self._home.now()
        with self._home.store.writing(alone=True) as tx:
            owner = self._owner(tx, operator)
            old = next((each for each in tokens.valid(tx, now) if each.id == id), None)
            if not old or old.is_personal:
                raise NotFoundError(f"no API token or kiosk has the ID {id!r:.70}")
            tokens.remove(tx, id)
            audit.note(tx, self._actor, "hand over", f"{label_of(old)} to {owner.name}")
            if old.scope not in API_SCOPES:
                return old, self._link(tx, old.name, "kiosk", owner)
            life = old.expires_at - now if old.expires_at else None
            return old, self._issue(tx, old.name, old.scope, life, owner)

    def revoke(self, id_or_name: str) -> list[Token]:
        """End the token, link or sign-in with this ID, or all with this name."""
        with self._home.store.writing() as tx:
            if not (revoked := tokens.remove(tx, id_or_name)):
                raise NotFoundError(f"no token or sign-in has the ID or name {id_or_name!r:.70}")
            audit.note_each(tx, self._actor, "revoke", map(label_of, revoked))
            return revoked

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
        """Whether it still gives the rights that it did."""
        with self._home.store.reading() as tx:
            return tokens.role_of(tx, token.id, self._home.now()) == token.role

    def _owner(self, tx: Transaction, name: str | None) -> Operator:
        check_actor(tx, self._actor)
        if name is None and self._actor.startswith(CONSOLE):
            name = self._actor.removeprefix(CONSOLE)
        if name is None and not operators.find(tx, AT_THE_TERMINAL):
            return self._add_operator(tx, AT_THE_TERMINAL, "admin")
        if (owner := found(tx, AT_THE_TERMINAL if name is None else name)).role != "admin":
            raise InputError(f"{owner.name} is an agent, and only an admin can own a token")
        return owner

    def _add_operator(self, tx: Transaction, name: str, role: str) -> Operator:
        operator = Operator(name, checked_role(role), self._home.now(), self._actor)
        operators.add(tx, operator)
        return operator

    def _link(self, tx: Transaction, name: str, scope: str, owner: Operator) -> str:
        return self._issue(tx, name, scope + LINK, timedelta(minutes=LINK_MINUTES), owner)

    def _issue(
        self, tx: Transaction, name: str, scope: str, life: timedelta | None, owner: Operator
    ) -> str:
        now, secret = self._home.now(), new_secret()
        end = now + life if life else None
        token = Token(new_id(), name, scope, now, end, owner.name, owner.role, self._actor)
        tokens.add(tx, token, secret)
        audit.note(tx, self._actor, "issue", f"{label_of(token)} for {owner.role} {owner.name}")
        return secret


def actor_of(token: Token) -> str:
    """Who the audit log names for what is done with a token."""
    return f"{'api' if token.scope in API_SCOPES else token.scope}:{token.name}"


def new_id() -> str:
    return secrets.token_hex(5)


def new_secret() -> str:
    return f"vl_{secrets.token_hex(24)}"


def _checked(name: str) -> str:
    name = operators.tidied(name)
    if not (name and name.isprintable() and len(name) <= MAX_NAME):
        raise InputError(f"a name must have 1 to {MAX_NAME} characters, all of them visible")
    return name
