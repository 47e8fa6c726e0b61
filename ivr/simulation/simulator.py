"""Places scripted calls to a service in this process, as fast as the processor allows."""

import asyncio
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Self, get_args

import numpy as np

from voiceline.dsp.audio import RATE, Audio, Samples
from voiceline.dsp.files import AudioError, write_audio
from voiceline.dsp.signalling.tones import KEYS
from voiceline.dsp.simulation.linemodel import Codec, LineModel
from voiceline.hardware.simulation.caller import (
    AtEveryTone,
    Caller,
    Listen,
    Move,
    SlowKeys,
    TalkOver,
    Wait,
)
from voiceline.hardware.simulation.loopback import Loopback
from voiceline.ivr.calls.call import Call
from voiceline.ivr.calls.recording import KeptTake, label_for, laid_out, without_keys
from voiceline.ivr.dialogue.table import ENROLMENT_TAKES
from voiceline.ivr.errors import InputError
from voiceline.ivr.home import Home
from voiceline.ivr.settings import Settings
from voiceline.ivr.simulation.digits import prompted_digits
from voiceline.ivr.simulation.early import Early, Follower, stopped_asking
from voiceline.ivr.simulation.speaker import Speaker
from voiceline.ivr.simulation.transcript import Remark, Transcript
from voiceline.ivr.verification.backend import DialogueBackend
from voiceline.ivr.verification.circumstances import Circumstances
from voiceline.ivr.verification.digits import draw_digits, draw_enrolment
from voiceline.ivr.verification.likeness import alert_to_shared_voice
from voiceline.ivr.verification.sources import samples_of
from voiceline.ivr.verification.verifier import Verifier
from voiceline.ivr.verification.warmup import warm_up
from voiceline.store.calls import Verdict

GOOD_LINE = LineModel()

TELEPHONES = "modem", "soundcard", "sip", "audiosocket", "twilio"
LINES = *TELEPHONES, "web", "kiosk"
"""As their tables in the settings are named."""

LONGEST_WAIT = 360  # seconds
_AS_THEY_ARE = str, np.ndarray, Wait, Listen, SlowKeys, AtEveryTone


@dataclass(frozen=True)
class HangUp:
    """Hang up once the prompt has ended."""


Step = str | Speaker | Early | Path | Audio | Wait | Listen | TalkOver | HangUp | Move
"""Keys, a speaker who answers every tone, one recording, or one of the classes named here."""


@dataclass(frozen=True, eq=False)
class SimulatedCall:
    verdict: Verdict
    transcript: list[Remark]
    sides: Samples
    """At 8 kHz, with the caller in the first column and the service in the second."""

    label: str = ""
    """Where the takes are, and which digits were asked for."""

    takes: Sequence[KeptTake] = ()

    def __bool__(self) -> bool:
        return self.verdict.accepted

    def save(self, path: Path | str) -> None:
        """As a stereo WAV file that `replay` and `explain` can read, with the keys silenced."""
        caller, service = self.sides.T
        caller = laid_out(self.takes, len(caller)) if self.label else without_keys(caller)
        service = np.pad(service, (0, len(caller) - len(service)))
        write_audio(Path(path), np.column_stack([caller, service]), self.label)

    def __str__(self) -> str:
        return "\n".join(f"{at:6.1f} s  {who:8}  {text}" for at, who, text in self.transcript)


