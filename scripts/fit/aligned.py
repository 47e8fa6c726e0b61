"""Fit every constant of the aligned engine, and write dsp/engines/aligned/fitted.json.

    python -m scripts.fit.aligned        # about two minutes

The speakers are those of ../shared/speech, over lines drawn here, not the benchmark's own.
"""

from dataclasses import dataclass
from itertools import permutations

import msgspec
import numpy as np

from scripts.fit.network import forward, regress, train
from scripts.rigs.conditions import (
    PHRASES,
    Condition,
    anywhere,
    faster,
    field,
    lengthened,
    other_phrase,
    quiet,
    sex_of_callers,
    shortened,
    spoken,
)
from scripts.rigs.manner import real_call, real_line
from voiceline.dsp.engines.aligned.comparison import MEASURES, SLOT, SLOTS, compare
from voiceline.dsp.engines.aligned.features import features_of
from voiceline.dsp.engines.aligned.model import (
    COHORT,
    FITTED,
    AlignedModel,
    cohort_score_of,
    terms,
    weakest_cut,
)
from voiceline.dsp.engines.aligned.template import template_of
from voiceline.dsp.engines.slots import columns_of
from voiceline.dsp.takes.take import Take

TESTS = 3
CONDITIONS = (
    Condition("quiet", quiet, (3, 5), shuffled=True),
    Condition("field", field, (3, 4, 5), speeds=(1.06, 0.94), shuffled=True),
    Condition("mixed", anywhere, (1, 2, 3, 5), speeds=(0.88, 1.12), one_line=False, shuffled=True),
    Condition("short", anywhere, (3, 5), shortened, shuffled=True),
    Condition("long", anywhere, (1, 3, 5), lengthened, speeds=(1.1, 0.9), shuffled=True),
    Condition("days", real_call, (1, 2, 3), speeds=(1, 1.15, 0.85), one_line=False, shuffled=True),
    Condition("one day", real_call, (1, 3, 5), speeds=(0.97, 0.91, 1.09), shuffled=True),
    Condition("telephones", real_line, (1, 3, 5), speeds=(1.03, 1.12, 0.88), shuffled=True),
    Condition("kiosk", real_line, (3, 5), speeds=(0.98, 1.02), shared=True, shuffled=True),
    Condition("in order", field, speeds=(1.02, 0.98)),
)
CALLS_WEIGHT = 2  # they are few, and the only speech from separate days and real telephones

NEAREST, FARTHEST = -1, 1
INSTALLATIONS = (*((others, NEAREST) for others in (0, 0, 1, 3, 7, 14, 14, 30)), (14, FARTHEST))
"""What calibration must serve: the number of other customers, and which make the cohort."""

SHIFT = 0.08
"""Another phrase or language moves all evidence up or down by about this. A cohort cancels it."""

OTHER_PHRASES_LET_IN, TWINS_LET_IN, HONEST_FOUND_ODD = 0.01, 0.1, 0.045
"""Shares over all `CONDITIONS`, most of which are harsher than a usual enrolment."""

OF_THE_WORDS = np.isin(range(MEASURES), columns_of(SLOT, "spectrum", "stalls", "constant"))
"""The spectral measures, the stalls and the constant: pitch says nothing of the words."""


class Comparisons:
    """Every comparison is made once, whichever speakers a fit then leaves out."""

    def __init__(self):
        self.measures, self.likeness = np.empty((350_000, SLOTS, MEASURES), np.float16), []

    def add(self, voice, take, merged=1):
        found = compare(voice, take, merged)
        self.measures[len(self.likeness)] = found.measures
        self.likeness.append(found.likeness)
        return len(self.likeness) - 1

    def table(self, templates, takes):
        return np.array(
            [[self.add(t.features, take, t.merged) for take in takes] for t in templates]
        )

    def meeting(self, one, other):
        return [self.add(a.features, b.features, a.merged) for a, b in permutations([one, other])]

    def means(self, rows):
        """Each measure's mean over slots and over both ways of a `meeting`."""
        return self.measures[rows].mean((-3, -2), np.float32)

    def evidence(self, layers):
        parts = np.array_split(self.measures[: len(self.likeness)], 1000)
        return np.concatenate([forward(part.astype(np.float32), *layers)[0] for part in parts])


