"""Fit every constant of the digits engine, and write dsp/engines/digits/fitted.json.

    python -m scripts.fit.digits        # about 2 minutes

The speech is the single digits of ../shared/digits/words, joined into strings, and the phrases and
calls of ../shared/speech, each taken as one long digit. No string that was spoken whole is used.
"""

from dataclasses import dataclass
from itertools import combinations

import msgspec
import numpy as np
from scipy.linalg import eigh

from scripts.fit.network import forward, regress, train
from scripts.rigs.conditions import (
    PHRASES,
    Condition,
    anywhere,
    corpus_of,
    faster,
    field,
    quiet,
    sex_of_callers,
    spoken,
)
from scripts.rigs.manner import real_line
from scripts.rigs.strings import Setting
from voiceline.dsp.engines.aligned.features import BANDS
from voiceline.dsp.engines.digits.alignment import meeting, realign
from voiceline.dsp.engines.digits.features import features_of
from voiceline.dsp.engines.digits.learning import marked, merged
from voiceline.dsp.engines.digits.measures import (
    COLOUR,
    MEASURES,
    SHAPES,
    SLOT,
    SLOTS,
    SPREAD_OF_SCRIPT,
    colour_gaps,
    measure,
)
from voiceline.dsp.engines.digits.model import COHORT, FITTED, DigitsModel, terms
from voiceline.dsp.engines.slots import columns_of
from voiceline.dsp.takes.take import Take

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
CONDITIONS = (
    Condition("quiet", quiet, (3,), shuffled=True),
    Condition("anywhere", anywhere, (2, 3), speeds=(0.88, 1.12), shuffled=True),
)
STRINGS_WEIGHT, CALLS_WEIGHT = 3, 3  # the calls are the only speech from separate days

HIDDEN = 48
NEAREST, FARTHEST = -1, 1
INSTALLATIONS = (*((others, NEAREST) for others in (0, 1, 3, 7, 30)), (14, FARTHEST))
"""What calibration must serve: the number of other customers, and which make the cohort."""

SHIFT = 0.25
"""Another language moves all evidence up or down by about this. A cohort cancels it."""

OTHER_LANGUAGES_LET_IN, TWINS_LET_IN = 0.05, 0.1
UNFORESEEN_LINES = 0.05
"""Added to every shape's variance between an owner's calls, as a share of the mean."""

GAPS, SIZES = np.reshape(columns_of(SLOT, "spectrum"), (-1, 2)).T
OF_THE_WORDS = np.isin(range(MEASURES), columns_of(SLOT, "spectrum", "constant"))


def heard():
    """Groups of people who speak alike, each with its weight: (speaker, enrolment, tests)."""

    def analysed(strings):
        return [(digits, features_of(Take(samples))) for digits, samples in strings]

    def as_digit(takes):
        return analysed(("0", take) for take in takes)

    for setting in SETTINGS:
        people = [(s, analysed(first), analysed(later)) for s, first, later in setting.render(6)]
        for corpus in "arabic", "english":
            yield [person for person in people if corpus_of(person[0]) == corpus], STRINGS_WEIGHT
    for condition in CONDITIONS:
        for phrase in PHRASES:
            yield [(s, as_digit(e), as_digit(t)) for s, e, t in condition.render(phrase, 2)], 1
    rng = np.random.default_rng(0)
    for speed in 1, 0.9, 1.1:
        people = {"female": [], "male": []}
        for speaker, calls in spoken("calls").items():
            own = as_digit(
                call if speed == 1 else anywhere(rng).carry(faster(call, speed), rng)
                for call in calls
            )
            turns = [(speaker, own[:n] + own[n + 1 :], [own[n]]) for n in range(len(own))]
            people[sex_of_callers()[speaker]] += turns
        yield from ((group, CALLS_WEIGHT) for group in people.values())


