import numpy as np
import pytest

from scripts.bench.channels import cases
from scripts.rigs import voices
from voiceline.dsp.audio import silence
from voiceline.dsp.signalling.tones import key_tones
from voiceline.dsp.takes.sides import only_side


@pytest.mark.parametrize("seed", range(3))
def test_two_people_are_told_from_one_person_heard_twice(seed):
    owner, stranger = voices.synthetic("owner")[seed], voices.synthetic("stranger")[0]
    for name, (two, *channels) in cases(owner, stranger, np.random.default_rng(seed)).items():
        side = only_side([samples.astype(np.float32) for samples in channels])
        assert (side is None) == two, name
        assert side == 0 or not name.startswith("beside")


def test_keys_must_be_the_same_in_each_channel():
    keys, others = (np.r_[key_tones(text), silence(1)] for text in ("123", "456"))
    assert only_side([keys, 0.3 * np.roll(keys, 400)]) == 0
    assert only_side([0 * keys, keys]) == 1
    assert only_side([keys, others]) is None


def test_keys_in_one_channel_and_speech_in_the_other_are_two_sides():
    keys, take = key_tones("123"), voices.audio(voices.synthetic("owner")[0]).samples
    assert only_side([np.r_[keys, 0 * take], np.r_[0 * keys, take]]) is None


@pytest.mark.parametrize("length", [0, 1, 300, 1000])
def test_channels_too_short_for_speech_are_one_side(length):
    channels = np.random.default_rng(0).normal(0, 0.1, (2, length)).astype(np.float32)
    assert only_side(list(channels)) in (0, 1)
