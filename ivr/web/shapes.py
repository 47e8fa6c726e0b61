"""What the API takes and gives."""

from datetime import UTC, datetime
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, Field, model_validator

from voiceline.ivr.alerts import AlertKind
from voiceline.ivr.outcome import Decision
from voiceline.store import customers

Count = Annotated[int, Field(ge=0, lt=2**63)]
PageSize = Annotated[int, Field(ge=1, le=1000)]
Words = Annotated[str, Field(max_length=200, description="All must be in the ID, name or note.")]


def _plausible(moment: datetime) -> datetime:
    if not 1970 <= moment.year < 3000:
        raise ValueError("the year must be from 1970 to 2999")
    return moment.astimezone(UTC)


Moment = Annotated[
    datetime, AfterValidator(_plausible), Field(description="With no zone, in the service's.")
]


class CallFilter(BaseModel, extra="forbid"):
    customer: str | None = None
    decision: Decision | None = None
    reason: str | None = None
    line: str | None = None
    since: Moment | None = None
    until: Moment | None = None
    before: Count | None = Field(default=None, description="The last serial of the previous page.")
    limit: PageSize = 50

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: dict[str, Any]) -> dict[str, Any]:
        """A form sends the fields that were left empty too."""
        stripped = {name: v.strip() if isinstance(v, str) else v for name, v in given.items()}
        return {name: value for name, value in stripped.items() if value != ""}


class NewCustomer(BaseModel, extra="forbid"):
    id: str = Field(description="Digits, as a string so that leading zeros stay.", examples=["007"])
    name: str = ""
    note: str = ""


class Customer(BaseModel):
    id: str
    status: Literal["not enrolled", "enrolled", "locked"]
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
