"""Record the prompts and the demo's callers with Piper.

    pip install piper-tts huggingface-hub
    python -m scripts.record_prompts

All three voices are synthetic, and were trained on public-domain recordings.
"""

from pathlib import Path

import numpy as np
import soundfile
from huggingface_hub import hf_hub_download
from piper import PiperVoice, SynthesisConfig

from voiceline.dsp.audio import RATE, Audio
from voiceline.ivr.simulation.synthetic import VOICES
from voiceline.prompts.catalogue import RECORDINGS
from voiceline.prompts.texts import DEFAULT_PHRASE, TEXTS

LEVEL = 0.08  # root mean square: about -16 dBm0
SPOKEN_AS = {"I.D.,": "eye dee,", "I.D.": "eye dee", "enrolment": "enrollment", "enrol,": "enroll,"}


def load_voice(locale: str, name: str, quality: str) -> PiperVoice:
    model = f"en/{locale}/{name}/{quality}/{locale}-{name}-{quality}.onnx"
    paths = (hf_hub_download("rhasspy/piper-voices", file) for file in (model, f"{model}.json"))
    return PiperVoice.load(*paths)


def record(voice: PiperVoice, text: str, path: Path, style: SynthesisConfig | None = None) -> None:
    for written, spoken in SPOKEN_AS.items():
        text = text.replace(written, spoken)
    sentences = []
    for chunk in voice.synthesize(text, style):
        samples = Audio(chunk.audio_float_array, chunk.sample_rate).at()
        audible = np.flatnonzero(abs(samples) > 0.01)
        sentences += [samples[max(0, audible[0] - 160) : audible[-1] + 320], np.zeros(RATE // 5)]
    samples = np.concatenate(sentences[:-1])
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(
        path, samples * min(LEVEL / samples.std(), 0.9 / abs(samples).max()), RATE, "ULAW"
    )


def main() -> None:
    service = load_voice("en_US", "ljspeech", "medium")
    for name, text in TEXTS.items():
        record(service, text, RECORDINGS / f"{name}.wav")
    callers = {
        "owner": (load_voice("en_US", "john", "medium"), 8),
        "stranger": (load_voice("en_GB", "cori", "high"), 2),
    }
    for role, (voice, takes) in callers.items():
        for take in range(1, takes + 1):
            # Piper draws fresh noise for each take, so no two are the same recording.
            style = SynthesisConfig(length_scale=1.2 + 0.05 * (take % 3))
            record(voice, DEFAULT_PHRASE + ".", VOICES / f"{role}-{take}.wav", style)


if __name__ == "__main__":
    main()
