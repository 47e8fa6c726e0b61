"""A call as lines of text."""

from typing import Literal, NamedTuple

from voiceline.dsp.audio import RATE
from voiceline.ivr.calls.call import Call
from voiceline.ivr.dialogue.machine import MASK
from voiceline.ivr.dialogue.messages import Cue, KeyedInstead, Pressed, Record, Reply, Spoke
from voiceline.store.calls import Verdict

Party = Literal["service", "caller", "verifier"]


class Remark(NamedTuple):
    seconds: float
    """Into the call: when a prompt began, or when keys or a take ended."""

    who: Party
    text: str


class Transcript:
    def __init__(self) -> None:
        self.remarks: list[Remark] = []
        self._keys = self._finding = ""
        self._seconds = 0.0

    def watch(self, call: Call) -> None:
        if call.ended:
            return
        self._seconds = call.heard / RATE
        match call.event:
            case Pressed(key):
                self._keys += MASK if call.dialogue.keyed.endswith(MASK) else key
                if call.dialogue.keyed:
                    return
            case Spoke(samples):
                self._add("caller", f"(speaks: a take of {len(samples) / RATE:.1f} s)")
            case KeyedInstead():
                self._add("caller", "(keys the digits)")
            case Reply(Cue.RETRY, advice) if advice:
                self._add("verifier", f"retry: {advice.meaning.lower()}")
            case Reply() if (finding := _finding(call.verdict)) != self._finding:
                self._finding = finding
                self._add("verifier", finding)
        if self._keys:
            self._add("caller", f"(keys {self._keys})")
            self._keys = ""
        if call.caption:
            tone = " (tone)" if isinstance(call.dialogue.step.then, Record) else ""
            self._add("service", call.caption + tone)

    def _add(self, who: Party, text: str) -> None:
        self.remarks.append(Remark(self._seconds, who, text))


def _finding(verdict: Verdict) -> str:
    if verdict.decision not in ("accept", "defer", "reject"):
        return ""
    words = f"{verdict.decision} ({verdict.reason.replace('_', ' ')})"
    if verdict.score is None:
        return words
    return f"{words}: score {verdict.score:.2f}, threshold {verdict.threshold:.2f}"
