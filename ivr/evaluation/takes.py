"""Speakers' takes as each engine hears them: from a corpus, kept calls or stored templates."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from voiceline.dsp.engines import AnyEngine, engine_named, is_engine
from voiceline.dsp.takes.reuse import Heard, is_reused
from voiceline.dsp.takes.take import Take
from voiceline.ivr.errors import FaultError, InputError
from voiceline.ivr.evaluation.corpus import read_corpus, read_strings
from voiceline.ivr.evaluation.panel import TrialTake, trial_take
from voiceline.ivr.home import Home
from voiceline.ivr.replay.takes import Said, kept_takes
from voiceline.ivr.verification.engines import engine_for, engines_for
from voiceline.ivr.verification.sources import Reader, samples_of
from voiceline.ivr.verification.templates import readable
from voiceline.store import calls, recordings
from voiceline.store.templates import voiceprints

Progress = Callable[[int, int], None]
Recording = TypeVar("Recording")

MOST_STORED = 1000
"""The newest customers of each engine, which bounds the memory that their templates take."""

KEPT_CALLS, STORED = "kept calls", "stored customers"
"""What a report gives as its source, in place of a corpus."""

_TEMPLATES = (
    "These are the takes that templates keep, from enrolment or confidently accepted since. They "
    "are the owners' best, and often from one call, so real callers will be rejected more often. "
    "Templates keep no unusable takes, so this does not show how often a take is too noisy or too "
    "short. The strangers are other customers, and their figures are a fair guide."
)
_CALLS = (
    "These are kept calls that the service accepted, each taken to be by the customer claimed. "
    "Owners whom it turned away are missing, so real callers will be rejected more often, and the "
    "engine that took the calls has an advantage. The strangers are other customers, and their "
    "figures are a fair guide."
)


Speakers = dict[str, list[TrialTake]]


@dataclass
class Material:
    source: str
    engines: Sequence[AnyEngine]

    by_engine: dict[str, Speakers]
    """By the name of each of those that had anything to hear."""

    cautions: list[str] = field(default_factory=list)
    """What a reader must know about these takes."""

    def judging(self, factor: str) -> list[AnyEngine]:
        """The engines that heard this factor."""
        return [e for e in self.engines if e.factor == factor and e.name in self.by_engine]


def from_corpus(
    path: Path, engines: Sequence[AnyEngine], progress: Progress, reader: Reader = samples_of
) -> Material:
    folder = path if path.is_dir() else path.parent

    def read(file: Path, digits: str = "") -> list[tuple[str, Said]]:
        name = file.relative_to(folder) if file.is_relative_to(folder) else file
        return [(_text(name), Said(reader(file), digits))]

    corpus = {_text(speaker): files for speaker, files in read_corpus(path).items()}
    strings = read_strings(path)
    material = Material(_text(path), engines, {})
    if corpus or not strings:
        _hear(material, "phrase", corpus, read, progress)
    if strings:
        _hear(material, "digits", strings, lambda row: read(*row), progress)
    return material


def from_calls(home: Home, engines: Sequence[str], progress: Progress) -> Material:
    """Only accepted calls, since nobody knows who made the others."""
    kept = defaultdict(list)
    with home.store.reading() as tx:
        for serial, wav in recordings.each(tx):
            verdict = calls.at_serial(tx, serial)
            if verdict and verdict.accepted and verdict.customer:
                kept[verdict.customer].append(wav)
    if not kept:
        raise InputError("no accepted call has been kept: set record_calls, or use --stored")

    def read(wav: bytes) -> list[tuple[str, Said]]:
        serial, takes = kept_takes(wav)
        phrases = (said for said in takes if not said.digits)
        return [(f"call {serial} take {n}", said) for n, said in enumerate(phrases, 1)]

    material = Material(KEPT_CALLS, engines_for(home.settings, engines), {}, [_CALLS])
    _hear(material, "phrase", kept, read, progress)
    return material


def from_templates(home: Home, names: Sequence[str]) -> Material:
    """The store keeps no audio, so each engine can be measured only on its own customers."""
    with home.store.reading() as tx:
        names = names or sorted(voiceprints.engines(tx))
        try:
            engines = {name: engine_for(home.settings, name) for name in names if is_engine(name)}
        except FaultError as error:
            usable = (n for n in names if is_engine(n) and not engine_named(n).needs_model)
            if not (others := [f"--engine {name}" for name in usable]):
                raise
            advice = f"To measure only the other customers, add {' '.join(others)}"
            raise FaultError(f"{error}. {advice}") from None
        stored = {
            name: readable(engines[name], voiceprints.newest(tx, name, MOST_STORED))
            if name in engines
            else {}
            for name in names
        }
    if not stored:
        raise InputError("no customer is enrolled")
    by_engine = {}
    for engine, templates in stored.items():
        if not templates:
            raise InputError(f"no customer is enrolled with {engine}, and templates keep no audio")
        kept = {customer: engines[engine].kept_takes(t) for customer, t in templates.items()}
        if not any(kept.values()):
            raise InputError(f"the templates of {engine} keep no takes: name a corpus")
        by_engine[engine] = {
            customer: [TrialTake(f"{customer} take {n}", take) for n, take in enumerate(takes, 1)]
            for customer, takes in sorted(kept.items())
        }
    return Material(STORED, [*engines.values()], by_engine, [_TEMPLATES])


def _hear(
    material: Material,
    factor: str,
    corpus: Mapping[str, Sequence[Recording]],
    read: Callable[[Recording], Iterable[tuple[str, Said]]],
    progress: Progress,
) -> None:
    """Analyse every take but copies, through which an engine could be tested on its design set."""
    engines = [engine for engine in material.engines if engine.factor == factor]

    def analysed(name: str, said: Said) -> tuple[bytes, list[TrialTake]]:
        take = Take(said.samples)
        return Heard(take).fingerprint, [trial_take(e, take, said.digits, name) for e in engines]

    def hear(speaker: str) -> list[tuple[bytes, list[TrialTake]]]:
        return [analysed(*named) for recording in corpus[speaker] for named in read(recording)]

    material.by_engine |= {engine.name: {} for engine in engines}
    copies = []
    owners: dict[bytes, str] = {}
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for done, (speaker, heard) in enumerate(zip(corpus, pool.map(hear, corpus), strict=True)):
            prints: list[bytes] = []
            for heard_as, takes in heard:
                owner = owners.setdefault(heard_as, speaker)
                if owner != speaker and not takes[0].flaw:
                    raise InputError(f"{takes[0].name} is given to both {owner} and {speaker}")
                if is_reused(heard_as, prints):
                    copies.append(takes[0].name)
                    continue
                prints.append(heard_as)
                for engine, take in zip(engines, takes, strict=True):
                    material.by_engine[engine.name].setdefault(speaker, []).append(take)
            progress(done + 1, len(corpus))
    if copies:
        material.cautions.append(f"Left out as copies of earlier takes: {some(copies)}.")


def some(names: Sequence[str], most: int = 5) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")


def _text(name: Path | str) -> str:
    """A file's name may hold bytes that are not text, which no report could be saved with."""
    return os.fsencode(name).decode(errors="backslashreplace")
