"""Claims judged as the service judges them, each by constants fitted without its corpus."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from scripts.bench.sets import read_set
from scripts.rigs.conditions import corpus_of
from voiceline.dsp.engines.aligned import Aligned
from voiceline.dsp.engines.aligned.model import read_model
from voiceline.dsp.engines.base import Match
from voiceline.dsp.engines.digits import Digits
from voiceline.dsp.engines.digits import model as digits_model
from voiceline.dsp.takes.take import Take
from voiceline.ivr.evaluation.bootstrap import Bootstrap
from voiceline.ivr.evaluation.panel import judge_one, trial_take
from voiceline.ivr.evaluation.rates import equal_error_rate
from voiceline.ivr.settings import Settings
from voiceline.ivr.verification.cohort import cohort_among
from voiceline.ivr.verification.decision import Tries, decide_alone, decide_voice
from voiceline.ivr.verification.thresholds import in_force

KINDS = "genuine", "stranger"
SHIPPED = Aligned()


class LeftOut:
    """The engines that `scripts.fit --out` kept in a folder; with none, those that ship."""

    def __init__(self, folder=None):
        if folder and not (folder / "none" / "aligned.json").is_file():
            raise SystemExit(f"{folder} is not a folder that `scripts.fit --out` wrote")

        @cache
        def engine(corpus, kind):
            if not folder:
                return kind()
            fit = folder / (corpus if (folder / corpus).is_dir() else "none")  # it is in no fit
            phrase = read_model(fit / "aligned.json")
            if kind is Aligned:
                return Aligned(phrase)
            return Digits(digits_model.read_model(fit / "digits.json"), phrase.encoder)

        self._engine = engine

    def of(self, speaker, kind=Aligned):
        """Fitted without this speaker's corpus."""
        return self._engine(corpus_of(speaker), kind)


def usable(samples):
    """The take, or None where the service would ask for another."""
    return trial_take(SHIPPED, Take(samples)).analysis


@dataclass
class Installation:
    enrolments: dict[str, list]
    claims: dict[tuple[str, str, str], list]
    """The takes of each (customer, caller, kind), where kind is as in the benchmark's key."""

    @cached_property
    def templates(self):
        return {customer: SHIPPED.enrol(takes) for customer, takes in self.enrolments.items()}


def benchmark(folder):
    """The folds of one set that is already built."""
    for fold in read_set(folder):
        enrolments = {
            customer: [SHIPPED.analyse(said.samples) for said in own]
            for customer, own in fold.enrolments.items()
        }
        installation, takes = Installation(enrolments, {}), {}
        for *claim, said in fold.trials:
            if id(said) not in takes:
                takes[id(said)] = usable(said.samples)
            installation.claims.setdefault(tuple(claim), []).append(takes[id(said)])
        yield installation


def halves(people):
    """From (speaker, enrolment, tests): each half enrols, and the other half are the strangers."""
    people = [
        (s, [*map(SHIPPED.analyse, takes)], [*map(usable, tests)]) for s, takes, tests in people
    ]
    for customers, strangers in (people[::2], people[1::2]), (people[1::2], people[::2]):
        claims = {(customer, customer, "genuine"): tests for customer, _, tests in customers}
        for customer, *_ in customers:
            claims |= {(customer, caller, "stranger"): tests for caller, _, tests in strangers}
        yield Installation({customer: takes for customer, takes, _ in customers}, claims)


def everyone_else(customer, installation):
    return {name: other for name, other in installation.templates.items() if name != customer}


class Scores(NamedTuple):
    """A row for each take. `both` is with the caller's next take; a refused take scores -inf."""

    customer: np.ndarray
    caller: np.ndarray
    kind: np.ndarray
    first: np.ndarray
    both: np.ndarray

    def accepted(self, strictness="standard"):
        thresholds = in_force(SHIPPED, Settings(strictness=strictness))
        return np.array([bool(decide_alone(thresholds, Match(score))) for score in self.first])

    def accepted_in_a_call(self, strictness="standard"):
        thresholds = in_force(SHIPPED, Settings(strictness=strictness))
        calls = zip(self.first, self.both, strict=True)
        return np.array([bool(decide_voice(Tries(thresholds, [Match(a)], b))) for a, b in calls])

    def rate(self, accepted, kind):
        return 100 * accepted[self.kind == kind].mean()

    def intervals(self, accepted):
        """Of the owners and of the strangers accepted, as `voiceline evaluate` gives them."""
        trials = np.rec.fromarrays([self.customer, self.caller, accepted])
        scores = Bootstrap(trials[self.kind != "wrong-phrase"].tolist(), seed=0)
        strangers, rejected = scores.errors([0.5])[0]
        bounds = [1 - rejected.high, 1 - rejected.low], [strangers.low, strangers.high]
        return 100 * np.array(bounds)

    def equal_error_rate(self):
        return 100 * equal_error_rate(*(self.first[self.kind == kind] for kind in KINDS))


def learnt(engine, template, takes, cohort):
    """The template after these claims, adapted as the service would."""
    for take in takes:
        if judge_one(engine, template, [take], cohort).adapt:
            template = engine.adapt(template, take, cohort)
    return template


def judge(engines, installations, population=everyone_else):
    """Score every claim. `population` gives the templates that a customer is enrolled among."""
    rows = []
    for installation in installations:
        cohorts = {}
        for (customer, caller, kind), takes in installation.claims.items():
            engine, template = engines.of(customer), installation.templates[customer]
            if customer not in cohorts:
                others = population(customer, installation)
                cohorts[customer] = cohort_among(engine, template, others)
            cohort, kept = cohorts[customer], [t for t in takes if t is not None]
            rows += [(customer, caller, kind, -np.inf, -np.inf)] * (len(takes) - len(kept))
            for take, following in zip(kept, kept[1:] + kept[:1], strict=True):
                first = both = engine.score(template, [take], cohort)
                if engine.thresholds("lenient", 1).defer <= first and following is not take:
                    both = engine.score(template, [take, following], cohort)
                rows.append((customer, caller, kind, first, both))
    return Scores(*map(np.array, zip(*rows, strict=True)))
