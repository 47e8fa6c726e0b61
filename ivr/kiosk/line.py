"""The kiosk's microphone, speaker, keyboard and door, as a line."""

from voiceline.hardware.events import Key
from voiceline.hardware.soundcard.line import SoundcardLine
from voiceline.ivr.kiosk.command import Command
from voiceline.ivr.kiosk.keyboard import ERASE
from voiceline.ivr.settings.kiosk import KioskSettings


class KioskLine(SoundcardLine):
    telephone = False

    def __init__(self, settings: KioskSettings) -> None:
        super().__init__(settings)
        self.name = "kiosk"
        self.command = Command(settings)
        self._last_key = ""

    async def check(self) -> str:
        self.command.check()
        return await super().check()

    def press(self, key: str, *, anew: bool = False) -> None:
        """With `anew`, the call in progress is only saying goodbye, and gives way to a new one."""
        if key == ERASE:  # which is `*`, but only after a digit: else it would start an enrolment
            if anew or not (self.connection and self._last_key.isdigit()):
                return
            key = "*"
        self._last_key = key
        connection, first = self.connection, self.presence.note_key()
        if first and self.status == "ready" and (anew or not connection):
            if connection:
                connection.end()
            connection = self.start_call()
        if connection:
            connection.deliver(Key(key))
