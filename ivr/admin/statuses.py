"""The words with which a staff list says who is active."""

from collections.abc import Sequence

from voiceline.ivr.errors import InputError
from voiceline.store.folding import folded, same_name

_YES, _NO = {"true", "yes", "y", "1"}, {"false", "no", "n", "0"}
_ACTIVE = {"active", "enabled", "employed", "current"}
_INACTIVE = {"inactive", "disabled", "suspended", "terminated", "left", "leaver", "retired"}
_NEGATIVE = *_INACTIVE, "not ", "blocked", "locked", "deleted", "deactivated", "archived", "expired"
"""In the title of a column, these make "true" mean that somebody is not active."""


def is_active(cell: str, title: str, active: Sequence[str]) -> bool:
    """`active` are the operator's own words for it. If there are any, no others count."""
    if not cell:
        raise InputError("the status is missing")
    if active:
        return any(same_name(cell, each) for each in active)
    if (word := folded(cell)) in _YES | _NO:
        return (word in _YES) != any(each in folded(title) for each in _NEGATIVE)
    if word not in _ACTIVE | _INACTIVE:
        raise InputError(
            f"the status {cell!r:.40} is unknown: name those that mean active with --active-status"
        )
    return word in _ACTIVE
