"""Speech for tests, as 8 kHz samples."""

from functools import cache
from pathlib import Path
from string import digits as ALL_DIGITS  # noqa: N812

import numpy as np

from scripts.rigs.needs import need_digits, need_speech
from voiceline import Speaker
from voiceline.dsp.audio import RATE, Audio, silence
from voiceline.dsp.files import read_audio, write_audio
from voiceline.dsp.simulation.linemodel import LineModel
from voiceline.ivr.dialogue.table import ENROLMENT_TAKES, TRIES
from voiceline.ivr.simulation.digits import prompted_digits
from voiceline.ivr.simulation.synthetic import phrase_takes

ENROLMENT_DIGITS = "38160", "72945", "50817", "49263", "61592", "07438"
PIN = "83914"

CLEAR_SPEAKER = 1
"""A real speaker who passes with a wide margin, whichever digits are drawn."""


@cache
def synthetic(role):
    """The demo's voices, which need no corpus: 8 takes of "owner", or 2 of "stranger"."""
    return phrase_takes(role)


@cache
def real(speaker, phrase="arabic/a"):
    """Ten or more takes by a real speaker, numbered from 1, at a telephone's usual level."""
    return _levelled((need_speech() / "phrases" / phrase).glob(f"s{speaker:02}-*"))


@cache
def real_words(speaker):
    """Ten takes of each digit, by the speaker of the Arabic phrases who has this number."""
    folder = need_digits() / "words/arabic"
    return {digit: _levelled(folder.glob(f"s{speaker:02}-{digit}-*")) for digit in ALL_DIGITS}


class Person(Speaker):
    """A `Speaker` who may be one of the real ones, and can act as a recording of themselves."""

    @classmethod
    def real(cls, speaker, phrase="arabic/a"):
        return cls(real(speaker, phrase), real_words(speaker))

    def play_back(self, digits=""):
        """As recordings of them would answer: in takes never heard before, but of other digits."""
        return self.say(digits[::-1])

    def enrol(self, verifier, customer, **options):
        """From files."""
        takes = [audio(self.say()) for _ in range(5)]
        digits = {string: audio(self.say(string)) for string in ENROLMENT_DIGITS}
        verifier.enrol(customer, takes, digits=digits, **options)


def by_ear(say, tones=20, prompts=None):
    """Moves for a `Caller`, who answers each tone with `say(digits that were asked for)`."""
    return [lambda prompt: say(prompted_digits(prompt, prompts))] * tones


def enrolling(say, prompts=None):
    """The moves that follow consent under the default settings: the takes, and the PIN twice."""
    takes = by_ear(say, ENROLMENT_TAKES + len(ENROLMENT_DIGITS), prompts)
    return [*takes, f"{PIN}#", f"{PIN}#"]


def claiming(say, prompts=None):
    """The moves that follow the ID under the default settings, for both tries."""
    return [*by_ear(say, 2, prompts), f"{PIN}#"] * TRIES


def audio(take, seed=0):
    """A take as a good line would deliver it, with some quiet on either side."""
    padded = np.concatenate([silence(0.4), take, silence(0.4)])
    return Audio(LineModel().carry(padded, np.random.default_rng([seed, len(take)])), RATE)


def saved(path: Path, take):
    write_audio(path, audio(take).samples)
    return path


def _levelled(paths):
    takes = (read_audio(path).at() for path in sorted(paths))
    return [take * np.float32(0.05 / take.std()) for take in takes]
