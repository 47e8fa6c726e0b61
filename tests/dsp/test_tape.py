import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.dsp.takes import over_line, phrase
from voiceline.dsp.audio import RATE
from voiceline.dsp.signalling.tones import key_tones
from voiceline.dsp.takes.take import Take
from voiceline.dsp.takes.tape import Tape

CALL = np.tile(over_line(key_tones("1976#"), phrase(), 0.5), 9)


@settings(max_examples=30)
@given(st.lists(st.tuples(st.integers(0, 3 * RATE), st.integers(0, 20 * RATE)), max_size=8))
def test_audio_measured_piece_by_piece_is_as_if_measured_whole(steps):
    tape = Tape()
    for more, kept in steps:
        tape.add(CALL[tape.now : tape.now + more])
        tape.forget(tape.now - kept)
        take, whole = tape.take(tape.now), Take(CALL[tape.origin : tape.now])
        assert np.array_equal(take.samples, whole.samples)
        assert np.allclose(take.levels, whole.levels, atol=1e-3)
        assert np.array_equal(take.pure, whole.pure)
