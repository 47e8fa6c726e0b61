"""Sets of trials: built here from the corpora, or read from folders that another program built."""

import csv
from collections import defaultdict
from functools import cache
from typing import NamedTuple

import numpy as np

from scripts.rigs.conditions import field, quiet, spoken
from scripts.rigs.corpora import MOODS
from scripts.rigs.strings import Talker, seeded
from voiceline.dsp.files import read_audio

PHRASE = "left", "right", "up", "down"
MOST_SPEAKERS, MOST_TESTS = 100, 5
CORPORA = {"crowd": "words", "moods": "sentences", "calls": "calls"}
"""Of the sets that are read. Other folds are named after their corpus."""


class Said(NamedTuple):
    digits: str
    """Those that were asked for, if any."""

    samples: np.ndarray


class Fold(NamedTuple):
    """One installation."""

    corpus: str
    enrolments: dict[str, list[Said]]

    trials: list[tuple[str, str, str, Said]]
    """The customer, the caller, and the kind: "genuine", "stranger" or some kind of wrong words."""


def built_from(corpora):
    """The folds of each set that these corpora allow."""
    sets = defaultdict(list)
    for corpus in corpora:
        for name, enrolling, line, said in _groups(corpus):
            sets[name] += _halves(corpus.name, _carried(name, said, enrolling, line), enrolling)
    return {name: folds for name, folds in sets.items() if folds}


def _groups(corpus):
    """The set, the takes in an enrolment, the kind of line, and each speaker's takes."""
    if corpus.kind == "words":
        yield "crowd", 3, field, joined_takes(corpus, PHRASE)
    elif corpus.kind == "digits":
        yield "spliced", 6, field, dict(_strings(corpus))
    for said in corpus.said.values():
        if corpus.kind == "phrases":
            yield from (("quiet", 5, quiet, said), ("field", 5, field, said))
        for sex in sorted({*corpus.sexes.values()}):
            alike = {s: takes for s, takes in said.items() if corpus.sexes[s] == sex}
            if corpus.kind == "moods":
                yield "moods", 3, field, {s: t for s, t in alike.items() if len(t) == len(MOODS)}
            elif corpus.kind == "calls":
                yield "calls", 1, None, alike


def joined_takes(corpus, words):
    """The takes of each speaker who says all of these words, joined in this order."""
    return {
        speaker: [*map(np.concatenate, zip(*own, strict=False))]
        for speaker in corpus.said[words[0]]
        if all(own := [corpus.said[word].get(speaker) for word in words])
    }


def _strings(corpus):
    for speaker in corpus.said["0"]:
        own = {digit: corpus.said[digit].get(speaker, []) for digit in "0123456789"}
        if (count := min(map(len, own.values()))) > 3:
            talker = Talker(speaker, recordings=own)
            yield speaker, [*talker.strings(range(count), "close", seeded("strings", speaker))]


def _carried(name, said, enrolling, draw):
    """An enrolment shares a line, and each later take has its own."""
    heard = {}
    for speaker in sorted(said, key=lambda speaker: -len(said[speaker]))[:MOST_SPEAKERS]:
        rng, heard[speaker] = seeded(name, speaker, len(said[speaker][0])), []
        first = draw and draw(rng)
        for n, take in enumerate(said[speaker][: enrolling + MOST_TESTS]):
            digits, samples = take if isinstance(take, tuple) else ("", take)
            if draw:
                samples = (first if n < enrolling else draw(rng)).carry(samples, rng)
            heard[speaker].append(Said(digits, samples))
    return heard


def _halves(corpus, heard, enrolling):
    """Each half of those with enough takes enrols in turn, and all the rest are strangers."""
    able = sorted(speaker for speaker, takes in heard.items() if len(takes) > enrolling)
    for customers in (able[::2], able[1::2]) if len(able) > 1 else ():
        trials = [
            (customer, caller, "genuine" if caller == customer else "stranger", take)
            for customer in customers
            for caller, takes in heard.items()
            if caller == customer or caller not in customers
            for take in takes[enrolling:] or takes[-1:]
        ]
        yield Fold(corpus, {c: heard[c][:enrolling] for c in customers}, trials)


def read_set(folder):
    """Each fold is a folder with the lists enrol.csv and key.csv, as `voiceline score` has them."""

    def rows(fold, name):
        with (fold / name).open(newline="") as file:
            for row in csv.DictReader(file):
                path, customer = (fold / row["file"]).resolve(), f"{corpus(fold)}/{row['customer']}"
                yield customer, row.get("kind"), path, said(path, row.get("digits", ""))

    def corpus(fold):
        return CORPORA.get(folder.name, fold.name.split("-")[0])

    audio = cache(lambda path: read_audio(path).at())
    said, folds = cache(lambda path, digits: Said(digits, audio(path))), sorted(folder.iterdir())
    keys = [list(rows(fold, "key.csv")) for fold in folds]
    # The lists name no stranger. Most are customers in another fold, or called only once.
    calls = spoken("calls") if folder.name == "calls" else {}
    by_length = {len(own[0]): who for who, own in calls.items() if len(own) == 1}
    callers = {path: who for key in keys for who, kind, path, _ in key if kind == "genuine"}
    for fold, key in zip(folds, keys, strict=True):
        enrolments = defaultdict(list)
        for customer, _, _, take in rows(fold, "enrol.csv"):
            enrolments[customer].append(take)
        trials = [
            (c, callers.get(path) or by_length.get(len(take.samples), path.stem), kind, take)
            for c, kind, path, take in key
        ]
        yield Fold(corpus(fold), dict(enrolments), trials)
