"""Whole calls, phrase and digits with a second try, decided by the service's own code.

The callers are the Arabic speakers, over `field` lines. A phrase holds the very recordings of some
digits, so each of a speaker's ten takes serves one purpose in a call: phrase, digits or enrolment.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from scripts.rigs.conditions import PHRASES, corpus_of, field, spoken
from scripts.rigs.strings import PACES, Talker, drawn, seeded
from voiceline.dsp.engines import engine_named
from voiceline.dsp.engines.base import Match
from voiceline.dsp.takes.take import Take
from voiceline.ivr.evaluation.panel import trial_take
from voiceline.ivr.settings import Settings
from voiceline.ivr.verification.cohort import cohorts
from voiceline.ivr.verification.decision import Tries, decide_voice
from voiceline.ivr.verification.thresholds import in_force

ENROLLING, CALLING = range(5), range(5, 10)
AS_STRANGER = 2
"""How many of each speaker's five calls are also made to every customer of the other half."""


class Person(NamedTuple):
    phrases: list
    strings: list
    """The enrolment: takes of the phrase, and of digits."""

    calls: list


class Call(NamedTuple):
    """Two tries on one line. A take is None where the caller would be asked to repeat it."""

    phrases: list
    strings: list
    played: list
    """For each try, an earlier string of the caller's, sent over this line."""

    slip: str
    """Digits of which the first string has one wrong."""


class Scores(NamedTuple):
    phrase: list[Match]
    both: float
    digits: list[Match]


def person(speaker, phrase, phrase_engine, engine):
    rng, takes = seeded("calls", speaker, phrase), spoken(phrase)[speaker]
    talker, pace = Talker(speaker), rng.choice(list(PACES))

    def heard(by, line, samples):
        return trial_take(by, Take(line.carry(samples, rng))).analysis

    line, earlier = field(rng), list(talker.strings(rng.permutation(ENROLLING)[:3], pace, rng))
    phrases = [phrase_engine.analyse(line.carry(takes[n], rng)) for n in ENROLLING]
    strings = [engine.analyse(line.carry(said, rng), digits) for digits, said in earlier]
    calls = []
    for turn in range(len(CALLING)):
        line, order, asked = field(rng), np.roll(CALLING, turn), [drawn(rng), drawn(rng)]
        said = [talker.say(d, [n] * 5, pace, rng) for d, n in zip(asked, order[2:], strict=False)]
        recordings = [earlier[n][1] for n in rng.permutation(len(earlier))[:2]]
        wrong, at = rng.choice([d for d in "0123456789" if d not in asked[0]]), rng.integers(5)
        call = Call(
            phrases=[heard(phrase_engine, line, takes[n]) for n in order[:2]],
            strings=[(d, heard(engine, line, s)) for d, s in zip(asked, said, strict=True)],
            played=[heard(engine, line, recording) for recording in recordings],
            slip=asked[0][:at] + wrong + asked[0][at + 1 :],
        )
        calls.append(call)
    return Person(phrases, strings, calls)


def scores_of_calls(phrase_engine, engine):
    """The `Scores` of calls, by (company, kind). A customer has 14 others for company, or none."""
    found = defaultdict(list)
    for phrase in (name for name in PHRASES if corpus_of(name) == "arabic"):
        people = {s: person(s, phrase, phrase_engine, engine) for s in spoken(phrase)}
        for half in list(people)[::2], list(people)[1::2]:
            for company, kind, scores in _installation(people, half, phrase_engine, engine):
                found[company, kind].append(scores)
    return found


def _installation(people, customers, phrase_engine, engine):
    voiceprints = {c: phrase_engine.enrol(people[c].phrases) for c in customers}
    templates = {c: engine.enrol(people[c].strings) for c in customers}
    near = cohorts(phrase_engine, voiceprints)
    near_in_digits = cohorts(engine, templates)
    rng, own = seeded("prompts", *customers), defaultdict(list)

    def by_phrase(customer, company, takes):
        voiceprint, cohort = voiceprints[customer], near[customer] if company else ()
        if any(take is None for take in takes):
            return [Match(-99.0)] * 2, -99.0
        each = [phrase_engine.match_take(voiceprint, take, cohort) for take in takes]
        return each, phrase_engine.score(voiceprint, takes, cohort)

    def by_digits(customer, company, strings):
        cohort = near_in_digits[customer] if company else ()
        return [
            engine.match_take(templates[customer], take._replace(digits=digits), cohort)
            if take
            else Match(-99, -1)
            for digits, take in strings
        ]

    for customer in customers:
        for call in people[customer].calls:
            for company in True, False:
                phrase = by_phrase(customer, company, call.phrases)
                slipped = [(call.slip, call.strings[0][1]), call.strings[1]]
                played = ([(drawn(rng), take) for take in call.played] for _ in range(3))
                kinds = [("owner", call.strings), ("slip", slipped)]
                for kind, strings in kinds + [("recording", strings) for strings in played]:
                    scores = Scores(*phrase, by_digits(customer, company, strings))
                    yield company, kind, scores
                    if kind == "owner":
                        own[customer, company].append(scores)
    for caller in (name for name in people if name not in customers):
        for turn, call in enumerate(people[caller].calls[:AS_STRANGER]):
            for customer in customers:
                for company in True, False:
                    digits = by_digits(customer, company, call.strings)
                    scores = Scores(*by_phrase(customer, company, call.phrases), digits)
                    owners = own[customer, company][turn]
                    yield company, "stranger", scores
                    yield company, "owner's phrase", owners._replace(digits=digits)
                    yield company, "owner's digits", scores._replace(digits=owners.digits)


def accepted_at(phrase_engine, scores, strictness):
    """The try at which a call is accepted, or 0."""
    settings = Settings(strictness=strictness)
    for_phrase, for_digits = (
        in_force(e, settings) for e in (phrase_engine, engine_named("digits"))
    )
    for tries, both in (1, None), (2, scores.both):
        phrase = Tries(for_phrase, scores.phrase[:tries], both)
        if decide_voice(phrase, Tries(for_digits, scores.digits[:tries])):
            return tries
    return 0
