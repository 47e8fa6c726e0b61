"""AMR as telephones write it, with the pauses left out (DTX), which FFmpeg cannot decode."""

from collections.abc import Iterator

import av
import numpy as np

# The bytes in a frame of each type, for speech and for the frames that stand for a pause.
SPEECH = {
    "amrnb": dict(enumerate([13, 14, 16, 18, 20, 21, 27, 32])),
    "amrwb": dict(enumerate([18, 24, 33, 37, 41, 47, 51, 59, 61])),
}
_PAUSE = {"amrnb": {8: 6, 15: 1}, "amrwb": {9: 6, 14: 1, 15: 1}}
_RATE = {"amrnb": 8000, "amrwb": 16000}


def frames(decoder: av.AudioCodecContext, packet: bytes) -> Iterator[av.AudioFrame]:
    """Each 20 ms of a packet, with silence for a pause."""
    name, at = decoder.name, 0
    while at < len(packet):
        kind = packet[at] >> 3 & 15
        if size := _PAUSE[name].get(kind):
            silence = np.zeros((1, _RATE[name] // 50), np.float32)
            frame = av.AudioFrame.from_ndarray(silence, "fltp", "mono")
            frame.sample_rate = _RATE[name]
            yield frame
        else:
            size = SPEECH[name].get(kind, len(packet))  # the decoder refuses any other type
            yield from decoder.decode(av.Packet(packet[at : at + size]))
        at += size
