"""Record the demo's callers with Piper. Recordings that exist are left alone.

    pip install ".[prompts]"
    python -m scripts.record_callers

Both voices are synthetic, and were trained on public-domain recordings.
"""

import numpy as np
import soundfile

from voiceline.dsp.audio import RATE
from voiceline.ivr.simulation.synthetic import VOICES, WORD
from voiceline.prompts.synthesis import Synthesiser
from voiceline.prompts.texts import DEFAULT_PHRASE, shipped_texts

CALLERS = {"owner": ("en_US-john-medium", 8), "stranger": ("en_GB-cori-high", 2)}


def main() -> None:
    digits = [shipped_texts().prompts[f"digit_{digit}"] for digit in range(10)]
    for role, (name, takes) in CALLERS.items():
        voice = Synthesiser(name)
        for take in range(1, takes + 1):
            # Piper draws fresh noise for each take, so no two are the same recording.
            pace = 1.2 + 0.05 * (take % 3)
            if not (path := VOICES / f"{role}-{take}.wav").exists():
                soundfile.write(path, voice.say(DEFAULT_PHRASE + ".", {}, pace), RATE, "ULAW")
            if not (path := VOICES / "digits" / f"{role}-{take}.flac").exists():
                words = (voice.say(digit, {}, pace)[:WORD] for digit in digits)
                padded = np.concatenate([np.pad(w, (0, WORD - len(w))) for w in words])
                soundfile.write(path, padded, RATE, "PCM_16")


if __name__ == "__main__":
    main()
