"""Time `voiceline evaluate` from start to report, on 100,000 trials and on a small corpus.

The large corpus is 30 real speakers, each played at seven speeds to make 210. Its error rates
mean nothing, as the same people stand on both sides.

    python -m scripts.bench.evaluate [ENGINE...]
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from voiceline.dsp.audio import RATE, Audio
from voiceline.dsp.engines import ENGINES, engine_named
from voiceline.dsp.files import write_audio
from voiceline.ivr.evaluation.corpus import read_corpus
from voiceline.ivr.verification.sources import samples_of

SPEECH = Path(__file__).parents[3] / "shared/speech/phrases/arabic/a"
SPEEDS = 0.85, 0.9, 0.95, 1, 1.05, 1.1, 1.15


def multiply(folder: Path) -> None:
    for speaker, files in read_corpus(SPEECH).items():
        for number, samples in enumerate(map(samples_of, files)):
            for speed in SPEEDS:
                played = Audio(samples, round(RATE * speed)).at()
                write_audio(folder / f"{speaker}x{speed}-{number}.wav", played)


def evaluate(corpus: Path, engine: str, scratch: Path) -> str:
    options = "--engine", engine, "--trials", "100000", "--out", scratch / "report.html"
    began, before = time.perf_counter(), os.times()
    subprocess.run(
        [sys.executable, "-m", "voiceline", "evaluate", corpus, *options],
        env=os.environ | {"VOICELINE_HOME": str(scratch / "home")},
        capture_output=True,
        check=True,
    )
    seconds, cpu = time.perf_counter() - began, sum(os.times()[2:4]) - sum(before[2:4])
    [result] = json.loads((scratch / "report.json").read_text())["results"]
    trials = result["owner_trials"] + result["stranger_trials"]
    return f"{engine:10}{trials:8,} trials in {seconds:5.1f} s, with {cpu:5.1f} s of CPU"


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryDirectory() as large:
        multiply(Path(large))
        plain = (
            e.name for e in map(engine_named, ENGINES) if e.factor == "phrase" and not e.needs_model
        )
        for engine in sys.argv[1:] or plain:
            evaluate(SPEECH, engine, Path(scratch))  # compiles any kernel that is not cached
            for corpus in SPEECH, Path(large):
                print(evaluate(corpus, engine, Path(scratch)), flush=True)


if __name__ == "__main__":
    main()
