"""Hears the tones that an exchange plays once the far end has gone: busy, reorder and dial."""

import numpy as np
from numpy.typing import NDArray

from dsp.audio import RATE, Samples, silence
from dsp.goertzel import BLOCK, goertzel, tune
from dsp.jit import kernel
from dsp.tones import amplitude

_TONES = ((480, 620), (350, 440), (350, 450), (425,), (400,))
_HZ = sorted({hz for tone in _TONES for hz in tone})
_BANK = tune(_HZ)
_WINDOW = 800


class ProgressTones:
    def __init__(self) -> None:
        self._waiting = silence(0)
        self._heard: list[tuple[int, ...] | None] = []
        self._gone = False

    def feed(self, samples: Samples) -> bool:
        self._waiting = np.concatenate([self._waiting, samples])
        while len(self._waiting) >= _WINDOW and not self._gone:
            window, self._waiting = self._waiting[:_WINDOW], self._waiting[_WINDOW:]
            power = dict(zip(_HZ, _powers(window), strict=True))
            floor = max(0.8 * window.var(), amplitude(-45) ** 2 / 2)
            tone = next(
                (
                    t
                    for t in _TONES
                    if min(power[hz] for hz in t) * len(t) ** 3 > floor
                    and sum(power[hz] for hz in t) > floor
                ),
                None,
            )
            self._heard = [*self._heard[-19:], tone]
            self._gone = tone is not None and self._heard.count(tone) >= 8
        return self._gone


_TURN = np.exp(2j * np.pi * np.array(_HZ) * BLOCK / RATE)


@kernel
def _powers(window: Samples) -> NDArray[np.float64]:
    phasors = np.empty_like(_BANK)
    total = np.zeros_like(_TURN)
    for start in range(0, len(window), BLOCK):
        goertzel(window[start:], _BANK, phasors)
        total = total * _TURN + phasors[0] + 1j * phasors[1]
    return 2 * (np.abs(total) / len(window)) ** 2
