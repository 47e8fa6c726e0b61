"""A simulated caller, who goes by ear alone and so can be put on any line."""

from collections import deque
from collections.abc import Callable, Iterable

import numpy as np

from voiceline.dsp.audio import FRAME, RATE, Samples, silence
from voiceline.dsp.signalling.tones import START_HZ, is_pitch, key_tones
from voiceline.dsp.simulation.linemodel import LineModel
from voiceline.hardware.playout import Playout

Move = str | Samples | Callable[[Samples], Samples] | None
"""Keys to press when a prompt ends, a take to speak after the tone, a function that makes such a
take from the prompt, or None to hang up."""

AUDIBLE = 0.01  # root mean square
TONE_FRAMES = 5
REACTION = 0.3  # seconds from the tone to speaking
TURN = 0.8  # seconds of quiet that show a prompt is over


class Caller:
    def __init__(self, moves: Iterable[Move], line: LineModel | None = None, seed: int = 0) -> None:
        self.gone = False
        self._moves = deque(moves)
        self._line = line
        self._rng = np.random.default_rng(seed)
        self._mouth = Playout(lambda: None)
        self._unheard = silence(0)
        self._prompt: list[Samples] = []
        self._prompted = False
        self._tone_frames = 0
        self._quiet_frames = 0
        self._busy_frames = 0  # until the last move is over

    def add(self, move: Move) -> None:
        """One more move, after those that are still to come."""
        self._moves.append(move)

    def exchange(self, heard: Samples) -> Samples:
        """Hear some of what the service plays, and give as many samples in return."""
        self._unheard = np.concatenate([self._unheard, heard])
        while len(self._unheard) >= FRAME:
            self._listen(self._unheard[:FRAME])
            self._unheard = self._unheard[FRAME:]
        return self._mouth.take(len(heard))

    def _listen(self, frame: Samples) -> None:
        self._busy_frames -= 1
        self._prompt.append(frame)
        if frame @ frame > FRAME * AUDIBLE**2:
            self._prompted, self._quiet_frames = True, 0
            if is_pitch(frame, START_HZ):
                self._tone_frames += 1
            elif self._tone_frames < TONE_FRAMES:
                self._tone_frames = 0
            return
        self._quiet_frames = 0 if self._busy_frames > 0 else self._quiet_frames + 1
        toned = self._tone_frames >= TONE_FRAMES
        if self._prompted and self._quiet_frames * FRAME >= (REACTION if toned else TURN) * RATE:
            self._prompted, self._tone_frames = False, 0
            self._take_turn(toned)

    def _take_turn(self, toned: bool) -> None:
        prompt, self._prompt = self._prompt, []
        if not self._moves or not (toned or isinstance(self._moves[0], str | None)):
            return
        move = self._moves.popleft()
        if move is None:
            self.gone = True
            return
        if callable(move):
            move = move(np.concatenate(prompt))
        sound = key_tones(move) if isinstance(move, str) else move
        self._busy_frames = round((len(sound) + REACTION * RATE) / FRAME)
        if self._line:
            # The line's noise runs on either side of the sound, as it would in a real call.
            padded = np.concatenate([silence(REACTION), sound, silence(1.5)])
            sound = self._line.carry(padded, self._rng)
        self._mouth.clear()
        self._mouth.add(sound)
