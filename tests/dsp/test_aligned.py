import json
import math
import pickle

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from scripts.rigs.voices import audio, synthetic
from voiceline.dsp.audio import RATE, silence
from voiceline.dsp.engines import engine_named
from voiceline.dsp.engines.aligned.cohesion import weakest_cut
from voiceline.dsp.engines.aligned.comparison import SLOT
from voiceline.dsp.engines.aligned.features import BANDS, COLUMNS, LONGEST, Features
from voiceline.dsp.engines.aligned.model import FITTED, read_model
from voiceline.dsp.engines.base import Neighbour, NoSpeechError, TemplateError
from voiceline.dsp.engines.slots import columns_of
from voiceline.dsp.signalling.tones import tone

ENGINE = engine_named("aligned")
frames = arrays(np.uint8, st.tuples(st.integers(1, 60), st.just(COLUMNS)))
features = frames.flatmap(
    lambda rows: st.builds(
        Features,
        arrays(np.uint8, BANDS),
        st.just(rows),
        st.sets(st.integers(0, len(rows) - 1), max_size=3).map(sorted).map(tuple),
    )
)


@pytest.fixture(scope="module")
def owner():
    return [ENGINE.analyse(audio(take).samples) for take in synthetic("owner")]


@pytest.fixture(scope="module")
def template(owner):
    return ENGINE.enrol(owner[:5])


@pytest.mark.parametrize(
    "samples", [silence(0), silence(1 / RATE), silence(2), tone(440, 0.04), tone(440, 2)]
)
def test_a_recording_without_speech_is_refused(samples):
    with pytest.raises(NoSpeechError):
        ENGINE.analyse(samples)


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_samples_that_are_not_numbers_are_refused(value):
    samples = audio(synthetic("owner")[0]).samples.copy()
    samples[RATE] = value
    with pytest.raises(NoSpeechError), np.errstate(invalid="ignore"):
        ENGINE.analyse(samples)


@pytest.mark.parametrize("gain", [0.1, 1, 3])
def test_neither_level_nor_a_long_wait_matters(template, owner, gain):
    late = audio(np.concatenate([silence(20), synthetic("owner")[5]])).samples
    expected = ENGINE.score(template, [owner[5]], [])
    assert ENGINE.score(template, [ENGINE.analyse(gain * late)], []) == pytest.approx(
        expected, abs=2
    )


def test_a_very_long_take_costs_no_more_than_a_long_one():
    assert len(ENGINE.analyse(np.tile(audio(synthetic("owner")[0]).samples, 30)).frames) == LONGEST


@given(st.lists(features, min_size=1, max_size=3), features)
def test_any_features_give_a_finite_score(takes, claim):
    enrolled = ENGINE.adapt(ENGINE.enrol(takes), claim, [])
    cohort = [Neighbour(ENGINE.enrol([claim]), 0.0)]
    assert math.isfinite(
        ENGINE.score(ENGINE.load(ENGINE.dump(enrolled), ENGINE.version), [claim], cohort)
    )


def test_kinship_is_the_same_either_way_round_and_none_with_oneself(template, owner):
    stranger = ENGINE.enrol([ENGINE.analyse(audio(take).samples) for take in synthetic("stranger")])
    assert ENGINE.kinship(template, stranger) == ENGINE.kinship(stranger, template)
    assert ENGINE.kinship(template, ENGINE.enrol(owner[5:])) is None


def test_a_template_keeps_its_size_and_its_owner_whatever_it_learns(template, owner):
    stranger, taught = ENGINE.analyse(audio(synthetic("stranger")[0]).samples), template
    for _ in range(100):
        taught = ENGINE.adapt(taught, stranger, [])
    assert len(ENGINE.dump(taught)) == len(ENGINE.dump(template)) < 60_000
    for _ in range(15):
        taught = ENGINE.adapt(taught, owner[5], [])
    assert ENGINE.score(taught, [stranger], []) < 0 < ENGINE.score(taught, [owner[6]], [])


def test_a_template_gives_back_its_takes_and_can_be_pickled(template, owner):
    copy = pickle.loads(pickle.dumps(ENGINE.load(ENGINE.dump(template), ENGINE.version)))
    assert ENGINE.enrol(copy.takes) == template


@pytest.mark.parametrize(
    "change",
    [
        {"current": b""},
        {"current": bytes(COLUMNS), "enrolled": bytes(COLUMNS)},
        {"enrolment": [bytes(3 * COLUMNS + 1)]},
        {"merged": 0},
        {"agreement": math.nan},
        {"agreement": -5.0},
    ],
    ids=lambda change: next(iter(change)),
)
def test_a_damaged_template_is_refused(template, change):
    with pytest.raises(TemplateError):
        ENGINE.load(
            msgspec.msgpack.encode(msgspec.structs.asdict(template) | change), ENGINE.version
        )


@pytest.mark.parametrize("length", [0, 1, 5000])
def test_a_truncated_template_is_refused(template, length):
    with pytest.raises(TemplateError):
        ENGINE.load(ENGINE.dump(template)[:length], ENGINE.version)


def test_missing_or_damaged_constants_raise(tmp_path):
    path, constants = tmp_path / "fitted.json", json.loads(FITTED.read_text())
    with pytest.raises(FileNotFoundError):
        read_model(path)
    for text in "", "{}", json.dumps(constants | {"same_phrase": constants["same_phrase"][1:]}):
        path.write_text(text)
        with pytest.raises(msgspec.DecodeError):
            read_model(path)


def test_the_weakest_cut_parts_two_voices_and_blames_the_fewer():
    voice = np.array([0, 0, 1, 0, 1])
    cohesion, odd = weakest_cut(np.where(voice == voice[:, None], 0.6, -0.4))
    assert cohesion == pytest.approx(-0.55)
    assert voice[odd] == 1


def test_a_measure_is_in_the_column_that_its_name_gives(template, owner):
    [found] = ENGINE.compare(template, owner[5])
    assert columns_of(SLOT, *SLOT.names) == [*range(len(ENGINE.scorer.model.voter.hidden))]
    for name in SLOT.names:
        assert (found.measures[:, columns_of(SLOT, name)].flat == found.slots[name].ravel()).all()
