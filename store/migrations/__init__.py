"""Alembic migrations, run as the store opens. A new one also raises `schema.REVISION`."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory
from sqlalchemy import Connection

from voiceline.store.errors import StoreError


def upgrade(sql: Connection, revision: str | None, phrase: str) -> None:
    """Bring a store from its revision to the newest, inside the caller's transaction."""
    config = Config(attributes={"connection": sql, "phrase": phrase})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
    if revision is not None and revision not in known:
        raise StoreError(f"the store has format {revision}, from a newer release of voiceline")
    command.upgrade(config, "head")
