"""Putting a backup into a store.

A store with no customers gets everything from another store's backup (whole.py). From a backup of
its own, a store gets what is missing or damaged, and any person who is asked for (people.py,
then history.py). Never codes, challenges or tokens, since those may have been used or revoked.
"""

from dataclasses import dataclass, field


@dataclass
class Restored:
    """What a restore did. Customers go by their IDs."""

    whole: bool = False
    """Whether the store took everything, with the backup's tokens and codes."""

    brought_back: list[str] = field(default_factory=list)
    repaired: list[str] = field(default_factory=list)
    reverted: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    suspended: list[str] = field(default_factory=list)
    """Brought back, but a restriction made since the backup was deleted with them."""

    left: list[str] = field(default_factory=list)
    """Added, deleted, reset, expired or enrolled since the backup, and left so."""

    still_damaged: list[str] = field(default_factory=list)
    calls: int = 0
    """How many entries were added to the call log."""

    files: list[str] = field(default_factory=list)
    """Those that the home lacked and now has, by their paths within it."""

    differing_files: list[str] = field(default_factory=list)
    """The home has other versions of these, which it keeps."""
