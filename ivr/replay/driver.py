"""Runs recorded calls through the dialogue and the verifier, and keeps nothing."""

import asyncio
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from os import PathLike
from pathlib import Path

from voiceline.dsp.audio import RATE
from voiceline.dsp.files import AUDIO_SUFFIXES
from voiceline.ivr.calls.driver import Driver
from voiceline.ivr.calls.recording import label_of
from voiceline.ivr.dialogue.machine import NEXT_KEY_WAIT
from voiceline.ivr.dialogue.messages import AwaitKey, Event, Left, Pressed, Record, Spoke, TimedOut
from voiceline.ivr.dialogue.table import State
from voiceline.ivr.errors import InputError
from voiceline.ivr.home import Home
from voiceline.ivr.ids import can_be_keyed, checked_id
from voiceline.ivr.lists import listed_file, read_list
from voiceline.ivr.outcome import Reason
from voiceline.ivr.replay.actions import CallerAction, heard_actions, labelled_actions
from voiceline.ivr.replay.past import AsRecorded
from voiceline.ivr.replay.sides import read_call, read_unkeyed
from voiceline.ivr.verification.attempt import Attempt
from voiceline.ivr.verification.backend import DialogueBackend
from voiceline.store import calls
from voiceline.store.calls import Verdict

LISTS = ".csv", ".tsv", ".txt"


def replay(
    home: Home,
    path: Path | str,
    *,
    customer: str | None = None,
    channel: int | None = None,
    raw: str | None = None,
    menu: bool = False,
) -> Verdict:
    """The verdict that a recorded call would get, on the factors that it holds.

    No recording holds a PIN, so the log is believed if it says that the PIN was wrong.
    With `customer`, it is a claim to that ID, whatever keys it holds. With `menu`, the first key
    in a recording made elsewhere chose a language.
    """
    if not isinstance(path, PathLike | str):
        kind = type(path).__name__
        raise InputError(f"replay takes a path, and not {kind}: save the call as a file first")
    attempt, logged = replayed(home, Path(path), customer, channel, raw, menu=menu)
    if attempt.verdict and logged is not None and logged.reason == Reason.WRONG_PIN:
        attempt = attempt.with_verdict(decision=logged.decision, reason=logged.reason)
    return replace(attempt.verdict, serial=None)


def replayed(
    home: Home,
    path: Path,
    customer: str | None,
    channel: int | None,
    raw: str | None,
    *,
    menu: bool = False,
) -> tuple[Attempt, Verdict | None]:
    """The attempt with all its evidence, and the log's entry for the call if it has one."""
    keys = []
    if customer is not None:
        keyed = customer if can_be_keyed(checked_id(customer)) else "1"  # only to pass the prompt
        keys = [CallerAction(0, Pressed(key)) for key in keyed + "#"]
    channels, presses = read_call(path, channel, raw)
    original, digits = None, []
    if label := label_of(path):
        actions, digits = labelled_actions(channels[0], label), list(label.digits.values())
        with home.store.reading() as tx:
            logged = calls.at_serial(tx, label.serial)
        is_same = logged is not None and logged.call == label.call
        if is_same and customer in (None, label.customer):
            original = logged
    elif keys and not presses:
        actions = heard_actions(read_unkeyed(path, channel, raw), presses)
    else:
        actions = heard_actions(channels, presses)[1 if menu else 0 :] if presses else []
    if keys:
        actions = keys + [action for action in actions if isinstance(action.event, Spoke)]

    # A caller who left before the digits was not accepted on the phrase, and is not now.
    left_early = original is not None and original.decision == "incomplete"
    challenge = bool(digits) or (left_early and home.settings.challenge)
    rehearsal = home.for_rehearsal(challenge=challenge, pin=False)
    attempt = Attempt.begin(home, "replay", label.call if label else None)
    past = AsRecorded(original, digits)
    call = RecordedCall(DialogueBackend(rehearsal, past), attempt, actions, customer)
    with ThreadPoolExecutor(1) as thread:  # this one may already be running an event loop
        thread.submit(asyncio.run, call.converse()).result()
    return call.attempt, past.original


def listed_calls(paths: Iterable[Path], customer: str | None) -> Iterator[tuple[Path, str | None]]:
    """Each recording in these files, folders and lists, with any customer that it is to claim."""
    for path in paths:
        if path.suffix.lower() not in LISTS:
            yield from ((file, customer) for file in recordings_in([path]))
            continue
        for _, cells in read_list(path, ("file",), ("customer",)):
            yield listed_file(path, cells["file"]), cells["customer"] or customer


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
    def __init__(
        self,
        backend: DialogueBackend,
        attempt: Attempt,
        actions: Sequence[CallerAction],
        customer: str | None = None,
    ) -> None:
        """`customer` stands for whatever ID is keyed."""
        super().__init__(backend, attempt)
        self._customer = customer
        self._events = self._as_events(actions)

    def say(self) -> None:
        """A recording cannot hear."""

    async def listen(self, request: AwaitKey | Record) -> Event:
        if self._customer and self.dialogue.customer:
            self.dialogue.customer = self._customer
        return next(self._events, Left())

    def _as_events(self, actions: Sequence[CallerAction]) -> Iterator[Event]:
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


def _is_digit(action: CallerAction | None) -> bool:
    event = action.event if action else None
    return isinstance(event, Pressed) and event.key.isdigit()
