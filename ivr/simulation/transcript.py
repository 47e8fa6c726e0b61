"""A call as lines of text."""

from typing import Literal, NamedTuple

from voiceline.dsp.audio import RATE
from voiceline.ivr.calls.call import Call
from voiceline.ivr.dialogue import Pressed, Record, Spoke
from voiceline.ivr.outcome import Outcome


class Remark(NamedTuple):
    who: Literal["service", "caller", "verifier"]
    text: str


class Transcript:
    def __init__(self) -> None:
        self.remarks: list[Remark] = []
        self._keys = ""

    def watch(self, call: Call) -> None:
        if call.ended:
            return
        match call.event:
            case Pressed(key):
                self._keys += key
                if call.dialogue.digits:
                    return
            case Spoke(samples):
                self._add("caller", f"(speaks: a take of {len(samples) / RATE:.1f} s)")
            case Outcome(decision, reason, float(score), float(threshold)):
                self._add("verifier", f"{decision}: score {score:.1f}, threshold {threshold:.1f}")
            case Outcome("retry", reason):
                self._add("verifier", f"retry: {reason.replace('_', ' ')}")
        if self._keys:
            self._add("caller", f"(keys {self._keys})")
            self._keys = ""
        if call.caption:
            tone = " (tone)" if isinstance(call.dialogue.step.then, Record) else ""
            self._add("service", call.caption + tone)

    def _add(self, who: Literal["service", "caller", "verifier"], text: str) -> None:
        self.remarks.append(Remark(who, text))
