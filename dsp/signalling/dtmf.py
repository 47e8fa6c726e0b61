"""Touch-Tone decoding, to the AT&T limits of ITU-T Q.24.

Every 5 ms, eight Goertzel filters glance at the last 15 ms. When a row and a column stand out, the
last 35 ms are examined closely. The two tones may be noisy, out of tune, unbalanced or slow to
start, as on a poor line, but not all of these at once, as in speech. The key then stays down for as
long as its tones keep their strength, whatever else is heard.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from voiceline.dsp.audio import RATE, Samples, checked
from voiceline.dsp.jit import kernel
from voiceline.dsp.signalling.goertzel import BLOCK, FILTERS, Phasors, fit_sine, goertzel, tune
from voiceline.dsp.signalling.tones import COLUMNS_HZ, KEYS, ROWS_HZ, amplitude

# Times, in blocks of 5 ms.
_GLANCE = 3
_WINDOW = 7  # fits inside any tone of 40 ms, and reaches well past one of 23 ms
_LEAD_IN = 9  # how long ago the line should still have been free of the tones
_RELEASE = 6  # a hole of 20 ms is bridged, and a pause of 35 ms is not
_ECHO = 60  # how long after a press a faded copy of it is not another
_PAST = 20  # kept from one stretch of audio to the next
_STRETCH = 500
_LIVE = 40  # after which room is made anyway, so that a call's frames stay in the cache

_FAINTEST = amplitude(-44) ** 2 / 2
_FADED = 0.125  # of a tone's power: 9 dB down
_STOPPED = 0.01  # of the power 20 ms before: faster than any room or gain control falls
_MAX_DETUNE = 0.023  # between the 1.5 % to accept and the 3.5 % to reject
_MIN_TWIST, _MAX_TWIST = -15, 14  # dB, column less row
_LOUDSPEAKER = 5  # dB: a twist beyond any line's, as from a small loudspeaker in a room

_ALLOWANCES = (0.547, 0.22, 30.2, 1.7)
"""For each of `_Evidence.flaws`, how much of it alone rules a key out. From scripts/fit/dtmf.py."""

_HZ = ROWS_HZ + COLUMNS_HZ
_TUNING = tune(_HZ)
_TURNS = tune(_HZ, BLOCK)
_EMPHASIS = 2 - 2 * _TUNING[0]  # the gain in power of a first difference
_MOST_SAMPLES = (_STRETCH - 1) * BLOCK  # that are sure to fit beside an unfinished block


def _background(*frequencies: float) -> tuple[Samples, Phasors]:
    """Orthonormal windows that span DC and these tones, and what the filters make of each."""
    phases = 2 * np.pi / RATE * np.outer(np.arange(_WINDOW * BLOCK), frequencies)
    waves = np.linalg.qr(np.c_[np.ones(len(phases)), np.cos(phases), np.sin(phases)]).Q.T
    responses = [tune(_HZ, BLOCK - n) for n in range(BLOCK)]
    phasors = np.tensordot(waves.reshape(-1, _WINDOW, BLOCK), responses, 1)
    return waves.astype(np.float32, "C"), phasors.astype(np.float32).reshape(len(waves), -1)


_DIAL_TONE, _DIAL_TONE_PHASORS = _background(350, 440)

_STATE = np.dtype(
    [
        ("dropped", "i8"),  # samples before this stretch
        ("filled", "i8"),  # samples in it
        # The recent past, and then the stretch in hand.
        ("samples", "f4", ((_PAST + _STRETCH) * BLOCK,)),
        ("phasors", "f4", (_PAST + _STRETCH, 2, FILTERS)),
        ("powers", "f4", (_PAST + _STRETCH, FILTERS)),  # of the glance that ends with each block
        ("window", "f4", (_WINDOW, 2, FILTERS)),  # the phasors under examination
        # The last key: its filters, their powers, and the blocks left until its release.
        ("row", "i8"),
        ("column", "i8"),
        ("row_power", "f8"),
        ("column_power", "f8"),
        ("hold", "i8"),
        ("last_power", "f8"),  # of both tones as they stopped; 0 until they have
        # The presses just found.
        ("keys", "i8", (_STRETCH,)),
        ("starts", "i8", (_STRETCH,)),
    ]
)
_State = Any  # a record of `_STATE`


class Press(NamedTuple):
    key: str
    at: int
    """The sample at which the tone started, counted since the decoder began."""


class KeyDecoder:
    """Reports each press once, about 35 ms after it starts, however the audio is cut up."""

    def __init__(self) -> None:
        # Passed as plain bytes, since numba takes longer to recognise a record than to do a frame.
        self._memory = np.zeros(_STATE.itemsize, np.uint8)
        state = self._memory.view(_STATE)[0]
        self._keys, self._starts = state["keys"].data, state["starts"].data

    def feed(self, samples: Samples) -> Sequence[Press]:
        samples = checked(samples)
        if len(samples) > _MOST_SAMPLES:
            starts = range(0, len(samples), _MOST_SAMPLES)
            return [press for n in starts for press in self.feed(samples[n : n + _MOST_SAMPLES])]
        if count := _listen(self._memory, samples):
            return [Press(KEYS[self._keys[n]], self._starts[n]) for n in range(count)]
        return ()


def decode_keys(samples: Samples) -> list[Press]:
    """The presses in a whole recording."""
    return list(KeyDecoder().feed(samples))


class _Evidence(NamedTuple):
    row_power: float
    column_power: float
    in_limits: bool
    flaws: tuple[float, float, float, float]


@kernel
def _listen(memory: NDArray[np.uint8], samples: Samples) -> int:
    """Take in up to `_MOST_SAMPLES`, and count the presses written to the state."""
    state = memory.view(_STATE)[0]
    if state.filled >= _LIVE * BLOCK or state.filled + len(samples) > _STRETCH * BLOCK:
        _make_room(state)
    _copy(samples, state.samples[_PAST * BLOCK + state.filled :])
    first = _PAST + state.filled // BLOCK
    state.filled += len(samples)
    stop = _PAST + state.filled // BLOCK
    goertzel(state.samples[first * BLOCK :], _TUNING, state.phasors[first:stop])
    for now in range(first, stop):
        _glance(state, now)
    count = 0
    for now in range(first, stop):
        if _is_pressed(state, now):
            state.keys[count] = 4 * state.row + state.column - 4
            state.starts[count] = max(0, state.dropped + _onset(state, now) - _PAST * BLOCK)
            count += 1
    return count


@kernel
def _make_room(state: _State) -> None:
    """Keep only the recent past and the unfinished block."""
    blocks = state.filled // BLOCK
    _copy(state.samples[blocks * BLOCK : _PAST * BLOCK + state.filled], state.samples)
    _copy(state.phasors[blocks : blocks + _PAST], state.phasors)
    _copy(state.powers[blocks : blocks + _PAST], state.powers)
    state.filled -= blocks * BLOCK
    state.dropped += blocks * BLOCK


@kernel
def _glance(state: _State, now: int) -> None:
    """Add a block, in phase, to the two before it."""
    old, mid, new = state.phasors[now - 2], state.phasors[now - 1], state.phasors[now]
    powers, scale = state.powers[now], np.float32(2 / (_GLANCE * BLOCK) ** 2)
    for k in range(FILTERS):
        cosine, sine = _TURNS[0, k], _TURNS[1, k]
        real = mid[0, k] + cosine * (old[0, k] + new[0, k]) - sine * (old[1, k] - new[1, k])
        imag = mid[1, k] + cosine * (old[1, k] + new[1, k]) + sine * (old[0, k] - new[0, k])
        powers[k] = scale * (real * real + imag * imag)


@kernel
def _is_pressed(state: _State, now: int) -> bool:
    """Follow the keypad through one more block; true if a key has just gone down."""
    state.hold -= 1
    if not state.last_power and _power(state, now) < _STOPPED * _power(state, now - _GLANCE - 1):
        state.last_power = _power(state, now - _GLANCE - 1)
    if state.hold > 0 and _sounds(state, now):
        state.hold = _RELEASE
        return False
    row, column = _strongest(state, now, 0), _strongest(state, now, 4)
    again = row == state.row and column == state.column
    if (again and state.hold > 0) or not _stand_out(state, now, row, column):
        return False
    row_power, column_power, in_limits, flaws = _examine(state, now, row, column)
    doubt = 0.0
    for n in range(len(flaws)):
        doubt += flaws[n] / _ALLOWANCES[n]
    if not (in_limits and doubt < 1):
        return False
    # Gain control may turn a press down as it sounds, and the next one is then as soft.
    first_power = state.row_power + state.column_power
    faded = row_power + column_power < _FADED * min(first_power, state.last_power or first_power)
    if again and faded and state.hold > -_ECHO:
        state.hold = 0  # the last press, echoed or turned down
        return False
    state.row, state.row_power = row, row_power
    state.column, state.column_power = column, column_power
    state.hold, state.last_power = _RELEASE, 0
    return True


@kernel
def _power(state: _State, block: int) -> float:
    """Of the last key's two tones."""
    return float(state.powers[block, state.row] + state.powers[block, state.column])


