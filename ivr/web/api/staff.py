"""Many customers at once: a staff list, and codes for a mail merge."""

from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request, Response, UploadFile

from voiceline.ivr.admin.codes import Invitation
from voiceline.ivr.admin.importing import Changes
from voiceline.ivr.errors import InputError
from voiceline.ivr.web.csv_files import csv_file
from voiceline.ivr.web.refusals import no_body
from voiceline.ivr.web.shapes import Days, ImportOptions, InvitationJson
from voiceline.ivr.web.site import TheCustomers, TheSite, TheToken

router = APIRouter()


@router.post("/api/import")
async def import_list(
    request: Request,
    file: UploadFile,
    options: Annotated[ImportOptions, Query()],
    site: TheSite,
    token: TheToken,
    customers: TheCustomers,
) -> Changes:
    """Adds the people of a CSV file or a workbook, or brings the customers into step with it."""
    # Refuse options in the form: if `dry_run` were ignored there, the import would be real.
    if strays := (await request.form()).keys() - {"file"}:
        raise InputError(f"{min(strays)!r:.40} belongs in the address, not in the form")
    work = partial(customers.import_list, await file.read(), **dict(options))
    return await site.upload_workers.run(token.id, work)


@router.post("/api/codes", response_model=list[InvitationJson], dependencies=[Depends(no_body)])
def invite_all(customers: TheCustomers, days: Days = None, renew: bool = False) -> Any:
    """A code for everyone who has yet to enrol. One that is still good stays, unless renewed."""
    return [invitation.as_json() for invitation in customers.invite_all(days, renew=renew)]


@router.post("/api/codes.csv", response_class=Response, dependencies=[Depends(no_body)])
def invite_all_as_csv(customers: TheCustomers, days: Days = None, renew: bool = False) -> Response:
    rows = (each.as_row() for each in customers.invite_all(days, renew=renew))
    return csv_file("codes", Invitation._fields, [rows])