class Comparisons:
    """Each is made once, whichever speakers a fit leaves out. Number 0 is one that failed."""

    def __init__(self):
        self.measures = np.zeros((150_000, SLOTS, MEASURES), np.float16)
        self.colours = [np.zeros(BANDS)]

    def add(self, path):
        if not path:
            return 0
        self.measures[len(self.colours)], colour = measure(path)
        self.colours.append(colour)
        return len(self.colours) - 1

    def meeting(self, one, other):
        return [*map(self.add, meeting(one, other))] or [0, 0]

    def means(self, rows):
        return self.measures[rows, ::4].mean(-2, np.float32)

    def evidence(self, layers):
        parts = np.array_split(self.measures[: len(self.colours)], 1000)
        return np.concatenate([forward(part.astype(np.float32), *layers)[0] for part in parts])


@dataclass
class Group:
    """Claims, kin, twins and foreign are numbers of comparisons."""

    customers: np.ndarray
    callers: np.ndarray
    sayings: list
    claims: np.ndarray
    kin: np.ndarray
    twins: np.ndarray
    """Each customer beside a second enrolment of their own."""

    foreign: np.ndarray
    """Each beside the one before, whose digits are renamed, as if in another language."""

    weight: float


def group_of(made, people, weight):
    tests = [(n, *string) for n, (*_, later) in enumerate(people) for string in later[:3]]
    names = np.array([speaker for speaker, *_ in people])
    enrolled = [n for n, (_, first, _) in enumerate(people) if first]
    templates = [merged(marked(people[n][1])) for n in enrolled]
    claims = [
        [
            made.add((m == n or names[m] != names[n]) and realign(template.script(digits), take))
            for m, digits, take in tests
        ]
        for n, template in zip(enrolled, templates, strict=True)
    ]
    kin, (twins, foreign) = (
        np.zeros((len(enrolled),) * 2, int),
        np.zeros((2, len(enrolled), 2), int),
    )
    for a, b in combinations(range(len(templates)), 2):
        kin[a, b], kin[b, a] = made.meeting(templates[a], templates[b])
    for n, template in enumerate(templates):
        if len(template.known) > 1:
            words = templates[n - 1].current
            renamed = words[1 + n % 9 :] + words[: 1 + n % 9]
            other = msgspec.structs.replace(templates[n - 1], current=renamed, enrolled=renamed)
            twins[n] = made.meeting(template, merged(marked(people[n][2])))
            foreign[n] = made.meeting(template, other)
    callers, sayings = names[[m for m, *_ in tests]], [t.sayings for t in templates]
    return Group(names[enrolled], callers, sayings, np.array(claims), kin, twins, foreign, weight)


def gather(groups):
    made = Comparisons()
    return made, [group_of(made, people, weight) for people, weight in groups]


def fit_shapes(colours, owner, weight):
    """Where strangers' long-term spectra differ most beside owners' (linear discriminants)."""
    centring = np.eye(colours.shape[1]) - 1 / colours.shape[1]
    colours = colours @ centring
    within, between = (
        (colours[side].T * weight[side]) @ colours[side] / weight[side].sum()
        for side in (owner, ~owner)
    )
    within += UNFORESEEN_LINES * within.diagonal().mean() * np.eye(len(within))
    return centring @ eigh(between, within)[1][:, : -SHAPES - 1 : -1]


def fit_network(made, groups, known):
    parts = []
    for group in groups:
        usable = (group.claims > 0) & np.outer(known(group.customers), known(group.callers))
        customer, caller = usable.nonzero()
        owner, sayings = group.customers[customer] == group.callers[caller], np.array(group.sayings)
        weight = np.full(len(owner), group.weight)
        parts.append((group.claims[usable], owner, sayings[customer], weight))
    rows, owner, sayings, weight = map(np.concatenate, zip(*parts, strict=True))
    colours = np.array(made.colours)
    shapes = fit_shapes(colours[rows], owner, weight)
    made.measures[: len(colours), :, COLOUR] = colour_gaps(colours, shapes)[:, None]
    means = made.means(rows)
    qualities = np.c_[2 * means[:, SPREAD_OF_SCRIPT], 2 / sayings - 0.6, np.ones(len(rows))]
    lead = (means[:, SIZES] - means[:, GAPS]).mean(1)
    lead -= np.quantile(lead[~owner], 0.92)
    difficulty = np.exp(-4 * np.where(owner, lead - 0.16, -lead).clip(0, 0.6))
    return shapes, *train(made.measures, rows, qualities, owner, weight, difficulty, HIDDEN)


