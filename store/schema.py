"""The tables. A column named `sealed` is encrypted and bound to its table and customer."""

from datetime import UTC, datetime

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Dialect,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
)

REVISION = "3"
"""The newest migration, so that a store which is up to date opens without importing Alembic."""


class Moment(TypeDecorator[datetime]):
    """An aware datetime, kept as Unix time because SQLite has no time zones."""

    impl = Double
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> float | None:
        return None if value is None else value.timestamp()

    def process_result_value(self, value: float | None, dialect: Dialect) -> datetime | None:
        return None if value is None else datetime.fromtimestamp(value, UTC)


class Words(TypeDecorator[tuple[str, ...]]):
    """A few words, kept with spaces between them."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: tuple[str, ...] | None, dialect: Dialect) -> str:
        return " ".join(value or ())

    def process_result_value(self, value: str | None, dialect: Dialect) -> tuple[str, ...]:
        return tuple((value or "").split())


def _serial() -> Column[int]:
    return Column("serial", BigInteger().with_variant(Integer, "sqlite"), primary_key=True)


def _belongs_to(target: str) -> ForeignKey:
    return ForeignKey(target, ondelete="CASCADE")


def _links(name: str, templates: str) -> Table:
    """Who is in whose cohort."""
    member = f"{templates}.customer"
    return Table(
        name,
        metadata,
        Column("customer", Text, _belongs_to(member), primary_key=True),
        Column("neighbour", Text, _belongs_to(member), primary_key=True, index=True),
        Column("kinship", Double, nullable=False),
    )


metadata = MetaData()

installation = Table(
    "installation",
    metadata,
    Column("key_id", Text, primary_key=True),
    Column("expired_until", Moment),  # how far expiry has got; see ivr/admin/expiry.py
    Column("next_key_id", Text),  # these two are set while the key changes; see rotation.py
    Column("next_key", LargeBinary),
    Column("import_options", Text),  # those of the last staff list, as JSON
)

lineage = Table("lineage", metadata, Column("at", Double, primary_key=True))  # see lineage.py

groups = Table(
    "groups",
    metadata,
    Column("name", Text, primary_key=True),
    Column("hours", Text, nullable=False),
)

customers = Table(
    "customers",
    metadata,
    Column("id", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("note", Text, nullable=False),
    Column("added_at", Moment, nullable=False),
    Column("failures", Integer, nullable=False),
    Column("locked_until", Moment),
    Column("accepted_at", Moment),
    Column("suspended_by", Text),  # "operator" or "list"
    Column("ends_at", Moment),
    Column("hours", Text),  # their own, which stand in for their group's
    Column("group", Text, ForeignKey("groups.name")),
    Column("restricted_at", Moment),  # when one of those four last changed
    Column("folded_name", Text, nullable=False),  # for searches; see folding.py
    Column("folded_note", Text, nullable=False),
    Column("former_name", Text),  # set while the ID is held, because a list changed its name
    Column("email", Text, nullable=False, server_default=""),
    Column("exempt", Text),  # why they do not use their voice: "declined" or "unable"
    Column("listed_end", Moment),  # the end date in the last list; any other is an operator's
    Column("invited_at", Moment),  # when a file of codes first had them
)

erasures = Table(
    "erasures",
    metadata,
    Column("customer", Text, primary_key=True),  # it outlives them; see erasures.py
    Column("times", Integer, nullable=False),
    Column("restricted_at", Moment),
)

codes = Table(
    "codes",
    metadata,
    Column("customer", Text, _belongs_to("customers.id"), primary_key=True),
    Column("issued_at", Moment, nullable=False),
    Column("expires_at", Moment, nullable=False),
    Column("begun", Boolean, nullable=False),
    Column("sealed", LargeBinary, nullable=False),
)

voiceprints = Table(
    "voiceprints",
    metadata,
    Column("customer", Text, _belongs_to("customers.id"), primary_key=True),
    Column("engine", Text, nullable=False),
    Column("version", Integer, nullable=False),
    Column("enrolled_at", Moment, nullable=False),
    Column("consent", Text, nullable=False),
    Column("phrase", Text, nullable=False, index=True),
    Column("sealed", LargeBinary, nullable=False),
    Index("voiceprints_by_age", "engine", "enrolled_at"),
)

neighbours = _links("neighbours", "voiceprints")

digit_templates = Table(
    "digit_templates",
    metadata,
    Column("customer", Text, _belongs_to("customers.id"), primary_key=True),
    Column("engine", Text, nullable=False),
    Column("version", Integer, nullable=False),
    Column("enrolled_at", Moment, nullable=False),
    Column("sealed", LargeBinary, nullable=False),
    Index("digit_templates_by_age", "engine", "enrolled_at"),
)

digit_neighbours = _links("digit_neighbours", "digit_templates")

challenges = Table(
    "challenges",
    metadata,
    Column("customer", Text, _belongs_to("customers.id"), primary_key=True),
    Column("issued_at", Moment, nullable=False),
    Column("sealed", LargeBinary, nullable=False),
)

pins = Table(
    "pins",
    metadata,
    Column("customer", Text, _belongs_to("customers.id"), primary_key=True),
    Column("set_at", Moment, nullable=False),
    Column("sealed", LargeBinary, nullable=False),
)

fingerprints = Table(
    "fingerprints",
    metadata,
    _serial(),
    Column("customer", Text, _belongs_to("customers.id"), nullable=False),
    Column("call", BigInteger),  # null for a take of the enrolment
    Column("factor", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("sealed", LargeBinary, nullable=False),
    Index("fingerprints_by_customer", "customer", "serial"),
)

calls = Table(
    "calls",
    metadata,
    _serial(),
    Column("call", Text, nullable=False, index=True),
    Column("at", Moment, nullable=False),
    Column("line", Text, nullable=False),
    Column("caller_id", Text),
    Column("kind", Text, nullable=False),
    Column("customer", Text),  # as keyed, so it may be nobody's
    Column("decision", Text, nullable=False),
    Column("reason", Text, nullable=False),
    Column("score", Double),
    Column("threshold", Double),
    Column("takes", Integer, nullable=False),
    Column("latency", Double),
    Column("factors", Words, nullable=False),
    Column("transfer", Text),
    Column("unusable", Text),
    Index("calls_by_customer", "customer", "at", "serial"),
    Index("calls_by_caller", "caller_id", "at", "serial"),
    Index("calls_by_time", "at", "serial"),
    Index("calls_by_outcome", "decision", "reason", "line", "at", "serial"),
)

recordings = Table(
    "recordings",
    metadata,
    Column("call", BigInteger, _belongs_to("calls.serial"), primary_key=True),
    Column("customer", Text, nullable=False, index=True),
    Column("at", Moment, nullable=False, index=True),
    Column("sealed", LargeBinary, nullable=False),
)

outbox = Table(
    "outbox",
    metadata,
    Column("call", BigInteger, _belongs_to("calls.serial"), primary_key=True),
    Column("due_at", Moment, nullable=False, index=True),
    Column("attempts", Integer, nullable=False),
)

alerts = Table(
    "alerts",
    metadata,
    _serial(),
    Column("at", Moment, nullable=False),
    Column("kind", Text, nullable=False, index=True),
    Column("detail", Text, nullable=False),
    Column("line", Text),
    Column("call", Text),  # with its start, and not its serial, which a restore may change
    Column("call_at", Moment),
    Column("over_at", Moment),  # when a line that was down came back
    Column("closed_at", Moment),
    Column("closed_by", Text),
    Column("note", Text),
    Column("customer", Text),  # of an alert about voices, which may have no call
    Column("other_customer", Text),
    Column("caller_id", Text),  # of an alert about a number, which outlives whoever it tried
    Index("alerts_by_closing", "closed_at", "serial"),
    Index("alerts_by_call", "call"),
)

alert_outbox = Table(
    "alert_outbox",
    metadata,
    Column("alert", BigInteger, _belongs_to("alerts.serial"), primary_key=True),
    Column("due_at", Moment, nullable=False, index=True),
    Column("attempts", Integer, nullable=False),
)

operators = Table(
    "operators",
    metadata,
    Column("name", Text, primary_key=True),
    Column("role", Text, nullable=False),
    Column("added_at", Moment, nullable=False),
    Column("invited_by", Text),  # as the audit log names them
    Column("password", Text),  # its hash
    Column("identity", Text),  # the issuer and subject of their single sign-on
    Column("signed_in_at", Moment),
    Column("failures", Integer, nullable=False),
    Column("locked_until", Moment),
)

tokens = Table(
    "tokens",
    metadata,
    Column("id", Text, primary_key=True),
    Column("digest", Text, nullable=False, unique=True),
    Column("name", Text, nullable=False),
    Column("scope", Text, nullable=False),
    Column("issued_at", Moment, nullable=False),
    Column("expires_at", Moment),
    Column("operator", Text, _belongs_to("operators.name"), nullable=False),
    Column("made_by", Text),  # as the audit log names them
)

audit = Table(
    "audit",
    metadata,
    _serial(),
    Column("at", Moment, nullable=False),
    Column("actor", Text, nullable=False),
    Column("action", Text, nullable=False),
    Column("subject", Text, nullable=False),
    Column("folded", Text, nullable=False, server_default=""),  # those three, for searches
    Index("audit_by_subject", "subject", "serial"),
)

SEALED = [table for table in metadata.sorted_tables if "sealed" in table.c]

SINCE_ADDED = customers.c.added_at <= calls.c.at
"""A call that began before the customer had its ID was somebody else's."""

ENROLMENT = {
    voiceprints: voiceprints.c.enrolled_at,
    digit_templates: digit_templates.c.enrolled_at,
    pins: pins.c.set_at,
}
"""The tables of an enrolment, each with the column that tells one enrolment from another."""

LINKS = {voiceprints: neighbours, digit_templates: digit_neighbours}
