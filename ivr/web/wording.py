"""The console's words for what the log records."""

from datetime import datetime

from voiceline.ivr.outcome import Reason
from voiceline.ivr.times.moments import last_day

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
KINDS = {
    "not_enrolled": "Not enrolled",
    "no_digits": "Without digits",
    "no_pin": "Without a PIN",
    "failing": "Failing or locked",
    "suspended": "Suspended",
    "held": "Held",
    "exempt": "Declined or unable",
}
TRANSFERS = {
    None: "Not tried",
    "done": "The destination answered",
    "diverted": "Failed, so the caller was sent to the help route",
    "handed_over": "Handed to the PBX, which does not report the result",
    "failed": "Refused, or the destination was busy",
    "unconfirmed": "Tried, but the result is unknown",
}

_NEW_CODE = "Check who they are some other way, and give them a new code to enrol with."
ADVICE = {
    Reason.MISMATCH: "The voice or the words were not those enrolled. If the customer often fails,"
    " as after a change of telephone, give them a new code to enrol again.",
    Reason.DOUBTFUL: "The score was close to the threshold, and no second try came.",
    Reason.REUSED: "The take was a copy of one that the service had heard. Someone may have"
    " recorded the customer, or a program sent the same file twice.",
    Reason.WRONG_DIGITS: "The phrase was like the customer's, but the digits were not those asked"
    " for. Either they made a slip, or this was a recording.",
    Reason.WRONG_PIN: f"A forgotten PIN cannot be looked up. {_NEW_CODE}",
    Reason.NO_CHALLENGE: "A program must ask for digits first, and answer within two minutes.",
    Reason.LOCKED: "The ID had failed five times or more. The wait ends by itself, or you can"
    " unlock it on the customer's page.",
    Reason.UNKNOWN_CUSTOMER: "The ID may have been keyed wrongly. Leading zeros count.",
    Reason.NOT_ENROLLED: f"They had no voiceprint. {_NEW_CODE}",
    Reason.ENROLMENT_INCOMPLETE: "They can call again with the same code, while it lasts.",
    Reason.EXPIRED: f"The voiceprint had gone unused for too long. {_NEW_CODE}",
    Reason.NO_DIGITS: f"They enrolled without digits, which every line needs. {_NEW_CODE}",
    Reason.NO_PIN: f"They enrolled without a PIN. {_NEW_CODE}",
    Reason.SUSPENDED: "Nobody gets in under this ID until it is resumed on the customer's page.",
    Reason.HELD: "The ID may have gone to a newcomer. Confirm or reset it on the customer's page.",
    Reason.ENDED: "Their last day had passed. You can edit it on the customer's page.",
    Reason.EXEMPT: "They were not asked to speak. Check who they are some other way.",
    Reason.OUTSIDE_HOURS: "The customer's page shows their hours, or their group's.",
    Reason.WRONG_CODE: "The code was keyed wrongly, had expired, or had been used or replaced.",
    Reason.FAULT: "The caller was not at fault. See Health, and the service's log at that time.",
}
"""What a reason means, and what an operator can do about it."""


def end(moment: datetime) -> str:
    """A last day as that day, and not as the midnight after it."""
    last = last_day(moment)
    day = f"{last.day} {last:%b %Y}"
    return f"{day}, {last:%H:%M}" if isinstance(last, datetime) else day


def reason(name: str) -> str:
    """A node of a later release may have logged a reason that this one lacks."""
    return REASONS.get(name) or name.replace("_", " ").capitalize()
