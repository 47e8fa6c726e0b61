"""Keys as imperfect telephones and lines deliver them; shared with scripts/bench/dtmf.py."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
from scipy import signal

from voiceline.dsp.audio import RATE, silence
from voiceline.dsp.files import read_audio
from voiceline.dsp.signalling.tones import COLUMNS_HZ, KEYS, ROWS_HZ, amplitude, tone
from voiceline.dsp.simulation.linemodel import transcode

SOUNDS = Path("/usr/share/asterisk")
"""Where Debian's asterisk-core-sounds and asterisk-moh packages put their speech and music."""

_SUFFIXES = (".wav", ".flac", ".gsm")

LEVEL = -13
"""Of each tone in dBm0, unless a case says otherwise; the pair is 3 dB stronger."""


def recordings(folder):
    """Every audio file under a folder, at the telephone's rate."""
    paths = sorted(path for path in folder.rglob("*") if path.suffix in _SUFFIXES)
    return (read_audio(path, max_seconds=600).at() for path in paths)


def mistakes(sent, heard):
    """How many keys were missed and how many added, by the longest common subsequence."""
    letters, common = np.array(list(sent)), np.zeros(len(sent) + 1, int)
    for key in heard:
        common[1:] = np.maximum.accumulate(np.maximum(common[1:], common[:-1] + (letters == key)))
    return len(sent) - common[-1], len(heard) - common[-1]


def noise(snr):
    def line(samples, rng):
        return samples + rng.normal(0, amplitude(LEVEL - snr), len(samples))

    return line


def rumble(db):
    """Adds noise from 80 to 250 Hz, so many decibels above a key's louder tone."""

    def line(samples, rng):
        sos = signal.butter(2, (80, 250), "bandpass", fs=RATE, output="sos")
        sound = signal.sosfilt(sos, rng.normal(size=len(samples)))
        return samples + sound / sound.std() * amplitude(LEVEL + db) / np.sqrt(2)

    return line


def steady(*frequencies, db):
    """Adds tones, each so many decibels above one tone of a key."""

    def line(samples, rng):
        return samples + sum(tone(hz, len(samples) / RATE, LEVEL + db) for hz in frequencies)

    return line


@cache
def _prompts():
    speech = np.concatenate(list(recordings(SOUNDS / "sounds/en_US_f_Allison/digits")))
    return speech / speech.std()


def echo(db):
    """Adds speech whose mean power is so many decibels below a key's."""

    def line(samples, rng):
        speech = np.roll(_prompts(), rng.integers(len(_prompts())))
        return samples + amplitude(LEVEL - db) * np.resize(speech, len(samples))

    return line


def room(samples, rng):
    """Adds echoes 15 dB down, which die away in 0.3 s."""
    echoes = rng.normal(size=2400) * np.geomspace(1, 1e-3, 2400) * (np.arange(2400) > 20)
    echoes *= 10 ** (-15 / 20) / np.linalg.norm(echoes)
    return samples + signal.fftconvolve(samples, echoes)[: len(samples)]


def codec(name):
    return lambda samples, _: transcode(samples.astype(np.float32), name)


def offset(dc):
    return lambda samples, _: samples + dc


@dataclass(frozen=True)
class Keypad:
    """Times are in ms, `detune` is in per cent, and `twist` is the column less the row in dB."""

    on: float = 50
    off: float = 50
    level: float = LEVEL
    twist: float = 0
    detune: tuple[float, float] = (0, 0)
    hole: float = 0
    line: tuple[Callable, ...] = ()

    def press(self, key, rng):
        row, column = divmod(KEYS.index(key), 4)
        hz = np.array([ROWS_HZ[row], COLUMNS_HZ[column]]) * (1 + np.array(self.detune) / 100)
        peaks = [amplitude(self.level - max(0, db)) for db in (self.twist, -self.twist)]
        time = np.arange(round(self.on * RATE / 1000)) / RATE
        wave = np.sin(2 * np.pi * (np.outer(time, hz) + rng.random(2))) @ peaks
        wave[abs(time * 1000 - self.on / 2) < self.hole / 2] = 0
        return wave

    def dial(self, keys, seed=0):
        """The sound of these keys, at random phases and alignments, and where each starts."""
        rng = np.random.default_rng(seed)
        parts = [silence(rng.uniform(0.1, 0.2))]
        for key in keys:
            parts += [self.press(key, rng), silence(self.off / 1000 + rng.uniform(0, 0.001))]
        samples = np.concatenate([*parts, silence(0.1)])
        for impair in self.line:
            samples = impair(samples, rng)
        return samples.astype(np.float32), np.cumsum([len(part) for part in parts])[:-1:2]


