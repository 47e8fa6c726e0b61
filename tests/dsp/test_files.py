import io
import os
import shlex
import struct
import subprocess
import threading
import tracemalloc
from contextlib import suppress

import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given, settings
from hypothesis import strategies as st

from scripts.rigs import voices
from tests.needs import need_program
from voiceline.dsp.audio import RATE, from_pcm16, silence, to_pcm16
from voiceline.dsp.files import (
    AUDIO_SUFFIXES,
    AudioError,
    read_audio,
    read_channels,
    read_comment,
    write_audio,
)


@pytest.fixture(scope="module")
def take():
    return voices.audio(voices.synthetic("owner")[0]).samples


def encoded(samples, rate=RATE, subtype="PCM_16", container="WAV"):
    file = io.BytesIO()
    soundfile.write(file, samples, rate, subtype, format=container)
    return file.getvalue()


def ffmpeg(take, *options):
    """What FFmpeg writes to a pipe, where it cannot go back and fill in a length."""
    command = [need_program("ffmpeg"), "-v", "error", "-i", "-", *options]
    return subprocess.run(command, input=encoded(take), capture_output=True, check=True).stdout


def read(data, name="take.wav", **limits):
    return read_audio(io.BytesIO(data), name, **limits).at()


def assert_same_speech(heard, take):
    """Codecs may delay and pad a take, but must keep its waveform and level."""
    assert len(take) - 8 <= len(heard) < len(take) + 0.3 * RATE
    size = len(heard) + len(take)
    overlap = np.fft.irfft(np.fft.rfft(heard, size) * np.fft.rfft(take, size).conj())
    assert abs(overlap).max() > 0.9 * np.linalg.norm(heard) * np.linalg.norm(take)
    assert np.linalg.norm(heard) == pytest.approx(np.linalg.norm(take), rel=0.15)


@pytest.mark.parametrize(
    ("container", "subtype", "rate"),
    [
        *(("WAV", f"PCM_{width}", 8000) for width in ("U8", 16, 24, 32)),
        *(("WAV", coding, 8000) for coding in ("FLOAT", "DOUBLE", "ULAW", "ALAW", "GSM610")),
        *(("WAV", "PCM_16", rate) for rate in (7350, 11025, 44100, 192000)),
        *((kind, "PCM_16", 16000) for kind in ("WAVEX", "RF64", "W64", "AU", "CAF", "NIST")),
        ("WAV", "IMA_ADPCM", 8000),
        ("FLAC", "PCM_24", 48000),
        ("AIFF", "PCM_16", 22050),
        ("OGG", "VORBIS", 44100),
        ("OGG", "OPUS", 48000),
        *(("MP3", "MPEG_LAYER_III", rate) for rate in (8000, 22050, 44100)),
    ],
)
def test_every_format_gives_the_same_speech_and_prints_nothing(
    take, tmp_path, capfd, container, subtype, rate
):
    path = tmp_path / "take"
    path.write_bytes(encoded(soxr.resample(take, RATE, rate), rate, subtype, container))
    audio = read_audio(path)
    assert audio.rate == rate
    assert_same_speech(audio.at(), take)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    "options",
    [
        "-f wav",
        "-f flac",
        "-f aiff",
        "-f au",
        "-f mp3 -ar 44100",
        "-f mp3 -ar 44100 -q:a 4",
        "-f mp3 -q:a 4 -id3v2_version 0",
    ],
)
def test_a_file_that_does_not_state_its_length_is_read_whole(take, tmp_path, capfd, options):
    abrupt = take[int(0.6 * RATE) :]  # a first frame that is large makes an MP3 look short
    path = tmp_path / "take"
    path.write_bytes(ffmpeg(abrupt, *options.split(), "-"))
    assert_same_speech(read_audio(path).at(), abrupt)
    assert capfd.readouterr().err == ""


def test_the_tags_of_an_mp3_are_passed_over_in_silence(take, capfd):
    cover = b"ID3\3\0\0\0\x10\0\0" + bytes(0x10 << 14)
    mp3 = encoded(take, RATE, "MPEG_LAYER_III", "MP3")
    assert_same_speech(read(cover + mp3 + b"APETAGEX" + bytes(500), "take.ul"), take)
    assert capfd.readouterr().err == ""


def test_a_wav_whose_recorder_never_filled_in_the_header_is_read_whole(take):
    data = bytearray(encoded(take))
    data[4:8], data[40:44] = struct.pack("<I", 36), bytes(4)
    assert_same_speech(read(data), take)


@pytest.mark.parametrize(
    ("name", "subtype", "rate"),
    [
        ("a.ul", "ULAW", 8000),
        ("A.ULAW", "ULAW", 8000),
        ("a.al", "ALAW", 8000),
        ("a.alaw", "ALAW", 8000),
        ("a.gsm", "GSM610", 8000),
        ("a.sln", "PCM_16", 8000),
        ("a.sln16", "PCM_16", 16000),
        ("a.sln44", "PCM_16", 44100),
    ],
)
def test_headerless_audio_is_read_by_its_extension(take, tmp_path, name, subtype, rate):
    path = tmp_path / name
    path.write_bytes(encoded(soxr.resample(take, RATE, rate), rate, subtype, "RAW"))
    assert path.suffix.lower() in AUDIO_SUFFIXES
    assert_same_speech(read_audio(path).at(), take)


@pytest.mark.parametrize("name", ["a.mp3", "a.ul", "a.raw", "a.m4a", "голос 1.txt", "\udcff.wav"])
def test_a_header_counts_for_more_than_a_name(take, tmp_path, name):
    write_audio(tmp_path / name, take)
    assert np.array_equal(read_audio(tmp_path / name).samples, from_pcm16(to_pcm16(take)))


