"""The user's speaker model: an ONNX network that turns a take into one vector, its embedding."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from voiceline.dsp.audio import RATE, Audio
from voiceline.dsp.engines import EngineError
from voiceline.dsp.engines.base import NoSpeechError
from voiceline.dsp.speech.endpoints import SILENCE_DB
from voiceline.dsp.speech.frames import Frames
from voiceline.dsp.takes.take import Take

Embedding = NDArray[np.float32]
Window = Literal["povey", "hamming"]

BANDS, MODEL_RATE = 80, 16000

SAME_MODEL = 0.999
"""The least cosine between the signatures of two exports of one network."""

_MARGIN, _FEWEST_FRAMES, _MOST_FRAMES = 10, 20, 1500  # of 10 ms, here as in `find_speech`

# A tenth of the range of 16-bit samples. At a full scale of 1, Kaldi's floor would flatten the
# faint bands above 4 kHz, and CAM++ makes a third more errors.
_PEAK_DB = 70


class ModelError(EngineError):
    """The speaker model is missing, unusable or not calibrated."""


@dataclass(frozen=True)
class Network:
    path: Path
    window: Window = "povey"
    """Of the frames of speech that it was trained on."""

    def embed(self, take: Take) -> Embedding:
        return self.run(bands_of(take, self.window))

    def signature(self) -> Embedding:
        """The embedding of a fixed pattern. It tells networks apart, but not exports of one."""
        frame, band = np.ogrid[:230, :BANDS]
        pattern = 3 * np.sin(frame / 7 + band / 9) + np.sin(band * (1 + np.sin(frame / 13) / 5))
        embedding = self.run(pattern.astype(np.float32))
        # Another window makes another model, whose voiceprints and calibration do not carry over.
        return embedding if self.window == "povey" else -embedding

    def run(self, bands: Frames) -> Embedding:
        """Of length 1. A model with several outputs gives its embedding last."""
        session = _session(self.path)
        try:
            found = session.run(None, {session.get_inputs()[0].name: bands[None]})[-1]
            embedding = np.asarray(found, np.float32).squeeze()
        except Exception as error:  # onnxruntime's errors share no other base
            raise ModelError(f"{self.path} cannot take 1 x frames x {BANDS}: {error}") from None
        length = np.linalg.norm(embedding)
        if embedding.ndim != 1 or not 0 < length < np.inf:
            raise ModelError(f"{self.path} does not give one vector of finite numbers for a take")
        return embedding / length


def trained_window(path: Path) -> Window:
    """WeSpeaker trains on Hamming's, and its exports are known by the name of their output."""
    return "hamming" if _session(path).get_outputs()[-1].name == "embs" else "povey"


def is_same_model(one: ArrayLike, other: ArrayLike) -> bool:
    """By their signatures."""
    return np.shape(one) == np.shape(other) and bool(np.dot(one, other) >= SAME_MODEL)


def bands_of(take: Take, window: Window = "povey") -> Frames:
    """Kaldi's log mel bands of the speech, less their mean, as speaker models are trained on."""
    import kaldi_native_fbank as kaldi

    samples, speech = take.samples, take.speech
    first = max(speech.first - _MARGIN, 0)
    stop = min(speech.stop + _MARGIN, first + _MOST_FRAMES)
    heard = np.flatnonzero(speech.levels[first:stop] > SILENCE_DB)  # a lost packet is zeros
    if len(heard) < _FEWEST_FRAMES:
        raise NoSpeechError("there is too little speech for the speaker model")
    span = speech._replace(first=first, stop=stop).span
    levelled = samples[span] * np.float32(10 ** ((_PEAK_DB - speech.peak) / 20))
    options = kaldi.FbankOptions()
    options.frame_opts.dither, options.mel_opts.num_bins = 0, BANDS
    options.frame_opts.window_type = window
    bank = kaldi.OnlineFbank(options)
    bank.accept_waveform(MODEL_RATE, Audio(levelled, RATE).at(MODEL_RATE).tolist())
    bands = np.array([bank.get_frame(frame) for frame in heard], np.float32)
    return np.asarray(bands - bands.mean(0))


@cache
def _session(path: Path) -> Any:
    try:
        import kaldi_native_fbank  # noqa: F401
        import onnxruntime
    except ImportError as error:
        advice = "install voiceline with the extra `fused`"
        raise ModelError(f"the engine fused needs {error.name}: {advice}") from None
    if not path.is_file():
        raise ModelError(f"the speaker model {path} is missing")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # calls are judged side by side already
    options.log_severity_level = 4  # its errors are raised too
    try:
        return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    except Exception as error:
        raise ModelError(f"cannot load the speaker model {path}: {error}") from None
