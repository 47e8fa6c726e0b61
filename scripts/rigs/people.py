"""Real people as simulated callers. scripts/fit/README.md credits their speech."""

import atexit
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from scripts.rigs.needs import need_digits, need_speech
from voiceline import Audio, Speaker, read_audio
from voiceline.dsp.audio import RATE, silence
from voiceline.dsp.files import write_audio


def people(half=None, corpus=None):
    """30 speakers of Arabic and 6 of English, or the half of each that is "tune" or "report"."""
    part = {None: slice(None), "tune": slice(0, None, 2), "report": slice(1, None, 2)}[half]
    corpora = {"arabic": _arabic, "english": _english}
    chosen = [read()[part] for name, read in corpora.items() if corpus in (None, name)]
    return [speaker.afresh() for speakers in chosen for speaker in speakers]


@cache
def _arabic():
    phrases, words = need_speech() / "phrases/arabic/a", need_digits() / "words/arabic"
    names = [f"s{number:02}" for number in range(1, 31)]
    return [Speaker.from_files(sorted(phrases.glob(f"{n}-*")), words, n) for n in names]


@cache
def _english():
    """Their corpus holds only digits, so their phrase is four of those, played backwards.

    Forwards, it would be the very recordings that they use for the digits.
    """
    words = need_digits() / "words/english"

    def phrase(name, take):
        parts = [read_audio(words / f"{name}-{digit}-{take:02}.flac").at() for digit in "0195"]
        return Audio(np.concatenate(parts)[::-1].copy(), RATE)

    names = [f"f{number:02}" for number in range(1, 7)]
    return [Speaker.from_files([phrase(n, t) for t in range(1, 11)], words, n) for n in names]


@cache
def chatter():
    """A file of other people reading strings of digits, which lasts until the program ends."""
    paths = sorted(need_digits().glob("strings/*.flac"))[::4]
    strings = [read_audio(path).at() for path in paths]
    folder = TemporaryDirectory()
    atexit.register(folder.cleanup)
    path = Path(folder.name, "chatter.wav")
    write_audio(path, np.concatenate([0.05 * string / string.std() for string in strings]))
    return path


class WordForWord(Speaker):
    """Plays recordings of a voice: its phrase, and the strings of `draw`, whatever is asked."""

    def __init__(self, voice, draw):
        self._voice, self._draw = voice, draw

    def say(self, digits=""):
        if not digits:
            return self._voice.say()
        strings = [part for s in self._draw() for part in (silence(0.4), self._voice.say(s))]
        return np.concatenate(strings[1:])
