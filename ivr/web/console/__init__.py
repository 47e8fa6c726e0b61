"""The console's pages. The gate has checked the sign-in and the origin before any of this runs."""

from voiceline.ivr.web.console import access, calls, customers, health, telephone

ROUTERS = [module.router for module in (telephone, customers, calls, health, access)]
