"""The documents that tell Twilio what to do with a call. `url` is the line's own."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING
from urllib.parse import urlencode

from voiceline.hardware.caller_id import unless_withheld

if TYPE_CHECKING:
    from twilio.twiml.voice_response import VoiceResponse

RING_SECONDS = 30

APOLOGY = "Sorry, I could not put you through. Please call again later."
"""In Twilio's voice, for a caller who has no dialogue to come back to."""


def stream_url(url: str) -> str:
    return f"wss{url.removeprefix('https')}/stream"


def is_own_twiml(destination: str) -> bool:
    return destination.startswith("https:")


def connect(url: str, ticket: str) -> str:
    twiml = _document()
    stream = twiml.connect(action=f"{url}/ended").stream(url=stream_url(url))
    stream.parameter(name="ticket", value=ticket)
    return str(twiml)


def send_on(url: str, destination: str, fields: Mapping[str, str]) -> str:
    """`fields` are those of Twilio's request."""
    twiml, sid = _document(), fields["CallSid"]
    destination = destination.replace("{call}", sid)
    if is_own_twiml(destination):
        twiml.redirect(destination)
        return str(twiml)
    # A carrier may refuse a call from no valid number (error 13214), so ours stands in for it.
    ours = None if _is_number(fields.get("From")) else fields.get("To")
    dial = twiml.dial(
        action=f"{url}/dialled", timeout=RING_SECONDS, caller_id=ours if _is_number(ours) else None
    )
    # The action is asked only once the talk with the destination is over.
    answered = f"{url}/answered?{urlencode({'call': sid})}"
    noun = dial.sip if destination.startswith("sip") else dial.number
    noun(destination, status_callback=answered, status_callback_event="answered")
    return str(twiml)


def hang_up(*, apologise: bool = False) -> str:
    twiml = _document()
    if apologise:
        twiml.say(APOLOGY)
    twiml.hangup()
    return str(twiml)


def _is_number(text: str | None) -> bool:
    return bool(re.fullmatch(r"\+[1-9][0-9]{6,14}", unless_withheld(text) or ""))


def _document() -> "VoiceResponse":
    from twilio.twiml.voice_response import VoiceResponse

    return VoiceResponse()