@dataclass
class Group:
    """People who say one phrase. Claims, kin and the rest are numbers of comparisons."""

    customers: np.ndarray
    callers: np.ndarray
    qualities: np.ndarray
    """The agreement, takes and frames of each customer's template."""

    claims: np.ndarray
    fair: np.ndarray
    """False where the take is part of the template."""

    kin: np.ndarray
    kin_means: np.ndarray
    weight: float
    other_phrase: np.ndarray | None = None
    twins: np.ndarray | None = None
    enrolments: list | None = None


def group_of(made, enrolled, tested, weight=1):
    """From (speaker, takes) and (speaker, take) pairs; the templates come too."""
    templates = [template_of(takes) for _, takes in enrolled]
    kin = made.table(templates, [template.features for template in templates])
    group = Group(
        customers=np.array([speaker for speaker, _ in enrolled]),
        callers=np.array([speaker for speaker, _ in tested]),
        qualities=np.array([(t.agreement, t.merged, t.length) for t in templates]),
        claims=made.table(templates, [take for _, take in tested]),
        fair=np.array(
            [[all(t is not take for t in own) for _, take in tested] for _, own in enrolled]
        ),
        kin=kin,
        kin_means=made.means(np.dstack([kin, kin.T])),
        weight=weight,
    )
    return group, templates


def spliced_groups(made, condition):
    heard = {
        phrase: [
            (speaker, *([features_of(Take(take)) for take in own] for own in (enrolment, tests)))
            for speaker, enrolment, tests in condition.render(phrase, TESTS)
        ]
        for phrase in PHRASES
    }
    for phrase, people in heard.items():
        enrolled = [(speaker, enrolment) for speaker, enrolment, _ in people]
        tested = [(speaker, take) for speaker, _, tests in people for take in tests]
        group, templates = group_of(made, enrolled, tested)
        if condition.speech is not lengthened:  # whose phrases share their words
            elsewhere = [tests for *_, tests in heard[other_phrase(phrase)]]
            others = [*map(template_of, elsewhere)]
            group.other_phrase = np.array(
                [
                    [made.meeting(template, others[n - back]) for back in range(TESTS)]
                    for n, template in enumerate(templates)
                ]
            )
        twins = (template_of(tests) for *_, tests in people)
        group.twins = np.array([*map(made.meeting, templates, twins)])
        group.enrolments = [
            np.array([[made.add(a, b) for b in takes] for a in takes]) for _, takes in enrolled
        ]
        yield group


def call_groups(made):
    """Each call against the caller's others; as recorded, and as other voices elsewhere."""
    rng = np.random.default_rng(0)
    for speed, call in (
        (1, None),
        (0.9, anywhere),
        (1.1, anywhere),
        (0.95, real_line),
        (1.05, real_line),
    ):
        for sex in "female", "male":
            calls = {
                speaker: [
                    features_of(Take(call(rng).carry(faster(take, speed), rng) if call else take))
                    for take in takes
                ]
                for speaker, takes in spoken("calls").items()
                if sex_of_callers()[speaker] == sex
            }
            tested = [(speaker, take) for speaker, takes in calls.items() for take in takes]
            others = [(s, [t for t in calls[s] if t is not take]) for s, take in tested]
            yield group_of(made, [pair for pair in others if pair[1]], tested, CALLS_WEIGHT)[0]
            if not call:
                yield group_of(made, [(s, [take]) for s, take in tested], tested, CALLS_WEIGHT)[0]


def gather():
    made = Comparisons()
    groups = [group for condition in CONDITIONS for group in spliced_groups(made, condition)]
    return made, groups + list(call_groups(made))


def fit_network(made, groups, known):
    parts = []
    for group in groups:
        customer, caller = (
            group.fair & np.outer(known(group.customers), known(group.callers))
        ).nonzero()
        rows, owner = (
            group.claims[customer, caller],
            group.customers[customer] == group.callers[caller],
        )
        parts.append((rows, owner, group.qualities[customer], np.full(len(rows), group.weight)))
    rows, owner, qualities, weight = map(np.concatenate, zip(*parts, strict=True))
    agreement, merged, frames = qualities.T
    qualities = np.c_[
        5 * agreement - 4.75, 2 / merged - 0.6, np.log(frames / 90), np.ones(len(rows))
    ]
    lead = np.array(made.likeness)[rows] - agreement / 2
    lead -= np.quantile(lead[~owner], 0.97)
    difficulty = np.exp(-8 * np.where(owner, lead - 0.05, -lead).clip(0, 0.3))
    return train(made.measures, rows, qualities, owner, weight, difficulty)


