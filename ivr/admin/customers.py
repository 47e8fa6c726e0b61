"""What an operator does to customers. Each change goes into the audit log."""

import base64
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple, get_args

from voiceline.ivr.admin.codes import Invitation, draw_code, invite_all, life_of
from voiceline.ivr.admin.details import NONE, columns_for, group_among
from voiceline.ivr.admin.importing import Changes, Import
from voiceline.ivr.admin.staff_list import Layout, StaffList
from voiceline.ivr.errors import (
    ConflictError,
    ExemptError,
    InputError,
    NotFoundError,
    UnknownCustomerError,
)
from voiceline.ivr.home import Home
from voiceline.ivr.ids import checked_id
from voiceline.ivr.lists import read_bytes
from voiceline.ivr.times.moments import When
from voiceline.ivr.verification import lockout
from voiceline.ivr.verification.idleness import has_expired
from voiceline.ivr.verification.restrictions import shut_out
from voiceline.store import audit, calls, customers, fingerprints, groups, imports, recordings
from voiceline.store.calls import Verdict
from voiceline.store.customers import BY_OPERATOR, RESTRICTING, Code, Customer, Exemption, Only
from voiceline.store.database import Transaction
from voiceline.store.erasures import erase_enrolment
from voiceline.store.templates import digit_templates, voiceprints


class Person(NamedTuple):
    id: str
    name: str = ""
    note: str = ""
    email: str = ""
    group: str | None = None
    status: str = ""


