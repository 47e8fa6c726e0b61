"""The one listener of a call. It hears keys and speech whenever they come, by the sound alone."""

from collections.abc import Callable

from voiceline.dsp.audio import RATE, Samples
from voiceline.dsp.takes.answers import Expected
from voiceline.dsp.takes.recorder import Cut, Recorder
from voiceline.ivr.calls.keypad import Keypad
from voiceline.ivr.dialogue.machine import HELP_KEY
from voiceline.ivr.dialogue.messages import (
    AwaitKey,
    Event,
    KeyedInstead,
    Pressed,
    Record,
    Spoke,
    TimedOut,
)
from voiceline.ivr.outcome import Reason

_ALONE = 2 * RATE  # after a 0, for it to be a call for help and not the start of a number
_LAST_SOUND = RATE // 5  # a PIN may begin this long before the speech seems to end


class Listener:
    def __init__(self, *, duplex: bool) -> None:
        self.take_began = 0
        """The sample at which the latest take did."""

        self._duplex = duplex
        self._keypad, self._recorder = Keypad(), Recorder()
        self._request: AwaitKey | Record | None = None
        self._heeds: Callable[[Event], bool] = bool
        self._prompt: Samples | None = None
        self._quiet_since: int | None = None  # None while the service is playing
        self._tone_until = 0
        self._cut: Cut | None = None

    @property
    def now(self) -> int:
        """Samples heard, which are the call's clock."""
        return self._recorder.now

    @property
    def is_interrupted(self) -> bool:
        """Whether the caller is saying the phrase over its prompt. Digits must be heard out."""
        if not (self._recorder.is_answering and self._quiet_since is None and self._may_hush):
            return False
        return isinstance(self._request, Record) and not self._request.digits

    def hear(self, samples: Samples) -> None:
        for press in self._keypad.hear(samples):
            self._recorder.note_key(press.at)
        self._cut = self._recorder.hear(samples) or self._cut

    def hear_key(self, key: str) -> None:
        if self._keypad.report(key):
            self._recorder.note_key(self.now)

    def note_prompt(self, samples: Samples) -> None:
        self._quiet_since = None
        if self._duplex:
            self._recorder.note_prompt(samples)
        else:
            self._prompt = samples

    def note_end_tone(self, samples: Samples) -> None:
        """It hides how long the judging took, so nothing may cut it short."""
        self._quiet_since, self._tone_until = None, self.now + self._duplex * len(samples)

    def note_hush(self) -> None:
        self._prompt = None
        self._recorder.note_hush()

    def note_quiet(self) -> None:
        """All that the service had to play has gone out."""
        if self._prompt is not None:
            self._recorder.note_prompt(self._prompt, is_over=True)
        self._prompt, self._quiet_since = None, self.now
        self._recorder.note_prompt_over()

    def expect(
        self, request: AwaitKey | Record, heeds: Callable[[Event], bool], phrase: float | None
    ) -> None:
        """`phrase` is how many seconds the phrase takes to say, if that is known."""
        self._request, self._heeds, self._cut = request, heeds, None
        self._recorder.cancel()
        if isinstance(request, Record):
            seconds = phrase or Expected().seconds
            self._recorder.expect(Expected(len(request.digits), seconds, request.is_patient))
        if self._quiet_since is not None:
            self.note_quiet()

    def event(self) -> Event | None:
        """What the caller has done that the dialogue heeds, if anything yet."""
        if not self._may_hush:
            return None
        if isinstance(request := self._request, Record):
            return self._while_recording(request) if self._cut or self._keypad.presses else None
        if pressed := self._next_key():
            return pressed
        if request and self._quiet_since is not None:
            return TimedOut() if self.now - self._quiet_since >= request.seconds * RATE else None
        return None

    @property
    def _may_hush(self) -> bool:
        return self.now >= self._tone_until

    def _next_key(self) -> Pressed | None:
        while self._keypad.presses:
            if self._heeds(pressed := Pressed(self._keypad.presses.popleft().key)):
                return pressed
        return None

    def _while_recording(self, request: Record) -> Event | None:
        """Keys wait for the question that they answer, unless they are meant for this one."""
        keypad, cut = self._keypad, self._cut
        if request.after_unfinished_id and (pressed := self._next_key()):
            return pressed
        keys = keypad.waiting.lstrip("#")
        alone = keys == HELP_KEY and self.now - keypad.presses[-1].at > _ALONE
        if (alone or keys == f"{HELP_KEY}#") and self._heeds(Pressed(HELP_KEY)):
            return Pressed(HELP_KEY)
        instead = keys.rstrip("#").endswith(request.digits) and not self._recorder.is_answering
        if request.digits and (instead or (keys and cut and cut.spoken_until is None)):
            keypad.presses.clear()
            return KeyedInstead()
        if not cut:
            return None
        until = self.now if cut.spoken_until is None else cut.spoken_until - _LAST_SOUND
        keypad.drop_strays(until, request.digits)
        self.take_began = cut.at
        return Spoke(cut.samples, Reason(cut.doubt) if cut.doubt else None)
