"""The default engine on real speech: a quick, fixed subset of scripts/bench/accuracy.py.

The shipped constants were fitted on these speakers, so the limits here guard against slips and are
no estimate of accuracy.
"""

from functools import cache
from itertools import product

import msgspec
import numpy as np
import pytest
from msgspec.structs import replace

from scripts.bench.trials import learnt
from scripts.rigs.conditions import sex_of_callers, spoken
from scripts.rigs.voices import real
from tests.needs import need_speech
from voiceline.dsp.engines import engine_named
from voiceline.dsp.simulation.linemodel import LineModel
from voiceline.ivr.evaluation.panel import Panel, judge_one
from voiceline.ivr.evaluation.rates import equal_error_rate

pytestmark = pytest.mark.slow

ENGINE = engine_named("aligned")
STANDARD = ENGINE.thresholds("standard", 1)
SPEAKERS = range(1, 31)
CUSTOMERS, STRANGERS = SPEAKERS[::2], SPEAKERS[1::2]
PHRASES = ARABIC, MANDARIN, ENGLISH = "arabic/c", "fudan/mandarin", "fudan/english"


def over(line, take, seed=0):
    rng = np.random.default_rng([seed, len(take)])
    return ENGINE.analyse(line.carry(np.pad(take, 3000), rng, normalise=True))


@cache
def _heard(speaker, phrase, count):
    """Five takes on one line from the field, and the rest on a line each."""
    rng = np.random.default_rng([speaker, len(phrase)])
    lines = [LineModel.random(rng)] * 5 + [LineModel.random(rng) for _ in range(5, count)]
    return [over(line, take) for line, take in zip(lines, real(speaker, phrase), strict=False)]


def heard(speaker, phrase=ARABIC, count=10):
    return _heard(speaker, phrase, count)


@cache
def template(speaker, phrase=ARABIC, takes=5):
    return ENGINE.enrol(heard(speaker, phrase)[:takes])


def panel(templates):
    return Panel(ENGINE, templates)


def scores(panels, claims, phrase=ARABIC):
    """Of the later takes of each (customer, caller). `panels` gives a customer's installation."""
    return np.array(
        [
            panels[customer].judge(customer, [take]).score
            for customer, caller in claims
            for take in heard(caller, phrase)[5:]
        ]
    )


def owners_and_strangers(panels, phrase=ARABIC):
    owners = scores(panels, zip(CUSTOMERS, CUSTOMERS, strict=True), phrase)
    return owners, scores(panels, product(CUSTOMERS, STRANGERS), phrase)


def together(phrase=ARABIC, takes=5):
    return dict.fromkeys(CUSTOMERS, panel({c: template(c, phrase, takes) for c in CUSTOMERS}))


def accepted(found):
    return np.mean(np.asarray(found) >= STANDARD.accept)


def alone(enrolled, take):
    return ENGINE.score(enrolled, [take], [])


@pytest.mark.parametrize(("takes", "least", "errors"), [(3, 0.8, 0.04), (5, 0.89, 0.03)])
def test_owners_are_accepted_and_strangers_are_not_across_handsets(takes, least, errors):
    """The threshold has known rates, with strangers who say the right phrase."""
    found = [owners_and_strangers(together(p, takes), p) for p in PHRASES]
    owners, strangers = map(np.concatenate, zip(*found, strict=True))
    assert accepted(owners) >= least
    assert accepted(strangers) <= 0.005
    assert equal_error_rate(owners, strangers) <= errors


def test_real_calls_from_other_days_and_telephones():
    """Each call against the caller's others. Those who called only once are the strangers."""
    need_speech()
    calls = {caller: [*map(ENGINE.analyse, takes)] for caller, takes in spoken("calls").items()}
    customers = {caller: takes for caller, takes in calls.items() if len(takes) > 1}
    sex, owners, strangers = sex_of_callers(), [], []
    for n in range(max(map(len, customers.values()))):
        enrolled = panel({c: ENGINE.enrol(own[:n] + own[n + 1 :]) for c, own in customers.items()})
        for customer in (c for c, own in customers.items() if n < len(own)):
            others = [s for s in calls if s not in customers and sex[s] == sex[customer]]
            owners.append(enrolled.judge(customer, [calls[customer][n]]).score)
            strangers += [enrolled.judge(customer, calls[caller]).score for caller in others]
    assert accepted(owners) >= 0.88
    assert accepted(strangers) <= 0.005
    assert equal_error_rate(np.array(owners), np.array(strangers)) <= 0.019


