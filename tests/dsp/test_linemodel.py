import numpy as np
import pytest

from tests.dsp.takes import joined, over_line, phrase
from voiceline import decode_keys
from voiceline.dsp.audio import RATE
from voiceline.dsp.files import write_audio
from voiceline.dsp.signalling.tones import key_tones, tone
from voiceline.dsp.simulation.channel import Channel
from voiceline.dsp.simulation.linemodel import HANDSET_HZ, SPEECH_RMS, LineModel, transcode

CODECS = ["mu-law", "a-law", "gsm", "g721", "none"]


def db(samples, reference):
    return 20 * np.log10(samples.std() / reference)


def gain_db(hz, **line):
    sent = tone(hz, 1)
    return db(over_line(sent, snr_db=90, codec="none", **line)[500:-500], sent.std())


@pytest.mark.parametrize("codec", CODECS)
@pytest.mark.parametrize("length", [0, 1, 333, 8000])
def test_a_line_keeps_the_length_and_type(codec, length):
    heard = over_line(phrase()[:length], codec=codec)
    assert (len(heard), heard.dtype) == (length, np.float32)


def test_the_band_is_flat_and_falls_away_at_its_edges():
    assert gain_db(1000) == pytest.approx(0, abs=0.1)
    assert [gain_db(200), gain_db(3400)] == pytest.approx([-3, -3], abs=0.5)
    assert max(gain_db(60), gain_db(3900)) < -30


def test_the_handset_shapes_the_spectrum():
    handset = (0, 6, -6, 3, 0, 0)
    gains = [gain_db(hz, handset_db=handset) for hz in HANDSET_HZ[:4]]
    assert gains == pytest.approx(handset[:4], abs=0.7)


@pytest.mark.parametrize("colour", [0, 0.9])
def test_noise_is_there_in_silence_at_its_level_and_colour(colour):
    noise = over_line(4, snr_db=20, noise_colour=colour)
    power = abs(np.fft.rfft(noise)) ** 2
    assert db(noise, SPEECH_RMS) == pytest.approx(-20, abs=0.5)
    assert (power[: len(power) // 4].sum() > power.sum() / 2) == (colour > 0)


def test_a_quiet_take_stays_quiet_unless_it_is_normalised():
    quiet, rng = joined(3, phrase() / 10), np.random.default_rng(0)
    for normalise, level in (False, -20), (True, 0):
        heard = LineModel().carry(quiet, rng, normalise=normalise)
        assert db(heard[3 * RATE :], SPEECH_RMS) == pytest.approx(level, abs=2.5)


@pytest.mark.parametrize("codec", CODECS[:-1])
def test_a_codec_changes_speech_a_little(codec):
    assert -45 < db(transcode(phrase(), codec) - phrase(), SPEECH_RMS) < -6


@pytest.mark.parametrize("codec", CODECS)
def test_an_overload_clips_rather_than_wraps(codec):
    sent = tone(300, 0.5, dbm0=15)
    assert np.corrcoef(transcode(sent, codec), sent.clip(-1, 1))[0, 1] > 0.9


def in_a_call(sound, at=1, **line):
    """Six seconds of a call, in which one sound is sent."""
    channel = Channel(LineModel(**line), np.random.default_rng(0))
    before = channel.take(RATE // 2)
    channel.send(sound, round(at * RATE))
    return np.concatenate([before, *(channel.take(RATE // 10) for _ in range(55))])


def test_noise_and_a_background_last_the_whole_call(tmp_path):
    write_audio(path := tmp_path / "room.wav", tone(700, 0.5))
    for line, level in ({"snr_db": 25}, -25), ({"background": path, "background_db": 15}, -15):
        quiet = in_a_call(tone(500, 0), **line), over_line(6, **line)[: 6 * RATE]
        for part in np.concatenate(quiet).reshape(-1, RATE // 4):
            assert db(part, SPEECH_RMS) == pytest.approx(level, abs=1)


def test_a_late_gate_takes_the_noise_and_the_start_of_speech_but_no_key():
    heard = in_a_call(np.concatenate([tone(500, 1), key_tones("112#")]), gate_ms=130)
    assert np.flatnonzero(heard)[0] / RATE == pytest.approx(1.13, abs=0.02)
    assert not heard[4 * RATE :].any()
    presses = decode_keys(in_a_call(key_tones("112#"), gate_ms=130, room_seconds=1))
    assert [press.key for press in presses] == [*"112#"]


def test_gain_control_rises_slowly_in_silence_and_falls_quickly_on_a_key():
    plain, heard = (in_a_call(key_tones("1", 0.5), 4, gain_control_db=most) for most in (0, 12))
    for seconds, gain in (1, 6), (3, 12), (4.3, 20 * np.log10(0.1 / key_tones("1", 1, 0).std())):
        part = slice(round(seconds * RATE), round((seconds + 0.02) * RATE))
        assert db(heard[part], plain[part].std()) == pytest.approx(gain, abs=0.7)


def test_random_lines_differ_but_repeat_with_their_seed():
    lines = [LineModel.random(np.random.default_rng(seed % 20)) for seed in range(40)]
    assert len(set(lines)) == 20
    assert {line.codec for line in lines} == set(CODECS[:-1])
