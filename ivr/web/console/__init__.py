"""The console's pages. The gate has checked the sign-in and the origin before any of this runs."""

from voiceline.ivr.web.console import (
    access,
    alerts,
    audit,
    calls,
    customers,
    desk,
    editing,
    health,
    operators,
    reference,
    sign_in,
    staff,
    telephone,
)

_PAGES = (
    *(sign_in, telephone, customers, editing, staff, desk, calls, alerts),
    *(health, access, operators, audit, reference),
)
ROUTERS = [module.router for module in _PAGES]
