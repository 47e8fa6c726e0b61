"""A caller's side of one whole call: what they say and key, and the noise and the room between."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from voiceline.dsp.audio import FRAME, RATE, Samples, silence
from voiceline.dsp.signalling.tones import COLUMNS_HZ, ROWS_HZ
from voiceline.dsp.simulation.linemodel import LineModel

AHEAD = 2 * RATE  # samples that cross the line at once, since a codec is slow to start
SETTLING = 4 * FRAME  # samples on either side of them, for the filters and the codec

_KEY_WAVES = np.exp(2j * np.pi / RATE * np.outer(range(FRAME), ROWS_HZ + COLUMNS_HZ))


class _Sound(NamedTuple):
    start: int
    samples: Samples
    keyed: NDArray[np.bool_]
    """For each frame."""

    @property
    def end(self) -> int:
        return self.start + len(self.samples)


class Channel:
    """With no line, sounds arrive as they were sent, with silence between them."""

    def __init__(self, line: LineModel | None, rng: np.random.Generator) -> None:
        self._line, self._rng = line, rng
        self._gate, self._gain = line.dynamics() if line else (None, None)
        self._room_at = line.background_start(rng) if line else 0
        self._sounds: list[_Sound] = []
        self._position = 0  # of the first sample that is `_ahead`
        self._ahead = self._ready = silence(0)

    def send(self, sound: Samples, at: int) -> None:
        """Begin a sound at this sample of the call, which is still to be taken."""
        start = at - at % FRAME
        tail = round(self._line.room_seconds * RATE) if self._line else 0
        sound = np.pad(sound, (at - start, tail + FRAME - (at + len(sound) + tail) % FRAME))
        keyed = _holds_a_key(sound.reshape(-1, FRAME))
        if self._line:
            # Keys are made in the telephone, so they do not cross the room.
            keys = sound * keyed.repeat(FRAME)
            sound = self._line.reverberate(sound - keys, self._rng) + keys
        self._sounds.append(_Sound(start, sound, keyed))
        self._ahead = self._ahead[: max(0, start - self._position - FRAME)]

    def take(self, count: int) -> Samples:
        """The next samples that reach the far end."""
        frames = [self._next_frame() for _ in range(len(self._ready), count, FRAME)]
        samples = np.concatenate([self._ready, *frames])
        self._ready = samples[count:]
        return samples[:count]

    def _next_frame(self) -> Samples:
        if not len(self._ahead):
            self._ahead = self._carry()
        frame, self._ahead = self._ahead[:FRAME], self._ahead[FRAME:]
        if self._gate and not self._keying():  # the gate is on the microphone
            frame = self._gate(frame)
        self._position += FRAME
        return self._gain(frame) if self._gain else frame

    def _keying(self) -> bool:
        now = self._position
        return any(
            s.keyed[(now - s.start) // FRAME] for s in self._sounds if s.start <= now < s.end
        )

    def _carry(self) -> Samples:
        """From now until every sound is over, or further."""
        start = self._position - SETTLING
        self._sounds = [sound for sound in self._sounds if sound.end > start]
        end = max([self._position + AHEAD, *(sound.end for sound in self._sounds)]) + SETTLING
        sent = np.zeros(end - start, np.float32)
        for sound in self._sounds:
            past = max(0, start - sound.start)
            sent[sound.start + past - start : sound.end - start] += sound.samples[past:]
        if line := self._line:
            sent += line.background_sound(self._room_at + start, len(sent))
            sent = line.transmit(sent, self._rng)
        return sent[SETTLING:-SETTLING]


def _holds_a_key(frames: Samples) -> NDArray[np.bool_]:
    """Which frames are nearly all one row's tone and one column's, or lie beside such a frame."""
    energy = (frames**2).sum(axis=1, keepdims=True) + 1e-9
    shares = 2 * abs(frames @ _KEY_WAVES) ** 2 / (FRAME * energy)
    pair = shares.reshape(len(frames), 2, -1).max(axis=2)
    pure = (pair.sum(axis=1) > 0.85) & (pair.min(axis=1) > 0.1)
    return np.convolve(pure, [1, 1, 1])[1:-1] > 0