@kernel
def _sounds(state: _State, block: int) -> bool:
    """Whether a glance holds both tones of the last key."""
    return bool(
        state.powers[block, state.row] > _FADED * state.row_power
        and state.powers[block, state.column] > _FADED * state.column_power
    )


@kernel
def _onset(state: _State, now: int) -> int:
    """The sample at which the key began; a glance first holds it about a block later."""
    first = now - _WINDOW + _GLANCE
    while first > now - _PAST and _sounds(state, first - 1):
        first -= 1
    return first * BLOCK - BLOCK // 2


@kernel
def _strongest(state: _State, now: int, group: int) -> int:
    powers = state.powers[now]
    best, most = group, powers[group]
    for k in range(group + 1, group + 4):
        if powers[k] > most:
            best, most = k, powers[k]
    return best


@kernel
def _stand_out(state: _State, now: int, row: int, column: int) -> bool:
    """A lenient look at both ends of the window, which spares most sounds the examination."""
    first, last = state.powers[now - _WINDOW + _GLANCE], state.powers[now]
    low, high = first[row] + last[row], first[column] + last[column]
    total = np.float32(0)
    for k in range(FILTERS):
        total += first[k] + last[k]
    return bool(
        low + high > 0.7 * total
        and min(low, high) > max(2 * _FAINTEST, 0.03 * total)
        and 0.25 < (first[row] + first[column]) / (low + high) < 0.9
    )


