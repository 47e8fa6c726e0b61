"""Compare the Touch-Tone decoder with spandsp and multimon-ng: limits, talk-off and speed.

    python -m scripts.bench.dtmf [limits | speed | talk-off [FOLDER...]]

Needs Debian's libspandsp2 and multimon-ng, and the audio packages in dsp/signalling/README.md.
"""

import argparse
import ctypes
import subprocess
import time
import timeit
from functools import cache, partial
from pathlib import Path

import numpy as np

from scripts.rigs.keypad import (
    MOSTLY_DECODE,
    MUST_DECODE,
    MUST_IGNORE,
    SOUNDS,
    Keypad,
    mistakes,
    noise,
    recordings,
)
from voiceline.dsp.audio import FRAME, RATE, Audio, silence, to_pcm16
from voiceline.dsp.signalling.dtmf import KeyDecoder, decode_keys
from voiceline.dsp.signalling.tones import KEYS

SENT = "".join(np.random.default_rng(0).permutation(list(KEYS * 60)))


@cache
def libspandsp():
    library = ctypes.CDLL("libspandsp.so.2")
    library.dtmf_rx_init.restype = ctypes.c_void_p
    return library


def spandsp_receiver():
    return ctypes.c_void_p(libspandsp().dtmf_rx_init(None, None, None))


def pieces(samples, size):
    return [samples[start : start + size] for start in range(0, len(samples), size)]


def voiceline(samples):
    return "".join(press.key for press in decode_keys(samples))


def spandsp(samples, notch=False):
    library, receiver = libspandsp(), spandsp_receiver()
    library.dtmf_rx_parms(receiver, notch, -1, -1, -99)
    keys, buffer = "", ctypes.create_string_buffer(129)
    for second in pieces(samples, RATE):  # it holds only 128 keys
        library.dtmf_rx(receiver, to_pcm16(second), len(second))
        library.dtmf_rx_get(receiver, buffer, 128)
        keys += buffer.value.decode()
    library.dtmf_rx_free(receiver)
    return keys


def multimon(samples):
    command = ["multimon-ng", "-q", "-c", "-a", "DTMF", "-t", "raw", "-"]
    sound = to_pcm16(Audio(samples, RATE).at(22050))
    lines = subprocess.run(command, input=sound, capture_output=True, check=True).stdout
    return "".join(line[-1] for line in lines.decode().splitlines())


DECODERS = {
    "voiceline": voiceline,
    "spandsp": spandsp,
    "spandsp, dial-tone notch on": partial(spandsp, notch=True),
    "multimon-ng": multimon,
}


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))


def limits():
    def dialled(keypads):
        return [keypad.dial(SENT, seed=1)[0] for keypad in keypads]

    def errors(decode, calls):
        missed, added = np.sum([mistakes(SENT, decode(call)) for call in calls], axis=0)
        return f"{missed} / {added}" if missed or added else "none"

    heading("To decode: missed / added", "Presses", *DECODERS)
    for case, keypads in (MUST_DECODE | MOSTLY_DECODE).items():
        calls = dialled(keypads)
        row(case, len(SENT) * len(calls), *(errors(decode, calls) for decode in DECODERS.values()))
    heading("To ignore: keys reported", "Presses", *DECODERS)
    for case, keypads in MUST_IGNORE.items():
        calls = np.concatenate(dialled(keypads))
        row(case, len(SENT) * len(keypads), *(len(decode(calls)) for decode in DECODERS.values()))


def talk_off(folders):
    heading("False keys", "Hours", *DECODERS)
    for folder in folders:
        sound = np.concatenate([np.r_[take, silence(0.05)] for take in recordings(folder)])
        counts = [
            sum(len(decode(part)) for part in pieces(sound, 600 * RATE))
            for decode in DECODERS.values()
        ]
        row(folder.name, f"{len(sound) / RATE / 3600:.2f}", *counts)


def race(samples, size):
    """Each decoder's best speed, in times real time. spandsp's keys are not even fetched."""
    feed, receive, receiver = KeyDecoder().feed, libspandsp().dtmf_rx, spandsp_receiver()
    floats = pieces(samples, size)
    shorts = [(to_pcm16(piece), len(piece)) for piece in floats]

    def ours():
        for piece in floats:
            feed(piece)

    def theirs():
        for piece, length in shorts:
            receive(receiver, piece, length)

    time_once = partial(timeit.timeit, timer=time.process_time, number=1)
    seconds = np.min([(time_once(ours), time_once(theirs)) for _ in range(15)], axis=0)
    libspandsp().dtmf_rx_free(receiver)
    return len(samples) / RATE / seconds


def speed():
    sounds = {
        "Speech": np.concatenate(list(recordings(SOUNDS / "sounds/en_US_f_Allison"))),
        "Ten keys a second": Keypad(line=(noise(30),)).dial(SENT * 7)[0],
    }
    heading("Times real time", "voiceline", "spandsp", "Ratio")
    for name, sound in sounds.items():
        for how, size in ("one 10-minute buffer", 600 * RATE), ("20 ms frames", FRAME):
            ours, theirs = race(sound[: 600 * RATE], size)
            row(f"{name}, {how}", f"{ours:,.0f}", f"{theirs:,.0f}", f"{ours / theirs:.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("table", nargs="?", choices=["limits", "talk-off", "speed"])
    parser.add_argument(
        "folders", nargs="*", type=Path, default=[SOUNDS / "sounds", SOUNDS / "moh"]
    )
    arguments = parser.parse_args()
    tables = {"limits": limits, "talk-off": partial(talk_off, arguments.folders), "speed": speed}
    for name, table in tables.items():
        if arguments.table in (name, None):
            table()
