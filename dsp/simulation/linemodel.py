"""A telephone line in software: a handset, a band, noise and a codec."""

import io
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Self

import numpy as np
import scipy  # loads scipy.signal, which is slow, only when it is used
import soundfile
from numpy.typing import ArrayLike, NDArray

from voiceline.dsp.audio import RATE, Samples, checked

Codec = Literal["mu-law", "a-law", "gsm", "g721", "none"]

SPEECH_RMS = 0.05
"""The level of normal speech on a line, about -20 dBm0."""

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
        """What the far end hears. With `normalise`, speech arrives at `SPEECH_RMS`."""
        for_speech, for_noise = self._responses
        padded = np.pad(checked(samples), (_TAPS - 1 - _EARLY, _EARLY + 1))
        speech = np.convolve(padded, for_speech, "valid")[:-1]
        if normalise and speech.any():
            speech *= SPEECH_RMS / _active_rms(speech)
        noise = np.convolve(rng.standard_normal(len(padded), np.float32), for_noise, "valid")[:-1]
        return transcode(speech + noise, self.codec)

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


def _active_rms(speech: Samples) -> float:
    """The level from the first loud sample to the last, so that a wait does not lower it."""
    loud = np.flatnonzero(abs(speech) > 0.05 * abs(speech).max())
    return float(np.sqrt(np.mean(speech[loud[0] : loud[-1] + 1] ** 2)))
