"""What the pages of the logs share."""

from collections.abc import Iterable

from voiceline.ivr.home import Home
from voiceline.ivr.web.shapes import Count, Fields
from voiceline.store import customers
from voiceline.store.customers import Details


class Filter(Fields):
    customer: str | None = None
    since: str | None = None
    until: str | None = None
    before: Count | None = None


def owners(home: Home, ids: Iterable[str | None]) -> dict[str, Details]:
    """A log also holds IDs that belong to no customer, and those have no page to link to."""
    with home.store.reading() as tx:
        return customers.details(tx, list(set(filter(None, ids))))
