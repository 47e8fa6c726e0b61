"""A sound card through PyAudio, at its own rate and in its own threads, made to look like 8 kHz.

Input and output are separate callback streams. A duplex stream can die without a word on a busy
machine, and a blocking read that comes late raises an error and closes its stream.
"""

from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, Literal

import numpy as np
import soxr

from voiceline.dsp.audio import FRAME, RATE, Samples, from_pcm16, silence, to_pcm16
from voiceline.hardware.errors import LineError
from voiceline.hardware.soundcard.settings import SoundcardSettings
from voiceline.hardware.soundcard.stderr import silenced_stderr

BUFFER = 0.05  # seconds; shorter ones slip on a busy machine
USUAL_RATES = 48_000, 44_100, 32_000, 16_000, 8000, 96_000
INVALID_RATE = -9997
CONTINUE = 0

Side = Literal["input", "output"]
SIDES: tuple[Side, Side] = "input", "output"


class Streams:
    """Opening and closing block. `hear` and `speak` are called in PortAudio's threads."""

    def __init__(
        self,
        settings: SoundcardSettings,
        hear: Callable[[Samples], object],
        speak: Callable[[int], Samples],
    ) -> None:
        self.buffers: Counter[Side] = Counter()
        self.slips = 0
        """Buffers that overflowed or ran dry."""

        self.descriptions: dict[Side, str] = {}
        self._hear, self._speak = hear, speak
        self._rates: dict[Side, int] = {}
        self._resamplers: dict[Side, Any] = {}
        self._unsent = silence(0)
        self._held = dict.fromkeys(SIDES, 0.0)  # seconds of audio inside each resampler
        self._pyaudio = _import_pyaudio()
        with ExitStack() as stack:
            stack.callback(self._resamplers.clear)  # else soxr reports them as leaked at exit
            stack.enter_context(silenced_stderr())
            try:
                self._host = self._pyaudio.PyAudio()
                stack.callback(self._host.terminate)
                self._start(settings)
            except OSError as error:
                raise LineError(f"cannot open the device: {error.strerror or error}") from None
            self.close = stack.pop_all().close

    @property
    def latency(self) -> float:
        """Seconds from `speak` to `hear` by the shortest way, as far as the driver knows."""
        return self._reported + sum(self._held.values())

    def _start(self, settings: SoundcardSettings) -> None:
        microphone = self._open("input", settings.device, settings.rate)
        speaker = self._open("output", settings.output or settings.device, settings.rate)
        self._reported: float = microphone.get_input_latency() + speaker.get_output_latency()
        microphone.start_stream()
        speaker.start_stream()

    def _open(self, side: Side, name: str | None, forced_rate: int | None) -> Any:
        device = self._find(side, name or "default")
        # Its own rate comes first, since a driver may resample with no filter.
        rates = [forced_rate] if forced_rate else [round(device["defaultSampleRate"]), *USUAL_RATES]
        for rate in rates:
            try:
                stream = self._host.open(
                    rate=rate,
                    channels=1,
                    format=self._pyaudio.paInt16,
                    frames_per_buffer=round(BUFFER * rate),
                    stream_callback=self._capture if side == "input" else self._supply,
                    start=False,
                    **{side: True, f"{side}_device_index": device["index"]},
                )
            except OSError as error:
                if error.errno != INVALID_RATE:
                    raise
            else:
                from_to = (rate, RATE) if side == "input" else (RATE, rate)
                self._resamplers[side] = soxr.ResampleStream(*from_to, 1, quality="MQ")
                self._rates[side] = rate
                self.descriptions[side] = f"{device['name']} at {rate} Hz"
                return stream
        raise LineError(f"{device['name']} refuses {side} at {', '.join(map(str, rates))} Hz")

    def _find(self, side: Side, name: str) -> Any:
        """By its whole name, or else by a part that no other has, in any letter case."""
        every = map(self._host.get_device_info_by_index, range(self._host.get_device_count()))
        devices = [device for device in every if device[f"max{side.title()}Channels"]]
        if not devices:
            raise LineError(f"no sound device with an {side} is present and free")
        if name == "default":
            return getattr(self._host, f"get_default_{side}_device_info")()
        whole = [device for device in devices if name.casefold() == device["name"].casefold()]
        partly = [device for device in devices if name.casefold() in device["name"].casefold()]
        if whole or len(partly) == 1:
            return (whole or partly)[0]
        choices = ", ".join(repr(device["name"]) for device in partly or devices)
        matches = f"more than one {side}" if partly else f"no {side} that is present and free"
        raise LineError(f"{name!r} matches {matches}; choose from {choices}")

    def _capture(self, data: bytes, count: int, times: object, trouble: int) -> tuple[None, int]:
        self._count("input", trouble)
        down = self._resamplers["input"]
        if len(samples := down.resample_chunk(from_pcm16(data))):
            self._hear(samples)
        self._held["input"] = down.delay() / RATE
        return None, CONTINUE

    def _supply(self, data: None, count: int, times: object, trouble: int) -> tuple[bytes, int]:
        self._count("output", trouble)
        up = self._resamplers["output"]
        while len(self._unsent) < count:
            self._held["output"] = (len(self._unsent) + up.delay()) / self._rates["output"]
            self._unsent = np.concatenate([self._unsent, up.resample_chunk(self._speak(FRAME))])
        buffer, self._unsent = self._unsent[:count], self._unsent[count:]
        return to_pcm16(buffer), CONTINUE

    def _count(self, side: Side, trouble: int) -> None:
        self.buffers[side] += 1
        self.slips += bool(trouble)


def _import_pyaudio() -> Any:
    try:
        import pyaudio
    except ImportError:
        raise LineError(
            'PyAudio is missing: in a clone of voiceline, pip install ".[soundcard]"'
            " (on Debian, install portaudio19-dev first)"
        ) from None
    return pyaudio
