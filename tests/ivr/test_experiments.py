import json
import shutil

import numpy as np
import pytest
from matplotlib.image import imread

from scripts.rigs import voices
from tests.helpers import voiceline
from tests.needs import need_speech
from voiceline.dsp.engines.rosenberg.contours import contours
from voiceline.ivr.evaluation.experiments import rosenberg
from voiceline.ivr.evaluation.experiments.trials import History, balanced, claims, deferring, errors


def corpus(folder, speakers, takes):
    folder.mkdir()
    for speaker in speakers:
        for path in sorted(need_speech().glob(f"phrases/fudan/mandarin/s{speaker:02}-*"))[:takes]:
            shutil.copy(path, folder)
    return folder


@pytest.mark.slow
def test_one_command_reruns_every_paper_and_draws_its_figures(tmp_path):
    source, out = corpus(tmp_path / "corpus", [4, 5, 7, 10], 8), tmp_path / "new" / "results"
    shutil.copy(source / "s04-01.flac", source / "s04-99.flac")
    run = voiceline("experiments", source, "--out", out, "--over-line")
    assert (run.returncode, run.stdout, run.stderr) == (0, f"{out / 'report.md'}\n", "")

    report = (out / "report.md").read_text()
    assert "32 takes by 4 speakers, of 33" in report
    plots = sorted(out.glob("*.png"))
    assert len(plots) == 8
    assert all(plot.name in report and imread(plot).std() > 0.05 for plot in plots)

    results = json.loads((out / "results.json").read_text())
    tables = {title.split(" (")[0]: rows for title, rows in results.items()}
    assert tables["Parameters"][0]["Balanced"] < 10
    assert len(tables["Transmission, from training to test"]) == 9 + 2
    removed, kept, *_ = tables["Test takes without pre-emphasis"]
    assert removed["Fixed"] < 15 < kept["Fixed"]
    assert tables["Average error rates"][0]["FA"] < 25
    assert len(tables["Test and design error of the first class, by simulation"]) == 16


@pytest.mark.slow
def test_too_small_a_corpus_is_refused_and_nothing_is_written(tmp_path):
    source = corpus(tmp_path / "corpus", [1, 2, 3], 7)
    run = voiceline("experiments", source, "--out", tmp_path / "out", "--over-line")
    assert run.returncode == 2
    assert "need 4 speakers with 7 usable takes each" in run.stderr
    assert not (tmp_path / "out").exists()


def test_no_claim_is_made_with_a_training_take_however_few_a_speaker_has():
    speakers = [[(speaker, n) for n in range(count)] for speaker, count in enumerate([12, 7, 9])]
    for turn in range(5, 12):
        own, *impostors = claims(speakers, 0, turn)
        assert own == (0, turn)
        assert [speaker for speaker, n in impostors if n >= 5] == [1, 2]


def test_a_deferred_distance_is_averaged_with_the_same_speakers_next():
    history = History(np.array([[2.1, 1.9], [1.0, 4.0], [1.0, 4.0]]), np.full(3, 2.0))
    assert deferring([history], 0) == (0, (50, 50))
    assert deferring([history], 0.1) == (50, (0, 0))


def test_balancing_scales_the_thresholds_until_the_errors_are_equal():
    history = History(np.array([[1, 5], [2, 7], [3, 8], [6, 9]], float), np.ones(4))
    assert errors([history.ratios]) == (75, 0)
    assert errors([balanced([history])[0].ratios]) == pytest.approx((25, 25))


def test_a_customer_whose_first_reference_fails_enrols_again():
    def takes(speaker, phrase="fudan/mandarin"):
        return [contours(voices.audio(take).samples) for take in voices.real(speaker, phrase)[:11]]

    changed = takes(12)[:5] + takes(10, "fudan/english")
    results = rosenberg.run([changed, takes(4), takes(5), takes(7)])
    assert results[0].failed
    assert len(results[0].references) == len(changed) - 5 - 3 - 5
    assert errors([results[0].histories["operational"].ratios]).rejected < 50
