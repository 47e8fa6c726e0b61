"""Audio waiting to go out on a line that takes it a frame at a time."""

from collections import deque
from collections.abc import Callable

import numpy as np

from voiceline.dsp.audio import Samples


class Playout:
    def __init__(self, played: Callable[[], None]) -> None:
        """`played` is called once for each piece, as its end is taken or dropped."""
        self._played = played
        self._pieces: deque[Samples] = deque()

    def __bool__(self) -> bool:
        return bool(self._pieces)

    def add(self, samples: Samples) -> None:
        self._pieces.append(samples)

    def clear(self) -> None:
        while self._pieces:
            self._pieces.popleft()
            self._played()

    def take(self, count: int) -> Samples:
        """The next samples, made up with silence."""
        frame, filled = np.zeros(count, np.float32), 0
        while self._pieces and filled < count:
            piece = self._pieces.popleft()
            head, rest = piece[: count - filled], piece[count - filled :]
            frame[filled : filled + len(head)] = head
            filled += len(head)
            if len(rest):
                self._pieces.appendleft(rest)
            else:
                self._played()
        return frame
