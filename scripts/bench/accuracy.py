"""Print how the phrase does in whole calls, small installations and hard conditions.

    python -m scripts.bench.accuracy SETS [--left-out FOLDER]        # about ten minutes

SETS and FOLDER are as scripts/bench/errors.py has them. Takes are judged whole, without first
finding the answer in them.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

from scripts.bench.adaptation import tail
from scripts.bench.tables import row, table
from scripts.bench.trials import (
    KINDS,
    SHIPPED,
    LeftOut,
    benchmark,
    everyone_else,
    halves,
    judge,
    learnt,
)
from scripts.rigs.conditions import (
    FFMPEG,
    Call,
    Condition,
    field,
    lengthened,
    noisy,
    quiet,
    room,
    shortened,
    through_ffmpeg,
)
from scripts.rigs.manner import real_call
from voiceline.dsp.engines.aligned import ACCEPT
from voiceline.ivr.verification.cohort import cohort_among

SETS = "quiet", "field", "calls"
STRESSED, TESTS = ("arabic/a", "arabic/c", "fudan/english", "fudan/mandarin"), 3
RATES = "EER | Owners | Strangers | Owners, a call | Strangers, a call"


def at_snr(snr_db):
    return lambda rng: Call(replace(field(rng).line, snr_db=snr_db))


CONDITIONS = (
    Condition("Three takes", field, (3,)),
    Condition("Phrases of about 1 s", field, (3, 5), shortened),
    Condition("Phrases of about 4 s", field, (3, 5), lengthened),
    Condition("Music, talk or babble", noisy, (3, 5)),
    Condition("Rooms", room, (3, 5)),
    Condition("Another manner and telephone each time", real_call, (3, 5)),
    Condition("Claims at 10 dB SNR", tests_on=at_snr(10)),
    Condition("Claims at 20 dB SNR", tests_on=at_snr(20)),
)


def rates(scores):
    outcomes = scores.accepted(), scores.accepted_in_a_call()
    found = [scores.rate(taken, kind) for taken in outcomes for kind in KINDS]
    return scores.equal_error_rate(), *found


def print_strictness(scores):
    def with_interval(found, accepted, kind, low, high):
        digits = 1 if kind == "genuine" else 2
        return f"{found.rate(accepted, kind):.{digits}f} ({low:.{digits}f}-{high:.{digits}f})"

    table("Strictness, for a whole call", "Set | Owners | Strangers")
    for strictness in ACCEPT:
        for name, found in scores.items():
            accepted = found.accepted_in_a_call(strictness)
            bounds = zip(KINDS, found.intervals(accepted), strict=True)
            cells = (with_interval(found, accepted, kind, *each) for kind, each in bounds)
            row(strictness, name, *cells)


def populations(elsewhere):
    """Who else a customer may be enrolled among. `elsewhere` say another phrase."""

    def one_other(customer, installation):
        names = list(installation.templates)
        other = names[names.index(customer) - 1]
        return {other: installation.templates[other]}

    def the_least_alike(customer, installation):
        template, others = installation.templates[customer], everyone_else(customer, installation)
        kin = [(SHIPPED.kinship(template, other), name) for name, other in others.items()]
        return {name: others[name] for _, name in sorted(k for k in kin if k[0] is not None)[:5]}

    return {
        "The only customer": lambda customer, installation: {},
        "One of two": one_other,
        "The only one with the phrase": lambda _, installation: elsewhere[id(installation)],
        "Among the five least alike": the_least_alike,
    }


def print_installations(engines, sets):
    elsewhere = {id(fold): sets["quiet"][0].templates for fold in sets["calls"]}
    for folds in sets["quiet"], sets["field"]:
        elsewhere |= {id(fold): folds[n ^ 2].templates for n, fold in enumerate(folds)}
    table("Small installations", f"Set | {RATES}")
    for population, others in populations(elsewhere).items():
        for name, folds in sets.items():
            row(population, name, *rates(judge(engines, folds, others)))


def stressed():
    """The installations of each condition."""
    for condition in CONDITIONS:
        yield (
            condition.name,
            [fold for phrase in STRESSED for fold in halves(condition.render(phrase, TESTS))],
        )
    lines = (field(np.random.default_rng(n)) for n in range(len(STRESSED)))
    shared = [Condition("one line", lambda rng, call=call: call) for call in lines]
    said = (condition.render(p, TESTS) for condition, p in zip(shared, STRESSED, strict=True))
    yield "Everyone on one handset", [fold for people in said for fold in halves(people)]
    people = [list(Condition("codecs", field, tests_on=quiet).render(p, TESTS)) for p in STRESSED]
    for codec in FFMPEG:
        folds = []
        for said in people:
            coded = iter(through_ffmpeg([take for *_, tests in said for take in tests], codec))
            folds += halves((s, own, [next(coded) for _ in tests]) for s, own, tests in said)
        yield f"Claims through {codec}", folds


def print_conditions(engines, conditions):
    table("Other conditions", f"{RATES} | Asked again")
    for name, folds in conditions:
        found = judge(engines, folds)
        usable = np.isfinite(found.first)
        judged = found._make(column[usable] for column in found)
        row(name, *rates(judged), found.rate(~usable, "genuine"))


def print_enrolments(engines, folds):
    """B is the next customer."""
    outcomes = {}

    def note(name, engine, takes, odd=None):
        found = engine.odd_take(takes)
        outcomes.setdefault(name, []).append(found is not None if odd is None else found == odd)

    for n, fold in enumerate(folds):
        names = list(fold.enrolments)
        for customer, other in zip(names, names[1:] + names[:1], strict=True):
            engine, a, b = (
                engines.of(customer),
                fold.enrolments[customer],
                fold.enrolments[other],
            )
            note("Three honest takes", engine, a[:3])
            note("Five honest takes", engine, a)
            note(
                "Five honest takes, each on its own line",
                engine,
                fold.claims[customer, customer, "genuine"],
            )
            note("A, A, B, with B named", engine, [*a[:2], b[0]], 2)
            note("Four of A and one of B, with B named", engine, [*a[:4], b[0]], 4)
            crowd = [a[0], b[0], fold.enrolments[names[names.index(customer) - 1]][0]]
            note("Three people", engine, crowd)
            note("Three of A and three of B", engine, a[:3] + b[:3])
            note(
                "A, A, and A with another phrase",
                engine,
                [*a[:2], folds[n ^ 2].enrolments[customer][0]],
                2,
            )
    table("Enrolments", "Refused")
    for name, refused in outcomes.items():
        row(name, 100 * np.mean(refused))


def print_sloppy(engines, sets):
    def spoilt(fold):
        """Two of each customer's five takes are the next customer's."""
        own = list(fold.enrolments.items())
        mixed = {name: takes[:3] + own[n - 1][1][:2] for n, (name, takes) in enumerate(own)}
        return replace(fold, enrolments=mixed)

    def alone(customer, fold):
        return {}

    table("Sloppy enrolments on field, forced through", RATES)
    sloppy = [spoilt(fold) for fold in sets["field"]]
    row("Enrolled with two takes by someone else", *rates(judge(engines, sloppy)))
    row("The same, as the only customer", *rates(judge(engines, sloppy, alone)))


def print_adaptation(engines, folds):
    """Each customer has fifteen takes after enrolment: ten to learn from, and five to judge by."""
    later, moved = {"As enrolled": [], "After ten claims": []}, []
    for fold in folds:
        templates = {}
        for customer, template in fold.templates.items():
            engine = engines.of(customer)
            cohort = cohort_among(engine, template, everyone_else(customer, fold))
            claims = {
                s: [t for t in takes if t is not None]
                for (c, s, _), takes in fold.claims.items()
                if c == customer
            }
            templates[customer] = learnt(engine, template, claims.pop(customer)[:10], cohort)
            closest = max(claims, key=lambda s: engine.score(template, claims[s][:3], cohort))
            attempts = [claims[closest][n % len(claims[closest])] for n in range(100)]
            moved.append(learnt(engine, template, attempts, cohort) != template)
        last = {claim: takes[10:] for claim, takes in fold.claims.items()}
        for name, kept in zip(later, (fold.templates, templates), strict=True):
            later[name].append(replace(fold, claims=last))
            later[name][-1].templates = kept
    table("Adaptation", f"{RATES} | Strangers' highest 1%")
    for name, installations in later.items():
        found = judge(engines, installations)
        row(name, *rates(found), tail(found.first[found.kind == "stranger"]))
    print(f"\n100 attempts by the closest stranger moved {sum(moved)} of {len(moved)} templates")


def print_twins(engines, folds):
    """The second ID is enrolled from three later takes, each on its own line."""

    def with_twin(customer, fold):
        takes = [take for take in own[id(fold)][customer, customer, "genuine"] if take is not None]
        return everyone_else(customer, fold) | {"twin": SHIPPED.enrol(takes[-3:])}

    early = [replace(f, claims={c: takes[:5] for c, takes in f.claims.items()}) for f in folds]
    own = {id(short): fold.claims for short, fold in zip(early, folds, strict=True)}
    table("One person, two IDs", RATES)
    row("With one ID", *rates(judge(engines, early)))
    row("With another too", *rates(judge(engines, early, with_twin)))


def twenty_takes():
    condition = Condition("twenty takes")
    return [f for p in ("fudan/english", "fudan/mandarin") for f in halves(condition.render(p, 15))]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path)
    parser.add_argument("--left-out", type=Path)
    arguments = parser.parse_args()
    sets = {name: list(benchmark(arguments.sets / name)) for name in SETS}
    engines = LeftOut(arguments.left_out)
    print_strictness({name: judge(engines, folds) for name, folds in sets.items()})
    print_installations(engines, sets)
    print_conditions(engines, stressed())
    print_enrolments(engines, sets["field"])
    print_sloppy(engines, sets)
    folds = twenty_takes()
    print_twins(engines, folds)
    print_adaptation(engines, folds)


if __name__ == "__main__":
    main()
