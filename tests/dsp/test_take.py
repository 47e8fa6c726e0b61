import numpy as np

from scripts.rigs.voices import audio, synthetic
from voiceline.dsp.engines import engine_named
from voiceline.dsp.engines.digits import Digits
from voiceline.dsp.takes import take as module
from voiceline.dsp.takes.quality import flaw_of
from voiceline.dsp.takes.reuse import Heard
from voiceline.dsp.takes.take import Take


def test_the_checks_and_the_engines_share_one_analysis_and_leave_it_unchanged(monkeypatch):
    samples, calls = audio(synthetic("owner")[0]).samples, []
    fresh, take = Take(samples.copy()), Take(samples)
    expected = fresh.samples, fresh.levels, fresh.speech.active, fresh.pure
    for name in "frame_levels", "pure_frames", "speech_in":
        real = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *given, f=real: calls.append(f) or f(*given))
    flaw_of(take)
    Heard(take)
    for engine in Digits(), *map(engine_named, ["aligned", "furui", "rosenberg"]):
        engine.analyse_take(take)
    assert len(calls) == len(set(calls)) == 3
    np.testing.assert_equal((take.samples, take.levels, take.speech.active, take.pure), expected)
