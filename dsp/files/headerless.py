"""Audio with no header, which an option or the file's name must describe."""

import re
from typing import NamedTuple


class Encoding(NamedTuple):
    codec: str
    """FFmpeg's name for it."""

    frame: int
    """The fewest bytes of one channel that can be decoded."""

    rate: int = 8000
    interleaves: bool = True


ENCODINGS = {
    "ulaw": Encoding("pcm_mulaw", 1),
    "alaw": Encoding("pcm_alaw", 1),
    **{name: Encoding(f"pcm_{name}", 1) for name in ("u8", "s8")},
    **{
        f"{kind}{bits}{order}": Encoding(f"pcm_{kind}{bits}{order}", bits // 8)
        for kind, bits in (("s", 16), ("s", 24), ("s", 32), ("f", 32))
        for order in ("le", "be")
    },
    "gsm": Encoding("gsm", 33, interleaves=False),
    "vox": Encoding("adpcm_ima_oki", 1, interleaves=False),
    "g722": Encoding("g722", 1, 16000, interleaves=False),
    "g729": Encoding("g729", 10, interleaves=False),
}

# As Asterisk and SoX name them.
BY_SUFFIX = {
    **dict.fromkeys([".ul", ".ulaw", ".mu", ".mulaw", ".ulw", ".pcmu"], "ulaw"),
    **dict.fromkeys([".al", ".alaw", ".alw", ".pcma"], "alaw"),
    **dict.fromkeys([".sln", ".slin"], "s16le"),
    **{f".sln{khz}": f"s16le:{khz}000" for khz in (12, 16, 24, 32, 48, 96, 192)},
    ".sln44": "s16le:44100",
    **{f".{name}": name for name in ("gsm", "vox", "g722", "g729")},
}


class Headerless(NamedTuple):
    encoding: Encoding
    rate: int
    channels: int

    @classmethod
    def parse(cls, text: str) -> "Headerless":
        """From ENCODING[:RATE[:CHANNELS]], such as `s16le:16000`."""
        parts = re.fullmatch(r"(\w+)(?::(\d{1,9})(?::(\d{1,9}))?)?", text.lower())
        if not parts or parts[1] not in ENCODINGS:
            raise ValueError(
                f"cannot be read as {text!r:.40}: write ENCODING[:RATE[:CHANNELS]],"
                f" with one of {', '.join(ENCODINGS)}"
            )
        encoding, channels = ENCODINGS[parts[1]], int(parts[3] or 1)
        if channels > 1 and not encoding.interleaves:
            raise ValueError(f"cannot be read as {text}: {parts[1]} has only one channel")
        return cls(encoding, int(parts[2] or encoding.rate), channels)