@pytest.mark.parametrize("side", [0, 1])
@pytest.mark.parametrize("other", ["silent", "same", "inverted", "hiss", "hum", "click"])
def test_the_speech_is_found_whatever_the_other_channel_holds(take, side, other):
    time = np.arange(len(take))
    beside = {
        "silent": 0 * take,
        "same": take,
        "inverted": -take,
        "hiss": np.random.default_rng(0).normal(0, 0.2, len(take)),
        "hum": 0.5 * np.sin(2 * np.pi * 50 / RATE * time),
        "click": np.where(time // 20 == 300, (-0.9) ** (time % 2), 0),
    }[other]
    assert_same_speech(read(encoded(np.roll([take, beside], side, axis=0).T)), take)


def test_each_side_of_a_call_can_be_read_apart(take):
    left, right = read_channels(io.BytesIO(encoded(np.c_[take, take[::-1]])), max_seconds=60)
    assert_same_speech(left.at(), take)
    assert_same_speech(right.at(), take[::-1])


def test_an_offset_is_removed(take):
    assert_same_speech(read(encoded(take + 0.3)), take)


def test_floats_on_the_scale_of_integers_are_brought_within_full_scale(take):
    assert_same_speech(read(encoded(take * 32768, subtype="FLOAT")), take / abs(take).max())


def test_a_pipe_is_read(take, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[encoded(take)], daemon=True).start()
    assert_same_speech(read_audio(pipe).at(), take)


def test_a_comment_comes_back_as_it_was_written(take, tmp_path):
    comment = '{"customer": "007", "note": "é"}'
    write_audio(tmp_path / "with.wav", take, comment)
    write_audio(tmp_path / "without.wav", take)
    assert read_comment(tmp_path / "with.wav") == comment
    assert read_comment(tmp_path / "without.wav") == read_comment(tmp_path / "missing.wav") == ""


def test_samples_beyond_full_scale_are_written_clipped():
    write_audio(file := io.BytesIO(), np.array([2, -2] * 10, np.float32))
    assert read_audio(file).samples[:2] == pytest.approx([1, -1], abs=1e-4)


def test_a_wav_of_no_samples_is_an_empty_take():
    assert len(read(encoded(silence(0)))) == len(read(encoded(np.zeros((0, 2)), 44100))) == 0


def test_a_missing_file_and_a_folder_are_named_on_one_line(tmp_path):
    with pytest.raises(AudioError, match=r"a\\n\\udcff.wav: no such file"):
        read_audio(tmp_path / "a\n\udcff.wav")
    with pytest.raises(AudioError, match=f"{tmp_path.name}: is a directory"):
        read_audio(tmp_path)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda take: b"", "is empty"),
        (lambda take: b"UklGRiQAAABXQVZFZm10IBAAAAAB", "holds text, beginning b'UklGR.*use WAV"),
        (lambda take: to_pcm16(take), r"no audio header.*\.sln"),
        (lambda take: encoded(take)[:30], "is damaged"),
        (lambda take: encoded(take)[:9000], "is truncated"),
        (lambda take: encoded(take, container="AIFF")[:9000], "is truncated"),
        (lambda take: encoded(take, container="FLAC")[:9000], "truncated"),
        (lambda take: encoded(take, RATE, "VORBIS", "OGG")[:-2000], "truncated"),
        (lambda take: encoded(take, RATE, "MPEG_LAYER_III", "MP3")[:-2000], "truncated"),
        (lambda take: encoded(np.r_[take, np.nan], subtype="FLOAT"), "not numbers"),
        (lambda take: encoded(np.r_[take, np.inf], subtype="FLOAT"), "not numbers"),
        (lambda take: encoded(take, 1), "rate of 1 Hz"),
        (lambda take: encoded(take, 2_000_000), "rate of 2000000 Hz"),
        (lambda take: encoded(np.zeros((10, 200))), "200 channels"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(take, spoil, cause):
    with pytest.raises(AudioError, match=f"^take.wav: .*{cause}"):
        read(spoil(take))


@pytest.mark.parametrize(("suffix", "kind"), [("m4a", "MPEG-4"), ("webm", "WebM"), ("aac", "AAC")])
def test_a_format_that_cannot_be_read_is_named_with_a_command_that_works(
    take, tmp_path, suffix, kind
):
    ffmpeg(take, path := tmp_path / f"it's my take.{suffix}")
    with pytest.raises(AudioError, match=f"is {kind}") as refusal:
        read_audio(path)
    command = shlex.split(str(refusal.value).split("convert it with: ")[1])
    subprocess.run(command, cwd=tmp_path, stdin=subprocess.DEVNULL, capture_output=True, check=True)
    assert_same_speech(read_audio(tmp_path / command[-1]).at(), take)


@pytest.mark.parametrize("stated_length", [600 * RATE, 0])
def test_a_long_file_is_refused_without_being_decoded(stated_length):
    flac = bytearray(encoded(silence(600), container="FLAC"))
    flac[22:26] = struct.pack(">I", stated_length)
    tracemalloc.start()
    try:
        with pytest.raises(AudioError, match="longer than the limit of 10 seconds"):
            read(flac, max_seconds=10)
        assert tracemalloc.get_traced_memory()[1] < 1_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.filterwarnings("ignore:Exception ignored from cffi")  # a seek to before the start
@settings(max_examples=200)
@given(
    st.sampled_from(["WAV", "FLAC", "AIFF", "AU"]),
    st.dictionaries(st.integers(0, 60), st.integers(0, 255), max_size=4),
)
def test_a_damaged_header_gives_numbers_or_a_refusal(container, damage):
    data = bytearray(encoded(np.sin(np.arange(800)) / 2, container=container))
    for at, byte in damage.items():
        data[at] = byte
    with suppress(AudioError):
        assert np.isfinite(read(data)).all()
