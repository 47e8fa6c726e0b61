"""Recognising a recording of an earlier take, even after it has crossed another line."""

from collections.abc import Sequence

import numpy as np

from dsp.audio import Samples
from dsp.endpoints import find_speech

_VERSION = b"\0"


def fingerprint(samples: Samples) -> bytes:
    speech = find_speech(samples)
    contour = speech.levels[speech.first : speech.stop][:900] - speech.peak
    return _VERSION + contour.clip(-20, 20).round().astype(np.int8).tobytes()


def is_reused(fingerprint: bytes, earlier: Sequence[bytes]) -> bool:
    return len(fingerprint) > 1 and fingerprint in earlier