def test_a_template_of_version_2_is_merged_afresh_unless_it_has_learnt():
    def of_version_2(enrolled):
        fields = msgspec.structs.asdict(enrolled)
        del fields["dated"], fields["learnt"]
        return ENGINE.load(msgspec.msgpack.encode(fields), 2)

    takes, fresh = heard(1), template(1)
    crude = replace(fresh, current=fresh.enrolment[0], enrolled=fresh.enrolment[0])
    assert ENGINE.adapt(of_version_2(crude), takes[1], []) == ENGINE.adapt(fresh, takes[1], [])
    learnt_once = ENGINE.adapt(crude, takes[1], [])
    after = ENGINE.adapt(of_version_2(learnt_once), takes[2], [])
    assert after.current == ENGINE.adapt(learnt_once, takes[2], []).current != learnt_once.current


def test_a_second_take_rescues_owners_but_not_strangers():
    installations = {phrase: together(phrase)[1] for phrase in PHRASES}

    def call(phrase, claim, first):
        customer, caller = claim
        takes, judge = heard(caller, phrase)[first : first + 2], installations[phrase].judge
        outcome = judge(customer, takes[:1])
        return judge(customer, takes) if outcome.decision == "defer" else outcome

    def share(claims):
        calls = product(PHRASES, claims, (5, 7))
        return np.mean([call(*each).decision == "accept" for each in calls])

    assert share(zip(CUSTOMERS, CUSTOMERS, strict=True)) >= 0.92
    assert share(product(CUSTOMERS, STRANGERS)) <= 0.006


@pytest.mark.parametrize(
    "others",
    [
        pytest.param(lambda customer, phrase: {}, id="the only customer"),
        pytest.param(
            lambda customer, phrase: {0: template((customer + 2) % 30, phrase)}, id="one of two"
        ),
        pytest.param(
            lambda customer, phrase: {-n: template(n, ENGLISH) for n in CUSTOMERS[:6]},
            id="the only one with the phrase",
        ),
    ],
)
def test_a_small_installation_keeps_the_bound_on_strangers(others):
    found = [
        owners_and_strangers({c: panel({c: template(c, p)} | others(c, p)) for c in CUSTOMERS}, p)
        for p in (ARABIC, MANDARIN)
    ]
    owners, strangers = map(np.concatenate, zip(*found, strict=True))
    assert accepted(owners) >= 0.8
    assert accepted(strangers) <= 0.005


def test_a_cohort_is_of_those_who_said_the_same_phrase():
    def kin(phrase):
        pairs = product(CUSTOMERS, STRANGERS)
        return np.mean(
            [ENGINE.kinship(template(a), template(b, phrase)) is not None for a, b in pairs]
        )

    assert kin(ARABIC) > 0.4
    assert kin(MANDARIN) <= 0.01


def test_the_owner_saying_another_phrase_is_not_accepted():
    wrong = scores(together(ENGLISH), zip(CUSTOMERS, CUSTOMERS, strict=True), MANDARIN)
    assert wrong.max() < ENGINE.thresholds("lenient", 1).accept


def test_one_person_can_use_both_of_their_ids():
    twins = {
        -c: ENGINE.enrol([over(LineModel(), take) for take in real(c, ARABIC)[:3]])
        for c in CUSTOMERS
    }
    installation = panel({c: template(c) for c in CUSTOMERS} | twins)
    for sign in 1, -1:
        claims = [(sign * customer, customer) for customer in CUSTOMERS]
        assert accepted(scores(dict.fromkeys(installation.templates, installation), claims)) >= 0.82


def test_honest_enrolments_pass_on_one_line_or_many():
    enrolments = [heard(s)[part] for s in SPEAKERS for part in (slice(3), slice(5), slice(5, 10))]
    assert sum(ENGINE.odd_take(takes) is not None for takes in enrolments) <= 2


