"""What the console tells staff to do about an alert, or a caller who is not verified."""

from voiceline.ivr.alerts import AlertKind
from voiceline.ivr.outcome import Reason

ON_ALERT = {
    AlertKind.LOCK_OUT: "Call the customer on the number that you hold. Unlock the ID only if"
    " those calls were theirs.",
    AlertKind.REUSED_RECORDING: "Someone may have recorded this customer. Tell them, and suspend"
    " the ID if it was not their call.",
    AlertKind.MANY_IDS: "Warn reception, see whether any call from this number was accepted, and"
    " block it at the PBX unless it is one of yours.",
    AlertKind.FAILURE_SURGE: "If the failures share a number it is an attack. If they share a line"
    " or a reason, make a test call and look at Health.",
    AlertKind.LINE_DOWN: "Check the line's cable or registration, and make a test call.",
    AlertKind.CHANGED_VOICE: "Call the customer on the number that you hold. If they did not enrol"
    " again, reset the ID at once, and see in the audit log who gave out the code.",
    AlertKind.SHARED_VOICE: "Call both customers on the numbers that you hold. Reset any ID that"
    " its owner did not enrol. Relatives can sound alike.",
}

LAPSED = {
    "old": "This call was accepted, but too long ago to rely on",
    "gone": "This call was accepted, but its ID has since been deleted or given to someone else",
    "shut_out": "This call was accepted, but its ID has since been suspended, held or ended",
    "reset": "This call was accepted, but that voiceprint has since been erased or replaced",
}

DOUBTED = "An open alert doubts whose voice this ID has. Call back before you do anything."
CALL_BACK = "Do nothing for them on this call. Call back on the number that you hold."
SUSPECT = (
    "This may be an impostor. Change and reveal nothing, do not unlock the ID, and tell an admin."
)
AT_THE_DESK = {
    Reason.REUSED: SUSPECT,
    Reason.WRONG_PIN: f"{CALL_BACK} If they have forgotten the PIN, an admin gives a new code.",
    Reason.LOCKED: f"{CALL_BACK} Unlock the ID only if the failures were theirs.",
    Reason.EXEMPT: f"Anyone can key such an ID, and this caller has proved nothing. {CALL_BACK}",
    Reason.ENROLLED: "Enrolling verifies nobody. Ask them to call again.",
    **dict.fromkeys(
        (Reason.MISMATCH, Reason.DOUBTFUL),
        f"A cold can cause this, and so can an impostor. {CALL_BACK}",
    ),
    **dict.fromkeys(
        (Reason.SUSPENDED, Reason.ENDED, Reason.HELD),
        "This ID has been shut out on purpose. Do nothing for them, and tell an admin.",
    ),
}
