"""A simulated caller, who goes by ear alone and so can be put on any line."""

from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from voiceline.dsp.audio import FRAME, RATE, Samples, silence
from voiceline.dsp.signalling.tones import START_HZ, is_pitch, key_tones
from voiceline.dsp.simulation.linemodel import LineModel
from voiceline.hardware.playout import Playout

AUDIBLE = 0.01  # root mean square
TONE_FRAMES = 5
REACTION = 0.3  # seconds from the tone to speaking
TURN = 0.8  # seconds of quiet that show a prompt is over
MOST_KEYS = 1000  # in one call


@dataclass(frozen=True)
class Wait:
    """Put the next move off by this many seconds."""

    seconds: float


@dataclass(frozen=True)
class Listen:
    """Let one prompt go unanswered."""


@dataclass(frozen=True)
class TalkOver:
    """Make a move this many seconds into the next prompt, without waiting for its end."""

    move: "Move"
    seconds: float = 0.5


@dataclass(frozen=True)
class AtEveryTone:
    """Answer each tone with a take made from its prompt, until it is time for the next keys."""

    answer: Callable[[Samples], Samples]


Move = str | Samples | Callable[[Samples], Samples] | Wait | Listen | TalkOver | AtEveryTone | None
"""Keys to press when a prompt ends, a take to speak after the tone, a function that makes such a
take from the prompt, None to hang up, or one of the classes above."""


def check_keys(moves: Iterable[object]) -> None:
    if sum(len(move) for move in moves if isinstance(move, str)) > MOST_KEYS:
        raise ValueError(f"a call presses more than the limit of {MOST_KEYS:,} keys")


class Caller:
    def __init__(self, moves: Iterable[Move], line: LineModel | None = None, seed: int = 0) -> None:
        self.gone = False
        self._moves = deque(moves)
        check_keys(move.move if isinstance(move, TalkOver) else move for move in self._moves)
        self._line = line
        self._rng = np.random.default_rng(seed)
        self._mouth = Playout(lambda: None)
        self._unheard = silence(0)
        self._echo = silence(line.echo_ms / 1000) if line and line.echo_db is not None else None
        self._sides: list[tuple[Samples, Samples]] = []
        self._prompt: list[Samples] = []
        self._prompted_for = 0  # frames since a prompt began, once the last move was over
        self._tone_frames = 0
        self._quiet_frames = 0
        self._busy_frames = 0  # until the last move is over
        self._delay = 0.0

    @property
    def sides(self) -> Samples:
        """The call so far, with the caller in the first column and the service in the second."""
        sides = zip((silence(0), silence(0)), *self._sides, strict=True)
        return np.column_stack([np.concatenate(side) for side in sides])

    def add(self, move: Move) -> None:
        """One more move, after those that are still to come."""
        self._moves.append(move)

    def exchange(self, heard: Samples) -> Samples:
        """Hear some of what the service plays, and give as many samples in return."""
        self._unheard = np.concatenate([self._unheard, heard])
        while len(self._unheard) >= FRAME:
            self._listen(self._unheard[:FRAME])
            self._unheard = self._unheard[FRAME:]
        spoken = self._mouth.take(len(heard))
        if self._echo is not None and self._line:
            echo, self._echo = np.split(np.concatenate([self._echo, heard]), [len(heard)])
            spoken += self._line.echo_gain * echo
        self._sides.append((spoken, heard))
        return spoken

    def _listen(self, frame: Samples) -> None:
        self._busy_frames -= 1
        self._prompt.append(frame)
        audible = bool(frame @ frame > FRAME * AUDIBLE**2)
        self._prompted_for += audible or bool(self._prompted_for)
        if self._moves and isinstance(over := self._moves[0], TalkOver):
            self._prompted_for *= self._busy_frames <= 0
            if self._prompted_for * FRAME > over.seconds * RATE:
                self._moves.popleft()
                self._make(over.move)
                self._prompted_for = self._tone_frames = 0
            return
        if audible:
            self._quiet_frames = 0
            if is_pitch(frame, START_HZ):
                self._tone_frames += 1
            elif self._tone_frames < TONE_FRAMES:
                self._tone_frames = 0
            return
        self._quiet_frames = 0 if self._busy_frames > 0 else self._quiet_frames + 1
        toned = self._tone_frames >= TONE_FRAMES
        if (
            self._prompted_for
            and self._quiet_frames * FRAME >= (REACTION if toned else TURN) * RATE
        ):
            self._prompted_for = self._tone_frames = 0
            self._take_turn(toned)

    def _take_turn(self, toned: bool) -> None:
        moves = self._moves
        if len(moves) > 1 and isinstance(moves[0], AtEveryTone) and not toned:
            moves.popleft()
        while moves and isinstance(wait := moves[0], Wait):
            self._delay += wait.seconds
            moves.popleft()
        if moves and (toned or isinstance(moves[0], str | Listen | None)):
            self._make(moves[0] if isinstance(moves[0], AtEveryTone) else moves.popleft())
        self._prompt = []

    def _make(self, move: Move) -> None:
        move = move.answer if isinstance(move, AtEveryTone) else move
        if callable(move):
            move = move(np.concatenate(self._prompt))
        self.gone |= move is None
        if not isinstance(move, str | np.ndarray):
            return
        sound = key_tones(move) if isinstance(move, str) else move
        sound, self._delay = np.concatenate([silence(self._delay), sound]), 0
        self._busy_frames = round((len(sound) + REACTION * RATE) / FRAME)
        if self._line:
            # The line's noise runs on either side of the sound, as it would in a real call.
            padded = np.concatenate([silence(REACTION), sound, silence(1.5)])
            sound = self._line.carry(padded, self._rng, spoken=not isinstance(move, str))
        self._mouth.clear()
        self._mouth.add(sound)
