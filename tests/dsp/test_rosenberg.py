from functools import cache

import numpy as np
import pytest

from scripts.rigs import voices
from voiceline.dsp.audio import RATE, Audio
from voiceline.dsp.engines.base import Neighbour, NoSpeechError
from voiceline.dsp.engines.rosenberg import ALL, Criterion, Rosenberg, best_measurements
from voiceline.dsp.engines.rosenberg.contours import (
    MEASUREMENTS,
    POINTS,
    contours,
    differences,
    register,
)
from voiceline.dsp.simulation.linemodel import LineModel

ENGINE = Rosenberg()
SPEECH = voices.audio(voices.synthetic("owner")[0]).samples


@cache
def takes(speaker):
    return [contours(voices.audio(take).samples) for take in voices.real(speaker, "fudan/mandarin")]


def test_the_contours_ignore_loudness_and_follow_pitch():
    assert contours(SPEECH / 2) == pytest.approx(contours(SPEECH), abs=1e-3)
    higher = Audio(SPEECH, round(RATE * 1.2)).at()
    shift = np.median(contours(SPEECH)[1] - contours(higher)[1])
    assert shift == pytest.approx(np.log(1.2), abs=0.02)


def test_a_bad_recording_is_refused_with_its_cause():
    rng = np.random.default_rng(0)
    whisper = np.pad(rng.normal(0, 0.05, RATE // 4), RATE).astype(np.float32)
    for cause, samples in {
        "too quiet": SPEECH / 30,
        "background": LineModel(snr_db=5).carry(SPEECH, rng),
        "pitch": LineModel().carry(whisper, rng),
    }.items():
        with pytest.raises(NoSpeechError, match=cause):
            contours(samples)


def test_registration_undoes_a_change_of_pace():
    reference, points = contours(SPEECH), np.arange(POINTS)
    pace = 10 * np.sin(np.pi * points / (POINTS - 1))
    take = np.array([np.interp(points + pace, points, row) for row in reference], np.float32)
    assert np.median(abs((points + pace)[register(reference, take)] - points)) < 1


def test_a_raised_pitch_in_one_segment_shows_in_that_segments_mean():
    reference = contours(SPEECH)
    take = reference.copy()
    take[1, 24:32] += 0.5
    squares = dict(zip(MEASUREMENTS, differences(reference, take), strict=True))
    assert len(squares) == 13
    assert squares["pitch mean"] == pytest.approx(0.25 * np.eye(20)[3], abs=1e-6)
    assert squares["pitch correlation"].min() > 0.01
    for name in "pitch slope", "pitch curvature", "intensity mean", "warp offset", "warp slope":
        assert squares[name] == pytest.approx(0, abs=1e-6)


def test_selection_drops_the_measurements_that_only_add_noise():
    rng = np.random.default_rng(0)
    telling = np.isin(ALL, [1, 4, 7, 10])
    own, impostors = (rng.exponential(size=(200, 13)) * np.where(telling, 1, 3) for _ in range(2))
    assert best_measurements(own, impostors + 5 * telling) == (1, 4, 7, 10)


@pytest.mark.parametrize(("distance", "threshold"), [(8, 11), (7, 10), (4.5, 10), (3, 9)])
def test_the_threshold_follows_accepted_distances_by_tenths(distance, threshold):
    assert Criterion(ALL, 10).after(distance).threshold == pytest.approx(threshold)


def test_references_are_made_on_the_schedule_of_table_ii():
    cohort = [Neighbour(ENGINE.enrol(takes(other)[:5]), -3.0) for other in range(2, 8)]
    history = [ENGINE.enrol(takes(1)[:5])]
    for take in takes(1)[5:] * 2:
        history.append(
            ENGINE.load(ENGINE.dump(ENGINE.adapt(history[-1], take, cohort)), ENGINE.version)
        )
    made = {n: (t.number, len(t.takes)) for n, t in enumerate(history) if not t.accepted}
    assert made == {0: (1, 5), 5: (2, 10), 10: (3, 15), 20: (4, 25), 30: (5, 25)}
    assert [history[n].criterion.measurements == ALL for n in (5, 10, 20)] == [True, True, False]
    assert len({template.criterion for template in history[10:20]}) == 1
    assert len({template.criterion for template in history[20:30]}) > 1


def test_a_lone_customers_reference_is_updated_and_keeps_the_ceiling():
    template = ENGINE.enrol(takes(1)[:5])
    for take in takes(1)[5:10]:
        template = ENGINE.adapt(template, take, [])
    assert (template.number, template.criterion) == (2, None)
    assert ENGINE.score(template, takes(2)[:1], []) < 0


def test_only_a_first_reference_fails_and_only_at_the_third_rejection():
    first = later = ENGINE.enrol(takes(1)[:5])
    for take in takes(1)[5:10]:
        later = ENGINE.adapt(later, take, [])
    assert [first.failed(2), first.failed(3), later.failed(3)] == [False, True, False]
