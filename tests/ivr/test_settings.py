import pytest

from scripts.rigs.voices import Person, audio, synthetic
from tests.helpers import voiceline
from voiceline import Home, InputError, Settings, Verifier
from voiceline.dsp.engines import engine_named
from voiceline.ivr.evaluation.panel import judge_one
from voiceline.ivr.settings import changed


def written(home_folder, text):
    home_folder.mkdir(exist_ok=True)
    (home_folder / "config.toml").write_text(text)
    return Home().settings


@pytest.mark.parametrize(
    ("variable", "meant"), [("STRICTNES", "STRICTNESS"), ("pin", "PIN"), ("HOEM", "HOME")]
)
def test_a_misspelt_variable_is_refused_by_name(monkeypatch, variable, meant):
    monkeypatch.setenv(f"VOICELINE_{variable}", "1")
    with pytest.raises(InputError, match=f"VOICELINE_{variable}.*did you mean VOICELINE_{meant}"):
        Home()


def test_a_variable_like_no_setting_is_named_and_a_kiosks_are_not(monkeypatch):
    for name in "TOKEN", "CUSTOMER", "DECISION", "CALL", "TRACEBACK":
        monkeypatch.setenv(f"VOICELINE_{name}", "secret")
    done = voiceline("calls")
    assert done.returncode == 0
    assert done.stderr == "'VOICELINE_TOKEN' is not a setting, and has no effect\n"


@pytest.mark.parametrize("value", ["nan", "inf", '"high"', "true", "{ alined = 3 }"])
def test_a_threshold_is_a_finite_number_for_an_engine(home_folder, value):
    with pytest.raises(InputError, match="threshold"):
        written(home_folder, f"threshold = {value}")


@pytest.mark.parametrize("value", ["0", "-1.5", "{ digits = 0 }"])
def test_a_threshold_that_the_wrong_words_could_reach_is_refused(home_folder, value):
    with pytest.raises(InputError, match="must be above 0"):
        written(home_folder, f"threshold = {value}")


def test_the_lowest_number_lets_in_no_part_of_the_phrase_at_either_try():
    engine, settings = engine_named("aligned"), Settings(threshold=1e-9)
    *takes, last = synthetic("owner")[:6]
    template = engine.enrol([engine.analyse(take) for take in takes])
    part = engine.analyse(last[: 2 * len(last) // 3])
    assert judge_one(engine, template, [part], [], settings).score == 0
    for said in [part], [part, part]:
        assert judge_one(engine, template, said, [], settings).decision != "accept"


def test_a_number_stays_with_the_engine_that_it_was_given_for(home_folder, monkeypatch):
    settings = written(home_folder, 'engine = "furui"\nthreshold = 0.2')
    assert changed(settings, engine="aligned").thresholds == {"furui": 0.2}
    assert changed(Settings(threshold=3), engine="furui").thresholds == {"aligned": 3}
    assert changed(settings, strictness="strict").thresholds == {}
    monkeypatch.setenv("VOICELINE_ENGINE", "aligned")
    assert Home().settings.thresholds == {"furui": 0.2}
    monkeypatch.setenv("VOICELINE_THRESHOLD", "4")
    assert Home().settings.thresholds == {"furui": 0.2, "aligned": 4}


@pytest.mark.parametrize(("threshold", "decision"), [(3, "accept"), (13, "defer"), (40, "reject")])
def test_a_number_takes_the_place_of_the_strictness(verifier, home, threshold, decision):
    home.settings = changed(home.settings, threshold=threshold)
    verdict = verifier.verify("007", audio(synthetic("owner")[5]))
    assert (verdict.decision, verdict.threshold) == (decision, threshold)


@pytest.mark.parametrize("engine", ["aligned", "fused"])
def test_phrase_and_both_name_the_scales_of_the_engine_in_use(home_folder, engine):
    home_folder.mkdir(exist_ok=True)
    file = home_folder / "config.toml"
    file.write_text(f'engine = "{engine}"\nthreshold = {{ phrase = 3, both = 8 }}')
    assert Home().settings.thresholds == {engine: 3, f"{engine}+digits": 8}
    file.write_text(f'engine = "{engine}"\nthreshold = {{ phrase = 3, {engine} = 8 }}')
    with pytest.raises(InputError, match="mean the same"):
        Home()


def test_a_number_for_another_engine_lets_nobody_in(verifier, home):
    home.settings = changed(home.settings, engine="furui", threshold=-100)
    verdict = verifier.verify("007", audio(synthetic("stranger")[0]))
    assert (verdict.decision, verdict.threshold) == ("reject", 2.3)


def test_with_digits_the_threshold_moves_with_the_phrases_unless_it_has_its_own(home):
    owner, verifier = Person.synthetic("owner"), Verifier(home)
    owner.enrol(verifier, "007")

    def claim(phrase, threshold):
        home.settings = changed(home.settings, threshold=threshold)
        answer = audio(owner.say(verifier.challenge("007")))
        return verifier.verify("007", audio(phrase), digits=answer)

    first = claim(phrase := owner.say(), 3.3)
    assert (first.decision, first.threshold) == ("accept", pytest.approx(7))
    last = claim(owner.say(), {"both": 90})
    assert (last.accepted, last.threshold) == (False, 90)
    # The phrase falls far short of its own threshold, but is part of a claim that could pass.
    assert claim(phrase, {"aligned": 90, "aligned+digits": 4}).reason == "reused"