def test_an_enrolment_by_two_people_or_of_two_phrases_is_found_out():
    pairs = [(heard(a), heard(b)) for a, b in zip(CUSTOMERS, STRANGERS, strict=True)]
    assert sum(ENGINE.odd_take([a[0], b[0], a[1]]) == 1 for a, b in pairs) >= 13
    assert sum(ENGINE.odd_take(a[:3] + b[:3]) is not None for a, b in pairs) >= 13
    crowds = [[heard(s + n)[0] for n in range(size)] for s in SPEAKERS[:25] for size in (3, 5)]
    assert sum(ENGINE.odd_take(takes) is not None for takes in crowds) >= 42
    phrases = [
        [heard(s, phrase)[0] for phrase in ("arabic/a", "arabic/b", ARABIC)] for s in range(1, 7)
    ]
    assert all(ENGINE.odd_take(takes) is not None for takes in phrases)
    mixed = [[*heard(s, ENGLISH)[:2], heard(s, MANDARIN)[0]] for s in CUSTOMERS]
    assert sum(ENGINE.odd_take(takes) == 2 for takes in mixed) >= 14


def test_a_sloppy_enrolment_does_not_widen_the_gate():
    sloppy = {c: ENGINE.enrol(heard(c)[:3] + heard((c + 2) % 30)[:2]) for c in CUSTOMERS}
    panels = {customer: panel({customer: enrolled}) for customer, enrolled in sloppy.items()}
    assert accepted(scores(panels, product(CUSTOMERS, STRANGERS))) <= 0.005


def test_adaptation_helps_owners():
    gains = []
    for customer in CUSTOMERS:
        takes = heard(customer, ENGLISH, 20)
        before = ENGINE.enrol(takes[:5])
        after = learnt(ENGINE, before, takes[5:15], [])
        gains += [alone(after, take) - alone(before, take) for take in takes[15:]]
    assert np.mean(gains) > 0.04


def test_a_hundred_attempts_by_the_closest_stranger_leave_a_template_as_it_was():
    for customer in CUSTOMERS:
        enrolled = template(customer)
        closest = max(STRANGERS, key=lambda stranger: alone(enrolled, heard(stranger)[0]))
        assert learnt(ENGINE, enrolled, heard(closest) * 10, []) == enrolled


def test_saying_everything_twice_does_not_change_the_verdict():
    """The score does not grow with length."""
    own, other = ([np.tile(take, 2) for take in real(s, ARABIC)[:6]] for s in (1, 2))
    enrolled = ENGINE.enrol([over(LineModel(), take) for take in own[:5]])
    once = ENGINE.enrol([over(LineModel(), take) for take in real(1, ARABIC)[:5]])
    for speaker, twice in (1, own), (2, other):
        single = alone(once, over(LineModel(), real(speaker, ARABIC)[5]))
        assert alone(enrolled, over(LineModel(), twice[5])) == pytest.approx(single, abs=2)


@pytest.mark.parametrize(
    ("line", "least"),
    [
        pytest.param(LineModel(snr_db=10), 0.6, id="G.711 at 10 dB SNR"),
        pytest.param(LineModel(handset_db=(-9, -5, -2, 2, 5, 9)), 0.9, id="a steep tilt"),
    ],
)
def test_owners_enrolled_on_a_good_line_are_known_on_a_bad_one(line, least):
    takes = {customer: real(customer, ARABIC) for customer in CUSTOMERS}
    enrolled = {
        c: ENGINE.enrol([over(LineModel(), t) for t in own[:5]]) for c, own in takes.items()
    }
    installation = panel(enrolled)
    found = [installation.judge(c, [over(line, t)]).score for c in takes for t in takes[c][5:8]]
    assert accepted(found) >= least


def test_a_shared_channel_does_not_pass_for_a_shared_voice():
    narrow = LineModel(handset_db=(8, 5, 2, -2, -5, -8), band_hz=(400, 2800), codec="gsm")
    takes = {s: [over(narrow, take) for take in real(s, MANDARIN)[:5]] for s in SPEAKERS}
    installation = panel({customer: ENGINE.enrol(takes[customer]) for customer in CUSTOMERS})
    claims = product(CUSTOMERS, STRANGERS)
    assert (
        accepted([installation.judge(c, [t]).score for c, s in claims for t in takes[s]]) <= 0.005
    )


def test_a_claim_scores_the_same_every_time_and_after_storage():
    take, stored = heard(1)[5], ENGINE.load(ENGINE.dump(template(1)), ENGINE.version)
    outcomes = set()
    for other in STRANGERS[:10]:
        alone(template(1), heard(other)[5])
        outcomes |= {judge_one(ENGINE, t, [take], []) for t in (template(1), stored)}
    assert len(outcomes) == 1
