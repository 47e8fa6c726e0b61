"""What a V.253 modem does with its host's bytes and its line's sound. Without I/O."""

import re
from collections import deque
from typing import Literal

from voiceline.dsp.audio import FRAME, RATE, Samples
from voiceline.dsp.signalling.tones import tone
from voiceline.hardware.modem.codecs import Codec, codec_named
from voiceline.hardware.modem.wire import (
    CAN,
    ETX,
    LONGEST_TEXT,
    Signal,
    Unshielder,
    shield,
    signals,
)
from voiceline.hardware.simulation.modem.dialects import Dialect

BUFFER = 4096
"""Bytes of audio that the modem can hold."""

_COMMAND = re.compile(r"[+#][A-Z]+[^;]*|&?[A-Z]\d*(?:=\d+|\?)?")
_SELECT = re.compile(r"\+VSM=(\d+)(?:,8000(?:,0,0)?)?")
_BEEP = re.compile(r"\+VTS=\[(\d{1,4}),\d*,(\d{1,3})\]")
_DIAL = re.compile(r"\+VTS=([0-9*#!])|\+VTS=\{([0-9*#!]),(\d{1,3})\}")
_LENGTH = re.compile(r"\+VTD=(\d{1,3})")
_NO_EFFECT = re.compile(r"[LMQVX]\d?|&[CDK]\d|S\d+=\d+|\+(IFC|FLO|GCI)=.+")
_NO_EFFECT_IN_VOICE = re.compile(r"\+V(SD|IT|GT|GR|RA|RN|NH|DR)=.+")


class RefusedError(Exception):
    pass


class Firmware:
    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect
        self.output = bytearray()
        """Bytes for the host."""

        self.commands: deque[str] = deque(maxlen=1000)
        """The latest that it was given, without their AT."""

        self.dialled: list[tuple[str, float]] = []
        """Keys, or `!` for a hook flash, and their seconds, that the exchange has yet to take."""

        self.refuses = dialect.refuses
        self._unshielder = Unshielder()
        self._typed = b""
        self._buffer = bytearray()
        self.reset()

    def reset(self) -> None:
        self.mode: Literal["command", "play", "drain", "record"] = "command"
        self.voice = self.off_hook = self.caller_id = False
        self._echo = self._underrun = True
        self._offer = self.dialect.default_offer
        self._length = 100  # of a key or a flash that names none, in hundredths of a second
        self._buffer.clear()

    @property
    def codec(self) -> Codec:
        return codec_named(self.dialect.offers[self._offer].codec or "signed-8")

    @property
    def buffer_space(self) -> int:
        """How many more bytes flow control lets the host send."""
        return max(0, BUFFER - len(self._buffer))

    def say(self, *lines: str) -> None:
        self.output += "\r\n".join(["", *lines, ""]).encode()

    def signal(self, codes: str) -> None:
        if self.voice:
            self.output += signals(codes)

    def receive(self, data: bytes) -> None:
        """From the host. Audio for which there is no room is lost."""
        for item in self._unshielder.feed(data):
            if isinstance(item, Signal):
                self._handle_signal(item.code)
                continue
            while item and self.mode == "command":
                typed, end, item = item.partition(b"\r")
                self._type(typed, end)
            if self.mode == "play":
                self._buffer += item[: self.buffer_space]

    def send_frame(self) -> Samples | None:
        """The next frame for the line, if it has one."""
        size = FRAME * self.codec.width
        if len(self._buffer) >= size:
            frame, self._underrun = self.codec.decode(self._buffer[:size]), False
            del self._buffer[:size]
            return frame
        if not self._underrun:
            self._underrun = True
            self.signal("u")
        if self.mode == "drain":
            self.mode = "command"
            self._buffer.clear()
            self.say("OK")
        return None

    def hear_frame(self, frame: Samples) -> None:
        if self.mode == "record":
            self.output += shield(self.codec.encode(frame))

    def stop_recording(self) -> None:
        if self.mode == "record":
            self.mode = "command"
            self.signal(ETX)
            if self.dialect.ok_after_recording:
                self.say("OK")

    def _handle_signal(self, code: str) -> None:
        if code == CAN:
            self._buffer.clear()
        elif code == ETX and self.mode == "play":
            self.mode = "drain"
        elif code == "!":
            self.stop_recording()

    def _type(self, typed: bytes, end: bytes) -> None:
        if self._echo:
            self.output += typed + end
        self._typed = (self._typed + typed)[-LONGEST_TEXT:]
        if not end:
            return
        _, attention, line = self._typed.upper().decode("latin-1").partition("AT")
        self._typed = b""
        if not attention:
            return
        try:
            for command in _COMMAND.findall(line.replace(" ", "")):
                self.commands.append(command)
                self._execute(command)
        except RefusedError:
            self.say("ERROR")
        else:
            if self.mode != "drain":
                self.say("OK" if self.mode == "command" else "CONNECT")

    def _execute(self, command: str) -> None:
        if command.startswith(self.refuses):
            raise RefusedError
        match command:
            case "Z" | "Z0" | "Z3" | "&F":
                self.reset()
            case "E" | "E0" | "E1":
                self._echo = command == "E1"
            case "H" | "H0":
                self.off_hook = False
            case "I" | "I0":
                self.say(self.dialect.product)
            case "I3":
                self.say(self.dialect.name)
            case "+FCLASS=?":
                self.say(self.dialect.classes)
            case "+FCLASS?":
                self.say("8" if self.voice else "0")
            case "+FCLASS=0":
                self.voice = self.off_hook = False
            case "+FCLASS=8" if "8" in self.dialect.classes.split(","):
                self.voice = True
            case "+VCID=0" | "+VCID=1":
                self.caller_id = command == "+VCID=1"
            case _ if _NO_EFFECT.fullmatch(command):
                pass
            case _ if self.voice:
                self._execute_in_voice_mode(command)
            case _:
                raise RefusedError

    def _execute_in_voice_mode(self, command: str) -> None:
        offers = self.dialect.offers
        if command == "+VSM=?":
            self.say(*(f"{number},{offer.listing}" for number, offer in offers.items()))
        elif (chosen := _SELECT.fullmatch(command)) and int(chosen[1]) in offers:
            self._offer = int(chosen[1])
        elif command in ("+VLS=0", "+VLS=1"):
            self.off_hook = command == "+VLS=1"
        elif command in ("+VTX", "+VRX") and self.off_hook:
            self.mode = "play" if command == "+VTX" else "record"
        elif (dialled := _DIAL.fullmatch(command)) and self.off_hook:
            self.dialled.append((dialled[1] or dialled[2], int(dialled[3] or self._length) / 100))
        elif length := _LENGTH.fullmatch(command):
            self._length = int(length[1])
        elif (beep := _BEEP.fullmatch(command)) and int(beep[1]) < RATE / 2:
            self._buffer += self.codec.encode(tone(int(beep[1]), int(beep[2]) / 100))
            self.mode = "drain"
        elif not _NO_EFFECT_IN_VOICE.fullmatch(command):
            raise RefusedError
