"""Fitting and measuring on corpora. The small ones are synthetic, laid out as published."""

import subprocess
import sys

import numpy as np
import pytest
import soundfile
import soxr

from scripts.bench import errors
from scripts.bench.sets import built_from, read_set
from scripts.bench.trials import LeftOut
from scripts.rigs.conditions import ASTERISK, faster, spoken
from scripts.rigs.corpora import DIGIT_NAMES, MOODS, Corpus, read_corpora
from scripts.rigs.needs import need, need_digits, need_module, need_speech, need_voices
from scripts.rigs.voices import synthetic
from voiceline.dsp.audio import RATE
from voiceline.ivr.simulation.synthetic import words

PEOPLE, TESTED = 20, (0, 5, 10, 15)


def write(path, samples, person):
    """At 16 kHz between silences, and at a speed that makes another voice for each person."""
    path.parent.mkdir(parents=True, exist_ok=True)
    said = np.pad(faster(samples, 0.8 + 0.02 * person), 2000)
    soundfile.write(path, soxr.resample(said, RATE, 16000), 16000, "PCM_16")


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    commands, crema = (tmp_path_factory.mktemp(name) for name in ("commands", "crema"))
    actors, tested = ['"ActorID","Age","Sex","Race","Ethnicity"'], []
    for person in range(PEOPLE):
        names = [*DIGIT_NAMES, *(("left", "right", "up", "down") if person in TESTED else ())]
        for n, word in enumerate(names):
            for take in range(4):
                name = f"{word}/{person:08x}_nohash_{take}.wav"
                write(commands / name, words("owner")[str(n % 10)][take], person)
                tested += [name] * (person in TESTED)
        actors.append(f'{1000 + person},30,"Male","Unknown","Unknown"')
        for mood, take in zip(MOODS, synthetic("owner"), strict=False):
            write(crema / f"AudioWAV/{1000 + person}_DFA_{mood}_XX.wav", take[:RATE], person)
    write(commands / "_background_noise_/white_noise.wav", np.zeros(RATE, np.float32), 0)
    write(crema / "AudioWAV/1001_IEO_ANG_HI.wav", synthetic("owner")[0], 1)
    (commands / "testing_list.txt").write_text("\n".join(tested))
    (crema / "VideoDemographics.csv").write_text("\n".join(actors))
    return [str(commands), str(crema)]


def test_the_published_corpora_are_read_and_no_tested_speaker_is_fitted_on(folders):
    fitted, tested = (read_corpora(folders, part) for part in ("fit", "test"))
    assert [(c.kind, len(c.said), len(c.sexes)) for c in fitted] == [
        ("words", 10, 16),
        ("digits", 10, 16),
        ("moods", 1, 16),
    ]
    for one, other in zip(fitted, tested, strict=True):
        assert len(other.sexes) == len(TESTED)
        assert not one.sexes.keys() & other.sexes.keys()
    seven = tested[1].said["7"]["words/0000000a"]
    assert len(seven) == 4
    assert len(seven[0]) == pytest.approx(len(words("owner")["7"][0]), abs=RATE / 5)
    assert tested[2].sexes["sentences/1005"] == "male"


def test_another_folder_is_refused(tmp_path):
    with pytest.raises(SystemExit, match="neither Speech Commands"):
        read_corpora([tmp_path])


def test_a_mistake_in_measuring_is_named_and_gives_no_figures(folders, tmp_path):
    with pytest.raises(SystemExit, match="is not a folder that"):
        errors.main([*folders, f"--left-out={tmp_path}"])
    with pytest.raises(SystemExit, match="only these sets: moods"):
        errors.main([folders[1], "--only=mood"])
    (tmp_path / "VideoDemographics.csv").write_text("ActorID,Sex\n1005,Male")
    with pytest.raises(SystemExit, match="holds no speech"):
        errors.main([str(tmp_path)])
    (tmp_path / "AudioWAV").mkdir()
    (tmp_path / "AudioWAV/1005_DFA_NEU_XX.wav").write_text("a pointer to a large file")
    with pytest.raises(SystemExit, match=r"NEU_XX\.wav is not a recording"):
        errors.main([str(tmp_path)])


@pytest.mark.slow
def test_the_same_speech_gives_the_same_weights_and_they_can_be_measured(folders, tmp_path, capsys):
    need(any(ASTERISK.glob("moh/*.wav")), "Asterisk's sounds")
    need_module("torch")
    from scripts.fit.__main__ import main as fit

    fits = []
    for out in tmp_path / "one", tmp_path / "other":
        fit([*folders, "--trial", f"--out={out}"])
        fits.append({str(path.relative_to(out)): path.read_bytes() for path in out.glob("*/*")})
    assert fits[0] == fits[1]
    assert len({*fits[0].values()}) == 6  # each engine without each corpus, and with both

    errors.main([*folders, f"--left-out={out}"])
    rows = [line.split(" | ") for line in capsys.readouterr().out.splitlines() if " / " in line]
    assert [row[:2] for row in rows] == [
        ["| crowd", "4 / 8"],
        ["| spliced", "8 / 16"],
        ["| moods", "12 / 24"],
    ]
    assert all(float(row[2]) < 30 for row in rows)


@pytest.mark.slow
def test_the_engine_keeps_its_rates_on_speakers_who_are_in_no_fit():
    need_voices()
    sets = built_from(read_corpora((), "test"))
    crowd, moods = (errors.rates_of(sets[name], LeftOut()) for name in ("crowd", "moods"))
    assert crowd.equal_error <= 1.4  # one owner's trial in 76 is 1.3
    assert crowd.owners >= 90
    assert crowd.strangers <= 0.5
    assert moods.equal_error <= 29
    assert moods.strangers <= 1


@pytest.mark.slow
def test_the_phrase_keeps_its_rates_on_a_quiet_line():
    need_speech()
    said = {"fudan/english": {s: takes[:8] for s, takes in spoken("fudan/english").items()}}
    rates = errors.rates_of(built_from([Corpus("fudan", "phrases", said)])["quiet"], LeftOut())
    assert rates.equal_error <= 1.2
    assert rates.owners >= 95
    assert rates.strangers <= 0.5


@pytest.mark.slow
def test_the_digits_keep_their_rates_on_real_strings_which_are_in_no_fit(tmp_path):
    subprocess.run(
        [sys.executable, "-B", need_digits() / "challenge.py", "build", tmp_path], check=True
    )
    for name, error, owners, strangers in ("spoken", 2.1, 95, 2.4), ("spoken-field", 3.2, 92, 2.9):
        folds = [
            fold._replace(trials=[t for t in fold.trials if t[2] in ("genuine", "stranger")])
            for fold in read_set(tmp_path / name)
        ]
        rates = errors.rates_of(folds, LeftOut())
        assert rates.equal_error <= error
        assert rates.owners >= owners
        assert rates.strangers <= strangers
