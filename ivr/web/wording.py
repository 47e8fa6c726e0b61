"""The console's words for what the log and the dialogue record."""

from voiceline.ivr.dialogue.table import State

DECISIONS = {
    "accept": "Accepted",
    "reject": "Rejected",
    "defer": "Deferred",
    "retry": "Unusable",
    "incomplete": "Incomplete",
    "enrolled": "Enrolled",
}
REASONS = {
    "match": "The voice matched",
    "mismatch": "The voice did not match",
    "doubtful": "Too close to call on one take",
    "reused": "A recording heard before",
    "locked": "The ID was locked out",
    "unknown_customer": "No customer has that ID",
    "not_enrolled": "Not enrolled",
    "enrolment_incomplete": "Enrolment was never finished",
    "enrolled": "A voiceprint was made",
    "wrong_code": "Wrong enrolment code",
    "no_consent": "Consent was refused",
    "odd_take": "The takes did not agree",
    "silent": "Nobody spoke",
    "short": "Too short",
    "long": "Too long",
    "quiet": "Too quiet",
    "clipped": "Too loud",
    "noisy": "Too noisy",
    "cut_off": "Cut off",
    "not_speech": "Not speech",
    "hung_up": "The caller hung up",
    "gave_up": "Too many tries",
    "too_long": "The call went on too long",
    "stalled": "The line went dead",
    "line_lost": "The modem or sound card failed",
    "garbled": "The line was garbled",
    "busy": "The service was full",
    "shut_down": "The service stopped",
    "fault": "A fault in the service",
}
STATES = {
    State.ID: "Keying an ID",
    State.PHRASE: "Saying the phrase",
    State.JUDGING: "Being judged",
    State.NEW_ID: "Enrolling: keying an ID",
    State.CODE: "Enrolling: keying a code",
    State.ADMITTING: "Enrolling: keying a code",
    State.CONSENT: "Enrolling: asked to consent",
    State.TRAINING: "Enrolling: saying the phrase",
    State.REVIEWING: "Enrolling: saying the phrase",
    State.DONE: "Ending",
}
CONSENTS = {"key press": "Given by key press", "operator": "Vouched for by an operator"}


def reason(name: str) -> str:
    """A kind of line may have reasons of its own."""
    return REASONS.get(name) or name.replace("_", " ").capitalize()
