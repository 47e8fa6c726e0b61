"""Recordings of the demo's owner, with which to try `enrol` and `verify`."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from voiceline.dsp.audio import Samples, silence
from voiceline.dsp.files import read_comment, write_audio
from voiceline.dsp.simulation.linemodel import LineModel
from voiceline.ivr.errors import InputError
from voiceline.ivr.simulation.speaker import Speaker
from voiceline.ivr.verification.digits import checked_digits

PHRASES = "one", "two", "three"
STRINGS = {"a": "38160", "b": "72945", "c": "50817", "d": "49263", "e": "61592", "f": "07438"}

CLAIMS = 5
"""One for each take of the phrase that the enrolment leaves."""

_MARK = "voiceline demo, claim "
"""Begins each file's comment, so that no other file is written over."""


def write_recordings(folder: Path, digits: str | None = None) -> list[Path]:
    """Those of an enrolment or, with the `digits` of a challenge, those of the next claim."""
    claims = _claims_in(folder / "phrase.wav") if digits is not None else 0
    if claims >= CLAIMS:
        raise InputError(
            f"the demo's owner has made all their {CLAIMS} claims, and another would be refused as"
            " a recording: start again with a new folder and a new home"
        )
    takes = {folder / f"{name}.wav": take for name, take in _takes(digits, claims)}
    for path in takes:
        if path.exists() and not read_comment(path).startswith(_MARK):
            raise InputError(f"{path} is not the demo's, so it must stay: name another folder")
    folder.mkdir(parents=True, exist_ok=True)
    for seed, (path, take) in enumerate(takes.items()):
        padded = np.concatenate([silence(0.4), take, silence(0.4)])
        heard = LineModel().carry(padded, np.random.default_rng([seed, len(take)]))
        write_audio(path, heard, f"{_MARK}{claims + 1}")
    return list(takes)


def _takes(digits: str | None, claims: int) -> Iterator[tuple[str, Samples]]:
    owner = Speaker.synthetic("owner")
    enrolment = [(name, owner.say(STRINGS.get(name, ""))) for name in (*PHRASES, *STRINGS)]
    if digits is None:
        yield from enrolment
    else:
        owner = owner.afresh(skip=claims)  # since a take that has been heard is refused
        yield from [("phrase", owner.say()), ("answer", owner.say(checked_digits(digits)))]


def _claims_in(path: Path) -> int:
    count = read_comment(path).removeprefix(_MARK)
    return int(count) if count.isdecimal() else 0
