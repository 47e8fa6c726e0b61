"""A network connection that paces its own playback, a frame for each tick."""

import numpy as np

from voiceline.dsp.audio import Samples, to_pcm16
from voiceline.hardware.events import Played
from voiceline.hardware.network import NetworkConnection, Ticker
from voiceline.hardware.playout import Playout


class PacedConnection(NetworkConnection):
    """Polled, never pushed to, so a peer can ask no more of the service than one tick's work."""

    def __init__(
        self, ticker: Ticker, line: str, call_id: str | None = None, caller_id: str | None = None
    ) -> None:
        super().__init__(ticker, line, call_id, caller_id)
        self.playout = Playout(lambda: self.deliver(Played()), "<i2")
        """Of 16-bit samples, since a whole prompt converts in the time of a few frames."""

    def play(self, samples: Samples, caption: str) -> None:
        self.playout.add(np.frombuffer(to_pcm16(samples), "<i2"))

    def hush(self) -> None:
        self.playout.clear()
