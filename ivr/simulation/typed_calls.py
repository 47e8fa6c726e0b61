"""What `voiceline emulator` runs: each line of its input becomes a call to an emulated modem."""

import asyncio
import shlex
import signal
import sys
import threading
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import suppress
from pathlib import Path

from voiceline.dsp.files import AudioError, read_audio
from voiceline.dsp.signalling.tones import KEYS
from voiceline.dsp.simulation.linemodel import LineModel
from voiceline.hardware.simulation.caller import Caller, Move
from voiceline.hardware.simulation.modem.device import Emulator
from voiceline.hardware.simulation.modem.exchange import Scenario
from voiceline.ivr.simulation.synthetic import VOICES, digit_speaker
from voiceline.prompts.catalogue import Prompts


async def place_typed_calls(
    emulator: Emulator, scenario: Callable[[Caller], Scenario], prompts: Prompts
) -> None:
    """Until the input ends or a signal comes; either way the port is removed."""
    loop = asyncio.get_running_loop()
    async with emulator:
        calls = asyncio.create_task(_place_calls(emulator, scenario, prompts))
        for signum in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
            loop.add_signal_handler(signum, calls.cancel)
        print(
            f"In another terminal, run: voiceline serve --modem {shlex.quote(str(emulator.link))}\n"
            "Then type a call here, such as: 1976# owner-6 owner-digits",
            file=sys.stderr,
        )
        with suppress(asyncio.CancelledError):
            await calls


async def _place_calls(
    emulator: Emulator, scenario: Callable[[Caller], Scenario], prompts: Prompts
) -> None:
    speakers = {f"{role}-digits": digit_speaker(role, prompts) for role in ("owner", "stranger")}
    async for line in _typed_lines():
        try:
            moves = [await asyncio.to_thread(_move, word, speakers) for word in shlex.split(line)]
        except (AudioError, ValueError) as error:
            print(f"not dialled: {error}", file=sys.stderr)
            continue
        if moves:
            print("dialling as soon as the modem is set up", file=sys.stderr)
            call = await emulator.call(scenario(Caller(moves, LineModel())))
            print(f"ended after {call.seconds:.0f} s" if call.seconds else "no answer", flush=True)


def _move(word: str, speakers: Mapping[str, Move]) -> Move:
    if word in speakers:
        return speakers[word]
    if word == "hang-up":
        return None
    if set(word) <= set(KEYS):
        return word
    voices = {path.stem: path for path in VOICES.glob("*.wav")}
    return read_audio(voices.get(word, Path(word))).at()


async def _typed_lines() -> AsyncIterator[str]:
    """Read by a daemon thread, since one of asyncio's would keep the process waiting for Enter."""
    loop, lines = asyncio.get_running_loop(), asyncio.Queue[str]()

    def read() -> None:
        with open(sys.stdin.fileno(), errors="surrogateescape", closefd=False) as typed:
            for line in typed:
                loop.call_soon_threadsafe(lines.put_nowait, line)
        loop.call_soon_threadsafe(lines.put_nowait, "")

    threading.Thread(target=read, daemon=True).start()
    while line := await lines.get():
        yield line
