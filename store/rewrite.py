"""Rewriting a large call log in PostgreSQL while calls go on, to leave deleted callers behind.

VACUUM FULL would lock the log for as long as that took. Here a trigger repeats every change in a
draft, the rows are copied to it in short steps, and it then takes the log's place.
"""

from sqlalchemy import Connection, func, select, text

from voiceline.store.schema import audit, calls

STEP = 2000
"""Rows copied at once. A change to one of them waits for that step."""

_COLUMNS = ", ".join(f'"{column.name}"' for column in calls.c)

_DISCARD = "DROP FUNCTION IF EXISTS calls_mirror CASCADE; DROP TABLE IF EXISTS calls_draft"

# LIKE would rename the indexes, and leaves out the setting that keeps numbers from the statistics.
_PREPARE = f"""
CREATE TABLE calls_draft (LIKE calls INCLUDING ALL EXCLUDING INDEXES, PRIMARY KEY (serial));
ALTER TABLE calls_draft ALTER caller_id SET STATISTICS 0;
DO $$ DECLARE command text; BEGIN FOR command IN
    SELECT regexp_replace(pg_get_indexdef(indexrelid), ' ON \\S+', '_draft ON calls_draft')
    FROM pg_index WHERE indrelid = 'calls'::regclass AND NOT indisprimary
LOOP EXECUTE command; END LOOP; END $$;
CREATE FUNCTION calls_mirror() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    DELETE FROM calls_draft WHERE serial = OLD.serial;
    INSERT INTO calls_draft ({_COLUMNS}) SELECT {_COLUMNS} FROM calls WHERE serial = NEW.serial;
    RETURN NULL;
END $$;
CREATE TRIGGER mirror AFTER INSERT OR UPDATE OR DELETE ON calls
    FOR EACH ROW EXECUTE FUNCTION calls_mirror()
"""

_COPY = """
WITH step AS (SELECT * FROM calls WHERE serial > :last ORDER BY serial LIMIT :step FOR SHARE),
    copied AS (INSERT INTO calls_draft SELECT * FROM step ON CONFLICT DO NOTHING)
SELECT max(serial) FROM step
"""

# Every transaction reads `installation` first, so its lock outwaits those that began before the
# draft was whole, such as a backup, to which the draft would look empty.
_SWAP = """
LOCK installation, calls;
DO $$ DECLARE command text; BEGIN FOREACH command IN ARRAY
    ARRAY[
        'ALTER SEQUENCE ' || pg_get_serial_sequence('calls', 'serial')
            || ' OWNED BY calls_draft.serial'
    ] || ARRAY(
        SELECT 'ALTER TABLE ' || conrelid::regclass || ' DROP CONSTRAINT ' || quote_ident(conname)
        FROM pg_constraint WHERE confrelid = 'calls'::regclass
    ) || ARRAY[
        'DROP TABLE calls',
        'DROP FUNCTION calls_mirror',
        'ALTER TABLE calls_draft RENAME TO calls',
        'ALTER INDEX calls_draft_pkey RENAME TO calls_pkey'
    ] || ARRAY(
        SELECT 'ALTER INDEX ' || indexrelid::regclass || '_draft RENAME TO ' || indexrelid::regclass
        FROM pg_index WHERE indrelid = 'calls'::regclass AND NOT indisprimary
    ) || ARRAY(
        SELECT 'ALTER TABLE ' || conrelid::regclass || ' ADD CONSTRAINT ' || quote_ident(conname)
            || ' ' || pg_get_constraintdef(oid) || ' NOT VALID'
        FROM pg_constraint WHERE confrelid = 'calls'::regclass
    ) || ARRAY(
        SELECT 'GRANT ' || privilege_type || ' ON calls TO '
            || CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END
        FROM pg_class, aclexplode(relacl) WHERE oid = 'calls'::regclass
    )
LOOP EXECUTE command; END LOOP; END $$
"""


def rewrite_log(sql: Connection) -> None:
    """Do so if anyone was deleted since the last time. `sql` must commit each statement."""
    if not sql.scalar(text("SELECT pg_try_advisory_lock(hashtext('voiceline rewrite'))")):
        return  # another node is at it
    sql.exec_driver_sql(_DISCARD)  # what a rewrite that failed has left
    deleted = select(func.max(audit.c.serial)).where(audit.c.action.in_(["delete", "restore"]))
    serial = sql.scalar(deleted)
    mark = f"rewritten after audit entry {serial}"
    if not serial or mark == sql.scalar(text("SELECT obj_description('calls'::regclass)")):
        return
    sql.exec_driver_sql(f"{_PREPARE}; COMMENT ON TABLE calls_draft IS '{mark}'")
    # The trigger has copied any later row, and a busy log would never be caught up with.
    last, end = 0, sql.scalar(select(func.max(calls.c.serial))) or 0
    while last < end:
        last = sql.scalar(text(_COPY), {"last": last, "step": STEP}) or end
    sql.exec_driver_sql("ANALYZE calls_draft")
    sql.exec_driver_sql(_SWAP)