def fit_same_phrase(made, groups, known):
    same, other = [], []
    for group in (group for group in groups if group.other_phrase is not None):
        kept = known(group.customers)
        same.append(group.kin_means[np.triu(np.outer(kept, kept), 1)])
        both_kept = np.column_stack([kept & np.roll(kept, back) for back in range(TESTS)])
        other.append(made.means(group.other_phrase[both_kept]))
    same, other = np.concatenate(same), np.concatenate(other)
    is_same = np.arange(len(same) + len(other)) < len(same)
    weights = regress(np.r_[same, other] * OF_THE_WORDS, is_same, np.ones(len(is_same)), ridge=1e-4)
    weights[-1] -= np.quantile(other @ weights, 1 - OTHER_PHRASES_LET_IN)
    return weights


def fit_gates(evidence, groups, known):
    """`same_person` and `odd`."""
    twins, cohesion = [], []
    for group in (group for group in groups if group.twins is not None):
        kept = known(group.customers)
        twins += [*evidence[group.twins[kept]].mean(1)]
        tables = (evidence[group.enrolments[n]] for n in kept.nonzero()[0])
        cohesion += [weakest_cut((t + t.T) / 2)[0] for t in tables if len(t) >= 3]
    return (
        np.quantile(twins, TWINS_LET_IN),
        np.quantile(cohesion, HONEST_FOUND_ODD),
    )


def simulated_claims(group, evidence, same_phrase, same_person, known, rng):
    """Each customer's claims in installations of every size: their terms, and who called."""
    claims, kinship = evidence[group.claims], (evidence[group.kin] + evidence[group.kin.T]) / 2
    is_kin = (group.kin_means @ same_phrase > 0) & (kinship < same_person)
    for n in known(group.customers).nonzero()[0]:
        others = known(group.customers) & (group.customers != group.customers[n])
        for population, end in INSTALLATIONS:
            mixed = rng.permutation(others.nonzero()[0])
            chosen = mixed[np.sort(np.unique(group.customers[mixed], return_index=True)[1])]
            chosen = chosen[:population][is_kin[n, chosen[:population]]]
            cohort = chosen[np.argsort(end * kinship[n, chosen])][: COHORT * (len(chosen) > 1)]
            in_cohort = np.isin(group.callers, group.customers[cohort])
            asked = group.fair[n] & known(group.callers) & ~in_cohort
            shifted = claims[:, asked] + rng.normal(0, SHIFT)
            cohort_score = cohort_score_of(shifted[cohort])
            found = terms(shifted[n], cohort_score, kinship[n, cohort], *group.qualities[n])
            callers = group.callers[asked]
            again = np.r_[False, callers[1:] == callers[:-1]]
            weight = np.full(len(callers), group.weight)
            yield (
                np.column_stack(np.broadcast_arrays(*found)),
                callers == group.customers[n],
                again,
                weight,
            )


def fit(made, groups, left_out=()):
    """A model that owes nothing to the speakers left out."""

    def known(speakers):
        return np.array([speaker not in left_out for speaker in speakers], bool)

    hidden, output = fit_network(made, groups, known)
    evidence, same_phrase = made.evidence((hidden, output)), fit_same_phrase(made, groups, known)
    same_person, odd = fit_gates(evidence, groups, known)
    rng, parts = np.random.default_rng(0), []
    for group in groups:
        parts += simulated_claims(group, evidence, same_phrase, same_person, known, rng)
    found, owner, again, weight = map(np.concatenate, zip(*parts, strict=True))
    calibration = regress(found, owner, weight)
    ratios = found @ calibration
    means = (ratios[again] + ratios[np.roll(again, -1)]) / 2
    second_take = regress(np.c_[means, np.ones(len(means))], owner[again], weight[again])
    fitted = hidden, output, calibration, second_take, same_phrase, same_person, odd
    return AlignedModel(*(np.round(np.float64(numbers), 5).tolist() for numbers in fitted))


if __name__ == "__main__":
    FITTED.write_bytes(msgspec.json.format(msgspec.json.encode(fit(*gather())), indent=1) + b"\n")
