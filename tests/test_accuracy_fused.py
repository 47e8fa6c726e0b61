"""The engine `fused` with a real CAM++: a quick, fixed relative of scripts/bench/fused.py.

The shipped weights were fitted on these speakers, so the limits guard against slips and are no
estimate of accuracy.
"""

import numpy as np
import pytest

from scripts.rigs.conditions import Condition, anywhere
from scripts.rigs.needs import need, need_digits, need_speech
from scripts.rigs.speaker_models import EXPORTED
from scripts.rigs.strings import Setting
from scripts.rigs.voices import audio, real
from voiceline.dsp.engines.fused import Fused
from voiceline.dsp.engines.fused.digits import FusedDigits
from voiceline.dsp.engines.fused.model import open_model
from voiceline.dsp.takes.take import Take
from voiceline.ivr.evaluation.rates import equal_error_rate
from voiceline.ivr.verification.cohort import cohorts


@pytest.fixture(scope="module")
def model():
    need_speech()
    need(EXPORTED.exists(), f"{EXPORTED}, from scripts/export_campp")
    return open_model(EXPORTED)


def test_loudness_and_a_lost_packet_hardly_move_the_embedding(model):
    take = audio(real(1)[0]).samples
    lossy = np.r_[take[:8000], np.zeros(480, np.float32), take[8480:]]
    usual, faint, broken = map(model.network.embed, map(Take, (take, take / 7, lossy)))
    assert usual @ faint > 0.99
    assert usual @ broken > 0.9


def claims_among(engine, people):
    """Each half are customers in turn, among the others and alone, and the rest are strangers."""
    for half in people[::2], people[1::2]:
        templates = {who: engine.enrol(own) for who, own, _ in half}
        for customer, cohort in cohorts(engine, templates).items():
            for who, _, tests in people:
                for take in tests if who == customer else () if who in templates else tests[:1]:
                    for company in cohort, ():
                        yield who == customer, (templates[customer], take, company)


def assert_better_than_its_parts(engine, people, owners):
    by_owner, claims = zip(*claims_among(engine, people), strict=True)
    owner, fused = (
        np.array(by_owner),
        np.array([engine.match_take(*claim).score for claim in claims]),
    )
    own, likeness, *_ = np.transpose([engine.findings(*claim) for claim in claims])
    rate, *parts = (equal_error_rate(each[owner], each[~owner]) for each in (fused, own, likeness))
    assert rate < min(parts)
    accepted = fused >= engine.thresholds("standard", 1).accept
    assert accepted[~owner].mean() <= 0.01
    assert accepted[owner].mean() >= owners


@pytest.mark.slow
def test_the_phrase_beats_both_of_its_parts_among_others_and_alone(model):
    engine, said = Fused(model), Condition("tests", anywhere, (3,)).render("arabic/c", 5)
    people = [(who, *([*map(engine.analyse, takes)] for takes in both)) for who, *both in said]
    assert_better_than_its_parts(engine, people, owners=0.7)


@pytest.mark.slow
def test_the_digits_beat_both_of_their_parts_among_others_and_alone(model):
    need_digits()
    setting = Setting("tests", anywhere, lilt=0.05, surroundings=True)
    engine, said = FusedDigits(model), list(setting.render(4))[:30]
    people = [
        (who, *([engine.analyse(take, digits) for digits, take in own] for own in both))
        for who, *both in said
    ]
    assert_better_than_its_parts(engine, people, owners=0.4)