class Customers:
    def __init__(self, home: Home, actor: str = "python") -> None:
        """`actor` is who the audit log will name."""
        self._home = home
        self._actor = actor

    def add(self, id: str, name: str = "", note: str = "", **details: Any) -> Code:
        """Add a customer, and give the code with which they enrol by telephone.

        `details` are `email`, `group`, `ends`, `hours` and `zone`, as for `edit`.
        """
        checked_id(id)
        with self._home.store.writing() as tx:
            columns = columns_for(groups.names(tx), name=name, note=note, **details)
            if customers.lock(tx, id):
                raise ConflictError(f"customer {id} already exists")
            customers.add_rows(tx, [{"id": id, **columns}], self._home.now())
            audit.note(tx, self._actor, "add", id)
            return self._issue_code(tx, id)

    def edit(
        self,
        id: str,
        *,
        name: str | None = None,
        note: str | None = None,
        email: str | None = None,
        group: str | None = None,
        ends: When | None = None,
        hours: str | None = None,
        zone: str | None = None,
    ) -> Customer:
        """Change what is given. "none" takes away an email, a group, an end date or hours.

        `ends` is their last day, or a time. `zone` applies to it, and to hours with no zone.
        """
        with self._changing(id, "edit") as tx:
            texts = {"name": name, "note": note, "email": email, "group": group, "hours": hours}
            columns = columns_for(groups.names(tx), zone, ends=ends, **texts)
            if not columns:
                raise InputError("give a name, a note, an email, a group, an end date or hours")
            customers.edit(tx, {id: columns}, self._home.now())
            if RESTRICTING & columns.keys():
                audit.note(tx, self._actor, "restrict", id)
        return self.show(id)

    def suspend(self, id: str) -> None:
        """Refuse their claims and their code until they are resumed. Their voiceprint stays."""
        with self._changing(id, "suspend") as tx:
            customers.edit(tx, {id: {"suspended_by": BY_OPERATOR}}, self._home.now())

    def resume(self, id: str) -> None:
        with self._changing(id, "resume") as tx:
            customers.edit(tx, {id: {"suspended_by": None}}, self._home.now())

    def exempt(self, id: str, why: str | None) -> None:
        """Say that they have "declined" consent or are "unable" to use their voice, or neither.

        They get no code, and no call asks for their voice. Declining erases what is kept of it.
        """
        if why not in (None, NONE, *get_args(Exemption)):
            raise InputError(f"the exemption is declined, unable or none, not {why!r:.40}")
        why = None if why == NONE else why
        with self._changing(id, "exempt" if why else "end exemption") as tx:
            customers.update(tx, id, exempt=why)
            if why:
                customers.drop_code(tx, id)
                lockout.clear(tx, id)
            if why == "declined":
                erase_enrolment(tx, id)
                customers.forget_takes(tx, id)
        if why == "declined":
            self._home.store.scrub()

    def confirm(self, id: str) -> None:
        """Say that the new name on a held ID is the same person's. `reset` says that it is not."""
        with self._changing(id, "confirm") as tx:
            if not _found(tx, id).held:
                raise ConflictError(f"customer {id} is not held, so there is nothing to confirm")
            customers.update(tx, id, former_name=None)

    def import_list(
        self,
        source: Path | str | bytes,
        *,
        update: bool = False,
        suspend_missing: bool = False,
        max_suspended: int | None = None,
        dry_run: bool = False,
        remember: bool = False,
        **layout: Any,
    ) -> Changes:
        """Add the people of a list, given by its path or its bytes: all of them, or none.

        With `update`, those who exist are changed to match it. `suspend_missing` suspends the
        others, up to `max_suspended` or else a fifth of all. `layout` has the fields of `Layout`.
        With `remember`, the options become those that `last_import` gives.
        """
        if suspend_missing and not update:
            raise InputError("only an update can suspend those who are missing: add --update")
        data = source if isinstance(source, bytes) else read_bytes(Path(source))
        staff = StaffList(data, "the list" if data is source else str(source), Layout(**layout))
        job = Import(self._home, staff, update=update)
        if suspend_missing:
            job.suspend_missing(max_suspended)
        if not dry_run:
            options = layout | {"update": update, "suspend_missing": suspend_missing}
            job.apply(self._actor, {n: it for n, it in options.items() if it} if remember else None)
        return job.changes

    def last_import(self) -> dict[str, Any]:
        """The options that were remembered, as `import_list` takes them."""
        with self._home.store.reading() as tx:
            return imports.last_options(tx)

    def search(
        self,
        words: str = "",
        limit: int | None = None,
        offset: int = 0,
        only: Only | None = None,
        group: str | None = None,
    ) -> list[Customer]:
        """Those whose ID, name, note or email holds all the words, whatever the case and accents.

        They are in order of ID, after any whose ID is exactly what was searched for.
        """
        with self._home.store.reading(long=limit is None) as tx:
            return customers.search(tx, words, limit, offset, only, _group(tx, group))

    def count(self, words: str = "", only: Only | None = None, group: str | None = None) -> int:
        with self._home.store.reading() as tx:
            return customers.count(tx, words, only, _group(tx, group))

    def show(self, id: str) -> Customer:
        checked_id(id)
        with self._home.store.reading() as tx:
            return _found(tx, id)

    def describe(self, id: str) -> dict[str, Any]:
        """The customer as JSON, with their status."""
        return describe(self.show(id), self._home)

    def calls(self, id: str, limit: int | None = None) -> list[Verdict]:
        """Newest first. Whoever keyed the ID before the customer was added was somebody else."""
        with self._home.store.reading() as tx:
            return calls.search(tx, customer=id, since=_found(tx, id).added_at, limit=limit)

    def new_code(self, id: str, days: float | None = None, *, replace: bool = True) -> Code:
        """Replace the enrolment code. A voiceprint stays in use until the code replaces it.

        Without `replace`, a customer who has a voiceprint is refused.
        """
        with self._changing(id, "code") as tx:
            if not replace and (standing := customers.standing(tx, id)) and standing.enrolled_at:
                raise ConflictError(f"customer {id} is already enrolled")
            return self._issue_code(tx, id, days)

    def invite_all(self, days: float | None = None, *, renew: bool = False) -> list[Invitation]:
        """A code for everyone who may enrol and has not, or who lacks a PIN that is asked for.

        `renew` replaces codes that are still good.
        """
        return invite_all(self._home, self._actor, life_of(self._home, days), renew=renew)

    def unlock(self, id: str) -> None:
        with self._changing(id, "unlock") as tx:
            lockout.clear(tx, id)

    def reset(self, id: str) -> Code:
        """Erase the voiceprint, digits, PIN and any lock-out, and give a code to enrol again.

        Fingerprints stay, so that no recording of an earlier take gets in afterwards. But a held ID
        goes to a newcomer, so it loses those and its recordings too.
        """
        with self._changing(id, "reset") as tx:
            erase_enrolment(tx, id)
            if held := _found(tx, id).held:
                customers.start_afresh(tx, id, self._home.now())
            lockout.clear(tx, id)
            code = self._issue_code(tx, id)
        self._home.store.scrub(names=held)
        return code

    def delete(self, id: str) -> None:
        with self._changing(id, "delete") as tx:
            customers.delete(tx, id)
        self._home.store.scrub(names=True)

    def export_list(
        self, words: str = "", only: Only | None = None, group: str | None = None
    ) -> list[Person]:
        with self._home.store.writing() as tx:
            audit.note(tx, self._actor, "export customers")
        found = self.search(words, only=only, group=group)
        return [Person(*it[:3], it.email, it.group, status_of(it, self._home)) for it in found]

    def export(self, id: str) -> dict[str, Any]:
        """What is kept about a customer, except their secrets, as JSON with bytes in base64."""
        with self._changing(id, "export") as tx:
            if (customer := _found(tx, id)).held:
                raise ConflictError(
                    f"customer {id} is held, so their data may be another person's:"
                    " confirm or reset them first"
                )
            theirs = calls.search(tx, customer=id, since=customer.added_at)
            voiceprint, digits = voiceprints.find(tx, id), digit_templates.find(tx, id)
            return describe(customer, self._home) | {
                "template": _base64(voiceprint.template) if voiceprint else None,
                "digits_template": _base64(digits.template) if digits else None,
                "fingerprints": [_base64(heard.data) for heard in fingerprints.of(tx, id)],
                "calls": [verdict.as_json() for verdict in theirs],
                "recordings": [_base64(wav) for _, wav in recordings.each(tx, id)],
            }

    @contextmanager
    def _changing(self, id: str, action: str) -> Iterator[Transaction]:
        checked_id(id)
        with self._home.store.writing() as tx:
            if not customers.lock(tx, id):
                raise UnknownCustomerError(id)
            yield tx
            audit.note(tx, self._actor, action, id)

    def _issue_code(self, tx: Transaction, id: str, days: float | None = None) -> Code:
        if _found(tx, id).exempt:
            raise ExemptError(id)
        code = draw_code(self._home.now(), life_of(self._home, days))
        customers.set_codes(tx, {id: code})
        return code


