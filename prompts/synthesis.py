"""Speaks texts with a Piper voice. This needs the `prompts` extra."""

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from piper import PiperVoice, SynthesisConfig
from scipy.ndimage import maximum_filter1d

from voiceline.dsp.audio import RATE, Audio, Samples, silence
from voiceline.dsp.signalling.dtmf import decode_keys
from voiceline.prompts.texts import PromptError

REPOSITORY = "rhasspy/piper-voices"
LEVEL = 0.08  # root mean square: about -16 dBm0
AUDIBLE = 0.01
TRIES = 3
BRISK = 21  # phonemes a second, pauses included
FASTEST = 0.65  # of a voice's own lengths, below which it slurs
LONGEST_PAUSE = 0.16  # seconds


class Synthesiser:
    def __init__(self, name: str) -> None:
        """From a model's `.onnx` file, or by a name such as `es_ES-davefx-medium`."""
        try:
            self._piper = PiperVoice.load(*_files_of(name))
        except Exception as error:  # the hub, onnxruntime and Piper each have their own kinds
            cause = str(error.__cause__ or error).partition("\n")[0]  # the hub wraps a 404
            raise PromptError(f"cannot load the voice {name}: {cause}") from None
        self.language = self._piper.config.espeak_voice

    def say(self, text: str, spoken_as: Mapping[str, str], pace: float | None = None) -> Samples:
        """Piper draws fresh noise each time, so a take that sounds like a key is made again."""
        for written, said in spoken_as.items():
            text = said.join(re.split(rf"(?<!\w){re.escape(written)}(?!\w)", text))
        for _ in range(TRIES):
            if not decode_keys(samples := self._take(text, pace)):
                return samples
        raise PromptError(f'in this voice, "{text}" sounds like a Touch-Tone: reword it')

    def pace_for(self, text: str, seconds: float | None = None) -> float:
        """The pace at which this voice says a text in about so long, or else briskly."""
        seconds = seconds or sum(map(len, self._piper.phonemize(text))) / BRISK
        paces = FASTEST, 1
        lengths = sorted(len(self._take(text, pace)) / RATE for pace in paces)
        return float(np.interp(seconds, lengths, paces))

    def _take(self, text: str, pace: float | None) -> Samples:
        sentences = []
        for chunk in self._piper.synthesize(text, SynthesisConfig(length_scale=pace)):
            samples = Audio(chunk.audio_float_array, chunk.sample_rate).at()
            if len(audible := np.flatnonzero(abs(samples) > AUDIBLE)):
                start, stop = max(0, audible[0] - RATE // 50), audible[-1] + RATE // 25
                sentences += [samples[start:stop], silence(LONGEST_PAUSE)]
        if not sentences:
            raise PromptError(f'this voice makes no sound for "{text}"')
        speech = _tightened(np.concatenate(sentences[:-1]))
        return speech * float(min(LEVEL / speech.std(), 0.9 / abs(speech).max()))


def _tightened(speech: Samples) -> Samples:
    """With the middle cut out of each long pause."""
    near_sound = maximum_filter1d(abs(speech), round(LONGEST_PAUSE * RATE)) > AUDIBLE
    return np.compress(near_sound, speech)


def _files_of(name: str) -> list[str]:
    """The model and its description."""
    if name.endswith(".onnx"):
        return [str(Path(name).expanduser()) + suffix for suffix in ("", ".json")]
    if not (parts := re.fullmatch(r"(([a-z]+)_[A-Z]+)-(\w+)-(\w+)", name)):
        raise ValueError("give a name such as es_ES-davefx-medium, or the path of an .onnx file")
    locale, family, speaker, quality = parts.groups()
    model = f"{family}/{locale}/{speaker}/{quality}/{name}.onnx"
    return [hf_hub_download(REPOSITORY, model + suffix) for suffix in ("", ".json")]
