"""A sound card as a line: a call starts on a key or a voice, and ends on a tone or silence."""

import asyncio

import numpy as np

from voiceline.dsp.audio import RATE, Samples, silence
from voiceline.dsp.signalling.progress import ProgressTones
from voiceline.dsp.speech.endpoints import SILENCE_DB
from voiceline.hardware.line import Line, Ring
from voiceline.hardware.soundcard.card import Card
from voiceline.hardware.soundcard.connection import CardConnection
from voiceline.hardware.soundcard.presence import Presence, level_of
from voiceline.hardware.soundcard.settings import SoundcardSettings

LEAD_IN = RATE // 4
"""Samples from before a call that it is given, so that it hears the key which started it."""


class SoundcardLine(Line):
    telephone = True
    """In a room instead, no voice starts a call and no tone ends one."""

    def __init__(self, settings: SoundcardSettings) -> None:
        self.name = f"soundcard {settings.device}"
        self.level = float(SILENCE_DB)
        self._settings = settings
        self._connection: CardConnection | None = None
        self.presence = Presence()
        self._progress = ProgressTones()

    @property
    def connection(self) -> CardConnection | None:
        """That of the call in progress."""
        connection = self._connection
        return connection if connection and not connection.over else None

    async def open(self, ring: Ring) -> None:
        ProgressTones().feed(silence(1))  # compiled now, not in the first call
        self._ring = ring
        self._card = Card(self.name, self._settings, self._hear, self._speak, self._report)
        await self._card.open()

    async def close(self) -> None:
        await self._card.close()

    async def check(self) -> str:
        heard = [silence(0)]
        card = Card(self.name, self._settings, heard.append, _silence, self._report)
        await card.open()
        await asyncio.sleep(1)
        await card.close()
        sides = ", ".join(f"{side} {about}" for side, about in card.streams.descriptions.items())
        return f"{sides}, {_describe(np.concatenate(heard))}"

    def start_call(self) -> CardConnection:
        self._progress = ProgressTones()
        self._connection = CardConnection(self.name, lambda: self._card.streams.latency)
        self._connection.languages = self._settings.languages
        self._ring(self._connection)
        return self._connection

    def _hear(self, samples: Samples) -> None:
        self.level = level_of(samples)
        presence, connection = self.presence, self.connection
        if self._connection and not connection:
            self._connection, presence.quiet = None, 0  # what comes next is the call's tail
        keyed = presence.hears_first_key(samples)
        spoke = not (connection and connection.playing) and presence.hears_first_word(samples)
        if not connection:
            if self.status == "ready" and (keyed or (spoke and self.telephone)):
                self.start_call().hear(presence.recent.samples[-LEAD_IN - len(samples) :])
        elif self._has_gone(samples):
            connection.end()
        else:
            connection.hear(samples)

    def _has_gone(self, samples: Samples) -> bool:
        toned = self.telephone and self._progress.feed(samples)
        return toned or self.presence.quiet > self._settings.silence_seconds

    def _speak(self, count: int) -> Samples:
        return connection.speak(count) if (connection := self.connection) else _silence(count)

    def _report(self, status: str) -> None:
        self.status, self.presence = status, Presence()
        if connection := self.connection:
            connection.end("line_lost")


def _silence(count: int) -> Samples:
    return np.zeros(count, np.float32)


def _describe(heard: Samples) -> str:
    if not heard.any():
        return "input silent (is it muted?)"
    peak = 20 * np.log10(np.abs(heard).max())
    clipping = ", clipping: turn it down" if peak > -0.5 else ""
    return f"input level {level_of(heard):.0f} dBFS, peak {peak:.0f}{clipping}"
