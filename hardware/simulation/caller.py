"""A simulated caller, who goes by ear alone and so can be put on any line."""

from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from voiceline.dsp.audio import FRAME, RATE, Samples, checked, silence
from voiceline.dsp.signalling.tones import START_HZ, is_pitch, key_tones
from voiceline.dsp.simulation.channel import Channel
from voiceline.dsp.simulation.linemodel import LineModel

AUDIBLE = 0.01  # root mean square
TONE_FRAMES = 5
REACTION = 0.3  # seconds from the tone to a move, and on a line as many again to its sound
BETWEEN_PARTS = 0.1  # seconds, of an answer that is given in parts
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
class SlowKeys:
    """Press these keys, with a pause of this many seconds half way."""

    keys: str
    seconds: float


@dataclass(frozen=True)
class AtEveryTone:
    """Answer each tone with a take made from its prompt, until it is time for the next keys."""

    answer: Callable[[Samples], Samples]
    asks: Callable[[Samples], bool] = lambda _: False
    """Whether a prompt that ended with no tone wants a take all the same."""

    ahead: Callable[[Samples, bool], Samples | None] = lambda *_: None
    """Given each frame, and whether the caller is busy: any answer to begin before the tone."""


_Keys = str | SlowKeys
Move = (
    _Keys | Samples | Callable[[Samples], Samples] | Wait | Listen | TalkOver | AtEveryTone | None
)
"""Keys to press when a prompt ends, a take to speak after the tone, a function that makes such a
take from the prompt, None to hang up, or one of the classes above."""


def check_keys(moves: Iterable[object]) -> None:
    keys = (move.keys if isinstance(move, SlowKeys) else move for move in moves)
    if sum(len(each) for each in keys if isinstance(each, str)) > MOST_KEYS:
        raise ValueError(f"a call presses more than the limit of {MOST_KEYS:,} keys")


class Caller:
    def __init__(self, moves: Iterable[Move], line: LineModel | None = None, seed: int = 0) -> None:
        self.gone = False
        self._moves = deque(moves)
        check_keys(move.move if isinstance(move, TalkOver) else move for move in self._moves)
        self._line = line
        self._channel = Channel(line, np.random.default_rng(seed))
        self._unheard = silence(0)
        self._echo = silence(line.echo_ms / 1000) if line and line.echo_db is not None else None
        self._sides: list[tuple[Samples, Samples]] = []
        self._prompt: list[Samples] = []
        self._prompted_for = 0  # frames since a prompt began, once the last move was over
        self._tone_frames = 0
        self._quiet_frames = 0
        self._now = 0  # samples that have been listened to
        self._busy_until = 0  # when the last move is over
        self._answered = False  # whether the present prompt has been, ahead of its end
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
        spoken = self._channel.take(len(heard))
        if self._echo is not None and self._line:
            echo, self._echo = np.split(np.concatenate([self._echo, heard]), [len(heard)])
            spoken += self._line.echo_gain * echo
        self._sides.append((spoken, heard))
        return spoken

    def _listen(self, frame: Samples) -> None:
        self._now += FRAME
        self._prompt.append(frame)
        audible, busy = bool(frame @ frame > FRAME * AUDIBLE**2), self._now < self._busy_until
        self._prompted_for += audible or bool(self._prompted_for)
        move = self._moves[0] if self._moves else None
        if isinstance(move, TalkOver):
            self._prompted_for *= not busy
            if self._prompted_for * FRAME > move.seconds * RATE:
                self._moves.popleft()
                self._make(move.move)
                self._prompted_for = self._tone_frames = 0
            return
        if isinstance(move, AtEveryTone) and (part := move.ahead(frame, busy)) is not None:
            self._send(part, max(self._now, self._busy_until + round(BETWEEN_PARTS * RATE)))
            self._answered = bool(self._prompted_for)

        in_tone, toned = audible and is_pitch(frame, START_HZ), self._tone_frames >= TONE_FRAMES
        if audible:
            self._tone_frames = self._tone_frames + in_tone if in_tone or toned else 0
        waiting = not audible and (self._answered or not busy)
        self._quiet_frames = self._quiet_frames + 1 if waiting else 0
        quiet = self._quiet_frames * FRAME / RATE
        if self._answered:
            if (toned and not in_tone) or quiet >= TURN:  # the tone is over, or will not come
                self._forget_prompt()
        elif self._prompted_for and quiet >= (REACTION if toned else TURN):
            self._take_turn(toned)
            self._forget_prompt()

    def _forget_prompt(self) -> None:
        self._prompted_for = self._tone_frames = 0
        self._prompt, self._answered = [], False

    def _take_turn(self, toned: bool) -> None:
        moves = self._moves
        if moves and isinstance(moves[0], AtEveryTone) and not toned:
            toned = moves[0].asks(np.concatenate(self._prompt))
            if len(moves) > 1 and not toned:
                moves.popleft()
        while moves and isinstance(wait := moves[0], Wait):
            self._delay += wait.seconds
            moves.popleft()
        if moves and (toned or isinstance(moves[0], _Keys | Listen | None)):
            self._make(moves[0] if isinstance(moves[0], AtEveryTone) else moves.popleft())

    def _make(self, move: Move) -> None:
        move = move.answer if isinstance(move, AtEveryTone) else move
        if callable(move):
            move = move(np.concatenate(self._prompt))
        self.gone |= move is None
        if isinstance(move, str):
            move = key_tones(move)
        elif isinstance(move, SlowKeys):
            half = len(move.keys) // 2
            first, second = key_tones(move.keys[:half]), key_tones(move.keys[half:])
            move = np.concatenate([first, silence(move.seconds), second])
        if isinstance(move, np.ndarray):
            delay, self._delay = self._delay + (REACTION if self._line else 0), 0
            self._send(move, self._now + round(delay * RATE))

    def _send(self, sound: Samples, at: int) -> None:
        self._channel.send(checked(sound), at)
        self._busy_until = at + len(sound)
