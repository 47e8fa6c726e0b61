import io
import os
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
    read_take,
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


def converted(take, path, *options):
    ffmpeg(take, *options, path)
    return path.read_bytes()


def read(data, name="take.wav", **options):
    return read_take(io.BytesIO(data), name, **options)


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
        *(("WAV", coding, 8000) for coding in ("IMA_ADPCM", "MS_ADPCM", "G721_32")),
        ("CAF", "ALAC_16", 8000),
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


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("cut", [0, 1, 2])
def test_16_bit_pcm_is_read_exactly_as_libsndfile_reads_it(channels, cut):
    data = encoded(np.random.default_rng(0).uniform(-0.1, 0.1, (20 * RATE, channels)))
    data = data[: len(data) - cut]
    expected, _ = soundfile.read(io.BytesIO(data), dtype="float32", always_2d=True)
    assert np.array_equal(read_channels(io.BytesIO(data)), expected.T)


@pytest.mark.parametrize(
    "options",
    [
        "-f wav",
        "-f wav -rf64 always",
        "-f wav -rf64 always -c:a pcm_s24le",
        "-f flac",
        "-f aiff",
        "-f au",
        "-f wav -c:a pcm_mulaw",
        "-f wav -c:a libmp3lame",
        "-f wav -c:a g722 -ar 16000",
        "-f webm -live 1",
        "-f mp4 -movflags empty_moov -frag_duration 500000",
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


def test_a_big_endian_wav_is_read(take, tmp_path):
    soundfile.write(path := tmp_path / "a.wav", np.c_[0 * take, take], RATE, "PCM_16", "BIG")
    assert_same_speech(read_audio(path).at(), take)


def test_the_tags_of_an_mp3_are_passed_over_in_silence(take, capfd):
    cover = b"ID3\3\0\0\0\x10\0\0" + bytes(0x10 << 14)
    mp3 = encoded(take, RATE, "MPEG_LAYER_III", "MP3")
    assert_same_speech(read(cover + mp3 + b"APETAGEX" + bytes(500), "take.ul"), take)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("subtype", ["PCM_16", "ULAW", "GSM610"])
@pytest.mark.parametrize("stated", [0, 650, 0xFFFFFFFF])
def test_a_wav_that_was_never_closed_is_read_whole(take, subtype, stated):
    head, audio = encoded(take, subtype=subtype).split(b"data", 1)
    filler = b"FLLR" + struct.pack("<I", 4044) + bytes(4044)
    data = b"RIFF$\0\0\0" + head[8:] + filler + b"data" + struct.pack("<I", stated) + audio[4:]
    assert_same_speech(read(data + b"\0"), take)


@pytest.mark.parametrize(
    "after", [b"LIST\4\0\0\0INFO", b"iXML\x10\0\0\0" + b"<a/>" * 4, b"TAG" * 40]
)
def test_what_follows_the_audio_of_a_wav_is_not_heard(take, after):
    assert np.array_equal(read(encoded(take) + after), read(encoded(take)))


@pytest.mark.parametrize(
    ("container", "size_at", "size"),
    [("AU", 8, bytes(4)), ("AU", 8, b"\0\0\4\0"), ("FLAC", 22, b"\0\0\4\0")],
)
def test_audio_past_a_stated_length_is_read(take, container, size_at, size):
    data = bytearray(encoded(take, container=container))
    data[size_at : size_at + 4] = size
    assert_same_speech(read(data), take)


def test_an_aiff_that_goes_on_past_its_length_is_refused(take):
    with pytest.raises(AudioError, match="goes on past"):
        read(encoded(take, container="AIFF") + to_pcm16(take))


@pytest.mark.parametrize("suffix", ["opus", "ogg", "flac", "mp3", "aac", "webm", "au"])
def test_joined_recordings_are_read_whole(take, tmp_path, suffix):
    one = converted(take, tmp_path / f"one.{suffix}")
    other = converted(take[::-1], tmp_path / f"other.{suffix}")
    assert len(read(one + other)) == pytest.approx(len(read(one)) + len(read(other)), abs=2400)


@pytest.mark.parametrize("suffix", ["wav", "m4a", "aiff", "caf", "w64"])
def test_joined_recordings_that_cannot_be_read_whole_are_refused(take, tmp_path, suffix):
    with pytest.raises(AudioError, match="several recordings joined"):
        read(2 * converted(take, tmp_path / f"take.{suffix}"))


@pytest.mark.parametrize("suffix", ["opus", "ogg", "flac", "mp3", "aac", "webm"])
@pytest.mark.parametrize("unlike", ["-ac 2", "-ar 16000"])
def test_unlike_recordings_joined_are_never_cut_short(take, tmp_path, suffix, unlike):
    one = converted(take, tmp_path / f"one.{suffix}")
    other = converted(take, tmp_path / f"other.{suffix}", *unlike.split())
    with suppress(AudioError):
        assert len(read(one + other)) == pytest.approx(2 * len(take), abs=4000)


@pytest.mark.parametrize("suffix", ["m4a", "aac", "webm", "mka", "3gp", "g722"])
def test_what_phones_browsers_and_exchanges_record_is_read(take, tmp_path, capfd, suffix):
    ffmpeg(
        take, "-ar", "16000", *["-c:a", "aac"] * (suffix == "3gp"), path := tmp_path / f"a.{suffix}"
    )
    assert path.suffix in AUDIO_SUFFIXES
    assert_same_speech(read_take(path), take)
    assert capfd.readouterr().err == ""


def test_the_sound_of_a_longer_video_is_read(take, tmp_path):
    picture = "-f", "lavfi", "-i", "color=size=16x16:duration=9"
    assert_same_speech(read(converted(take, tmp_path / "a.mp4", *picture, "-c:v", "mpeg4")), take)


@pytest.mark.parametrize(
    ("name", "data", "form"),
    [
        ("a.amr", b"#!AMR\n" + b"".join(b"\x3c" + bytes([n]) * 31 for n in range(50)), "amr"),
        ("a.g729", bytes(range(250)) * 4, "g729"),
    ],
    ids=["amr", "g729"],
)
def test_codecs_with_no_encoder_at_hand_decode_as_in_the_ffmpeg_program(name, data, form):
    command = [need_program("ffmpeg"), "-f", form, "-i", "-", "-f", "f32le", "-"]
    theirs = np.frombuffer(subprocess.run(command, input=data, capture_output=True).stdout, "f4")
    assert len(theirs) == RATE
    assert_same_speech(read(data, name), theirs - theirs.mean())


@pytest.mark.parametrize("kind", ["amr-nb", "3gp"])
def test_amr_whose_pauses_were_left_out_is_read_whole(take, tmp_path, kind):
    write_audio(tmp_path / "a.wav", paused := np.concatenate([silence(1), take, silence(1)] * 2))
    for command in "sox -D a.wav -C 7 a.amr-nb", "ffmpeg -i a.amr-nb -c copy a.3gp":
        program, *options = command.split()
        subprocess.run([need_program(program), *options], cwd=tmp_path, check=True)
    assert (tmp_path / "a.amr-nb").stat().st_size < 0.9 * len(paused) / 160 * 32
    heard = read_take(tmp_path / f"a.{kind}")
    assert len(heard) == pytest.approx(len(paused), abs=160)
    for half in np.array_split(heard, 2):
        assert half.std() == pytest.approx(paused.std(), rel=0.3)


def test_wideband_amr_whose_pauses_were_left_out_is_read_whole():
    speech, noise, nothing = b"\x04" + bytes(range(17)), b"\x4c" + bytes(5), b"\x7c"
    assert len(read(b"#!AMR-WB\n" + (speech * 20 + noise + nothing * 4) * 2)) == RATE


def test_a_caf_file_that_was_cut_short_is_refused(take, tmp_path):
    data = converted(take, tmp_path / "a.caf")
    with pytest.raises(AudioError, match="truncated"):
        read(data[: len(data) * 2 // 3])


@pytest.mark.parametrize("container", ["WAV", "W64", "CAF", "RF64", "AIFF", "AU", "NIST"])
@pytest.mark.parametrize("subtype", ["PCM_16", "ULAW"])
def test_a_file_that_lacks_even_a_moment_is_refused(take, container, subtype):
    data = encoded(take[:8001], subtype=subtype, container=container)
    assert len(read(data)) == pytest.approx(8001, abs=1)
    for lost in 400, 4000:
        with pytest.raises(AudioError, match="truncated"):
            read(data[:-lost])


@pytest.mark.parametrize("container", ["WAV", "W64", "CAF"])
def test_short_recordings_joined_are_refused(take, container):
    with pytest.raises(AudioError, match="several recordings joined"):
        read(2 * encoded(take[:RATE], container=container))


def test_a_caf_file_whose_header_sox_repeated_in_a_pipe_is_read(take):
    command = [need_program("sox"), "-t", "wav", "-", "-t", "caf", "-"]
    piped = subprocess.run(command, input=encoded(take), capture_output=True, check=True).stdout
    assert len(read(piped)) >= len(take)


def test_a_tag_that_is_not_unicode_does_no_harm(take, tmp_path):
    data = converted(take, tmp_path / "a.m4a", "-metadata", "title=Jose")
    assert_same_speech(read(data.replace(b"Jose", b"Jos\xe9")), take)


def test_two_audio_tracks_are_refused(take, tmp_path):
    with pytest.raises(AudioError, match="2 audio tracks"):
        read(converted(take, tmp_path / "a.mka", "-map", "0", "-map", "0"))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("list.ffconcat", "ffconcat version 1.0\nfile take.mp3\n"),
        ("list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:9,\ntake.mp3\n#EXT-X-ENDLIST\n"),
    ],
)
def test_a_playlist_is_not_followed(take, tmp_path, monkeypatch, name, text):
    monkeypatch.chdir(tmp_path)
    ffmpeg(take, "take.mp3")
    (tmp_path / name).write_text(text)
    with pytest.raises(AudioError, match="not audio"):
        read_take(name)
    with pytest.raises(AudioError, match="no such file"):
        read_take("file:take.mp3")


@pytest.mark.parametrize(
    ("raw", "options"),
    [
        ("ulaw:16000", "-f mulaw -ar 16000"),
        ("s16be", "-f s16be"),
        ("S24LE:44100:2", "-f s24le -ar 44100 -af pan=stereo|c1=c0"),
        ("f32le:48000", "-f f32le -ar 48000"),
        ("u8", "-f u8"),
    ],
)
def test_headerless_audio_can_be_described(take, raw, options):
    assert_same_speech(read(ffmpeg(take, *options.split(), "-"), "a.al", raw=raw), take)


@pytest.mark.parametrize(
    ("raw", "cause"),
    [
        ("mp9", "one of ulaw"),
        ("ulaw:0", "0 Hz"),
        ("u8:8000:0", "0 chan"),
        ("gsm:8000:2", "one chan"),
    ],
)
def test_a_bad_description_is_refused(raw, cause):
    with pytest.raises(AudioError, match=cause):
        read(bytes(100), raw=raw)


@pytest.mark.parametrize(
    ("name", "subtype", "rate"),
    [
        ("a.ul", "ULAW", 8000),
        ("A.ULAW", "ULAW", 8000),
        ("a.al", "ALAW", 8000),
        ("a.alaw", "ALAW", 8000),
        ("a.gsm", "GSM610", 8000),
        ("a.vox", "VOX_ADPCM", 8000),
        ("a.sln", "PCM_16", 8000),
        ("a.sln16", "PCM_16", 16000),
        ("a.sln44", "PCM_16", 44100),
    ],
)
def test_headerless_audio_is_read_by_its_extension(take, tmp_path, name, subtype, rate):
    path, even = tmp_path / name, take[: len(take) // 2 * 2]
    path.write_bytes(encoded(soxr.resample(even, RATE, rate), rate, subtype, "RAW"))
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


def test_two_people_are_refused_until_a_channel_is_chosen(take):
    other = voices.audio(voices.synthetic("stranger")[0]).samples
    left, right = np.r_[take, 0 * other], np.r_[0 * take, other / 4]
    data = encoded(soxr.resample(np.c_[left, right], RATE, 16000), 16000)
    for reader in read_take, read_audio:
        with pytest.raises(AudioError, match=r"different speech.*--channel"):
            reader(io.BytesIO(data))
    assert_same_speech(read(data, channel=1), left)
    assert_same_speech(read_audio(io.BytesIO(data), channel=2).at(), right)
    assert_same_speech(read_channels(io.BytesIO(data), first=2)[0], right)
    for channel in 0, 3:
        with pytest.raises(AudioError, match=f"no channel {channel}"):
            read(data, channel=channel)


@pytest.mark.parametrize("rate", [RATE, 44100])
def test_an_offset_is_removed_and_leaves_no_click(take, rate):
    heard = read(encoded(soxr.resample(take, RATE, rate) + 0.3, rate))
    assert_same_speech(heard, take)
    assert abs(np.r_[heard[:80], heard[-80:]]).max() < 0.01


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
        (lambda take: b"UklGRiQAAABXQVZFZm10IBAAAAAB", "not audio.*use WAV"),
        (lambda take: to_pcm16(take), "headerless.*--raw"),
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


def peak_memory(work):
    tracemalloc.start()
    try:
        with suppress(AudioError):
            work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("stated_length", [600 * RATE, 0])
def test_a_long_file_is_refused_without_being_decoded(stated_length):
    flac = bytearray(encoded(silence(600), container="FLAC"))
    flac[22:26] = struct.pack(">I", stated_length)
    with pytest.raises(AudioError, match="longer than the limit of 10 seconds"):
        read_audio(io.BytesIO(flac), max_seconds=10)
    assert peak_memory(lambda: read_audio(io.BytesIO(flac), max_seconds=10)) < 3_000_000


@pytest.mark.parametrize("container", ["FLAC", "WAV"])
@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24"])
def test_memory_follows_the_output(container, subtype):
    data = encoded(np.zeros((3 * 192_000, 8), np.int16), 192_000, subtype, container)
    assert len(read(data)) == 3 * RATE
    assert peak_memory(lambda: read(data)) < 5_000_000  # of 18 MB at its own rate


@pytest.mark.filterwarnings("ignore:Exception ignored from cffi")  # a seek to before the start
@settings(max_examples=200)
@given(
    st.sampled_from(["WAV", "FLAC", "AIFF", "AU", "CAF", "W64", "OGG", "MP3"]),
    st.dictionaries(st.integers(0, 60), st.integers(0, 255), max_size=4),
)
def test_a_damaged_header_gives_numbers_or_a_refusal(container, damage):
    data = bytearray(encoded(np.sin(np.arange(800)) / 2, RATE, None, container))
    for at, byte in damage.items():
        data[at] = byte
    with suppress(AudioError):
        assert np.isfinite(read(data)).all()


def ogg_page(header, sizes, body):
    page, checksum = header[:22] + bytes(4) + bytes([len(sizes)]) + sizes + body, 0
    for byte in page:
        checksum ^= byte << 24
        for _ in range(8):
            checksum = checksum << 1 ^ (0x104C11DB7 if checksum >> 31 else 0)
    return page[:22] + checksum.to_bytes(4, "little") + page[26:]


def test_an_ogg_whose_last_page_continues_a_packet_is_read_whole():
    """Older encoders fill each page to the brim, wherever that leaves a packet."""
    noise = np.random.default_rng(0).normal(0, 0.1, 30000)
    soundfile.write(file := io.BytesIO(), noise, 44100, format="OGG", compression_level=0)
    whole = file.getvalue()
    start = whole.rindex(b"OggS")
    header, count = whole[start : start + 26], whole[start + 26]
    sizes, body = whole[start + 27 :][:count], whole[start + 27 + count :]
    cut = sizes.index(255, 3) + 1
    serial = int.from_bytes(header[18:22], "little")
    first = header[:5] + b"\0" + b"\xff" * 8 + header[14:]
    second = header[:5] + b"\5" + header[6:18] + (serial + 1).to_bytes(4, "little")
    held = sum(sizes[:cut])
    pages = ogg_page(first, sizes[:cut], body[:held]) + ogg_page(second, sizes[cut:], body[held:])
    assert read_audio(io.BytesIO(whole[:start] + pages)).seconds == pytest.approx(0.68, abs=0.03)
