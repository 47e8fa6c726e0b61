"""Operators' roles, and removing someone who leaves. Each change goes into the audit log."""

from collections.abc import Iterable
from datetime import datetime

from voiceline.ivr.errors import ConflictError, InputError, NotFoundError
from voiceline.ivr.home import Home
from voiceline.store import audit, operators, tokens
from voiceline.store.database import Transaction
from voiceline.store.operators import Operator
from voiceline.store.tokens import Token

ROLES = {
    "agent": "use the desk, look up customers, calls and alerts, and unlock an ID",
    "admin": "do everything",
}
CONSOLE = "console:"
"""Before an operator's name in the audit log."""


class LastAdminError(ConflictError):
    def __init__(self, name: str) -> None:
        super().__init__(f"{name} is the last admin who can sign in: first let another one in")


class Operators:
    def __init__(self, home: Home, actor: str = "python") -> None:
        """`actor` is who the audit log will name."""
        self._home = home
        self._actor = actor

    def everyone(self) -> list[Operator]:
        with self._home.store.reading() as tx:
            return operators.everyone(tx)

    def show(self, name: str) -> Operator:
        with self._home.store.reading() as tx:
            return found(tx, name)

    def signs_in_by(self, operator: Operator) -> str:
        """With a provider no password works, and without one no single sign-on does."""
        if self._home.settings.web.oidc:
            return "single sign-on" if operator.identity else "link"
        return "password" if operator.password else "link"

    def holdings(self, name: str) -> list[Token]:
        """What would end with them."""
        with self._home.store.reading() as tx:
            return holdings(tx, found(tx, name), self._home.now())

    def invited_by(self, name: str) -> list[Operator]:
        """Those whose link they made, and so on. They could have used any such link themselves."""
        others, chain = {each.name: each for each in self.everyone()}, [name]
        invited: list[Operator] = []
        for host in chain:
            guests = [o for o in others.values() if o.invited_by == CONSOLE + host]
            guests = [guest for guest in guests if guest.name not in chain]
            invited += guests
            chain += (guest.name for guest in guests)
        return invited

    def set_role(self, name: str, role: str) -> None:
        with self._home.store.writing(alone=True) as tx:
            check_actor(tx, self._actor)
            change_role(tx, self._actor, found(tx, name), role, self._home)

    def remove(self, *names: str, force: bool = False) -> list[Token]:
        """Remove all of these or none, and give what ended. `force` allows the last admin."""
        ended, now = [], self._home.now()
        with self._home.store.writing(alone=True) as tx:
            check_actor(tx, self._actor)
            for operator in {found(tx, name): None for name in names}:
                if not force:
                    _keep_an_admin(tx, operator, self._home)
                ended += end(tx, self._actor, holdings(tx, operator, now))
                operators.remove(tx, operator.name)
                audit.note(tx, self._actor, "remove operator", f"{operator.name} ({operator.role})")
        return ended


def found(tx: Transaction, name: str) -> Operator:
    if operator := operators.find(tx, name):
        return operator
    raise NotFoundError(f"there is no operator {name!r:.70}")


def checked_role(role: str) -> str:
    if role not in ROLES:
        raise InputError(f"the role must be {' or '.join(ROLES)}, not {role!r:.40}")
    return role


def check_actor(tx: Transaction, actor: str) -> None:
    """A request that was on its way while its sender was removed must not give access."""
    if actor.startswith(CONSOLE) and found(tx, actor.removeprefix(CONSOLE)).role != "admin":
        raise InputError("only an admin can do that")


def holdings(tx: Transaction, operator: Operator, now: datetime) -> list[Token]:
    """Their own, and whatever came of a link that they made, since they may have kept it."""
    name, valid = operator.name, tokens.valid(tx, now)
    return [token for token in valid if token.operator == name or token.made_by == CONSOLE + name]


def change_role(tx: Transaction, actor: str, operator: Operator, role: str, home: Home) -> None:
    """Refuses a change that would stop a program, or leave no admin."""
    now = home.now()
    if checked_role(role) == "agent":
        _keep_an_admin(tx, operator, home)
        if names := [token.name for token in holdings(tx, operator, now) if not token.is_personal]:
            raise ConflictError(
                f"an agent cannot own a token: first revoke or take over {', '.join(names)}"
            )
    impose_role(tx, actor, operator, role, now)


def impose_role(tx: Transaction, actor: str, operator: Operator, role: str, now: datetime) -> None:
    if role == operator.role:
        return
    operators.update(tx, operator.name, role=role)
    audit.note(tx, actor, "change role", f"{operator.name} ({role})")
    if role == "agent":
        theirs = holdings(tx, operator, now)
        end(tx, actor, (t for t in theirs if not (t.is_personal and t.operator == operator.name)))


def end(tx: Transaction, actor: str, chosen: Iterable[Token]) -> list[Token]:
    ended = [gone for token in chosen for gone in tokens.remove(tx, token.id)]
    audit.note_each(tx, actor, "revoke", map(label_of, ended))
    return ended


def label_of(token: Token) -> str:
    return f"{token.name} ({token.scope}, {token.id})"


def _keep_an_admin(tx: Transaction, leaver: Operator, home: Home) -> None:
    """An admin who needs a link is no stand-in for one who can sign in."""
    now, signs_in_by = home.now(), Operators(home).signs_in_by
    ending = holdings(tx, leaver, now)
    signed_in = {
        token.operator
        for token in tokens.valid(tx, now)
        if token.scope == "console" and (token.operator == leaver.name or token not in ending)
    }
    admins = [each for each in operators.everyone(tx) if each.role == "admin"]
    able = [each for each in admins if signs_in_by(each) != "link" or each.name in signed_in]
    if [each.name for each in able or admins] == [leaver.name]:
        raise LastAdminError(leaver.name)
