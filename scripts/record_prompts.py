"""Record the prompts and the demo's callers with Piper. Recordings that exist are left alone.

    pip install piper-tts huggingface-hub
    python -m scripts.record_prompts

All three voices are synthetic, and were trained on public-domain recordings.
"""

from pathlib import Path

import numpy as np
import soundfile
from huggingface_hub import hf_hub_download
from piper import PiperVoice, SynthesisConfig

from voiceline.dsp.audio import RATE, Audio, Samples
from voiceline.ivr.simulation.synthetic import VOICES, WORD
from voiceline.prompts.catalogue import RECORDINGS
from voiceline.prompts.texts import DEFAULT_PHRASE, TEXTS

LEVEL = 0.08  # root mean square: about -16 dBm0
DIGITS = "Zero", "One", "Two", "Three", "Four", "Five", "Six", "Seven", "Eight", "Nine"
SPOKEN_AS = {
    "I.D.,": "eye dee,",
    "I.D.": "eye dee",
    "enrolment": "enrollment",
    "enrol,": "enroll,",
    "PIN": "pin",
    **{str(digit): f"{word}." for digit, word in enumerate(DIGITS)},
}


def load_voice(locale: str, name: str, quality: str) -> PiperVoice:
    model = f"en/{locale}/{name}/{quality}/{locale}-{name}-{quality}.onnx"
    paths = (hf_hub_download("rhasspy/piper-voices", file) for file in (model, f"{model}.json"))
    return PiperVoice.load(*paths)


def spoken(voice: PiperVoice, text: str, style: SynthesisConfig | None = None) -> Samples:
    for written, said in SPOKEN_AS.items():
        text = text.replace(written, said)
    sentences = []
    for chunk in voice.synthesize(text, style):
        samples = Audio(chunk.audio_float_array, chunk.sample_rate).at()
        audible = np.flatnonzero(abs(samples) > 0.01)
        sentences += [samples[max(0, audible[0] - 160) : audible[-1] + 320], np.zeros(RATE // 5)]
    samples = np.concatenate(sentences[:-1])
    return samples * min(LEVEL / samples.std(), 0.9 / abs(samples).max())


def save(path: Path, samples: Samples) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples, RATE, "ULAW" if path.suffix == ".wav" else "PCM_16")


def main() -> None:
    service = load_voice("en_US", "ljspeech", "medium")
    for name, text in TEXTS.items():
        if not (path := RECORDINGS / f"{name}.wav").exists():
            save(path, spoken(service, text))
    callers = {
        "owner": (load_voice("en_US", "john", "medium"), 8),
        "stranger": (load_voice("en_GB", "cori", "high"), 2),
    }
    for role, (voice, takes) in callers.items():
        for take in range(1, takes + 1):
            # Piper draws fresh noise for each take, so no two are the same recording.
            style = SynthesisConfig(length_scale=1.2 + 0.05 * (take % 3))
            if not (path := VOICES / f"{role}-{take}.wav").exists():
                save(path, spoken(voice, DEFAULT_PHRASE + ".", style))
            if not (path := VOICES / "digits" / f"{role}-{take}.flac").exists():
                words = (spoken(voice, str(digit), style)[:WORD] for digit in range(10))
                save(path, np.concatenate([np.pad(w, (0, WORD - len(w))) for w in words]))


if __name__ == "__main__":
    main()
