"""The console's pages. The gate has checked the sign-in and the origin before any of this runs."""

from voiceline.ivr.web.console import (
    access,
    audit,
    calls,
    customers,
    editing,
    health,
    reference,
    sign_in,
    staff,
    telephone,
)

_PAGES = sign_in, telephone, customers, editing, staff, calls, health, access, audit, reference
ROUTERS = [module.router for module in _PAGES]
