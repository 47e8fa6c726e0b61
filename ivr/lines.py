"""The telephone lines that the settings name. Each kind is imported only if it is used."""

from collections.abc import Iterator

from hardware.line import Line
from ivr.settings import Settings


def telephone_lines(settings: Settings) -> Iterator[Line]:
    for port in settings.modem.ports:
        from hardware.modem.line import ModemLine

        yield ModemLine(port, settings.modem)
    if settings.soundcard.device is not None:
        from hardware.soundcard.line import SoundcardLine

        yield SoundcardLine(settings.soundcard)
    if settings.sip.listen:
        from hardware.sip.line import SipLine

        yield SipLine(settings.sip, settings.max_calls)
    if settings.audiosocket.listen:
        from hardware.audiosocket.line import AudioSocketLine

        yield AudioSocketLine(settings.audiosocket)
