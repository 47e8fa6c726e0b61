"""The API's description as a page, made from the same OpenAPI document that programs read."""

from typing import Any

from fastapi import APIRouter, Request, Response

from voiceline.ivr.admin.access import API_SCOPES
from voiceline.ivr.web.gate import may
from voiceline.ivr.web.pages import page

router = APIRouter()


@router.get("/reference")
def reference(request: Request) -> Response:
    description = request.app.openapi()
    operations: list[dict[str, Any]] = [
        operation | {"request": f"{method.upper()} {path}"}
        for path, methods in description["paths"].items()
        for method, operation in methods.items()
    ]
    for operation in operations:
        operation["scopes"] = [scope for scope in API_SCOPES if may(scope, operation["request"])]
    shapes = description["components"]["schemas"]
    return page(request, "reference.html", operations=operations, shapes=shapes)
