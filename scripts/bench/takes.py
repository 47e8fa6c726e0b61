"""Measures the handling of takes: their flaws, the recorder, and speed.

    python -m scripts.bench.takes [--speech ../shared/speech] [flaws] [recorder] [speed]

Babble is made of other takes, and rooms are simulated.
"""

import argparse
import tempfile
import time
from collections import Counter
from itertools import chain
from pathlib import Path

import numpy as np

from scripts.rigs.listening import record
from voiceline.dsp.audio import FRAME, RATE, silence
from voiceline.dsp.files import read_audio, write_audio
from voiceline.dsp.signalling.tones import START_TONE, key_tones
from voiceline.dsp.simulation.linemodel import SPEECH_RMS, LineModel
from voiceline.dsp.takes.quality import flaw_of
from voiceline.dsp.takes.take import Take
from voiceline.dsp.takes.utterances import find_sounds, utterances

rng = np.random.default_rng(0)


def padded(take):
    return np.pad(take, rng.integers(0.3 * RATE, 0.9 * RATE, 2))


def field(take):
    return LineModel.random(rng).carry(padded(take), rng, normalise=True)


def with_hiss(take, snr_db):
    return LineModel(snr_db=snr_db).carry(padded(take), rng, normalise=True)


def with_babble(samples, snr_db, takes):
    talk = [np.concatenate([takes[n] for n in rng.choice(len(takes), 20)]) for _ in range(6)]
    babble = sum(np.resize(talker, len(samples)) for talker in talk)
    return samples + babble * np.float32(SPEECH_RMS * 10 ** (-snr_db / 20) / babble.std())


def in_room(take, seed):
    """Echoes that last 0.2 to 0.6 s, from 10 dB weaker than the direct sound to as strong."""
    room = np.random.default_rng(seed)
    length = int(room.uniform(0.2, 0.6) * RATE)
    response = room.normal(size=length) * np.logspace(0, -3, length)
    response *= 10 ** (-room.uniform(0, 10) / 20) / np.linalg.norm(response)
    response[0] = 1
    size = 2 ** (len(take) + length).bit_length()
    heard = np.fft.irfft(np.fft.rfft(take, size) * np.fft.rfft(response, size))
    return heard[: len(take) + length].astype(np.float32)


def report(name, outcomes):
    counts = Counter(outcomes)
    shares = (f"{kind} {100 * n / counts.total():.2f}%" for kind, n in counts.most_common())
    print(f"  {name} ({counts.total()}): {', '.join(shares)}", flush=True)


def flaws(takes):
    some = takes[::5]
    conditions = {
        "as recorded": takes,
        "field lines": map(field, takes),
        "hiss at 10 dB": (with_hiss(take, 10) for take in some),
        "babble at 10 dB": (with_babble(with_hiss(take, 35), 10, takes) for take in some),
        "a room": (field(in_room(take, seed)) for seed, take in enumerate(some)),
        "hiss at 0 dB": (with_hiss(take, 0) for take in some),
        "24 dB too loud": ((16 * field(take)).clip(-1, 1) for take in some),
        "35 dB too quiet": (field(take) / 56 for take in some),
        "cut at the loudest": (take[: abs(take).argmax()] for take in map(field, some)),
    }
    for name, heard in conditions.items():
        report(name, (flaw_of(Take(take)) or "usable" for take in heard))


def recorder(takes):
    def outcome(take, before=(), after=(), babble_db=None):
        """Whether the take held all the speech, and ended within two seconds of it."""
        lead = np.concatenate([*before, silence(rng.uniform(0, 4))])
        call = np.concatenate([lead, take * (SPEECH_RMS / take.std()), *after, silence(18)])
        call = LineModel.random(rng).carry(call, rng)
        call = with_babble(call, babble_db, takes) if babble_db else call
        cut, seconds = record(call)
        heard, fed = cut.samples, seconds * RATE
        spoken = len(lead) + np.searchsorted(np.cumsum(take**2), 0.98 * np.sum(take**2))
        if fed < spoken or len(heard) < spoken - len(lead) - 0.3 * RATE:
            return "part lost"
        if find_sounds(heard).tone.any():
            return "tone left in"
        return "whole" if fed < len(lead) + len(take) + 2 * RATE else "whole but late"

    some = takes[::25]
    tones = [START_TONE / 3, silence(0.2), key_tones("5")], [silence(0.2), key_tones("#")]
    report("field lines", map(outcome, some))
    report("with an echo and keys", (outcome(take, *tones) for take in some))
    for snr_db in 20, 10:
        report(f"babble at {snr_db} dB", (outcome(take, babble_db=snr_db) for take in some))
    report("utterances found in a take", (len(utterances(field(take))) for take in takes[::5]))


def speed(takes):
    def microseconds(work, times=1):
        def once():
            start = time.process_time()
            work()
            return time.process_time() - start

        return f"{np.median([once() for _ in range(101)]) / times * 1e6:.1f} us"

    speech = min(takes, key=lambda take: abs(len(take) - 2.2 * RATE))
    call = LineModel().carry(np.r_[silence(0.4), speech, silence(3)], rng, normalise=True)
    take, frames = call[: 3 * RATE], record(call)[1] * RATE / FRAME
    minute = np.resize(call, 60 * RATE)
    with tempfile.TemporaryDirectory() as folder:
        write_audio(path := Path(folder, "take.wav"), take)
        print("  read_audio, 3 s:", microseconds(lambda: read_audio(path)))
    print("  flaw_of, 3 s:", microseconds(lambda: flaw_of(Take(take))))
    print("  Recorder, a 20 ms frame:", microseconds(lambda: record(call), frames))
    print("  utterances, a second of call:", microseconds(lambda: utterances(minute), 60))


def main():
    parts = {part.__name__: part for part in (flaws, recorder, speed)}
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--speech", type=Path, default=Path(__file__).parents[3] / "shared/speech")
    parser.add_argument("parts", nargs="*", default=list(parts))
    args = parser.parse_args()
    paths = sorted(chain(args.speech.glob("phrases/*/*/*"), args.speech.glob("calls/*")))
    takes = [read_audio(path).at() for path in paths]
    for name in args.parts:
        print(name)
        rng.bit_generator.state = np.random.PCG64(0).state  # each part repeats by itself
        parts[name](takes)


if __name__ == "__main__":
    main()
