"""The telephone side of an emulated modem: one call, a frame at a time. Without I/O."""

from dataclasses import dataclass, field

import numpy as np

from voiceline.dsp.audio import FRAME, RATE, Samples, silence
from voiceline.dsp.signalling.dtmf import KeyDecoder
from voiceline.dsp.signalling.tones import tone
from voiceline.hardware.simulation.caller import AUDIBLE, Caller
from voiceline.hardware.simulation.modem.choices import Fault, Keys, Sign
from voiceline.hardware.simulation.modem.firmware import Firmware

SECOND = RATE // FRAME
RING_CYCLE = 3 * SECOND
KEY_REPEAT = 3  # frames; a real modem takes 70 ms

_QUIET = silence(FRAME / RATE)
_EVENTS = {
    Sign.BUSY_EVENT: "b",
    Sign.DIAL_EVENT: "d",
    Sign.LOOP_BREAK: "l",
    Sign.REVERSAL: "L",
    Sign.SILENCE_EVENT: "s",
}
_TONES = {
    Sign.BUSY_TONE: np.concatenate([tone(480, 0.5, -24) + tone(620, 0.5, -24), silence(0.5)]),
    Sign.DIAL_TONE: tone(350, 1, -13) + tone(440, 1, -13),
}


@dataclass
class Scenario:
    """A call to place, and afterwards how it went."""

    caller: Caller
    number: str | None = "5550100"
    rings: int = 10
    keys: Keys = Keys.BOTH
    sign: Sign = Sign.BUSY_EVENT
    fault: Fault | None = None
    fault_at: float = 9.0
    """Seconds after the answer, for a fault that strikes once."""

    busy: tuple[str, ...] = ()
    """The extensions to which a transfer would fail."""

    flash: tuple[float, float] = (0.3, 0.9)
    """Seconds. The exchange passes over a shorter flash, and takes a longer one for a hang-up."""

    transferred_to: str | None = field(default=None, init=False)
    heard: list[Samples] = field(default_factory=list, init=False, repr=False)
    """Each frame that reached the caller."""

    @property
    def seconds(self) -> float:
        """How long the modem was off hook: zero if it never answered."""
        return len(self.heard) / SECOND


class Exchange:
    def __init__(self, scenario: Scenario, modem: Firmware) -> None:
        self.scenario = scenario
        self.over = False
        self._modem = modem
        self._ringing_for = self._gone_for = self._held_for = 0  # frames
        self._decoder = KeyDecoder()
        self._held: str | None = None
        self._extension: str | None = None  # as dialled so far, while the caller is on hold

    def step(self, played: Samples | None) -> Samples:
        """Pass one frame of time, and give what the modem hears in it."""
        self._take_dialling()
        if not self._modem.off_hook:
            self.scenario.transferred_to = self._extension
            self.over = bool(self.scenario.heard) or self._ring()
            return _QUIET
        if self._extension is not None:
            if self._extension in self.scenario.busy and self._modem.mode == "record":
                self._modem.signal("b")
            return _QUIET
        self.scenario.heard.append(heard := _QUIET if played is None else played)
        if self.scenario.caller.gone:
            return self._after_hang_up()
        spoken = self.scenario.caller.exchange(heard)
        if self.scenario.keys is not Keys.TONES:
            self._report_keys(spoken)
        return _QUIET if self._held and self.scenario.keys is Keys.EVENTS else spoken

    def _take_dialling(self) -> None:
        dialled, self._modem.dialled = self._modem.dialled, []
        shortest, longest = self.scenario.flash
        for key, seconds in dialled:
            if key != "!":
                self._extension = None if self._extension is None else self._extension + key
            elif seconds > longest:
                self.scenario.caller.gone, self._extension = True, None
            elif seconds >= shortest:
                self._extension = "" if self._extension is None else None

    def _ring(self) -> bool:
        """Say whether the caller has given up."""
        modem, number = self._modem, self.scenario.number
        cycle, phase = divmod(self._ringing_for, RING_CYCLE)
        self._ringing_for += 1
        if cycle >= self.scenario.rings:
            return True
        if phase == 0 and modem.voice and modem.dialect.rings_as_event:
            modem.signal("R")
        elif phase == 0:
            modem.say("RING")
        elif (cycle, phase) == (0, RING_CYCLE // 2) and number and modem.caller_id:
            tags = {"DATE": "0321", "TIME": "1405", "NMBR": number, "NAME": "EMULATED CALLER"}
            modem.say(*(modem.dialect.tag.format(*tag) for tag in tags.items()))
        return False

    def _report_keys(self, spoken: Samples) -> None:
        brackets = self._modem.dialect.brackets_keys
        if self._held:
            self._held_for += 1
            if spoken.std() < AUDIBLE:
                self._held = None
                self._modem.signal("~" * brackets)
            elif brackets and self._held_for % KEY_REPEAT == 1:
                self._modem.signal(self._held)
        for press in self._decoder.feed(spoken):
            self._held, self._held_for = press.key, 0
            self._modem.signal("/" * brackets + press.key)

    def _after_hang_up(self) -> Samples:
        sign, start = self.scenario.sign, self._gone_for % SECOND * FRAME
        if not self._gone_for:
            self._modem.signal(_EVENTS.get(sign, ""))
        self._gone_for += 1
        return _TONES[sign][start : start + FRAME] if sign in _TONES else _QUIET
