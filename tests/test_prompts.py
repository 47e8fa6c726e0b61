import numpy as np
import pytest

from voiceline.dsp.audio import RATE
from voiceline.dsp.files import AudioError, write_audio
from voiceline.dsp.signalling.tones import key_tones
from voiceline.prompts.catalogue import PAUSE, RECORDINGS, Prompts, shipped
from voiceline.prompts.texts import TEXTS

ASK = ["ask_phrase", "phrase"]


def test_every_text_has_a_recording_of_a_likely_length():
    assert {path.stem for path in RECORDINGS.iterdir()} == set(TEXTS)
    for name, text in TEXTS.items():
        assert 7 < len(text) / (len(shipped(name)) / RATE) < 25, name


def test_an_operator_replaces_some_prompts_from_a_folder(tmp_path):
    write_audio(tmp_path / "Welcome.WAV", shipped("goodbye"))
    voice = Prompts(folder=tmp_path)
    assert np.allclose(voice.say(["welcome"]).samples[: -len(PAUSE)], shipped("goodbye"), atol=1e-3)
    assert np.array_equal(voice.say(ASK).samples, Prompts().say(ASK).samples)


def test_another_phrase_is_spoken_only_if_the_operator_has_recorded_it(tmp_path):
    assert Prompts("Open sesame").say(ASK).text == "After the tone, say your pass phrase."
    write_audio(tmp_path / "phrase.wav", shipped("goodbye"))
    assert Prompts("Open sesame", tmp_path).say(ASK).text == "After the tone, say: Open sesame."


@pytest.mark.parametrize(("name", "cause"), [("welcom", "not named"), ("welcome", "Touch-Tone")])
def test_a_replacement_that_would_mislead_is_refused(tmp_path, name, cause):
    write_audio(tmp_path / f"{name}.wav", key_tones("1"))
    with pytest.raises(AudioError, match=cause):
        Prompts(folder=tmp_path)
