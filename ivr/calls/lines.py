"""The telephone lines that the settings name. Each kind is imported only if it is used."""

from collections.abc import Iterator

from voiceline.hardware.line import Line
from voiceline.ivr.settings import Settings


def telephone_lines(settings: Settings) -> Iterator[Line]:
    for port in settings.modem.ports:
        from voiceline.hardware.modem.line import ModemLine

        yield ModemLine(port, settings.modem)
    if settings.soundcard.device is not None:
        from voiceline.hardware.soundcard.line import SoundcardLine

        yield SoundcardLine(settings.soundcard)
    if settings.sip.listen:
        from voiceline.hardware.sip.line import SipLine

        yield SipLine(settings.sip, settings.max_calls)
    if settings.audiosocket.listen:
        from voiceline.hardware.audiosocket.line import AudioSocketLine

        yield AudioSocketLine(settings.audiosocket)
    if settings.twilio.listen:
        from voiceline.hardware.twilio.line import TwilioLine

        yield TwilioLine(settings.twilio)