def fit_gates(made, evidence, groups, known):
    """`same_language` and `same_person`."""
    same, other, twins = [], [], []
    for group in (group for group in groups if group.twins.any()):
        kept = known(group.customers)
        pairs = np.triu(np.outer(kept, kept) & (group.kin > 0))
        same.append(np.c_[group.kin[pairs], group.kin.T[pairs]])
        other.append(group.foreign[kept & np.roll(kept, 1) & group.foreign.all(1)])
        twins += [*evidence[group.twins[kept]].mean(1)]
    same, other = (made.means(np.concatenate(rows)).mean(1) for rows in (same, other))
    is_same = np.arange(len(same) + len(other)) < len(same)
    weights = regress(np.r_[same, other] * OF_THE_WORDS, is_same, np.ones(len(is_same)), ridge=1e-4)
    weights[-1] -= np.quantile(other @ weights, 1 - OTHER_LANGUAGES_LET_IN)
    return weights, np.quantile(twins, TWINS_LET_IN)


def simulated_claims(made, group, evidence, same_person, known, rng):
    """Each customer's claims in installations of every size: their terms, and who called."""
    kinship = (evidence[group.kin] + evidence[group.kin.T]) / 2
    claims = np.where(group.claims, evidence[group.claims], evidence.min())
    _, first_of_each = np.unique(group.customers, return_index=True)
    enrolled, called = known(group.customers), known(group.callers)
    for n in enrolled.nonzero()[0]:
        is_kin = (group.kin[n] > 0) & (kinship[n] < same_person)
        others = [
            m for m in first_of_each if enrolled[m] and group.customers[m] != group.customers[n]
        ]
        for population, end in INSTALLATIONS:
            chosen = [m for m in rng.permutation(others)[:population] if is_kin[m]]
            cohort = sorted(chosen, key=lambda m: end * kinship[n, m])[:COHORT]
            asked = (
                called & (group.claims[n] > 0) & ~np.isin(group.callers, group.customers[cohort])
            )
            shifted = claims[:, asked] + rng.normal(0, SHIFT)
            spread = made.measures[group.claims[n, asked], 0, SPREAD_OF_SCRIPT]
            cohort_score = shifted[cohort].sum(0) / max(len(cohort), 1)
            found = terms(shifted[n], cohort_score, [*kinship[n, cohort]], spread, group.sayings[n])
            owner = group.callers[asked] == group.customers[n]
            yield np.stack(np.broadcast_arrays(*found), 1), owner, np.full(len(owner), group.weight)


def fit(made, groups, left_out=()):
    """A model that owes nothing to the speakers left out."""

    def known(speakers):
        return ~np.isin(speakers, list(left_out))

    shapes, hidden, output = fit_network(made, groups, known)
    evidence, rng, parts = made.evidence((hidden, output)), np.random.default_rng(0), []
    same_language, same_person = fit_gates(made, evidence, groups, known)
    for group in groups:
        parts += simulated_claims(made, group, evidence, same_person, known, rng)
    calibration = regress(*map(np.concatenate, zip(*parts, strict=True)))
    fitted = shapes, hidden, output, calibration, same_language, same_person
    return DigitsModel(*(np.round(np.float64(numbers), 5).tolist() for numbers in fitted))


if __name__ == "__main__":
    FITTED.write_bytes(msgspec.json.encode(fit(*gather(heard()))) + b"\n")
