"""Enrolment codes, one at a time or for everyone who has yet to enrol."""

import secrets
from datetime import datetime, timedelta
from typing import NamedTuple

from voiceline.ivr.errors import InputError
from voiceline.ivr.home import Home
from voiceline.ivr.ids import CODE_DIGITS
from voiceline.ivr.verification.restrictions import shut_out
from voiceline.store import audit, customers
from voiceline.store.customers import Code, Only

MAX_DAYS = 366

_BATCH = 1000


class Invitation(NamedTuple):
    """One row of a mail merge."""

    id: str
    name: str
    note: str
    code: str
    expires_at: datetime
    email: str
    newcomer: bool
    """Whether no earlier file of codes had them."""

    def as_row(self, *, for_letter: bool = False) -> list[object]:
        local = self.expires_at.astimezone()
        words = {"expires_at": f"{local.day} {local:%B %Y, %H:%M}"} if for_letter else {}
        return [*(self.as_json() | words | {"newcomer": "yes" if self.newcomer else "no"}).values()]

    def as_json(self) -> dict[str, object]:
        return self._asdict() | {
            "expires_at": self.expires_at.astimezone().isoformat(" ", "minutes")
        }


def life_of(home: Home, days: float | None = None) -> timedelta:
    if days is None:
        return timedelta(hours=home.settings.code_hours)
    if not 0 < days <= MAX_DAYS:
        raise InputError(f"a code lasts for more than 0 and at most {MAX_DAYS} days, not {days}")
    return timedelta(days)


def draw_code(now: datetime, life: timedelta) -> Code:
    """A code never begins with a zero, since a spreadsheet would drop it."""
    lowest = 10 ** (CODE_DIGITS - 1)
    return Code(str(lowest + secrets.randbelow(9 * lowest)), now, now + life)


def kept_out(home: Home) -> list[Only]:
    """Who has enrolled, but must do so again before a line will accept them."""
    needed: dict[Only, bool | None] = {
        "no_digits": home.settings.challenge,
        "no_pin": home.settings.pin,
    }
    return [lack for lack, is_needed in needed.items() if is_needed]


def invite_all(home: Home, actor: str, life: timedelta, *, renew: bool) -> list[Invitation]:
    """A code that is still good stays as it is, since it may be in the post.

    That makes this safe to run again, so each batch is its own transaction and calls need not wait.
    """
    invitations: list[Invitation] = []
    now, last = home.now(), ""
    while True:
        with home.store.writing(alone=True) as tx:
            if not (batch := customers.yet_to_enrol(tx, last, _BATCH, kept_out(home))):
                return invitations
            waiting = [customer for customer in batch if not shut_out(customer, now)]
            old = {} if renew else customers.codes_of(tx, [customer.id for customer in waiting])
            good = {id: code for id, code in old.items() if now < code.expires_at}
            new = {each.id: draw_code(now, life) for each in waiting if each.id not in good}
            customers.set_codes(tx, new)
            codes = good | new
            audit.note_each(tx, actor, "code", codes)
            newcomers = customers.invite(tx, list(codes), now)
        for each in waiting:
            code, about = codes[each.id], (each.email, each.id in newcomers)
            invitations.append(Invitation(*each[:3], code.digits, code.expires_at, *about))
        last = batch[-1].id
