"""The serial port of a modem: commands and their replies. One task uses it at a time."""

import asyncio
import errno
import logging
import os
import termios
from collections.abc import Callable
from contextlib import suppress

import serial

from voiceline.hardware.errors import LineError
from voiceline.hardware.modem.wire import Heard, ModemParser

log = logging.getLogger(__name__)

REPLY_TIMEOUT = 4.0
"""Seconds that a modem may take to answer or to accept data."""

NO_CALL = ("NO CARRIER", "BUSY", "NO DIALTONE", "NO DIAL TONE")
_RESULTS = {"OK": "OK", "VCON": "OK", "ERROR": "ERROR"} | dict.fromkeys(NO_CALL, "ERROR")
_MOST_LINES = 100

Listener = Callable[[Heard], None]


class Port:
    def __init__(self, path: str, baud: int, listener: Listener) -> None:
        self.listener = listener
        self.parser = ModemParser()
        self.result: str | None = None
        """The latest of OK, CONNECT and ERROR since the last command."""

        self._lines: list[str] = []
        self._changed = asyncio.Event()
        self._lost = False
        try:
            self._serial = serial.Serial(path, baud, rtscts=True, exclusive=True)
        except (OSError, ValueError, termios.error) as error:
            raise LineError(f"cannot open the port: {_cause(error)}") from None
        self._fd: int = self._serial.fileno()
        asyncio.get_running_loop().add_reader(self._fd, self._read)

    def close(self) -> None:
        if self._serial.is_open:
            asyncio.get_running_loop().remove_reader(self._fd)
            with suppress(OSError, termios.error):
                self._serial.reset_output_buffer()  # or closing waits for a stalled modem
            self._serial.close()

    async def query(self, command: str, success: str = "OK") -> list[str] | None:
        """The lines of the reply, or None if the modem refuses the command."""
        self.result, self._lines = None, []
        await self.write(f"{command}\r".encode())
        if not await self.wait_for(lambda: self.result in (success, "ERROR"), REPLY_TIMEOUT):
            raise LineError(f"no answer to {command}")
        log.debug("%s: %s %s", command, self._lines, self.result)
        return [line for line in self._lines if line != command] if self.result == success else None

    async def require(self, command: str, success: str = "OK") -> None:
        if await self.query(command, success) is None:
            raise LineError(f"the modem refused {command}")

    async def try_commands(self, *forms: str) -> bool:
        """Try the forms of a command in turn, and say whether the modem took one."""
        for command in forms:
            if await self.query(command) is not None:
                return True
        return False

    async def write(self, data: bytes) -> None:
        deadline = now() + REPLY_TIMEOUT
        while data:
            try:
                data = data[os.write(self._fd, data) :]
            except BlockingIOError:
                if now() > deadline:
                    raise LineError("the modem has stopped taking data") from None
                await asyncio.sleep(0.01)
            except OSError:
                raise LineError("the modem was unplugged") from None

    async def wait_for(self, condition: Callable[[], object], seconds: float | None = None) -> bool:
        """Wait for a condition that the modem, or a caller of `wake`, brings about."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not condition():
                    if self._lost:
                        raise LineError("the modem was unplugged")
                    self._changed.clear()
                    await self._changed.wait()
        return bool(condition())

    def wake(self) -> None:
        self._changed.set()

    def _read(self) -> None:
        try:
            data = os.read(self._fd, 4096)
        except BlockingIOError:
            return
        except OSError:
            data = b""
        if not data:
            self._lost = True
            asyncio.get_running_loop().remove_reader(self._fd)
        for heard in self.parser.feed(data):
            if isinstance(heard, str):
                self._record_reply(heard)
            self.listener(heard)
        self.wake()

    def _record_reply(self, line: str) -> None:
        if result := "CONNECT" if line.startswith("CONNECT") else _RESULTS.get(line):
            self.result = result
        elif len(self._lines) < _MOST_LINES:
            self._lines.append(line)


def now() -> float:
    return asyncio.get_running_loop().time()


def _cause(error: Exception) -> str:
    match getattr(error, "errno", None):
        case errno.EAGAIN | errno.EBUSY:
            return "another program is using it"
        case errno.EACCES:
            return "permission denied; its group is usually dialout"
        case int(number):
            return os.strerror(number).lower()
    return f"it is not a serial port that takes our settings ({error})"
