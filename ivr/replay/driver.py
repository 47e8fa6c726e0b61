"""Runs recorded calls through the dialogue and the verifier, and keeps nothing."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from pathlib import Path

from voiceline.dsp.audio import RATE
from voiceline.dsp.files import AUDIO_SUFFIXES
from voiceline.dsp.takes.reuse import is_reused
from voiceline.ivr.calls.recording import label_of
from voiceline.ivr.dialogue import (
    AwaitKey,
    Dialogue,
    End,
    Event,
    Left,
    Pressed,
    Question,
    Spoke,
    State,
    TimedOut,
)
from voiceline.ivr.dialogue.machine import NEXT_KEY_WAIT
from voiceline.ivr.errors import InputError
from voiceline.ivr.home import Home
from voiceline.ivr.replay.actions import Move, heard_moves, labelled_moves
from voiceline.ivr.replay.sides import read_call
from voiceline.ivr.verification.attempt import Attempt
from voiceline.ivr.verification.verifier import Verifier
from voiceline.store import calls
from voiceline.store.calls import Verdict
from voiceline.store.customers import Standing
from voiceline.store.database import Transaction
from voiceline.store.fingerprints import Fingerprint

FILE_LINES = ("python", "command", "http")
"""The names under which claims made with a file, and so in no call, are logged."""


def replay(home: Home, path: Path | str) -> Verdict:
    """The verdict that a recorded call would get."""
    path = Path(path)
    channels, presses = read_call(path)
    original = None
    if label := label_of(path):
        moves = labelled_moves(channels[0], label)
        with home.store.reading() as tx:
            logged = calls.at_serial(tx, label.serial)
        original = logged if logged and logged.call == label.call else None
    else:
        moves = heard_moves(channels, presses)

    verifier, dialogue = _Rehearsal(home, original), Dialogue()
    attempt = Attempt.begin(home, "replay", label.call if label else None)
    events = _events(dialogue, moves)
    while not isinstance(request := dialogue.step.then, End):
        if isinstance(request, Question):
            dialogue.handle(verifier.answer(attempt, request))
        else:
            dialogue.handle(next(events, Left()))
        attempt.revise(customer=dialogue.customer or None, kind=dialogue.kind)
    verifier.close(attempt, request.reason)
    return replace(attempt.verdict, serial=None)


def recordings_in(paths: Iterable[Path]) -> Iterator[Path]:
    """Each file named, and each recording at any depth in each folder named."""
    for path in paths:
        if not path.is_dir():
            yield path
            continue
        files = (file for file in path.rglob("[!.]*") if file.suffix.lower() in AUDIO_SUFFIXES)
        if not (found := sorted(file for file in files if file.is_file())):
            raise InputError(f"{path} holds no recordings")
        yield from found


def _events(dialogue: Dialogue, moves: Sequence[Move]) -> Iterator[Event]:
    """The caller took no notice of our prompts, so a pause means only what it must."""
    last_take = max((move.at for move in moves if isinstance(move.event, Spoke)), default=0)
    for move, following in zip(moves, [*moves[1:], None], strict=False):
        if isinstance(move.event, Pressed):
            yield move.event
            # Only in an enrolment does one number follow another, with a pause between them.
            pause = following and following.at - move.at > NEXT_KEY_WAIT * RATE
            if pause and dialogue.digits and dialogue.state is not State.ID:
                yield TimedOut()
            continue
        if dialogue.digits and (move.at == last_take or not _is_digit(following)):
            yield TimedOut()
        if not isinstance(dialogue.step.then, AwaitKey):
            yield move.event
    if dialogue.digits:
        yield TimedOut()


def _is_digit(move: Move | None) -> bool:
    event = move.event if move else None
    return isinstance(event, Pressed) and event.key.isdigit()


class _Rehearsal(Verifier):
    """Rolls back all that it does, and does not hold a call's own traces against it."""

    def __init__(self, home: Home, original: Verdict | None) -> None:
        rehearsal = copy(home)
        rehearsal.store = home.store.for_rehearsal()
        super().__init__(rehearsal)
        self._original = original

    def _is_locked(self, attempt: Attempt, standing: Standing) -> bool:
        if self._original:
            return self._original.reason == "locked"
        return super()._is_locked(attempt, standing)

    def _is_reused(self, tx: Transaction, heard: bytes, earlier: Sequence[Fingerprint]) -> bool:
        by_call = defaultdict(list)
        for old in earlier:
            by_call[old.call].append(old.data)
        matches = [call for call, prints in by_call.items() if is_reused(heard, prints)]
        if self._original and self._original.serial:
            return any(call is None or call < self._original.serial for call in matches)
        # A recording made elsewhere of a call that we answered matches that call and no other.
        itself = calls.at_serial(tx, matches[0]) if len(matches) == 1 and matches[0] else None
        return bool(matches) and (itself is None or itself.line in FILE_LINES)
