"""Owners with the habits of real callers, who must get in at the first try on every line."""

from dataclasses import dataclass, field

import numpy as np

from scripts.rigs.voices import PIN, Person
from voiceline import Early, Habits, LineModel, Simulator, SlowKeys, recent_alerts
from voiceline.dsp.audio import FRAME
from voiceline.dsp.signalling.tones import START_HZ, is_pitch
from voiceline.dsp.takes.utterances import runs
from voiceline.hardware.simulation.caller import AUDIBLE, TONE_FRAMES
from voiceline.ivr.settings import changed
from voiceline.store import calls

LATE_ECHO = LineModel(echo_db=12, echo_ms=900)


@dataclass(frozen=True)
class Owner:
    id: str
    tones: int
    """The start tones that they hear: one for each question that they do not cut short."""

    habits: dict = field(default_factory=dict)
    early: float = 0
    id_pause: float = 0
    line: LineModel = field(default_factory=LineModel)

    def steps(self, voice):
        speaker = Habits(voice, **self.habits)
        pin = [] if speaker.pin_ahead else [f"{PIN}#"]
        answers = Early(speaker, self.early) if self.early else speaker
        return [SlowKeys(f"{self.id}#", self.id_pause), answers, *pin]


HASTY = Owner("1001", 1, {"pin_ahead": PIN}, early=2.5)
HESITANT = Owner("1002", 2, {"filler": 0.5, "pause": 1.2}, early=0.5, id_pause=3.5)
MUDDLED = Owner("1003", 3, {"twice": True, "key_digits": True, "start_over": 2}, line=LATE_ECHO)
OWNERS = HASTY, HESITANT, MUDDLED


def enrolled(home, owners=OWNERS):
    """The voice of each owner, who is now a customer with digits and a PIN."""
    home.settings = changed(home.settings, voice_alerts=False)  # since they share one voice
    voices = {owner.id: Person.synthetic("owner") for owner in owners}
    with Simulator(home) as simulator:
        for id, voice in voices.items():
            simulator.enrol(id, voice, pin=PIN)
    return voices


def callers(home, owners=OWNERS):
    """A `Caller` for each owner, who is now a customer."""
    voices = enrolled(home, owners)
    with Simulator(home) as simulator:
        return [simulator.caller(owner.steps(voices[owner.id]), owner.line) for owner in owners]


def tones_heard(caller):
    heard = caller.sides[:, 1]
    frames = heard[: len(heard) // FRAME * FRAME].reshape(-1, FRAME)
    in_tone = np.array([frame.std() > AUDIBLE and is_pitch(frame, START_HZ) for frame in frames])
    return sum(stop - first >= TONE_FRAMES for first, stop in runs(in_tone))


def all_got_in(home, tones, owners=OWNERS):
    """At the first try. `tones` is how many each of them heard."""
    with home.store.reading() as tx:
        logged = sorted((v.customer, v.reason, v.takes, v.factors) for v in calls.search(tx))
    assert logged == [(owner.id, "match", 1, ("phrase", "digits", "pin")) for owner in owners]
    assert list(tones) == [owner.tones for owner in owners]
    assert recent_alerts(home) == []
