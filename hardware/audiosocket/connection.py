"""One call from Asterisk, on a non-blocking socket."""

import asyncio
import logging
import socket
from contextlib import suppress

import soxr

from voiceline.dsp.audio import FRAME, RATE, Samples, from_pcm16
from voiceline.hardware.audiosocket.protocol import (
    AUDIO,
    END,
    KEY,
    RATES,
    GarbledError,
    MessageParser,
    pack,
)
from voiceline.hardware.network import PERIOD, Ticker
from voiceline.hardware.paced import PacedConnection

log = logging.getLogger(__name__)

MOST_BYTES, MOST_MESSAGES = 8192, 128
"""Read in one tick: a frame at the highest rate, or 25 at the usual. TCP holds back the rest."""

JITTER = 1.0
"""Seconds by which a peer's audio may be ahead of the clock, though it keeps to real time."""

LINGER = 50
"""Ticks to wait for the peer to close its end."""

SILENCE = pack(AUDIO, bytes(2 * FRAME))


class AudioSocketConnection(PacedConnection):
    def __init__(self, ticker: Ticker, peer: socket.socket, call_id: str) -> None:
        super().__init__(ticker, "audiosocket", call_id)
        self._peer = peer
        self._parser = MessageParser()
        self._resamplers: dict[int, soxr.ResampleStream] = {}
        self._warned = False
        self._now = asyncio.get_running_loop().time
        self._heard_until = self._now()

    async def hang_up(self) -> None:
        self.ticker.remove(self)
        with self._peer, suppress(OSError):
            self._peer.send(pack(END))
            # Closing over unread audio would reset the connection, and so fail the dialplan.
            for _ in range(0 if self.gone else LINGER):
                await asyncio.sleep(PERIOD)
                with suppress(BlockingIOError):
                    if not self._peer.recv(MOST_BYTES):
                        break

    def exchange(self, frames: int) -> None:
        try:
            self._read()
            self._write(frames)
        except BlockingIOError:
            self.disconnect("stalled")
        except OSError:
            self.disconnect()
        except GarbledError as error:
            log.warning("dropped call %s: %s", self.call_id, error)
            self.disconnect("garbled")

    def _read(self) -> None:
        try:
            data = self._peer.recv(MOST_BYTES)
        except BlockingIOError:
            return
        if not data:
            self.disconnect()
        messages = self._parser.feed(data)
        if len(messages) > MOST_MESSAGES:
            raise GarbledError("it sent a flood of tiny messages")
        for kind, payload in messages:
            if kind in RATES:
                self.deliver_audio(self._decode(payload, RATES[kind]))
                self._keep_up(len(payload) / 2 / RATES[kind])
            elif kind == KEY:
                self.deliver_key(payload.decode("ascii", "replace"))
            else:
                self.disconnect("hung_up" if kind == END else "garbled")

    def _keep_up(self, seconds: float) -> None:
        """Answer a fast peer at its own pace, or it would speak over the prompts and go unheard."""
        self._heard_until += seconds
        if (frames := int((self._heard_until - self._now() - JITTER) / PERIOD)) > 0:
            self._heard_until -= frames * PERIOD
            self._write(frames)

    def _decode(self, payload: bytes, rate: int) -> Samples:
        samples = from_pcm16(payload)
        if rate != RATE:
            if rate not in self._resamplers:
                self._resamplers[rate] = soxr.ResampleStream(rate, RATE, 1)
            samples = self._resamplers[rate].resample_chunk(samples)
        elif len(payload) == FRAME and not self._warned:
            self._warned = True
            log.warning(
                "call %s has 160-byte frames, which may be G.711 labelled as linear: "
                "add /c(slin) to Dial(AudioSocket/...)",
                self.call_id,
            )
        return samples

    def _write(self, frames: int) -> None:
        """A message goes in one piece, since Asterisk gives up on one that pauses."""
        for _ in range(frames):
            message = pack(AUDIO, self.playout.take(FRAME).tobytes()) if self.playout else SILENCE
            if self._peer.send(message) < len(message):
                raise BlockingIOError
