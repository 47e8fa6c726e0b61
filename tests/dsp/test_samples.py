"""Every way that samples can reach a kernel, which would read past the end of the wrong array."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes

from scripts.rigs.voices import audio, synthetic
from voiceline.dsp.audio import RATE, Audio
from voiceline.dsp.engines import engine_named
from voiceline.dsp.signalling.dtmf import KeyDecoder, decode_keys
from voiceline.dsp.signalling.progress import ProgressTones
from voiceline.dsp.signalling.tones import key_tones
from voiceline.dsp.simulation.linemodel import LineModel, transcode
from voiceline.dsp.simulation.transmission import TRANSMISSIONS
from voiceline.dsp.speech import pitch
from voiceline.dsp.speech.dtw import align
from voiceline.dsp.speech.endpoints import find_speech
from voiceline.dsp.takes.quality import flaw_of
from voiceline.dsp.takes.recorder import Recorder
from voiceline.dsp.takes.reuse import fingerprint
from voiceline.dsp.takes.take import Take
from voiceline.dsp.takes.utterances import utterances

ENTRIES = {
    "Audio": lambda samples: Audio(samples, 2 * RATE).at(),
    "decode_keys": decode_keys,
    "KeyDecoder": lambda samples: KeyDecoder().feed(samples),
    "ProgressTones": lambda samples: ProgressTones().feed(samples),
    "Recorder": lambda samples: Recorder().hear(samples),
    "find_speech": find_speech,
    "flaw_of": lambda samples: flaw_of(Take(samples)),
    "utterances": utterances,
    "fingerprint": fingerprint,
    "low_band": pitch.low_band,
    "LineModel": lambda samples: LineModel().carry(samples, np.random.default_rng(0)),
    "transcode": lambda samples: transcode(samples, "gsm"),
    **{name: engine_named(name).analyse for name in ("aligned", "furui", "rosenberg", "digits")},
    **TRANSMISSIONS,
}
WRONG_SHAPES = st.tuples(
    st.just(()) | array_shapes(min_dims=2, max_dims=3, min_side=0) | st.just((5 * RATE, 2)),
    st.just("f4"),
)
WRONG_TYPES = st.tuples(st.just(RATE), st.sampled_from(["i2", "u1", "?", "c8", "O", "U1"]))


@pytest.mark.parametrize("name", ENTRIES)
@settings(max_examples=25)
@given(WRONG_SHAPES | WRONG_TYPES)
def test_anything_but_one_channel_of_floats_is_refused(name, shape_and_type):
    with pytest.raises(ValueError, match="one channel of floats"):
        ENTRIES[name](np.ones(*shape_and_type))


@pytest.mark.parametrize("name", ENTRIES)
def test_the_width_and_layout_of_the_floats_make_no_difference(name):
    samples = np.concatenate([audio(synthetic("owner")[0]).samples, key_tones("5")])
    expected = pickle.dumps(ENTRIES[name](samples))
    for same in samples.astype("f8"), samples.astype(">f4"), np.c_[samples, samples][:, 0]:
        assert pickle.dumps(ENTRIES[name](same)) == expected


@pytest.mark.parametrize("shape", [(5,), (5, 2, 2)])
def test_only_matrices_are_aligned(shape):
    with pytest.raises(ValueError, match="cannot align"):
        align(np.ones(shape, np.float32), np.ones(shape, np.float32))
