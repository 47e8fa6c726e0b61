import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from voiceline.dsp.lanes import LANES, load, repeated, store


@numba.njit
def calculate(a, b, number, out):
    x, y = load(a, 0), load(b, 0)
    for row, result in enumerate((x + y, x - y, x * y, abs(x), repeated(number))):
        store(out, row * LANES, result)


@numba.njit
def move(array, source, target):
    store(array, target, load(array, source))


@given(arrays(np.float32, (2, LANES)), st.floats(width=32))
def test_arithmetic_is_numpys_even_for_nan_and_infinity(operands, number):
    (a, b), out = operands, np.empty((5, LANES), np.float32)
    calculate(a, b, number, out)
    with np.errstate(all="ignore"):
        np.testing.assert_array_equal(out, [a + b, a - b, a * b, abs(a), np.full(LANES, number)])


@given(st.integers(0, 42 - LANES), st.integers(0, 42 - LANES))
def test_exactly_sixteen_floats_move_at_any_index(source, target):
    array, expected = np.arange(42, dtype=np.float32).reshape(6, 7), np.arange(42)
    expected[target : target + LANES] = range(source, source + LANES)
    move(array, source, target)
    assert array.ravel().tolist() == expected.tolist()


@pytest.mark.parametrize("array", [np.zeros(40), np.zeros(80, np.float32)[::2]])
def test_anything_but_contiguous_32_bit_floats_is_refused(array):
    with pytest.raises(numba.TypingError):
        move(array, 0, 0)