def _detuned(*pairs, on=50):
    return [
        Keypad(on=on, detune=(sign * row, sign * column))
        for row, column in pairs
        for sign in (1, -1)
    ]


_CORNERS = [
    Keypad(on=40, off=40, level=-17, twist=twist, detune=(row, column), line=(codec("mu-law"),))
    for twist, row, column in product((-8, 4), (-1.5, 1.5), (-1.5, 1.5))
]

MUST_DECODE = {
    "One tone 1.5 % off": _detuned((1.5, 0), (0, 1.5)),
    "Both tones 1.5 % off": _detuned((1.5, 1.5), (1.5, -1.5)),
    "Level -3 and -25 dBm0": [Keypad(level=-3), Keypad(level=-25)],
    "Twist -8 and +4 dB": [Keypad(twist=-8), Keypad(twist=4)],
    "Tone 40 ms, pause 40 ms": [Keypad(on=40, off=40)],
    "All those limits at once": _CORNERS,
    "10 ms dropout": [Keypad(on=on, hole=10) for on in (50, 60, 100, 500)],
    "20 ms packet lost": [Keypad(on=120, hole=20)],
    "White noise, 15 dB SNR": [Keypad(line=(noise(15),))],
    "White noise, 6 dB SNR": [Keypad(line=(noise(6),))],
    "Dial tone as loud as the key": [
        Keypad(line=(steady(*hz, db=0),)) for hz in ((350, 440), (350, 450), (425,))
    ],
    "Dial tone 12 dB louder": [Keypad(line=(steady(350, 440, db=12),))],
    "Mains hum 5 dB down": [Keypad(line=(steady(hz, 3 * hz, db=-5),)) for hz in (50, 60)],
    "DC offset of 0.3": [Keypad(level=-25, line=(offset(0.3),))],
    "G.711 at -36 dBm0": [Keypad(level=-36, line=(codec(law),)) for law in ("mu-law", "a-law")],
    "Twist -13 dB, as through a dull handset": [Keypad(on=80, twist=-13, line=(noise(25),))],
    "GSM, 100 and 500 ms": [Keypad(on=on, line=(codec("gsm"),)) for on in (100, 500)],
}

MOSTLY_DECODE = {
    "Prompt's echo 15 dB down": [Keypad(line=(echo(15),))],
    "Prompt's echo 10 dB down": [Keypad(on=on, line=(echo(10),)) for on in (50, 100)],
    "GSM, 50 ms": [Keypad(line=(codec("gsm"),))],
    "White noise, 4 dB SNR": [Keypad(line=(noise(4),))],
    "Through the air: twist +7 to +11 dB, rumble": [
        Keypad(on=on, off=150, twist=twist, line=(room, rumble(-3), noise(25)))
        for on, twist in product((50, 150), (7, 9, 11))
    ],
}

MUST_IGNORE = {
    "One tone 3.5 % off": _detuned((3.5, 0), (0, 3.5), on=100),
    "Both tones 3.5 % off": _detuned((3.5, 3.5), (3.5, -3.5), on=100),
    "Level -55 dBm0": [Keypad(level=-55)],
    "Twist -25 and +25 dB": [Keypad(level=-6, twist=-25), Keypad(level=-6, twist=25)],
    "Tone 23 ms": [Keypad(on=23), Keypad(on=23, line=(noise(15),))],
}
