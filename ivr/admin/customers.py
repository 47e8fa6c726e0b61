"""What an operator does to customers. Each change goes into the audit log."""

import base64
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from itertools import islice
from typing import Any, NamedTuple

from voiceline.ivr.errors import ConflictError, InputError, UnknownCustomerError
from voiceline.ivr.home import Home
from voiceline.ivr.ids import checked_id
from voiceline.ivr.verification import lockout
from voiceline.store import audit, calls, customers, fingerprints, recordings
from voiceline.store.customers import Code, Customer
from voiceline.store.database import Transaction
from voiceline.store.templates import digit_templates, erase_enrolment, voiceprints

CODE_DIGITS = 8
MAX_TEXT = 1000

_BATCH = 2000


class Person(NamedTuple):
    id: str
    name: str = ""
    note: str = ""

    def checked(self) -> "Person":
        checked_id(self.id)
        for field, text in (("name", self.name), ("note", self.note)):
            if len(text) > MAX_TEXT:
                raise InputError(f"a {field} may have at most {MAX_TEXT} characters")
            if any((c < " " and c not in "\t\r\n") or "\ud800" <= c <= "\udfff" for c in text):
                raise InputError(f"the {field} {text!r:.40} holds a character that is not text")
        return self


class Customers:
    def __init__(self, home: Home, actor: str = "python") -> None:
        """`actor` is who the audit log will name."""
        self._home = home
        self._actor = actor

    def add(self, id: str, name: str = "", note: str = "") -> Code:
        """Add a customer, and give the code with which they enrol by telephone."""
        person = Person(id, name, note).checked()
        with self._home.store.writing() as tx:
            if customers.hold(tx, id):
                raise ConflictError(f"customer {id} already exists")
            customers.add(tx, [person], self._home.now())
            audit.note(tx, self._actor, "add", id)
            return self._issue_code(tx, id)

    def add_all(self, people: Iterable[tuple[str, Person]]) -> int:
        """Add every one of these customers, or none. Each comes with a place for errors to name."""
        count, left, now = 0, iter(people), self._home.now()
        with self._home.store.writing(long=True) as tx:
            while batch := list(islice(left, _BATCH)):
                taken = customers.among(tx, [person.id for _, person in batch])
                for place, person in batch:
                    try:
                        if person.checked().id in taken:
                            raise ConflictError(f"customer {person.id} already exists")
                    except InputError as error:
                        raise InputError(f"{place}: {error}") from None
                    taken.add(person.id)
                customers.add(tx, (person for _, person in batch), now)
                count += len(batch)
            if count:
                audit.note(tx, self._actor, "import", f"{count} customers")
        return count

    def search(self, words: str = "", limit: int | None = None, offset: int = 0) -> list[Customer]:
        """Those whose ID, name or note holds all the words, in order of ID."""
        with self._home.store.reading(long=limit is None) as tx:
            return customers.search(tx, words, limit, offset)

    def show(self, id: str) -> Customer:
        checked_id(id)
        with self._home.store.reading() as tx:
            if customer := customers.find(tx, id):
                return customer
        raise UnknownCustomerError(id)

    def new_code(self, id: str) -> Code:
        """Replace the enrolment code. A voiceprint stays in use until the code replaces it."""
        with self._changing(id, "code") as tx:
            return self._issue_code(tx, id)

    def unlock(self, id: str) -> None:
        with self._changing(id, "unlock") as tx:
            lockout.clear(tx, id)

    def reset(self, id: str) -> Code:
        """Erase the voiceprint, digits, PIN and any lock-out, and give a code to enrol again.

        Fingerprints stay, so that no recording of an earlier take gets in afterwards.
        """
        with self._changing(id, "reset") as tx:
            erase_enrolment(tx, id)
            lockout.clear(tx, id)
            code = self._issue_code(tx, id)
        self._home.store.scrub()
        return code

    def delete(self, id: str) -> None:
        with self._changing(id, "delete") as tx:
            customers.delete(tx, id)
        self._home.store.scrub(names=True)

    def export_list(self) -> list[Person]:
        with self._home.store.writing() as tx:
            audit.note(tx, self._actor, "export", "the list of customers")
        return [Person(*customer[:3]) for customer in self.search()]

    def export(self, id: str) -> dict[str, Any]:
        """Everything that is kept about a customer, as JSON with its binary parts in base64."""
        customer = self.show(id)
        with self._changing(id, "export") as tx:
            voiceprint, digits = voiceprints.find(tx, id), digit_templates.find(tx, id)
            return describe(customer, self._home.now()) | {
                "template": _base64(voiceprint.template) if voiceprint else None,
                "digits_template": _base64(digits.template) if digits else None,
                "fingerprints": [_base64(heard.data) for heard in fingerprints.of(tx, id)],
                "calls": [verdict.as_json() for verdict in calls.search(tx, customer=id)],
                "recordings": [_base64(wav) for _, wav in recordings.each(tx, id)],
            }

    @contextmanager
    def _changing(self, id: str, action: str) -> Iterator[Transaction]:
        checked_id(id)
        with self._home.store.writing() as tx:
            if not customers.hold(tx, id):
                raise UnknownCustomerError(id)
            yield tx
            audit.note(tx, self._actor, action, id)

    def _issue_code(self, tx: Transaction, id: str) -> Code:
        now, digits = self._home.now(), f"{secrets.randbelow(10**CODE_DIGITS):0{CODE_DIGITS}}"
        code = Code(digits, now, now + timedelta(hours=self._home.settings.code_hours))
        customers.set_code(tx, id, code)
        return code


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def status_of(customer: Customer, now: datetime) -> str:
    if lockout.is_locked(customer.locked_until, now):
        return "locked"
    return "enrolled" if customer.enrolled_at else "not enrolled"


def enrolled_with(customer: Customer) -> str | None:
    """Their factors, in words that point out who has no digits."""
    if not customer.enrolled_at:
        return None
    voice = "phrase, digits" if customer.has_digits else "phrase, no digits"
    return f"{voice}, PIN" if customer.has_pin else voice


def describe(customer: Customer, now: datetime) -> dict[str, Any]:
    """A customer as JSON."""
    fields = {"id": customer.id, "status": status_of(customer, now), **customer._asdict()}
    return {
        name: value.isoformat(timespec="seconds") if isinstance(value, datetime) else value
        for name, value in fields.items()
    }
