"""Where a line can send a caller once the dialogue is over, and how that went."""

from enum import StrEnum, auto


class Route(StrEnum):
    ACCEPTED = auto()
    HELP = auto()
    """A person, for whoever was not accepted, met a fault or asked for one."""


class Transfer(StrEnum):
    DONE = auto()
    """The far end reported that the destination answered."""

    HANDED_OVER = auto()
    """The PBX has the call, and reports no more."""

    UNCONFIRMED = auto()
    """No clear report came, so the caller may still be on the line."""

    FAILED = auto()

    DIVERTED = auto()
    """An accepted caller's transfer failed, so they were sent to the person on hand."""


def destinations(transfer_to: str | None, help_to: str | None) -> dict[Route, str]:
    """The routes that a line's two settings give it."""
    given = {Route.ACCEPTED: transfer_to, Route.HELP: help_to}
    return {route: destination for route, destination in given.items() if destination}
