"""The three transmission systems of Furui's experiments (1981, III), each limited to 2.6 kHz."""

import numpy as np

from voiceline.dsp.audio import RATE, Audio, Samples, checked
from voiceline.dsp.jit import kernel
from voiceline.dsp.speech import pitch
from voiceline.dsp.speech.frames import HOP, WIDTH, Frames, framed
from voiceline.dsp.speech.lpc import autocorrelate, levinson

ADPCM_RATE = 6000
PREDICTION = 0.85  # of the last sample
MULTIPLIERS = (0.9, 0.9, 0.9, 0.9, 1.2, 1.6, 2.0, 2.4)  # of the step, by the size of the last code
STEPS = (1e-4, 0.1)  # the least and the greatest

POLES = 12


def clear(samples: Samples) -> Samples:
    return pitch.low_pass(checked(samples).astype(np.float64), 2600 / RATE, 16).astype(np.float32)


def adpcm(samples: Samples) -> Samples:
    """Four bits a sample at 6 kHz, which is 24 kbit/s (Cummiskey, Jayant and Flanagan, 1973)."""
    narrow = Audio(clear(samples), RATE).at(ADPCM_RATE)
    return clear(Audio(_code_and_decode(narrow), ADPCM_RATE).at())


def lpc_vocoder(samples: Samples) -> Samples:
    """Pulses or noise through a 12-pole filter, renewed every 10 ms and not quantised."""
    samples = checked(samples)
    periods = pitch.periods(pitch.low_band(samples)) * (RATE / 1000)
    window = np.hamming(WIDTH).astype(np.float32)
    frames = framed(np.pad(samples, (HOP, WIDTH)))[: len(periods)] * window
    model = levinson(autocorrelate(frames, POLES))
    gains = np.sqrt(model.error / (window @ window))
    hiss = np.random.default_rng(0).standard_normal(len(frames) * HOP)
    return clear(_synthesise(model.predictor, gains, periods, hiss))


TRANSMISSIONS = {"clear": clear, "ADPCM": adpcm, "LPC": lpc_vocoder}


@kernel
def _code_and_decode(samples: Samples) -> Samples:
    decoded, step, last = np.empty_like(samples), STEPS[0], 0.0
    for n in range(len(samples)):
        error = samples[n] - PREDICTION * last
        size = int(min(abs(error) / step, len(MULTIPLIERS) - 1))
        decoded[n] = last = PREDICTION * last + np.copysign((size + 0.5) * step, error)
        step = min(max(step * MULTIPLIERS[size], STEPS[0]), STEPS[1])
    return decoded


@kernel
def _synthesise(
    predictor: Frames, gains: Frames, periods: pitch.Contour, hiss: pitch.Contour
) -> Samples:
    speech, since_pulse = np.zeros(len(hiss), np.float32), 0.0
    for n in range(len(speech)):
        frame = n // HOP
        period = periods[frame]
        since_pulse += 1
        if period == 0:
            source = hiss[n]
        elif since_pulse >= period:
            source, since_pulse = (period - 1) / np.sqrt(period), since_pulse % period
        else:
            source = -1 / np.sqrt(period)  # so that the pulses leave no offset
        speech[n] = gains[frame] * source
        for k in range(min(POLES, n)):
            speech[n] += predictor[frame, k] * speech[n - 1 - k]
    return speech
