"""Enrolment and verification by upload."""

from typing import Annotated, Any

from fastapi import APIRouter, File, Form, UploadFile
from fastapi.responses import JSONResponse, Response

from voiceline.ivr.admin.access import actor_of
from voiceline.ivr.errors import InputError
from voiceline.ivr.verification.attempt import Attempt
from voiceline.ivr.verification.digits import check_enrolment
from voiceline.ivr.verification.enrolment import MOST_TAKES
from voiceline.ivr.verification.file_claim import claim_with_files
from voiceline.ivr.verification.sources import samples_of
from voiceline.ivr.web.shapes import ChallengeJson, CustomerJson
from voiceline.ivr.web.site import TheCustomers, TheSite, TheToken
from voiceline.ivr.web.uploads import TheReader, name_of
from voiceline.store.calls import Verdict

router = APIRouter()
Pin = Annotated[str | None, Form(description="Sent in the body, so that no access log sees it.")]


@router.post("/api/customers/{id}/enrol", response_model=CustomerJson)
async def enrol(
    id: str,
    takes: list[UploadFile],
    read: TheReader,
    site: TheSite,
    token: TheToken,
    customers: TheCustomers,
    digits: Annotated[list[UploadFile], File(default_factory=list)],
    said: Annotated[list[str], Form(default_factory=list)],
    pin: Pin = None,
    replace: bool = False,
) -> Any:
    """Enrol a customer from three or more recordings of the phrase, adding them if new.

    To enrol digits too, give six recordings as `digits`, and what each one holds as `said`.
    A token with the scope `enrol` gets the status 409 for any ID that exists.
    """
    if len(takes) > MOST_TAKES:
        raise InputError(f"an enrolment may have at most {MOST_TAKES} takes, not {len(takes)}")
    if len(said) != len(digits):
        raise InputError("each recording in `digits` needs one `said`, in the same order")
    if said:
        check_enrolment(said)

    def work() -> Any:
        site.service.verifier.enrol(
            id,
            [*map(read, takes)],
            digits=list(zip(said, map(read, digits), strict=True)),
            pin=pin,
            replace=replace,
            only_new=token.scope == "enrol",
            names=[*map(name_of, takes + digits)],
            actor=actor_of(token),
        )
        return customers.describe(id)

    return await site.upload_workers.run(token.id, work)


@router.post("/api/customers/{id}/challenge", response_model=ChallengeJson)
def challenge(id: str, site: TheSite) -> Any:
    """Five digits for the customer to say, good for one claim within two minutes.

    One that is never answered counts as a failure. Every ID gets digits, even if it is unknown or
    locked out, and only the verdict says so.
    """
    return {"digits": site.service.verifier.challenge(id, line="http")}


@router.post("/api/customers/{id}/verify", response_model=Verdict)
async def verify(
    id: str,
    take: UploadFile,
    read: TheReader,
    site: TheSite,
    token: TheToken,
    second: UploadFile | None = None,
    digits: UploadFile | None = None,
    pin: Pin = None,
) -> Response:
    """Verify a customer. `digits` answers the challenge; `second` is a spare take of the phrase.

    A rejection also has the status 200, so act only on `decision`. After a `retry`, send the claim
    again with a new recording of what `unusable` names, and ask for no new challenge.
    """

    def work() -> Attempt:
        phrase = samples_of(read(take))
        spare, answer = (samples_of(read(file)) if file else None for file in (second, digits))
        return claim_with_files(site.home, "http", id, phrase, spare, answer, pin)

    attempt = await site.upload_workers.run(token.id, work)
    site.metrics.count_verdict(attempt.verdict)
    site.report(attempt.verdict)
    await site.service.monitor.observe(attempt)
    return JSONResponse(attempt.verdict.as_json())
