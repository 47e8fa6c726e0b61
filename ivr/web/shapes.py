"""What the API takes and gives."""

from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field, model_validator

from voiceline.ivr.admin.details import NONE
from voiceline.ivr.alerts import AlertKind
from voiceline.ivr.outcome import Decision
from voiceline.store import customers

Count = Annotated[int, Field(ge=0, lt=2**63)]
PageSize = Annotated[int, Field(ge=1, le=1000)]
Words = Annotated[str, Field(max_length=200, description="Words to find in the ID, name or note.")]
Days = Annotated[float | None, Field(description="How long a code lasts. Default: `code_hours`.")]
Hours = Annotated[str, Field(examples=["mon-fri 08:00-18:00 Europe/Madrid"])]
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


class Visits(BaseModel):
    customer: str | None
    name: str
    decision: Decision
    reason: str
    calls: int
    first: datetime
    last: datetime


class Report(BaseModel):
    start: datetime
    end: datetime
    decisions: dict[Decision, int]
    accepted: list[Visits]
    failed: list[Visits]
    enrolled: list[Visits]


class Verified(BaseModel):
    customer: str
    name: str


class NewCustomer(BaseModel, extra="forbid"):
    id: str = Field(description="Digits, as a string so that leading zeros stay.", examples=["007"])
    name: str = ""
    note: str = ""


class Restrictions(BaseModel, extra="forbid"):
    group: str | None = None
    ends: When | None = None
    hours: Hours | None = None
    zone: Zone = None


class Newcomer(Restrictions, NewCustomer):
    pass


class Edit(Restrictions):
    """Give null to remove a group, an end date or hours."""

    name: str = ""
    note: str = ""

    def changes(self) -> dict[str, Any]:
        given = self.model_dump(exclude_unset=True, exclude={"zone"})
        return {name: NONE if v is None else v for name, v in given.items()} | {"zone": self.zone}


class ImportOptions(BaseModel, extra="forbid"):
    update: bool = False
    suspend_missing: bool = False
    max_suspended: Count | None = None
    dry_run: bool = False
    id_column: str | None = None
    name_columns: list[str] = []
    note_column: str | None = None
    group_column: str | None = None
    ends_column: str | None = None
    date_order: Literal["dmy", "mdy"] | None = None
    id_digits: int | None = None
    zone: Zone = None
    sheet: str | None = None
    encoding: str | None = None


class GroupHours(BaseModel, extra="forbid"):
    hours: Hours
    zone: str | None = Field(default=None, description="The time zone, if `hours` has none.")


class Group(BaseModel):
    name: str
    hours: str
    members: int


class Invited(BaseModel):
    id: str
    name: str
    note: str
    code: str
    expires_at: datetime


class Customer(BaseModel):
    id: str
    status: Literal["not enrolled", "enrolled", "expired", "locked", "held", "suspended", "ended"]
    name: str
    note: str
    added_at: datetime
    failures: int
    locked_until: datetime | None
    accepted_at: datetime | None
    engine: str | None
    enrolled_at: datetime | None
    consent: str | None
    code_expires_at: datetime | None
    phrase: str | None
    has_digits: bool
    has_pin: bool
    suspended_by: Literal["operator", "list"] | None
    ends_at: datetime | None
    hours: str | None
    group: str | None
    group_hours: str | None
    former_name: str | None


class EnrolmentCode(BaseModel):
    id: str
    code: str
    expires_at: datetime

    @classmethod
    def of(cls, id: str, code: customers.Code) -> Self:
        return cls(id=id, code=code.digits, expires_at=code.expires_at)


class Challenge(BaseModel):
    digits: str = Field(examples=["38160"])


class Alert(BaseModel):
    serial: int
    at: str
    alert: AlertKind
    detail: str
    line: str | None
    call: str | None
    customer: str | None
    caller_id: str | None


class Refusal(BaseModel):
    error: str = Field(description="The cause, in one line.")
