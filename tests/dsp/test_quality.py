import numpy as np
import pytest
import soxr
from hypothesis import given
from hypothesis import strategies as st

from scripts.rigs import voices
from tests.dsp.takes import hiss, joined, over_field_line, over_line, phrase
from tests.needs import need_speech
from voiceline.dsp.audio import RATE, silence
from voiceline.dsp.files import read_audio
from voiceline.dsp.signalling.tones import START_TONE, key_tones, tone
from voiceline.dsp.takes.quality import flaw_of
from voiceline.dsp.takes.take import Take

TIME = np.arange(2 * RATE, dtype=np.float32) / RATE
NOT_SPEECH = {
    "mains hum": sum(np.sin(2 * np.pi * 50 * n * TIME) / n for n in range(1, 9)) / 8,
    "a buzz": (120 * TIME % 1 - 0.5) / 4,
    "a tone": tone(440, 2),
    "a chord": tone(400, 2) + tone(530, 2) + tone(710, 2),
    "a whistle": np.sin(2 * np.pi * (600 * TIME + 150 * TIME**2)) / 8,
    "keys": key_tones("1234567890*#"),
    "busy tone": joined(*[tone(480, 0.5) + tone(620, 0.5), 0.5] * 3),
    "hiss": hiss(2),
    "bursts of hiss": joined(*[hiss(0.3), 0.2] * 4),
}


def loudest(take):
    return np.convolve(take**2, np.ones(400), "same").argmax()


def clipped_at_a_higher_rate(take):
    return soxr.resample((30 * soxr.resample(take, RATE, 44100)).clip(-1, 1), 44100, RATE)


@pytest.mark.parametrize(
    "usable",
    [
        pytest.param(lambda take: take, id="trimmed tightly"),
        pytest.param(lambda take: joined(2, take, 2), id="in digital silence"),
        pytest.param(lambda take: over_line(40, take, 1), id="after a long wait"),
        pytest.param(lambda take: over_line(1, take, 1, snr_db=10), id="in noise"),
        pytest.param(lambda take: over_line(1, take, 1) / 8, id="soft"),
        pytest.param(lambda take: take / abs(take).max(), id="at full scale"),
        pytest.param(lambda take: over_line(1, take, 1) + 0.2, id="with an offset"),
        pytest.param(lambda take: over_line(0.2, START_TONE, 0.5, take, 1), id="after a beep"),
        pytest.param(lambda take: over_line(1, soxr.resample(take, len(take), RATE), 1), id="1 s"),
    ],
)
def test_a_good_take_has_no_flaw(usable):
    assert flaw_of(Take(usable(phrase()))) is None


@pytest.mark.parametrize(
    ("flaw", "spoil"),
    [
        ("silent", lambda take: silence(3)),
        ("silent", lambda take: over_line(6, snr_db=15)),
        ("silent", lambda take: over_line(1, hiss(0.01, 0.3), 1)),
        ("short", lambda take: over_line(1, take[: int(0.4 * RATE)], 1)),
        ("quiet", lambda take: over_line(1, take, 1) / 50),
        ("quiet", lambda take: over_line(1, take / 40, 1, snr_db=40)),
        ("clipped", lambda take: (20 * over_line(1, take, 1)).clip(-1, 1)),
        ("clipped", lambda take: (20 * over_line(1, take, 1)).clip(-1, 1) / 5),
        ("clipped", lambda take: clipped_at_a_higher_rate(over_line(1, take, 1))),
        ("noisy", lambda take: over_line(1, take, 1, snr_db=0)),
        ("noisy", lambda take: hiss(3)),
        ("cut_off", lambda take: over_line(1, take, 0.2, take[: loudest(take)])),
        ("cut_off", lambda take: over_line(take[loudest(take) :], 0.2, take, 1)),
        ("not_speech", lambda take: tone(440, 3)),
        ("long", lambda take: over_line(*[take, 0.3] * 12)),
    ],
)
def test_each_flaw_is_named(flaw, spoil):
    assert flaw_of(Take(spoil(phrase()))) == flaw


@pytest.mark.parametrize("length", [0, 1, 320, 3200])
def test_a_scrap_of_sound_is_short(length):
    assert flaw_of(Take(phrase()[2000:][:length])) == "short"


@pytest.mark.parametrize("name", NOT_SPEECH)
def test_what_is_not_speech_is_never_usable(name):
    sound = NOT_SPEECH[name].astype(np.float32)
    heard = [sound, joined(1, sound, 1), *(over_field_line(sound, seed) for seed in range(8))]
    assert None not in map(flaw_of, map(Take, heard))


@given(st.integers(0, 3 * RATE), st.floats(-8, 2), st.sampled_from([0, 0.5, np.nan]))
def test_steady_noise_of_any_length_and_level_has_a_flaw(length, power, offset):
    assert flaw_of(Take(hiss(length / RATE, 10**power) + np.float32(offset))) is not None


def test_real_calls_and_takes_are_usable():
    calls = [read_audio(path).at() for path in (need_speech() / "calls").iterdir()]
    takes = [
        take for speaker in range(1, 21) for take in voices.real(speaker, "fudan/mandarin")[:4]
    ]
    heard = [over_field_line(take, seed) for seed, take in enumerate(takes)]
    assert set(map(flaw_of, map(Take, calls + takes + heard))) == {None}
