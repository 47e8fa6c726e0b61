"""Signing in to the console: with a link, a password or single sign-on."""

from datetime import timedelta
from typing import NamedTuple

from voiceline.ivr.admin import passwords
from voiceline.ivr.admin.access import LINK, Access, actor_of, new_id, new_secret
from voiceline.ivr.admin.operators import CONSOLE, end, found, holdings, impose_role, label_of
from voiceline.ivr.errors import InputError
from voiceline.ivr.home import Home
from voiceline.store import audit, operators, tokens
from voiceline.store.database import Transaction
from voiceline.store.operators import Operator
from voiceline.store.tokens import Token

KIOSK_LIFE = timedelta(days=365)

FREE_FAILURES = 5
FIRST_WAIT, LONGEST_WAIT = timedelta(seconds=30), timedelta(minutes=15)

BAD_LINK = "that link has been used or has expired: ask an admin for a new one"
BAD_PASSWORD = (
    "that name and password did not work. After five wrong tries, even the right password"
    " must wait, for 30 seconds at first and 15 minutes at most"
)
ONLY_PROVIDER = "this console takes only single sign-on, and no passwords"


class RefusedError(InputError):
    """Nobody was signed in."""


class SignIn(NamedTuple):
    token: Token
    secret: str


def is_from_console(link: Token) -> bool:
    return (link.made_by or "").startswith(CONSOLE)


class SignIns:
    def __init__(self, home: Home) -> None:
        self._home = home

    def with_link(self, key: str, password: str = "") -> SignIn:
        """A `password` becomes the operator's own."""
        if not (link := Access(self._home).find_link(key)):
            raise RefusedError(BAD_LINK)
        if link.is_personal and (password or is_from_console(link)):
            self._refuse_beside_provider()
        hashed = passwords.hash_new(password, link.name) if password and link.is_personal else None
        with self._home.store.writing(alone=True) as tx:
            return self._spend(tx, key, password=hashed)

    def with_password(self, name: str, password: str) -> SignIn:
        self._refuse_beside_provider()
        tried = self._proved(name, password)
        with self._home.store.writing(alone=True) as tx:
            operator = operators.find(tx, name)
            if not operator or operator.password != tried.password:  # since it was checked
                raise RefusedError(BAD_PASSWORD)
            return self._begin(tx, operator)

    def with_identity(self, identity: str, role: str | None, key: str = "") -> SignIn:
        """As whoever a provider says that they are. The first time, they must bring their link."""
        now, actor = self._home.now(), "single sign-on"
        with self._home.store.writing(alone=True) as tx:
            known = next((o for o in operators.everyone(tx) if o.identity == identity), None)
            if role and key:
                token, secret = self._spend(tx, key, identity=identity)
                if not token.is_personal:
                    raise RefusedError("a kiosk cannot use single sign-on")
                if known and known.name != token.operator:
                    raise RefusedError(f"that account already signs in as {known.name}")
                impose_role(tx, actor, found(tx, token.operator), role, now)
                return SignIn(token._replace(role=role), secret)
            if role and known:
                impose_role(tx, actor, known, role, now)
                return self._begin(tx, known._replace(role=role))
            if known:
                end(tx, actor, holdings(tx, known, now))
        if not role:
            raise RefusedError("your account at the provider has no role in this console")
        raise RefusedError("that account is not an operator's: ask an admin for a link")

    def change_password(self, token: Token, current: str, new: str) -> None:
        """It ends their other sign-ins."""
        self._refuse_beside_provider()
        hashed = passwords.hash_new(new, token.operator)
        with self._home.store.reading() as tx:
            operator = found(tx, token.operator)
        if operator.password:
            self._proved(operator.name, current)
        with self._home.store.writing(alone=True) as tx:
            if not tokens.role_of(tx, token.id, self._home.now()):
                raise RefusedError("your sign-in has ended")
            self._replace_credential(tx, token, hashed, None)

    def sign_out(self, token: Token) -> None:
        with self._home.store.writing() as tx:
            if tokens.remove(tx, token.id):
                audit.note(tx, actor_of(token), "sign out", label_of(token))

    def _refuse_beside_provider(self) -> None:
        """A password, or a link that an admin makes for themselves, would outlast their account."""
        if self._home.settings.web.oidc:
            raise RefusedError(ONLY_PROVIDER)

    def _proved(self, name: str, password: str) -> Operator:
        """A try stands as a failure before it is checked, so that many at once gain nothing."""
        now = self._home.now()
        with self._home.store.writing(alone=True) as tx:
            operator = operators.find(tx, name)
            if operator and operator.locked_until and now < operator.locked_until:
                operator = None
            if operator:
                failures = operator.failures + 1
                doublings = min(failures - FREE_FAILURES, 10)
                until = now + min(FIRST_WAIT * 2**doublings, LONGEST_WAIT)
                until_then = until if doublings >= 0 else None
                operators.update(tx, operator.name, failures=failures, locked_until=until_then)
        if passwords.matches(password, operator.password if operator else None) and operator:
            return operator
        if operator:
            with self._home.store.writing() as tx:
                audit.note(tx, "console", "wrong password", operator.name)
        raise RefusedError(BAD_PASSWORD)

    def _spend(
        self, tx: Transaction, key: str, password: str | None = None, identity: str | None = None
    ) -> SignIn:
        link = tokens.find(tx, key, self._home.now())
        if not (link and link.scope.endswith(LINK)):
            raise RefusedError(BAD_LINK)
        tokens.remove(tx, link.id)
        # It keeps the link's ID, so that revoking the link ends it too.
        signed_in = self._start(tx, link._replace(scope=link.scope.removesuffix(LINK)))
        # A colleague's link always resets, so that nobody can borrow a name unnoticed.
        if link.is_personal and (password or identity or is_from_console(link)):
            self._replace_credential(tx, signed_in.token, password, identity)
            if link.made_by != CONSOLE + link.operator:
                operators.update(tx, link.operator, invited_by=link.made_by)
        return signed_in

    def _begin(self, tx: Transaction, operator: Operator) -> SignIn:
        name, now = operator.name, self._home.now()
        return self._start(tx, Token(new_id(), name, "console", now, None, name, operator.role))

    def _start(self, tx: Transaction, token: Token) -> SignIn:
        now, secret = self._home.now(), new_secret()
        life = timedelta(hours=self._home.settings.web.sign_in_hours)
        token = token._replace(
            issued_at=now, expires_at=now + (life if token.is_personal else KIOSK_LIFE)
        )
        tokens.add(tx, token, secret)
        if token.is_personal:
            operators.update(tx, token.operator, signed_in_at=now, failures=0, locked_until=None)
        audit.note(tx, actor_of(token), "sign in", label_of(token))
        return SignIn(token, secret)

    def _replace_credential(
        self, tx: Transaction, keep: Token, password: str | None, identity: str | None
    ) -> None:
        name, actor = keep.operator, actor_of(keep)
        credential = {"password": password, "identity": identity}
        operators.update(tx, name, **credential, failures=0, locked_until=None)
        if password or identity:
            audit.note(tx, actor, "set password" if password else "set single sign-on", name)
        theirs = (t for t in tokens.valid(tx, self._home.now()) if t.operator == name)
        end(tx, actor, (token for token in theirs if token.is_personal and token.id != keep.id))
