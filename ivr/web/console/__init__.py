"""The console's pages. The gate has checked the sign-in and the origin before any of this runs."""

from voiceline.ivr.web.console import (
    access,
    audit,
    calls,
    customers,
    health,
    reference,
    sign_in,
    telephone,
)

ROUTERS = [
    module.router
    for module in (sign_in, telephone, customers, calls, health, access, audit, reference)
]
