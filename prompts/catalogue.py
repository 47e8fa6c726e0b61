"""The recordings of the prompts: those shipped, under any that the operator supplies."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from voiceline.dsp.audio import Samples, silence
from voiceline.dsp.files import AUDIO_SUFFIXES, AudioError, read_audio
from voiceline.dsp.signalling.dtmf import decode_keys
from voiceline.prompts.texts import DEFAULT_PHRASE, TEXTS

RECORDINGS = Path(__file__).parent / "en"
PAUSE = silence(0.25)


class Prompt(NamedTuple):
    samples: Samples
    text: str


class Prompts:
    def __init__(self, phrase: str = DEFAULT_PHRASE, folder: Path | None = None) -> None:
        own = _replacements(folder) if folder else {}
        texts = TEXTS | {"phrase": phrase.rstrip(".") + "."}
        self._prompts = {
            name: Prompt(own[name] if name in own else shipped(name), text)
            for name, text in texts.items()
        }
        if phrase != DEFAULT_PHRASE and "phrase" not in own:
            # No recording of this phrase exists, so it is left for the caller to know.
            self._prompts["ask_phrase"] = self._prompts["ask_own_phrase"]
            del self._prompts["phrase"]

    def say(self, names: Iterable[str]) -> Prompt:
        """These prompts in turn, each followed by a breath."""
        parts = [self._prompts[name] for name in names if name != "phrase" or name in self._prompts]
        samples = [sound for part in parts for sound in (part.samples, PAUSE)]
        return Prompt(np.concatenate([silence(0), *samples]), " ".join(p.text for p in parts))


def shipped(name: str) -> Samples:
    return read_audio(RECORDINGS / f"{name}.wav").at()


def _replacements(folder: Path) -> dict[str, Samples]:
    if not folder.is_dir():
        raise AudioError(f"the prompts folder {folder} does not exist")
    found = {}
    for path in sorted(folder.iterdir()):
        if path.suffix.lower() not in AUDIO_SUFFIXES or path.name.startswith("."):
            continue
        name = path.stem.lower()
        if name not in TEXTS:
            raise AudioError(f"{path} is not named after a prompt: {', '.join(TEXTS)}")
        found[name] = read_audio(path).at()
        if decode_keys(found[name]):
            raise AudioError(f"{path} holds a Touch-Tone, whose echo would be taken for a key")
    return found
