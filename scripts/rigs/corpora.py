"""Corpora of speech, read from the folders that hold them. scripts/fit/README.md credits each."""

import csv
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Literal

from scripts.rigs import conditions, strings
from voiceline.dsp.files import AudioError, read_audio
from voiceline.dsp.takes.take import Take

MOODS = "NEU", "SAD", "DIS", "HAP", "FEA", "ANG"
"""CREMA-D's, from calm to roused."""

DIGIT_NAMES = "zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"
TESTED_ACTORS = 5  # every fifth


@dataclass
class Corpus:
    name: str

    kind: Literal["words", "digits", "phrases", "moods", "calls"]
    """Words and digits are single. Moods are phrases that are acted, and calls were telephoned."""

    said: dict = field(default_factory=lambda: defaultdict(lambda: defaultdict(list)))
    """said[text][speaker] lists the takes, at 8 kHz. A speaker is named as "words/0a2b400e"."""

    sexes: dict = field(default_factory=dict)

    def add(self, text, speaker, samples, sex=""):
        self.said[text][f"{self.name}/{speaker}"].append(samples)
        self.sexes[f"{self.name}/{speaker}"] = sex.lower()


def read_corpora(folders, part="fit"):
    """The part is "fit" or "test". With no folder, the corpora are those of ../shared."""
    if not folders and not conditions.SPEECH.is_dir():
        raise SystemExit("with no ../shared, name the folders of Speech Commands and CREMA-D")
    if not folders:
        return shared(part)
    corpora = []
    for folder in map(Path, folders):
        corpora += (found := _published(folder, part))
        if not found[0].said:
            raise SystemExit(f"{folder} holds no speech by the speakers who are kept to {part} on")
    return corpora


def _published(folder, part):
    if not folder.is_dir():
        raise SystemExit(f"there is no folder {folder}")
    if (folder / "testing_list.txt").exists():
        return speech_commands(folder, part)
    if (folder / "VideoDemographics.csv").exists():
        return [crema_d(folder, part)]
    raise SystemExit(
        f"{folder} is neither Speech Commands, which has testing_list.txt,"
        " nor CREMA-D, which has VideoDemographics.csv"
    )


def speech_commands(folder, part):
    """Its files are WORD/SPEAKER_nohash_TAKE.wav."""
    listed = (folder / "testing_list.txt").read_text().split()
    tested = {Path(name).name.split("_")[0] for name in listed}
    words, digits = Corpus("words", "words"), Corpus("words", "digits")
    for path in sorted(folder.glob("*/*_nohash_*.wav")):
        word, speaker = path.parent.name, path.name.split("_")[0]
        if (speaker in tested) == (part == "test") and len(samples := _speech_in(path)):
            words.add(word, speaker, samples)
            if word in DIGIT_NAMES:
                digits.add(str(DIGIT_NAMES.index(word)), speaker, samples)
    return [words, digits]


def crema_d(folder, part):
    """Its files are AudioWAV/ACTOR_SENTENCE_MOOD_LEVEL.wav. One sentence has several levels."""
    sexes = {row["ActorID"]: row["Sex"] for row in _rows(folder / "VideoDemographics.csv")}
    names = [path.stem.split("_") for path in sorted(folder.glob("AudioWAV/*.wav"))]
    corpus = Corpus("sentences", "moods")
    for actor, text, mood, level in sorted(names, key=lambda name: MOODS.index(name[2])):
        if actor not in sexes:
            raise SystemExit(f"{folder / 'VideoDemographics.csv'} lacks the actor {actor}")
        if level == "XX" and (int(actor) % TESTED_ACTORS == 0) == (part == "test"):
            samples = _speech_in(folder / f"AudioWAV/{actor}_{text}_{mood}_{level}.wav")
            if len(samples):
                corpus.add(text, actor, samples, sexes[actor])
    return corpus


def shared(part):
    """All the speakers of ../shared/speech and ../shared/digits/words are for fitting."""
    found = [listed_corpus("words", "words", part), listed_corpus("sentences", "moods", part)]
    if part == "test":
        return found
    for name, phrases in groupby(conditions.PHRASES, conditions.corpus_of):
        found.append(Corpus(name, "phrases", {p: conditions.spoken(p) for p in phrases}))
    calls = {"calls": conditions.spoken("calls")}
    found.append(Corpus("calls", "calls", calls, conditions.sex_of_callers()))
    arabic = {s: own for s, own in strings.words().items() if conditions.corpus_of(s) == "arabic"}
    by_digit = {digit: {s: own[digit] for s, own in arabic.items()} for digit in "0123456789"}
    return [*found, Corpus("arabic", "digits", by_digit)]


def listed_corpus(name, kind, part):
    """One file for each speaker, and a list of the clips in it."""
    folder, corpus = conditions.SPEECH.parent / "voices", Corpus(name, kind)
    rows = (row for row in _rows(folder / f"{name}.csv") if part in ("all", row["part"]))
    for speaker, own in groupby(rows, lambda row: row["speaker"]):
        samples = read_audio(folder / name / f"{speaker}.flac", max_seconds=600).at()
        for row in sorted(own, key=lambda row: MOODS.index(row["take"]) if kind == "moods" else 0):
            clip = samples[int(row["start"]) : int(row["end"])]
            corpus.add(row["text"], speaker, clip, row["sex"])
    return corpus


def _speech_in(path):
    try:
        take = Take(read_audio(path).at())
    except AudioError:
        advice = "Delete it, or run `git lfs pull` if the folder is a clone"
        raise SystemExit(f"{path} is not a recording that can be read. {advice}") from None
    return take.samples[take.speech.span].copy()


def _rows(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))
