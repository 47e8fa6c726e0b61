"""A telephone line in software: a room, a handset, a band, noise, a codec and lost packets."""

import io
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Literal, Self

import numpy as np
import scipy  # loads scipy.signal, which is slow, only when it is used
import soundfile
from numpy.typing import ArrayLike, NDArray

from voiceline.dsp.audio import FRAME, RATE, Samples, checked
from voiceline.dsp.files import AudioError, read_audio
from voiceline.dsp.simulation.dynamics import GainControl, NoiseGate

Codec = Literal["mu-law", "a-law", "gsm", "g721", "none"]

SPEECH_RMS = 0.05
"""The level of normal speech on a line, about -20 dBm0."""

LONGEST_BACKGROUND = 600  # seconds

HANDSET_HZ = (400, 900, 1500, 2200, 3000, 4000)

_SUBTYPES: dict[Codec, str] = {
    "mu-law": "ULAW",
    "a-law": "ALAW",
    "gsm": "GSM610",
    "g721": "G721_32",
}
_TAPS, _EARLY = 128, 24  # of a filter, and how many of them look ahead


@dataclass(frozen=True)
class LineModel:
    """One call's line. The defaults are those of a good G.711 connection."""

    handset_db: tuple[float, ...] = (0,) * len(HANDSET_HZ)
    """The gain at each of `HANDSET_HZ`."""

    band_hz: tuple[float, float] = (200, 3400)

    snr_db: float = 35
    """How far the noise is below normal speech. It is there whether anyone speaks or not."""

    noise_colour: float = 0
    """From 0, a white hiss, to nearly 1, a rumble: the pole of a low-pass filter."""

    codec: Codec = "mu-law"

    room_seconds: float = 0
    """How long the caller's room takes to fall quiet by 60 dB. Its echoes are 6 dB down."""

    lost_packets: float = 0
    """The share of 20 ms packets that arrive as silence."""

    echo_db: float | None = None
    echo_ms: float = 100
    """How far down and how late the service hears its own prompts, if it does."""

    background: Path | None = None
    background_db: float = 20
    """A recording that plays over and over in the room, and how far it is below normal speech."""

    gain_control_db: float = 0
    """The most by which automatic gain turns quiet sound up. At 0 there is none."""

    gate_ms: float | None = None
    """How late a noise gate opens, if there is one."""

    def __post_init__(self) -> None:
        ranges = {"snr_db": (-20, 200), "noise_colour": (0, 0.999), "room_seconds": (0, 5)}
        ranges |= {"lost_packets": (0, 1), "echo_db": (0, 100), "echo_ms": (0, 2000)}
        ranges |= {"background_db": (-20, 100), "gain_control_db": (0, 60), "gate_ms": (0, 2000)}
        for name, (least, most) in ranges.items():
            if (value := getattr(self, name)) is not None and not least <= value <= most:
                raise ValueError(f"{name} is from {least} to {most}, not {value}")
        if len(self.handset_db) != len(HANDSET_HZ):
            raise ValueError(f"handset_db has a gain for each of {HANDSET_HZ} Hz")
        if not 0 < self.band_hz[0] < self.band_hz[1] < RATE / 2:
            raise ValueError(f"band_hz is a low and a high edge between 0 and {RATE // 2}")

    @property
    def echo_gain(self) -> np.float32:
        return np.float32(0 if self.echo_db is None else 10 ** (-self.echo_db / 20))

    @classmethod
    def random(cls, rng: np.random.Generator) -> Self:
        """A line such as callers have in the field."""
        tilt = rng.uniform(-4, 4) * np.linspace(-1, 1, len(HANDSET_HZ))
        return cls(
            handset_db=tuple(rng.normal(tilt, 3).tolist()),
            band_hz=(rng.uniform(200, 400), rng.uniform(3000, 3500)),
            snr_db=rng.uniform(15, 30),
            noise_colour=rng.uniform(0, 0.95),
            codec=list(_SUBTYPES)[rng.integers(len(_SUBTYPES))],
        )

    def carry(
        self, samples: Samples, rng: np.random.Generator, *, normalise: bool = False
    ) -> Samples:
        """What the far end hears of one take. With `normalise`, it arrives at `SPEECH_RMS`."""
        samples = self.reverberate(checked(samples), rng)
        samples = samples + self.background_sound(self.background_start(rng), len(samples))
        carried = self.transmit(samples, rng, normalise=normalise)
        for change in (each for each in self.dynamics() if each):
            for start in range(0, len(carried), FRAME):
                carried[start : start + FRAME] = change(carried[start : start + FRAME])
        return carried

    def reverberate(self, samples: Samples, rng: np.random.Generator) -> Samples:
        if not (self.room_seconds and len(samples)):
            return samples
        room = room_response(self.room_seconds, rng)
        return np.asarray(scipy.signal.fftconvolve(samples, room)[: len(samples)], np.float32)

    def background_start(self, rng: np.random.Generator) -> int:
        return int(rng.integers(LONGEST_BACKGROUND * RATE)) if self.background else 0

    def background_sound(self, start: int, count: int) -> Samples:
        if not self.background:
            return np.zeros(count, np.float32)
        path = Path(self.background).absolute()
        sound = _at_speech_level(path, path.stat().st_mtime_ns if path.exists() else 0)
        gain = np.float32(10 ** (-self.background_db / 20))
        return gain * sound[np.arange(start, start + count) % len(sound)]

    def dynamics(self) -> tuple[NoiseGate | None, GainControl | None]:
        """Those of a new call. The gate is set 16 dB below speech, or else 6 dB above the noise."""
        threshold = SPEECH_RMS * 10 ** (-min(16, self.snr_db - 6) / 20)
        return (
            None if self.gate_ms is None else NoiseGate(self.gate_ms, threshold),
            GainControl(self.gain_control_db) if self.gain_control_db else None,
        )

    def transmit(
        self, samples: Samples, rng: np.random.Generator, *, normalise: bool = False
    ) -> Samples:
        """Through the handset, the band, the noise, the codec and the loss of packets."""
        for_speech, for_noise = self._responses
        padded = np.pad(checked(samples), (_TAPS - 1 - _EARLY, _EARLY + 1))
        speech = np.convolve(padded, for_speech, "valid")[:-1]
        if normalise and speech.any():
            speech *= SPEECH_RMS / _active_rms(speech)
        noise = np.convolve(rng.standard_normal(len(padded), np.float32), for_noise, "valid")[:-1]
        carried = transcode(speech + noise, self.codec)
        if self.lost_packets:
            arrives = rng.random(len(carried) // FRAME + 1) >= self.lost_packets
            carried = carried * arrives.repeat(FRAME)[: len(carried)]
        return carried

    @cached_property
    def _responses(self) -> NDArray[np.float32]:
        """The impulse responses that shape the speech, and white noise of unit power."""
        hz = np.fft.rfftfreq(_TAPS, 1 / RATE)

        def response(b: ArrayLike, a: ArrayLike) -> NDArray[np.complex128]:
            return np.asarray(scipy.signal.freqz(b, a, hz, fs=RATE)[1])

        low, high = self.band_hz
        band = response(*scipy.signal.butter(4, low, "highpass", fs=RATE))
        band *= response(*scipy.signal.butter(4, high, "lowpass", fs=RATE))
        handset = 10 ** (np.interp(hz, HANDSET_HZ, self.handset_db) / 20)
        colour = response(1, [1, -self.noise_colour])
        speech, noise = np.roll(np.fft.irfft([band * handset, band * colour]), _EARLY, axis=1)
        noise *= SPEECH_RMS * 10 ** (-self.snr_db / 20) / np.linalg.norm(noise)
        return np.array([speech, noise], np.float32)


def room_response(
    seconds: float, rng: np.random.Generator, down_db: float = 6
) -> NDArray[np.float64]:
    """The direct sound, then echoes that die away in so many seconds and are so far down in all."""
    length = max(round(seconds * RATE), 2 * _EARLY)
    echoes = rng.normal(size=length) * np.geomspace(1, 1e-3, length) * (np.arange(length) > 20)
    echoes *= 10 ** (-down_db / 20) / np.linalg.norm(echoes)
    echoes[0] = 1
    return echoes


def transcode(samples: Samples, codec: Codec) -> Samples:
    """The same number of samples, clipped to full scale, after encoding and decoding."""
    samples = checked(samples).clip(-1, 32767 / 32768)
    if codec == "none" or not len(samples):
        return samples
    headroom = 2 if codec == "g721" else 1  # libsndfile's decoder wraps round near full scale
    coded = io.BytesIO()
    soundfile.write(coded, samples / headroom, RATE, _SUBTYPES[codec], format="WAV")
    coded.seek(0)
    decoded: Samples = soundfile.read(coded, len(samples), dtype="float32")[0]
    return (decoded * headroom).clip(-1, 1)


@lru_cache(4)
def _at_speech_level(path: Path, _modified: int) -> Samples:
    samples = read_audio(path, max_seconds=LONGEST_BACKGROUND).at()
    if not (len(samples) and samples.std()):
        raise AudioError(f"{path}: is silent")
    return samples * np.float32(SPEECH_RMS / samples.std())


def _active_rms(speech: Samples) -> float:
    """The level from the first loud sample to the last, so that a wait does not lower it."""
    loud = np.flatnonzero(abs(speech) > 0.05 * abs(speech).max())
    return float(np.sqrt(np.mean(speech[loud[0] : loud[-1] + 1] ** 2)))
