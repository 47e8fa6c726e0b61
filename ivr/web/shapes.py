"""What the API takes and gives."""

from datetime import datetime
from typing import Annotated, Any, Literal, Self, get_type_hints

from pydantic import BaseModel, Field, create_model, model_validator

from voiceline.ivr.admin.calls import Report, Verified
from voiceline.ivr.admin.codes import Invitation
from voiceline.ivr.admin.details import NONE
from voiceline.ivr.alerts import AlertKind
from voiceline.ivr.outcome import Decision
from voiceline.store.alerts import Alert
from voiceline.store.customers import Code, Customer
from voiceline.store.groups import Group
from voiceline.store.traffic import Visits

Count = Annotated[int, Field(ge=0, lt=2**63)]
PageSize = Annotated[int, Field(ge=1, le=1000)]
Words = Annotated[
    str, Field(max_length=200, description="Words to find in the ID, name, note or email.")
]
Days = Annotated[float | None, Field(description="How long a code lasts. Default: `code_hours`.")]
_HOURS = "Days, times and a zone, as in `mon-fri 08:00-18:00 Europe/Madrid`, or `always`."
_ENDS = "Their last day, as in `2027-06-30`, or a time, as in `2027-06-30 18:00`."
Hours = Annotated[str, Field(description=_HOURS, examples=["mon-fri 08:00-18:00 Europe/Madrid"])]
When = Annotated[str, Field(description="A whole day or a time, in ISO 8601.")]
Zone = Annotated[str | None, Field(description="Such as Europe/Madrid. Default: the service's.")]


class Fields(BaseModel):
    """The fields of a form. A browser sends them even when they are empty."""

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: dict[str, Any]) -> dict[str, Any]:
        stripped = {name: v.strip() if isinstance(v, str) else v for name, v in given.items()}
        return {name: value for name, value in stripped.items() if value != ""}


class CallFilter(Fields, extra="forbid"):
    customer: str | None = None
    caller: str | None = Field(default=None, description="The caller's whole number.")
    decision: Decision | None = None
    reason: str | None = None
    line: str | None = None
    since: When | None = None
    until: When | None = None
    zone: Zone = None


class CallPage(CallFilter):
    before: Count | None = Field(default=None, description="The last serial of the previous page.")
    limit: PageSize = 50


class CallExport(CallFilter):
    limit: Annotated[Count, Field(ge=1)] | None = None


class Period(BaseModel, extra="forbid"):
    day: When | None = None
    week: bool = False
    zone: Zone = None


class NewCustomer(BaseModel, extra="forbid"):
    id: str = Field(description="Only digits can be keyed.", examples=["007", "ann@example.com"])
    name: str = ""
    note: str = ""
    email: str = ""


class Restrictions(BaseModel, extra="forbid"):
    group: str | None = None
    ends: str | None = Field(default=None, description=_ENDS)
    hours: str | None = Field(default=None, description=_HOURS)
    zone: Zone = None


class Newcomer(Restrictions, NewCustomer):
    pass


class Edit(Restrictions):
    """Give null to remove an email, a group, an end date or hours."""

    name: str = ""
    note: str = ""
    email: str | None = None

    def changes(self) -> dict[str, Any]:
        given = self.model_dump(exclude_unset=True, exclude={"zone"})
        return {name: NONE if v is None else v for name, v in given.items()} | {"zone": self.zone}


def _option(description: str, default: object = None) -> Any:
    return Field(default=default, description=description)


class ImportOptions(BaseModel, extra="forbid"):
    update: bool = _option("Also change existing customers to match.", False)
    suspend_missing: bool = _option("Suspend the unlisted, and resume those who are back.", False)
    max_suspended: Count | None = _option("The most unlisted to suspend. Default: a fifth of all.")
    dry_run: bool = _option("Give the changes, and make none.", False)
    id_column: str | None = _option("The title of the column of IDs. Default: `id`.")
    name_columns: list[str] = _option("The columns to join into a name.", [])
    note_column: str | None = _option("The column of notes. Default: `note`.")
    email_column: str | None = _option("The column of emails. Default: `email`.")
    status_column: str | None = _option("The column that says who is active.")
    active_statuses: list[str] = _option("The statuses that mean active.", [])
    group_column: str | None = _option("The column of groups.")
    ends_column: str | None = _option("The column of last days.")
    date_order: Literal["dmy", "mdy"] | None = _option("How to read a date such as 01/02/2027.")
    id_digits: int | None = _option("Pad IDs to so many digits with leading zeros.")
    zone: Zone = None
    sheet: str | None = _option("Which sheet of a workbook to read.")
    encoding: str | None = _option("Of a text file, such as `cp1252`. Default: detect it.")


class GroupHours(BaseModel, extra="forbid"):
    hours: Hours
    zone: str | None = Field(default=None, description="The time zone, if `hours` has none.")


class EnrolmentCode(BaseModel):
    id: str
    code: str
    expires_at: datetime

    @classmethod
    def of(cls, id: str, code: Code) -> Self:
        return cls(id=id, code=code.digits, expires_at=code.expires_at)


class Refusal(BaseModel):
    error: str = Field(description="The cause, in one line.")


def _object(name: str, fields: dict[str, Any]) -> Any:
    """Describes a JSON object. pydantic would describe a NamedTuple itself as an array."""
    return create_model(name, **fields)


def _like(record: type, **exactly: Any) -> Any:
    """A record as an object, with the exact types of those fields that it types loosely."""
    return _object(record.__name__, get_type_hints(record) | exactly)


AlertJson = _like(Alert, at=str, alert=AlertKind, over_at=str | None, closed_at=str | None)
ChallengeJson = _object("Challenge", {"digits": Annotated[str, Field(examples=["38160"])]})
GroupJson = _like(Group)
InvitationJson = _object("Invited", get_type_hints(Invitation))
VerifiedJson = _like(Verified)
VisitsJson: Any = _like(Visits, decision=Decision)
ReportJson = _like(
    Report,
    decisions=dict[Decision, int],
    accepted=list[VisitsJson],
    failed=list[VisitsJson],
    enrolled=list[VisitsJson],
    exempt=list[VisitsJson],
)
Status = Literal[
    "not enrolled",
    "enrolled",
    "expired",
    "locked",
    "held",
    "suspended",
    "ended",
    "declined",
    "unable",
]
CustomerJson = _object(
    "Customer",
    {"id": str, "status": Status}
    | get_type_hints(Customer)
    | {"suspended_by": Literal["operator", "list"] | None},
)
