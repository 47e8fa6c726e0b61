"""The options with which the last staff list was read."""

import json
from typing import Any

from sqlalchemy import select

from voiceline.store.database import Transaction
from voiceline.store.schema import installation


def last_options(tx: Transaction) -> dict[str, Any]:
    return dict(json.loads(tx.sql.scalar(select(installation.c.import_options)) or "{}"))


def remember(tx: Transaction, options: dict[str, Any]) -> None:
    tx.sql.execute(installation.update().values(import_options=json.dumps(options)))