@kernel
def _examine(state: _State, now: int, row: int, column: int) -> _Evidence:
    """Measure how well the window bears out this key."""
    whole = _fill_window(state, now)
    low, high = fit_sine(state.window, _TURNS, row), fit_sine(state.window, _TURNS, column)
    pair, before = low.power + high.power, state.powers[now - _LEAD_IN]
    clutter = 1 - pair / whole
    detune = max(abs(low.offset) / _HZ[row], abs(high.offset) / _HZ[column])
    twist = 10 * math.log10(high.power / low.power)
    if twist > _LOUDSPEAKER:  # which plays no bass, so what is down there is the room's rumble
        emphasised = _EMPHASIS[row] * low.power + _EMPHASIS[column] * high.power
        clutter = min(clutter, 1 - emphasised / _emphasised_power(state, now))
    slow_start = min(1.0, math.sqrt(max(before[row] / low.power, before[column] / high.power)))
    long_enough = min(low.first + high.first, low.last + high.last) > 0.4 * pair
    in_limits = long_enough and detune < _MAX_DETUNE and _MIN_TWIST < twist < _MAX_TWIST
    flaws = clutter, math.sqrt(detune), abs(twist), slow_start  # the root favours exact tuning
    return _Evidence(low.power, high.power, in_limits, flaws)


@kernel
def _fill_window(state: _State, now: int) -> float:
    """Take the last 35 ms, less DC and dial tone, and return their power."""
    first = now + 1 - _WINDOW
    samples = state.samples[first * BLOCK : (now + 1) * BLOCK]
    _copy(state.phasors[first : now + 1], state.window)
    energy = _dot(samples, samples)
    for wave in range(len(_DIAL_TONE)):
        amount = _dot(samples, _DIAL_TONE[wave])
        energy -= amount * amount
        for n in range(state.window.size):
            state.window.flat[n] -= amount * _DIAL_TONE_PHASORS[wave, n]
    return float(energy / len(samples))


@kernel
def _emphasised_power(state: _State, now: int) -> float:
    """That of the window's first difference, which holds little below 300 Hz."""
    samples = state.samples[(now + 1 - _WINDOW) * BLOCK : (now + 1) * BLOCK]
    total = np.float32(0)
    for n in range(1, len(samples)):
        total += (samples[n] - samples[n - 1]) ** 2
    return float(total / (len(samples) - 1))


@kernel
def _dot(a: Samples, b: Samples) -> np.float32:
    total = np.float32(0)
    for n in range(len(a)):  # numba's np.dot would import scipy
        total += a[n] * b[n]
    return total


@kernel
def _copy(source: Samples, target: Samples) -> None:
    for n in range(source.size):  # faster than numba's assignment to a slice
        target.flat[n] = source.flat[n]
