"""The phrase of the voiceprints in a backup of format 1, which does not say what it was."""

from sqlalchemy import select

from voiceline.store.database import Transaction
from voiceline.store.schema import voiceprints

UNNOTED = "\x1a"
"""What such a backup is opened with. No restore leaves it in the store."""


def phrase_of(backup: Transaction, store: Transaction) -> str:
    """That of the enrolments which the store still has, since all of format 1 had one phrase.

    If there are none it is empty, which differs from any phrase, so callers are told none.
    """
    enrolment = voiceprints.c["customer", "enrolled_at"]
    theirs = set(backup.sql.execute(select(*enrolment).where(voiceprints.c.phrase == UNNOTED)))
    ours = store.sql.execute(select(*enrolment, voiceprints.c.phrase)).all()
    return next((row.phrase for row in ours if (row.customer, row.enrolled_at) in theirs), "")


def note_phrase(store: Transaction, phrase: str) -> None:
    unnoted = voiceprints.update().where(voiceprints.c.phrase == UNNOTED)
    store.sql.execute(unnoted.values(phrase=phrase))