class Simulator:
    def __init__(self, home: Home | Settings | None = None, via: str | None = None) -> None:
        """Given a `Home`, calls use it and change it. Otherwise they run in a temporary one.

        They have the languages of the line `via`, or of the first telephone line that names any.
        """
        if via not in (None, *LINES):
            raise InputError(f"there is no line {via!r}; there are {', '.join(LINES)}")
        self._stack = ExitStack()
        self._is_temporary = not isinstance(home, Home)
        if not isinstance(home, Home):
            folder = self._stack.enter_context(TemporaryDirectory())
            home = self._stack.enter_context(Home(folder, home or Settings()))
        self.home, self._prompts = home, home.prompts()
        own = (getattr(home.settings, name).languages for name in ([via] if via else TELEPHONES))
        self.languages: tuple[str, ...] = next(filter(None, own), home.settings.languages)
        self._calls = 0
        # Calls run on a thread of their own, since this one may have a running event loop.
        self._thread = self._stack.enter_context(ThreadPoolExecutor(1))
        self._runner = asyncio.Runner()
        self._stack.callback(lambda: self._thread.submit(self._runner.close).result())
        warm_up(home)

    def enrol(
        self,
        customer: str,
        speaker: Speaker,
        *,
        pin: str | None = None,
        line: LineModel = GOOD_LINE,
        seed: int = 0,
    ) -> None:
        """Enrol from takes that have crossed the line, with digits if the speaker has them."""
        if not isinstance(speaker, Speaker):
            raise InputError(f"{speaker!r:.40} is not a Speaker: try Speaker.from_folder")
        rng, line = np.random.default_rng(seed), _checked(line)

        def take(digits: str = "") -> Audio:
            return Audio(line.carry(np.pad(speaker.say(digits), RATE // 2), rng), RATE)

        takes = [take() for _ in range(ENROLMENT_TAKES)]
        wanted = speaker.has_digits and self.home.settings.challenge
        strings = [(s, take(s)) for s in draw_enrolment(Random(seed))] if wanted else []
        Verifier(self.home).enrol(customer, takes, digits=strings, pin=pin, actor="simulator")

    def call(
        self,
        *steps: Step,
        line: LineModel = GOOD_LINE,
        seed: int | None = None,
        keep: bool = True,
        caller_id: str | None = None,
    ) -> SimulatedCall:
        """The seed decides the noise and the digits. By default it is the number of the call.

        Without `keep` the call leaves no trace, so it has no effect on later ones.
        """
        self._calls += 1
        seed = self._calls if seed is None else seed
        caller, transcript = self.caller(steps, line, seed), Transcript()
        home = self.home if keep else self.home.for_rehearsal()
        backend = DialogueBackend(home, _Seeded(seed, requires_digits=not self._is_temporary))
        connection = Loopback(caller, caller_id)
        connection.languages = self.languages
        call = Call(connection, backend, self._prompts, transcript.watch)
        verdict = self._thread.submit(self._runner.run, call.run()).result()
        if verdict.decision == "enrolled":
            alert_to_shared_voice(home, call.attempt.customer, call.attempt.application, verdict)
        label = label_for(verdict, call.takes)
        return SimulatedCall(verdict, transcript.remarks, caller.sides, label, call.takes)

    def caller(self, steps: Iterable[Step], line: LineModel = GOOD_LINE, seed: int = 0) -> Caller:
        """A caller who takes these steps, and can be put on any line."""
        return Caller(map(self._move, steps), _checked(line), seed)

    def close(self) -> None:
        self._stack.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _move(self, step: Step) -> Move:
        match step:
            case (str() as keys) | SlowKeys(keys) if not set(keys) <= set(KEYS):
                raise InputError(f"{keys!r:.40} is not keys: give a recording as a Path")
            case Speaker():
                return self._answering(step)
            case Path() | Audio():
                return samples_of(step)
            case Wait() | TalkOver() | Early() | SlowKeys() if (
                not 0 <= step.seconds <= LONGEST_WAIT
            ):
                raise InputError(
                    f"a wait must be from 0 to {LONGEST_WAIT} seconds, not {step.seconds}"
                )
            case Early(Speaker() as speaker):
                return replace(self._answering(speaker), ahead=Follower(step, self._prompts))
            case Early() | TalkOver(Early()):
                raise InputError("Early takes a Speaker, and is a step of its own")
            case TalkOver(Speaker() as speaker):
                return replace(step, move=lambda _: speaker.say())
            case TalkOver():
                return replace(step, move=self._move(step.move))
            case HangUp():
                return None
            case type():
                raise InputError(f"{step.__name__} is a class: write {step.__name__}(...)")
        if not (step is None or callable(step) or isinstance(step, _AS_THEY_ARE)):
            raise InputError(f"{step!r:.40} is not a step, such as '007#', a Speaker or a Path")
        return step

    def _answering(self, speaker: Speaker) -> AtEveryTone:
        return AtEveryTone(
            lambda heard: speaker.say(prompted_digits(heard, self._prompts)),
            lambda heard: stopped_asking(heard, self._prompts),
        )


def _checked(line: LineModel) -> LineModel:
    """Check the line now, or a mistake in it would be logged as a fault of the service."""
    if not isinstance(line, LineModel):
        raise InputError(
            f"line must be a LineModel, such as LineModel.random(rng), not {line!r:.40}"
        )
    if line.codec not in get_args(Codec):
        raise InputError(f"codec must be one of {', '.join(get_args(Codec))}, not {line.codec!r}")
    try:
        line.background_sound(0, 0)
    except AudioError as error:
        raise InputError(f"the background {error}") from None
    return line


class _Seeded(Circumstances):
    def __init__(self, seed: int, *, requires_digits: bool) -> None:
        self._random, self.requires_digits = Random(seed), requires_digits

    def draw_digits(self) -> str:
        return draw_digits(self._random)

    def draw_enrolment(self) -> tuple[str, ...]:
        return draw_enrolment(self._random)
