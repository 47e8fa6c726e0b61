"""What the commands share: the home, and who is acting."""

from __future__ import annotations

import getpass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from voiceline.ivr.home import Home


def open_home(**options: object) -> Home:
    """The home, with any of its settings that the command's options override."""
    from voiceline.ivr.home import Home
    from voiceline.ivr.settings import changed

    home = Home()
    home.settings = changed(home.settings, **options)
    return home


def actor() -> str:
    """Who the audit log names for a command."""
    try:
        return f"command:{getpass.getuser()}"
    except (KeyError, OSError):  # a container's user may have no name
        return "command"
