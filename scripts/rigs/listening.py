"""Drives the recorder as a call does."""

import numpy as np

from voiceline.dsp.audio import FRAME, RATE
from voiceline.dsp.takes.answers import Expected
from voiceline.dsp.takes.recorder import Recorder

PHRASE, DIGITS = Expected(), Expected(digits=5)


def record(call, expected=PHRASE, prompt=None, size=FRAME):
    """The cut, and the second at which it was given. Any prompt is played as the call begins."""
    recorder, ready = Recorder(), 0 if prompt is None else len(prompt)
    if ready:
        recorder.note_prompt(prompt)
    recorder.expect(expected)
    for part in np.split(call, [ready]):
        for start in range(0, len(part), size):
            if cut := recorder.hear(part[start : start + size]):
                return cut, recorder.now / RATE
        recorder.note_prompt_over()
    raise ValueError("the call ended before the take did")
