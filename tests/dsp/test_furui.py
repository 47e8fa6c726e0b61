import numpy as np
import pytest
from scipy import signal

from scripts.rigs import voices
from voiceline.dsp.engines.base import Neighbour
from voiceline.dsp.engines.furui import Furui
from voiceline.dsp.engines.furui.matching import Matching
from voiceline.dsp.engines.furui.parameters import Analysis

TAKES = [voices.audio(take).samples for take in voices.synthetic("owner")]


def curves(seed, length=100, columns=3):
    return np.random.default_rng(seed).normal(size=(length, columns)).astype(np.float32)


@pytest.mark.parametrize("segment_ms", [50, 90, 170])
def test_slopes_and_curvatures_are_those_of_a_parabola_fitted_to_the_segment(segment_ms):
    parameters, reach = Analysis(segment_ms=segment_ms).parameters(TAKES[0]), segment_ms // 20
    time = np.arange(-reach, reach + 1)
    curvature, slope, _ = np.polyfit(time, parameters[40 + time, :10], 2)
    assert parameters[40, 10:] == pytest.approx(np.r_[slope, curvature], abs=1e-5)


@pytest.mark.parametrize(
    ("analysis", "columns"),
    [
        (Analysis(), 30),
        (Analysis("log-area-ratios"), 30),
        (Analysis("fft-cepstra"), 30),
        (Analysis(segment_ms=0), 10),
        (Analysis(prosody=True), 32),
    ],
)
def test_each_analysis_puts_the_owners_takes_nearer_than_a_strangers(analysis, columns):
    stranger = voices.audio(voices.synthetic("stranger")[0]).samples
    first, second, other = map(analysis.parameters, [*TAKES[:2], stranger])
    assert first.shape[1] == columns
    assert Matching().register(first, second).distance < Matching().register(first, other).distance


def test_a_segment_must_be_an_odd_number_of_frames():
    with pytest.raises(ValueError, match="80 ms"):
        Analysis(segment_ms=80)


def test_the_shipped_weights_are_not_applied_to_other_parameters():
    with pytest.raises(ValueError, match="needs `weights`"):
        Furui(Analysis("log-area-ratios"))


def test_removing_the_mean_removes_most_of_a_lines_tilt():
    def shift(analysis):
        tilted = signal.lfilter([1, 0.8], 1, TAKES[0]).astype(np.float32)
        return Matching().register(*map(analysis.parameters, (TAKES[0], tilted))).distance

    assert shift(Analysis(floor=0)) < shift(Analysis(floor=0, remove_mean=False)) / 5


def test_an_owner_is_accepted_from_studio_takes_as_from_a_line():
    engine, scores = Furui(), []
    for speaker in range(1, 31):
        takes = [engine.analyse(take) for take in voices.real(speaker)]
        scores += [engine.score(engine.enrol(takes[:5]), [take], []) for take in takes[5:]]
    assert np.mean(np.array(scores) >= engine.thresholds("standard", 1).accept) > 0.75


def test_the_two_distances_are_those_of_equation_10():
    zeros, gap = np.zeros((40, 2), np.float32), np.tile(np.float32([3, -4]), (40, 1))
    assert Matching("squared").register(zeros, gap).distance == pytest.approx(25)
    assert Matching("absolute").register(zeros, gap).distance == pytest.approx(49)


def test_free_ends_guided_by_the_shorter_ignore_a_breath_before_the_phrase():
    reference = curves(0)
    take = np.vstack([curves(1, 12), reference])
    assert Matching().register(reference, take).distance == 0
    assert Matching().register(take, reference).distance == 0
    assert Matching(free_ends=False).register(reference, take).distance > 0.1
    assert Matching(guide="input").register(reference, take).distance > 0.1


def test_free_ends_cannot_skip_most_of_a_short_phrase():
    reference, take = curves(0, 30), curves(1, 30)
    take[0] = reference[-1]
    assert len(Matching().register(reference, take).guide) >= 20


def test_a_reference_is_the_mean_of_its_registered_takes():
    shape = 100 * curves(0)
    takes = [shape + 1, np.vstack([curves(1, 8), shape]), shape + 2]
    assert Matching().average(takes) == pytest.approx(shape + 1, abs=1e-3)


def test_selection_keeps_the_parameters_that_tell_speakers_apart():
    def take(speaker, n):
        return curves(speaker, columns=4) * np.float32([0, 5, 0, 5]) + curves(
            [speaker, n + 1], 100, 4
        )

    speakers = [[take(speaker, n) for n in range(3)] for speaker in range(4)]
    weights = Matching().weigh(speakers, selected=2)
    assert weights.columns == [1, 3]
    own = Matching().register(*map(weights.apply, speakers[0][:2])).distance
    assert own == pytest.approx(1, rel=0.3)


def test_the_estimated_threshold_is_equation_12_and_the_fixed_one_ignores_the_cohort():
    estimated, fixed = Furui(threshold="estimated"), Furui(threshold="fixed")
    takes = [fixed.analyse(take) for take in TAKES[:2]]
    template, fitted = fixed.enrol(takes[:1]), fixed.constants
    cohort = [Neighbour(template, -apart) for apart in (2, 2, 4, 4)]
    distance = fixed.distance(template, takes[1])
    for engine, threshold in (estimated, fitted.a * (3 - 1) + fitted.b), (fixed, fitted.fixed):
        score = engine.score(template, takes[1:], cohort)
        assert distance * np.exp(score) == pytest.approx(threshold, rel=1e-4)


@pytest.mark.parametrize(
    ("update", "expected"),
    [
        ("seventh", [7, 14]),
        ("each", list(range(1, 16))),
        ("each-then-seventh", [*range(1, 8), 14]),
    ],
)
def test_the_reference_is_rebuilt_from_the_latest_five_takes_on_schedule(update, expected):
    engine, takes = Furui(threshold="estimated", update=update), [curves(n) for n in range(20)]
    template, rebuilt = engine.enrol(takes[:5]), []
    for access, take in enumerate(takes[5:], 1):
        before, template = template, engine.adapt(template, take, [])
        if not np.array_equal(before.contours, template.contours):
            rebuilt.append(access)
            assert np.array_equal(template.contours, engine.enrol(takes[access:][:5]).contours)
    assert rebuilt == expected
