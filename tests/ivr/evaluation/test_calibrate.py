import json

import pytest

from scripts.rigs import voices
from tests.helpers import voiceline
from voiceline import Home, InputError, Settings, calibrate, evaluate
from voiceline.dsp.engines import engine_named
from voiceline.ivr.evaluation.calibration import Calibration
from voiceline.ivr.settings import changed
from voiceline.ivr.verification.thresholds import joint_threshold


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """A list of six real speakers, each with seven takes of the phrase and eight strings."""
    root, rows = tmp_path_factory.mktemp("corpus"), ["speaker,file,digits"]
    for speaker in range(1, 7):
        person = voices.Person.real(speaker)
        for n, digits in enumerate([*[""] * 7, *voices.ENROLMENT_DIGITS, "01234", "56789"]):
            voices.saved(root / f"{speaker}-{n}.wav", person.say(digits))
            rows.append(f"{speaker},{speaker}-{n}.wav,{digits}")
    (root / "all.csv").write_text("\n".join(rows))
    return root / "all.csv"


def test_speakers_with_two_takes_are_owners_and_both_takes_are_tested(corpus):
    rows = (f"{speaker},{speaker}-{n}.wav" for speaker in range(1, 7) for n in range(2))
    (few := corpus.with_name("few.csv")).write_text("\n".join(["speaker,file", *rows]))
    found = evaluate(few, Settings())
    assert found.results[0].figures.owner_trials == 12
    assert found.cautions[-1].startswith("With aligned: the evaluation enrols 6 of the owners")
    assert "fewer than 3 takes, because it holds one out" in found.cautions[-1]
    assert "only 6 speakers (aligned)" in found.cautions[0]


def test_digits_are_measured_alone_and_with_the_phrase_and_wrong_ones_never_pass(corpus):
    mislabelled = corpus.with_name("mislabelled.csv")
    mislabelled.write_text(corpus.read_text().replace("1-13.wav,01234", "1-13.wav,98765"))
    results = {r.label: r for r in evaluate(mislabelled, Settings()).results}
    assert list(results) == ["aligned", "digits", "aligned+digits"]
    for result in results["digits"], results["aligned+digits"]:
        owners = [trial for trial in result.trials if trial.by_owner]
        [wrong] = (trial for trial in owners if "1-13.wav" in trial.take)
        assert wrong.decision == "reject"
        refused = sum(trial.decision != "accept" for trial in owners) / len(owners)
        assert result.figures.in_force.false_rejects.value == pytest.approx(refused)
        assert refused < 0.5
        assert result.figures.in_force.false_accepts.value < 0.1


def test_a_corpus_too_small_for_the_rate_is_refused(corpus):
    with pytest.raises(InputError, match=r"too small to support 10% .* 30 pairs .* has 18"):
        calibrate(corpus, Settings(), false_accepts=0.1)


@pytest.mark.parametrize("in_force", [2.3, 30])
def test_a_corpus_with_no_digits_does_not_loosen_claims_with_them(corpus, in_force):
    rows = (f"{speaker},{speaker}-{n}.wav" for speaker in range(1, 7) for n in range(7))
    (phrases := corpus.with_name("phrases.csv")).write_text("\n".join(["speaker,file", *rows]))
    found = calibrate(phrases, Settings(threshold=in_force), false_accepts=0.25)
    engine, fitted = engine_named("aligned"), Settings(threshold=found.thresholds)
    assert found.thresholds["aligned"] < 30
    before = Settings(threshold={"aligned": in_force})
    assert joint_threshold(engine, fitted) == joint_threshold(engine, before)


@pytest.mark.slow
@pytest.mark.parametrize("in_force", [None, {"aligned": 30, "digits": 30, "aligned+digits": 60}])
def test_each_threshold_is_lowered_only_as_far_as_owners_gain(corpus, in_force):
    settings = changed(Settings(), threshold=in_force)
    found = calibrate(corpus, settings, false_accepts=0.25)
    results = evaluate(corpus, settings).results
    for result, change in zip(results, found.changes, strict=True):
        before, after = (figures.in_force.threshold for figures in change)
        owners = [trial.score for trial in result.trials if trial.by_owner]
        gaining = [score for score in owners if after <= score < before]
        assert after == pytest.approx(min(gaining, default=before), abs=0.001)
        assert gaining or not in_force


def test_the_figures_after_are_those_of_an_evaluation_under_the_new_thresholds(corpus):
    before = Settings(threshold={"aligned": 30, "digits": 30, "aligned+digits": 60})
    found = calibrate(corpus, before, false_accepts=0.25)
    afresh = evaluate(corpus, changed(before, threshold=found.thresholds), false_accepts=0.25)
    assert [change.after for change in found.changes] == [each.figures for each in afresh.results]
    assert all(change.after.in_force != change.before.in_force for change in found.changes)


@pytest.mark.slow
def test_where_no_owner_gains_the_second_try_keeps_its_threshold_too(corpus):
    found = calibrate(corpus, Settings(), false_accepts=0.25)
    engine, fitted = engine_named("aligned"), Settings(threshold=found.thresholds)
    assert [joint_threshold(engine, fitted, tries) for tries in (1, 2)] == [6.0, 4.0]


@pytest.mark.slow
def test_the_fitted_threshold_meets_the_rate_and_is_applied_only_when_asked(corpus, home_folder):
    home_folder.mkdir()
    (file := home_folder / "config.toml").write_text(own := "# Mine\nthreshold = 30\n")
    shown = voiceline("calibrate", corpus, "--false-accepts", 25)
    assert "before" in shown.stdout, shown.stderr
    assert file.read_text() == own

    done = voiceline("calibrate", corpus, "--false-accepts", 25, "--apply", "--json")
    found = json.loads(done.stdout)
    before, after = (found["changes"][0][when]["in_force"] for when in ("before", "after"))
    assert before["false_rejects"]["value"] > after["false_rejects"]["value"]
    assert after["false_accepts"]["high"] <= 0.25
    assert after["threshold"] >= 0.5  # lower, and other words would pass
    assert Home().settings.thresholds == found["thresholds"]


def test_applying_keeps_the_rest_of_the_settings_or_refuses(home_folder, monkeypatch):
    home_folder.mkdir()
    rest = '# Mine\nengine = "furui"\n[kiosk]\n'
    (file := home_folder / "config.toml").write_text(f"threshold = 0.2\n{rest}")
    fitted = Calibration({"aligned": 3.5}, [], [])
    with Home() as home:
        fitted.apply(home)
        assert file.read_text() == f'threshold = {{ "furui" = 0.2, "aligned" = 3.5 }}\n{rest}'
        file.write_text(table := "[threshold]\nfurui = 0.2\n")
        with pytest.raises(InputError, match="yourself"):
            fitted.apply(home)
        monkeypatch.setenv("VOICELINE_STRICTNESS", "lenient")
        with pytest.raises(InputError, match="VOICELINE_STRICTNESS would override"):
            fitted.apply(home)
    assert file.read_text() == table
