"""Runs recorded calls through the dialogue and the verifier, and keeps nothing."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from voiceline.dsp.audio import RATE
from voiceline.dsp.files import AUDIO_SUFFIXES
from voiceline.dsp.takes.reuse import is_reused
from voiceline.ivr.calls.driver import Driver
from voiceline.ivr.calls.recording import label_of
from voiceline.ivr.dialogue.machine import NEXT_KEY_WAIT
from voiceline.ivr.dialogue.messages import AwaitKey, Event, Left, Pressed, Record, Spoke, TimedOut
from voiceline.ivr.dialogue.table import State
from voiceline.ivr.errors import InputError
from voiceline.ivr.home import Home
from voiceline.ivr.outcome import Reason
from voiceline.ivr.replay.actions import Action, heard_actions, labelled_actions
from voiceline.ivr.replay.sides import read_call
from voiceline.ivr.verification.attempt import Attempt
from voiceline.ivr.verification.judging import Circumstances
from voiceline.ivr.verification.restrictions import RESTRICTIONS
from voiceline.ivr.verification.verifier import Verifier
from voiceline.store import calls
from voiceline.store.calls import Verdict
from voiceline.store.customers import Standing
from voiceline.store.database import Transaction
from voiceline.store.fingerprints import Fingerprint

FILE_LINES = ("python", "command", "http")
"""The names under which claims made with a file, and so in no call, are logged."""


def replay(
    home: Home,
    path: Path | str,
    *,
    channel: int | None = None,
    raw: str | None = None,
    menu: bool = False,
) -> Verdict:
    """The verdict that a recorded call would get, on the factors that it holds.

    With `menu`, the first key in a recording made elsewhere chose a language.
    """
    path = Path(path)
    channels, presses = read_call(path, channel, raw)
    original, digits = None, []
    if label := label_of(path):
        actions, digits = labelled_actions(channels[0], label), list(label.digits.values())
        with home.store.reading() as tx:
            logged = calls.at_serial(tx, label.serial)
        original = logged if logged and logged.call == label.call else None
    else:
        actions = heard_actions(channels, presses)[1 if menu else 0 :]

    rehearsal = home.for_rehearsal(challenge=bool(digits), pin=False)
    attempt = Attempt.begin(home, "replay", label.call if label else None)
    call = RecordedCall(Verifier(rehearsal, AsRecorded(original, digits)), attempt, actions)
    with ThreadPoolExecutor(1) as thread:  # this one may already be running an event loop
        thread.submit(asyncio.run, call.converse()).result()
    return replace(call.verdict, serial=None)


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


class RecordedCall(Driver):
    def __init__(self, verifier: Verifier, attempt: Attempt, actions: Sequence[Action]) -> None:
        super().__init__(verifier, attempt)
        self._events = self._as_events(actions)

    def say(self) -> None:
        """A recording cannot hear."""

    async def listen(self, request: AwaitKey | Record) -> Event:
        return next(self._events, Left())

    def _as_events(self, actions: Sequence[Action]) -> Iterator[Event]:
        """The caller took no notice of our prompts, so a pause means only what it must."""
        dialogue = self.dialogue
        last_take = max((at for at, event in actions if isinstance(event, Spoke)), default=0)
        for (at, event), following in zip(actions, [*actions[1:], None], strict=False):
            if isinstance(event, Pressed):
                yield event
                # Only in an enrolment does one number follow another, with a pause between them.
                pause = following and following.at - at > NEXT_KEY_WAIT * RATE
                if pause and dialogue.keyed and dialogue.state is not State.ID:
                    yield TimedOut()
                continue
            if dialogue.keyed and (at == last_take or not _is_digit(following)):
                yield TimedOut()
            yield event
        if dialogue.keyed:
            yield TimedOut()


class AsRecorded(Circumstances):
    """The call as it was: its digits, its lock-out, and none of its own traces held against it."""

    def __init__(self, original: Verdict | None, digits: Iterable[str]) -> None:
        """`original` is the call's entry in the log, if the recording is one of ours."""
        self._original, self._digits = original, iter(digits)

    def draw_digits(self) -> str:
        return next(self._digits, "")

    def is_locked(self, standing: Standing, now: datetime) -> bool:
        if self._original:
            return self._original.reason == Reason.LOCKED
        return super().is_locked(standing, now)

    def restriction(self, standing: Standing, now: datetime) -> Reason | None:
        if self._original:
            return next((met for met in RESTRICTIONS if met == self._original.reason), None)
        return super().restriction(standing, now)

    def heard_before(
        self, tx: Transaction, fingerprint: bytes, stored: list[Fingerprint]
    ) -> list[Fingerprint]:
        if self._original and (serial := self._original.serial):
            return [old for old in stored if old.call is None or old.call < serial]
        # A recording made elsewhere of a call that we answered matches that call and no other.
        by_call = defaultdict(list)
        for old in stored:
            by_call[old.call].append(old.data)
        matches = [call for call, prints in by_call.items() if is_reused(fingerprint, prints)]
        itself = calls.at_serial(tx, matches[0]) if len(matches) == 1 and matches[0] else None
        if itself is None or itself.line in FILE_LINES:
            return stored
        return [old for old in stored if old.call != itself.serial]


def _is_digit(action: Action | None) -> bool:
    event = action.event if action else None
    return isinstance(event, Pressed) and event.key.isdigit()
