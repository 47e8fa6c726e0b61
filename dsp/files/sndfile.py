"""WAV and short FLAC files, which are most takes, through libsndfile.

It decodes them in half of FFmpeg's time and loads in a tenth, and FFmpeg misreads some WAV files.
"""

import io
import os
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
import soundfile

from voiceline.dsp.files.pieces import DAMAGED, PIECE, Piece, check_shape, read_all
from voiceline.dsp.files.wav import UNKNOWN_SIZE, Wav

_SHORT = 2**19  # samples


class _Sound(soundfile.SoundFile):  # type: ignore[misc]
    def seekable(self) -> bool:
        """Stop soundfile seeking after each read, which fails where the length is unknown."""
        return False

    def piece(self, frames: int) -> Piece:
        if self.subtype == "PCM_16":  # which numpy converts twice as fast
            samples = self.read(frames, "int16", always_2d=True) * np.float32(1 / 32768)
        else:
            samples = self.read(frames, "float32", always_2d=True)
        return Piece(samples.T, self.samplerate)


def wav_pieces(file: BinaryIO, found: Wav) -> Iterator[Piece]:
    check_shape(found.rate, found.channels)
    file.seek(0)
    if found.overruns:
        file = io.BytesIO(read_all(file))
        file.getbuffer()[found.start - 4 : found.start] = UNKNOWN_SIZE.to_bytes(4, found.order)
    try:
        with _Sound(_handle(file)) as sound:
            step = PIECE // sound.channels
            for at in range(0, sound.frames or 1, step):
                yield sound.piece(min(step, sound.frames - at))
    except soundfile.LibsndfileError as error:
        raise ValueError(DAMAGED) from error


def short_flac(file: BinaryIO) -> Piece | None:
    """None unless this is a short FLAC file that holds just as much as it states."""
    file.seek(0)
    head = file.read(26)
    stated, channels = int.from_bytes(head[21:]) % 2**36, int.from_bytes(head[20:21]) // 2 % 8 + 1
    if not 0 < stated * channels <= _SHORT or file.seek(0, os.SEEK_END) > 4 * _SHORT:
        return None
    file.seek(26)
    rest = file.read()
    if b"fLaC" in rest:
        return None
    try:
        # With the length blanked, libsndfile reads to the end.
        with _Sound(io.BytesIO(head[:22] + bytes(4) + rest)) as sound:
            piece = sound.piece(stated + 1)
    except soundfile.LibsndfileError:
        return None
    return piece if piece.samples.shape[1] == stated else None


def _handle(file: BinaryIO) -> BinaryIO | int:
    """A descriptor where there is one: it is quicker, and has no name for soundfile to go by."""
    if not isinstance(file, io.BufferedReader | io.BufferedRandom | io.FileIO):
        return file
    os.lseek(file.fileno(), 0, os.SEEK_SET)
    return os.dup(file.fileno())