def _found(tx: Transaction, id: str) -> Customer:
    if customer := customers.find(tx, id):
        return customer
    raise UnknownCustomerError(id)


def _group(tx: Transaction, name: str | None) -> str | None:
    if name and not (known := group_among(groups.names(tx), name)):
        raise NotFoundError(f"there is no group {name!r:.70}")
    return known if name else None


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def status_of(customer: Customer, home: Home) -> str:
    now = home.now()
    if why := shut_out(customer, now):
        return why.value
    if customer.exempt:
        return customer.exempt
    if lockout.is_locked(customer.locked_until, now):
        return "locked"
    if has_expired(customer, home.settings, now):  # and the next round of expiry erases it
        return "expired"
    return "enrolled" if customer.enrolled_at else "not enrolled"


def enrolled_with(customer: Customer, home: Home) -> str | None:
    """Their factors, in words that point out who has no digits, or no PIN where PINs are used."""
    if not customer.enrolled_at:
        return None
    factors = ["phrase", "digits" if customer.has_digits else "no digits"]
    if customer.has_pin or home.settings.uses_pins:
        factors.append("PIN" if customer.has_pin else "no PIN")
    return ", ".join(factors)


def describe(customer: Customer, home: Home) -> dict[str, Any]:
    """A customer as JSON."""
    fields = {"id": customer.id, "status": status_of(customer, home), **customer._asdict()}
    if customer.code_expires_at and customer.code_expires_at <= home.now():
        fields["code_expires_at"] = None
    return {
        name: value.isoformat(timespec="seconds") if isinstance(value, datetime) else value
        for name, value in fields.items()
    }
