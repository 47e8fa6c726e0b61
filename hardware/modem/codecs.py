"""The forms of audio that modems offer, known by name because the numbers differ by maker."""

import io
import re
from collections.abc import Iterable
from functools import cache

import numpy as np
import soundfile

from voiceline.dsp.audio import RATE, Samples, to_pcm16
from voiceline.hardware.modem.settings import CodecName

# Best first. Sixteen bits come last, as they need more than the usual rate of a serial port.
_SUBTYPES: dict[CodecName, str] = {
    "mu-law": "ULAW",
    "a-law": "ALAW",
    "unsigned-8": "PCM_U8",
    "signed-8": "PCM_S8",
    "signed-16": "PCM_16",
}
_OFFER = re.compile(r'(\d{1,3}) *, *"?([^",A-Z]*[A-Z][^",]*)"? *(?:, *(\d{1,2})\b)?', re.I)


class Codec:
    """Two tables, which libsndfile fills."""

    def __init__(self, name: CodecName) -> None:
        self.name = name
        self.width = 2 if name == "signed-16" else 1
        self._word = f"<u{self.width}"
        form = {"samplerate": RATE, "format": "RAW", "subtype": _SUBTYPES[name], "endian": "LITTLE"}
        words = io.BytesIO(np.arange(256**self.width, dtype=self._word).tobytes())
        self._samples: Samples = soundfile.read(words, channels=1, dtype="float32", **form)[0]
        levels = np.arange(65536, dtype=np.uint16).view(np.int16).clip(min=-32767)
        if name.endswith("-8"):  # libsndfile rounds down, which would make a faint hiss loud
            levels = levels.clip(max=32767 - 128) + 128
        soundfile.write(words := io.BytesIO(), levels, **form)
        self._words = np.frombuffer(words.getvalue(), self._word)

    def decode(self, data: bytes | bytearray) -> Samples:
        return self._samples.take(np.frombuffer(data, self._word))

    def encode(self, samples: Samples) -> bytes:
        return self._words.take(np.frombuffer(to_pcm16(samples), "<u2")).tobytes()


codec_named = cache(Codec)


def offers(listing: Iterable[str]) -> list[tuple[CodecName, int]]:
    """The codecs that we know in a reply to `AT+VSM=?`, with their numbers, best first."""
    found = [
        (name, int(offer[1]))
        for line in listing
        for offer in _OFFER.finditer(line)
        if (name := _recognise(offer[2], offer[3]))
    ]
    return sorted(found, key=lambda offer: list(_SUBTYPES).index(offer[0]))


def _recognise(label: str, bits: str | None) -> CodecName | None:
    label = re.sub("[^A-Z0-9]", "", label.upper())
    if re.search("ULAW|G711M?U|PCMU$", label):
        return "mu-law"
    if re.search("ALAW|G711A|PCMA$", label):
        return "a-law"
    if "ADPCM" in label or not re.search("PCM|LINEAR|SIGNED", label):
        return None
    named = re.search(r"(\d+)BIT", label)
    bits = named[1] if named else bits or "8"
    if bits == "8":
        return "signed-8" if re.search("(?<!UN)SIGNED", label) else "unsigned-8"
    return "signed-16" if bits in ("14", "16") and "UNSIGNED" not in label else None
