class LineError(Exception):
    """A line cannot be opened, or has failed; the message says why in one line."""
