import numpy as np
import pytest
from matplotlib.image import imread

from scripts.rigs import voices
from tests.helpers import voiceline
from voiceline.dsp.audio import RATE, silence
from voiceline.dsp.files import write_audio
from voiceline.ivr.errors import InputError
from voiceline.ivr.evaluation.comparison import compared, contours_of


def contours(path, samples):
    write_audio(path, samples)
    return contours_of(path, path.name)


@pytest.fixture
def take():
    return voices.audio(voices.synthetic("owner")[0]).samples


def test_a_take_matches_a_later_copy_of_itself_frame_for_frame(tmp_path, take):
    late = np.concatenate([silence(1), take])
    first, second, matches, distances = compared(
        contours(tmp_path / "a.wav", take), contours(tmp_path / "b.wav", late)
    )
    assert second.times[matches] == pytest.approx(first.times + 1, abs=0.025)
    assert np.median(distances) < 0.05


def test_the_greatest_difference_is_where_a_take_was_altered(tmp_path, take):
    first = contours(tmp_path / "a.wav", take)
    loudest = first.times[np.argmax(first.levels)]
    altered, middle = take.copy(), round(loudest * RATE)
    altered[middle - 600 : middle + 600 : 2] *= -1  # turns the spectrum upside down
    for start, stop in compared(first, contours(tmp_path / "b.wav", altered)).worst:
        assert start <= loudest <= stop


def test_silence_is_refused_by_name(tmp_path):
    with pytest.raises(InputError, match=r"a\.wav: too little speech"):
        contours(tmp_path / "a.wav", silence(2))


@pytest.mark.slow
def test_the_command_draws_a_picture_whatever_the_files_are_called(tmp_path):
    a = voices.saved(tmp_path / "$x^$ 声.wav", voices.synthetic("owner")[0])
    b = voices.saved(tmp_path / "b.wav", voices.synthetic("stranger")[0])
    done = voiceline("compare", a, b, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith("Cepstral distance")
    assert "Warning" not in done.stderr
    assert imread(tmp_path / "comparison.png").std() > 0.1
