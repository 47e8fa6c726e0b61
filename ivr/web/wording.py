"""The console's words for what the log records."""

from voiceline.ivr.outcome import Reason

DECISIONS = {
    "accept": "Accepted",
    "reject": "Rejected",
    "defer": "Deferred",
    "retry": "Unusable",
    "incomplete": "Incomplete",
    "enrolled": "Enrolled",
}
REASONS = {reason.value: reason.meaning for reason in Reason}
CONSENTS = {"key press": "Given by key press", "operator": "Vouched for by an operator"}


def reason(name: str) -> str:
    """A node of a later release may have logged a reason that this one lacks."""
    return REASONS.get(name) or name.replace("_", " ").capitalize()
