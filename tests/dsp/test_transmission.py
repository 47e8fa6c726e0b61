import numpy as np
import pytest

from scripts.rigs import voices
from voiceline.dsp.audio import RATE, silence
from voiceline.dsp.signalling.tones import tone
from voiceline.dsp.simulation.transmission import TRANSMISSIONS, adpcm, clear, lpc_vocoder
from voiceline.dsp.speech import pitch
from voiceline.dsp.speech.frames import framed

SPEECH = voices.audio(voices.synthetic("owner")[0]).samples


def db(samples):
    return 20 * np.log10(samples.std(axis=-1))


def snr(received):
    length = min(len(received), len(SPEECH))
    sent = clear(SPEECH)[:length]
    return db(sent) - db(received[:length] - sent)


@pytest.mark.parametrize("carry", TRANSMISSIONS.values())
def test_each_system_keeps_the_length_and_level_of_speech_and_adds_nothing_to_silence(carry):
    received = carry(SPEECH)
    assert len(received) == pytest.approx(len(SPEECH), abs=RATE / 100)
    assert db(received) == pytest.approx(db(clear(SPEECH)), abs=2)
    assert abs(carry(silence(1))).max() < 1e-3


def test_the_clear_channel_ends_at_2600_hz():
    assert db(clear(tone(2000, 1))) == pytest.approx(db(tone(2000, 1)), abs=0.1)
    assert db(clear(tone(3400, 1))) < db(tone(3400, 1)) - 30


def test_adpcm_follows_the_waveform_as_closely_as_four_bits_allow():
    assert 14 < snr(adpcm(SPEECH)) < 30


def test_the_vocoder_keeps_pitch_and_loudness_but_not_the_waveform():
    received = lpc_vocoder(SPEECH)
    pair = clear(SPEECH)[: len(received)], received
    before, after = (pitch.periods(pitch.low_band(samples)) for samples in pair)
    voiced = (before > 0) & (after > 0)
    assert voiced.sum() > 0.8 * np.count_nonzero(before)
    assert np.median(abs(after[voiced] / before[voiced] - 1)) < 0.03
    assert np.corrcoef(*(db(framed(samples)) for samples in pair))[0, 1] > 0.98
    assert snr(received) < 3
