"""The kiosk's microphone, speaker, keyboard and door, as a line."""

from string import digits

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
        self._choosing = False  # whether the visitor has yet to answer a menu of languages
        self._menu = digits[1:][: len(settings.languages)] if settings.languages[1:] else ""

    async def check(self) -> str:
        self.command.check()
        return await super().check()

    def press(self, key: str, *, anew: bool = False) -> None:
        """With `anew`, the call in progress is only saying goodbye, and gives way to a new one."""
        if key == ERASE:  # which is `*`, but only after a digit: else it would start an enrolment
            if anew or not (self.connection and self._last_key.isdigit()):
                return
            key = "*"
        follows_number = self._last_key == "#" != key
        self._last_key = key
        connection, first = self.connection, self.presence.note_key() or follows_number
        if first and self.status == "ready" and (anew or not connection):
            if connection:
                connection.end()
            connection, self._choosing = self.start_call(), bool(self._menu)
        if self._choosing:  # so this key is not one to erase
            self._last_key, self._choosing = "", key not in self._menu
        if connection:
            connection.deliver(Key(key))
