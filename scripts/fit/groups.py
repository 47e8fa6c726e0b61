"""What the networks learn from: groups of people who say the same words over simulated lines."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from scripts.rigs.conditions import anywhere, faster, field, quiet
from scripts.rigs.manner import RealCall, real_call, real_line
from scripts.rigs.strings import Setting, seeded
from voiceline.dsp.engines.base import NoSpeechError
from voiceline.dsp.takes.take import Take

GROUPS = {"words": 180, "phrases": 30, "moods": 33, "calls": 16}
"""How many are drawn from a corpus of each kind."""

MOST, FEWEST, TESTS = 28, 8, 2
"""The people in a group, and the takes that each is tested on."""

LINES = {quiet: 0.12, field: 0.28, anywhere: 0.15, real_line: 0.2, real_call: 0.25}
AFTER_A_TELEPHONE = {quiet: 0.6, anywhere: 0.2, real_line: 0.2}
ENROLMENTS = 1, 2, 3, 3, 5, 5
ON_ONE_LINE, AT_A_KIOSK = 0.7, 0.1  # shares of groups

SETTINGS = (
    Setting("quiet", quiet, 0.96, 0.05),
    Setting("field", field),
    Setting("lilting", field, 1.07, 0.04),
    Setting("high", anywhere, 1.13, 0.02),
    Setting("low", anywhere, 0.87, 0.02),
    Setting("surrounded", field, 0.93, 0.04, surroundings=True),
    Setting("at work", field, 0.91, 0.04, surroundings=True, own_line=True),
    Setting("hurried", field, 1, 0.06, hurry=0.2),
    Setting("rushed", anywhere, 1.05, 0.06, surroundings=True, hurry=0.2),
    Setting("mobile", real_line, 1.1, 0.06, surroundings=True, own_line=True, hurry=0.2),
    Setting("landline", real_line, 0.92, 0.06, own_line=True, hurry=0.2),
    Setting("kiosk", real_line, 1.02, 0.06, own_line=True, hurry=0.2, shared=True),
    Setting("shop", field, 0.97, 0.06, surroundings=True, own_line=True, hurry=0.2, shared=True),
)
"""One for each group that says strings of digits."""


class Person(NamedTuple):
    name: str
    enrolment: list
    tests: list


class Group(NamedTuple):
    corpus: str
    kind: str
    words: set[str]
    people: list[Person]


def groups_of(corpus, analyse, share=1):
    """Of people who say one phrase. `analyse` turns a `Take` into an engine's features."""
    for n in range(max(round(share * GROUPS[corpus.kind]), 2)):
        words, people = _saying(corpus, n, analyse, seeded("group", corpus.name, corpus.kind, n))
        if sum(bool(person.enrolment) for person in people) >= FEWEST:
            yield Group(corpus.name, corpus.kind, set(words), people)


def saying_every_digit(corpus):
    """The takes of each digit, by each speaker who has enough to enrol and be tested."""
    own = {
        name: {digit: corpus.said[digit].get(name, []) for digit in "0123456789"}
        for name in corpus.said["0"]
    }
    return {name: takes for name, takes in own.items() if min(map(len, takes.values())) > 3}


def groups_saying_digits(corpus, analyse, share=1):
    """Each take is a pair: the digits, and their features."""
    own = saying_every_digit(corpus)
    for setting in SETTINGS[: max(round(share * len(SETTINGS)), 2)]:
        chosen, people = seeded(setting.name).permutation(list(own))[:MOST], []
        for name, *calls in setting.render(6, {name: own[name] for name in chosen}):
            with suppress(NoSpeechError):
                heard = ([(d, analyse(Take(said))) for d, said in call] for call in calls)
                people.append(Person(name, *heard))
        yield Group(corpus.name, corpus.kind, set(corpus.said), people)


def takes_of(corpus, words, rng):
    """Each speaker's takes of these words, joined, in an order of chance."""
    for speaker in corpus.said[words[0]]:
        own = [corpus.said[word].get(speaker, []) for word in words]
        mixed = ([takes[n] for n in rng.permutation(len(takes))] for takes in own)
        if takes := [*map(np.concatenate, zip(*mixed, strict=False))]:
            yield speaker, takes


def _saying(corpus, n, analyse, rng):
    words = _repeated_words(corpus, rng) if corpus.kind == "words" else _in_turn(corpus, n)
    said = dict(takes_of(corpus, words, rng))
    sex = corpus.sexes.get(rng.choice(list(said)))
    names = [name for name in rng.permutation(list(said)) if corpus.sexes.get(name) == sex]
    call, speed, people = _lines(corpus, rng), rng.uniform(0.88, 1.14), []
    one_line = rng.random() < ON_ONE_LINE and corpus.kind != "calls"
    for name in sorted(names, key=lambda name: len(said[name]) < 2)[:MOST]:
        count, first = min(rng.choice(ENROLMENTS), len(said[name]) - 1), call()
        calls = [first if one_line and k < count else call() for k in range(count + TESTS)]
        takes = (faster(take, speed) for take in said[name])
        with suppress(NoSpeechError):
            heard = [analyse(Take(c.carry(t, rng))) for c, t in zip(calls, takes, strict=False)]
            people.append(Person(name, heard[:count], heard[count:]))
    return words, people


def _in_turn(corpus, n):
    return [sorted(corpus.said)[n % len(corpus.said)]]


def _repeated_words(corpus, rng):
    """Two to four words that someone said twice each, and that enough others did too."""
    repeated = defaultdict(set)
    for word, speakers in corpus.said.items():
        for speaker in (speaker for speaker, takes in speakers.items() if len(takes) > 1):
            repeated[speaker].add(word)
    for speaker in rng.permutation(sorted(repeated)):
        words = rng.permutation(sorted(repeated[speaker]))[: rng.choice([2, 3, 4, 4, 4])].tolist()
        if len(words) > 1 and sum(own >= {*words} for own in repeated.values()) >= 2 * FEWEST:
            return words
    raise SystemExit(f"too few speakers of {corpus.name} say the same two words twice")


def _lines(corpus, rng):
    """Gives the line of each call in a group."""
    kinds = AFTER_A_TELEPHONE if corpus.kind == "calls" else LINES
    draw = rng.choice(list(kinds), p=list(kinds.values()))
    kiosk = rng.random() < AT_A_KIOSK and _quickly(draw(rng))
    return lambda: kiosk or _quickly(draw(rng))


def _quickly(call):
    """G.721 changes speech little, and would take half of the time."""
    if isinstance(call, RealCall):
        return replace(call, call=_quickly(call.call))
    slow = call.line.codec == "g721"
    return replace(call, line=replace(call.line, codec="a-law")) if slow else call
