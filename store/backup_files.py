"""Files that a backup holds beside the store, each sealed under its name."""

import logging
from collections.abc import Iterable, Iterator

from sqlalchemy import Column, LargeBinary, MetaData, Table, Text, select

from voiceline.store.database import Transaction
from voiceline.store.errors import SealError

log = logging.getLogger(__name__)

# Outside the schema, since no store in use has it, and nor has a backup of format 1 or 2.
_files = Table(
    "files", MetaData(), Column("name", Text, primary_key=True), Column("sealed", LargeBinary)
)


def add(backup: Transaction, files: Iterable[tuple[str, bytes]]) -> None:
    _files.create(backup.sql)
    for name, content in files:
        sealed = backup.vault.seal(content, _files.name, name)
        backup.sql.execute(_files.insert().values(name=name, sealed=sealed))


def read(backup: Transaction) -> Iterator[tuple[str, bytes]]:
    """A damaged file is reported and passed over."""
    if not backup.sql.dialect.has_table(backup.sql, _files.name):
        return
    for name, sealed in backup.sql.execute(select(_files).order_by(_files.c.name)):
        try:
            yield name, backup.vault.unseal(sealed, _files.name, name)
        except SealError:
            log.warning("the backup's copy of %r is damaged, and was not restored", name)
