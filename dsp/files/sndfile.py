"""What libsndfile reads better than FFmpeg: the usual WAV files, and AIFF written to a pipe."""

import io
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any, BinaryIO

import soundfile

from voiceline.dsp.files.pieces import DAMAGED, PIECE, Piece, check_shape, read_all
from voiceline.dsp.files.wav import UNKNOWN_SIZE, Wav


def wav_pieces(file: BinaryIO, found: Wav) -> Iterator[Piece]:
    check_shape(found.rate, found.channels)
    if found.overruns:  # libsndfile would stop at the stated length
        file.seek(0)
        file = io.BytesIO(read_all(file))
        file.getbuffer()[found.start - 4 : found.start] = UNKNOWN_SIZE.to_bytes(4, found.order)
    return pieces(file)


def pieces(file: BinaryIO) -> Iterator[Piece]:
    try:
        with _open(file) as sound:
            step = PIECE // sound.channels
            for at in range(0, sound.frames or 1, step):
                samples = sound.read(min(step, sound.frames - at), "float32", always_2d=True)
                yield Piece(samples.T, sound.samplerate)
    except soundfile.LibsndfileError as error:
        raise ValueError(DAMAGED) from error


def comment(file: BinaryIO) -> str:
    """libsndfile reads one of up to 2 kB."""
    try:
        with _open(file) as sound:
            return str(sound.comment)
    except soundfile.LibsndfileError:
        return ""


def _open(file: BinaryIO) -> Any:
    """Without its name, by which soundfile would take a .raw file to have no header."""
    file.seek(0)
    return soundfile.SoundFile(SimpleNamespace(read=file.read, seek=file.seek, tell=file.tell))
