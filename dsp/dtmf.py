"""Touch-Tone decoding."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from dsp.audio import RATE, Samples
from dsp.goertzel import BLOCK, goertzel, tune
from dsp.jit import kernel
from dsp.tones import COLUMNS_HZ, KEYS, ROWS_HZ, amplitude

_HZ = np.array(ROWS_HZ + COLUMNS_HZ)
_BANK = tune(ROWS_HZ + COLUMNS_HZ)
_TURN = np.exp(2j * np.pi * _HZ * BLOCK / RATE)
_FLOOR = (amplitude(-42) * 60) ** 2
_STATE = np.dtype(
    [
        ("block", "f4", BLOCK),
        ("phasors", "f4", (3, 2, 8)),
        ("power", "f4", 8),
        ("energy", "f4", 3),
        ("heard", "i8"),
        ("key", "i8"),
        ("run", "i8"),
        ("held", "i8"),
        ("gap", "i8"),
        ("presses", "i8", (64, 2)),
    ],
    align=True,
)


class Press(NamedTuple):
    key: str
    at: int


class KeyDecoder:
    def __init__(self) -> None:
        self._state = np.zeros(1, _STATE)[0]
        self._state["held"] = -1

    def feed(self, samples: Samples) -> Sequence[Press]:
        presses = []
        for start in range(0, len(samples), RATE):
            count = _listen(self._state, samples[start : start + RATE])
            presses += [Press(KEYS[key], at) for key, at in self._state["presses"][:count].tolist()]
        return presses


def decode_keys(samples: Samples) -> list[Press]:
    return list(KeyDecoder().feed(samples))


@kernel
def _listen(state: Any, samples: Samples) -> int:
    count = 0
    for sample in samples:
        state.block[state.heard % BLOCK] = sample
        state.heard += 1
        if state.heard % BLOCK:
            continue
        t = state.heard // BLOCK
        z = state.phasors
        goertzel(state.block, _BANK, z[t % 3])
        state.energy[t % 3] = state.block.var() * BLOCK
        for k in range(8):
            total = 0j
            for age in range(1, 4):
                total = total * _TURN[k] + complex(z[(t + age) % 3, 0, k], z[(t + age) % 3, 1, k])
            state.power[k] = abs(total) ** 2
        row, column = state.power[:4].argmax(), state.power[4:].argmax()
        low, high = state.power[row], state.power[4 + column]
        good = (
            min(low, high) > max(_FLOOR, 0.1 * max(low, high))
            and low + high > 42 * state.energy.sum()
        )
        key = 4 * row + column if good else -1
        state.run = state.run + 1 if key == state.key else 1
        state.key = key
        state.gap = 0 if key == state.held else state.gap + 1
        if state.gap > 6:
            state.held = -1
        if good and state.run == 5 and key != state.held:
            state.held, state.gap = key, 0
            state.presses[count, 0] = key
            state.presses[count, 1] = max(0, state.heard - 7 * BLOCK)
            count += 1
    return count
