import csv
import json
import shutil
import sys
from contextlib import nullcontext
from pathlib import Path
from subprocess import PIPE

import numpy as np
import psutil
import pytest

from scripts.rigs import voices
from tests.helpers import phone, voiceline
from voiceline.dsp.audio import silence
from voiceline.dsp.engines import engine_named
from voiceline.dsp.files import write_audio
from voiceline.ivr.calls.service import Service
from voiceline.ivr.errors import InputError
from voiceline.ivr.evaluation import report, trials
from voiceline.ivr.evaluation.plan import Protocol, plan
from voiceline.ivr.evaluation.splits import Method
from voiceline.ivr.evaluation.study import study
from voiceline.ivr.evaluation.takes import from_calls, from_corpus, from_templates
from voiceline.ivr.settings import Settings, changed
from voiceline.ivr.verification.sources import samples_of
from voiceline.ivr.verification.verifier import Verifier

MARKUP, FORMULA = "<b>$x^$ & 声", "=1+1"


def quietly(done, total):
    pass


def studied(material, *methods):
    protocols = [Protocol(method) for method in methods or [Method.HOLD_OUT]]
    return study(material, protocols, Settings(), 0.05, lambda _: nullcontext(quietly))


def evaluated(folder, *methods, engine="furui"):
    return studied(from_corpus(folder, [engine_named(engine)], quietly), *methods)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """Eight real speakers, called 1 to 8, with a folder of seven takes each."""
    root = tmp_path_factory.mktemp("corpus")
    for speaker in range(1, 9):
        (root / str(speaker)).mkdir()
        for number, take in enumerate(voices.real(speaker)[:7]):
            voices.saved(root / f"{speaker}/{number}.wav", take)
    return root


@pytest.fixture
def corpus(original, tmp_path):
    return shutil.copytree(original, tmp_path / "corpus")


@pytest.mark.slow
def test_the_command_writes_a_page_and_figures_that_its_trials_bear_out(corpus, tmp_path):
    (corpus / "1").rename(corpus / MARKUP)
    (corpus / "2").rename(corpus / FORMULA)

    done = voiceline("evaluate", corpus, "--engine", "aligned", "--engine", "furui", cwd=tmp_path)

    assert done.returncode == 0, done.stderr
    assert "only 8 speakers" in done.stderr
    page, figures, table = (
        (tmp_path / f"evaluation.{kind}").read_text("utf-8") for kind in ("html", "json", "csv")
    )
    rows, results = list(csv.DictReader(table.splitlines())), json.loads(figures)["results"]
    assert [result["engine"] for result in results] == ["aligned", "furui"]
    for result in results:
        scored = [row for row in rows if row["engine"] == result["engine"] and row["score"]]
        owners = [r["decision"] != "accept" for r in scored if r["speaker"] == r["customer"]]
        others = [r["decision"] == "accept" for r in scored if r["speaker"] != r["customer"]]
        assert (result["owner_trials"], result["stranger_trials"]) == (len(owners), len(others))
        assert result["in_force"]["false_rejects"]["value"] == pytest.approx(np.mean(owners))
        assert result["in_force"]["false_accepts"]["value"] == pytest.approx(np.mean(others))
        assert result["equal_error_rate"]["value"] < 0.2
        assert result["recommended"] is None  # 64 trials cannot vouch for 1%
        assert result["engine"] in done.stdout
    assert page.count("<img ") == page.count('src="data:image/svg+xml') == 3
    assert "&lt;b&gt;$x^$ &amp; 声" in page
    assert MARKUP not in page
    assert {MARKUP, f"'{FORMULA}"} <= {row["speaker"] for row in rows}


@pytest.mark.parametrize("engine", ["aligned", "furui"])
def test_each_trial_is_judged_as_verify_judges_it(original, home, engine, monkeypatch):
    monkeypatch.setattr("voiceline.ivr.verification.lockout.is_locked", lambda *_: False)
    monkeypatch.setattr("voiceline.ivr.verification.judging.is_recording", lambda *_: False)
    home.settings = changed(home.settings, engine=engine, adapt=False)
    speakers = from_corpus(original, [engine_named(engine)], quietly).by_engine[engine]
    run = trials.run_trials(engine_named(engine), speakers, Protocol(), home.settings, quietly)
    customers = plan(dict.fromkeys(speakers, 7), Protocol())[0].enrolments
    verifier = Verifier(home)
    for customer, succeeded, refused in run.enrolments:
        if succeeded and customer in customers:
            names = (f"{customer}/{number}.wav" for number in range(5))
            verifier.enrol(customer, [original / name for name in names if name not in refused])

    tried = [trial for trial in run.trials if trial.customer in customers]
    assert len(tried) >= 20
    for trial in tried:
        take = original / trial.take
        first = verifier.verify(trial.customer, take)
        both = verifier.verify(trial.customer, take, take.with_stem(str(11 - int(take.stem))))
        assert (first.decision, both.decision) == (trial.decision, trial.final)
        assert first.score == pytest.approx(trial.score, abs=1e-4)


def test_worker_processes_give_the_same_report_as_threads(original, monkeypatch):
    by_threads = evaluated(original)
    monkeypatch.setattr(trials, "WORTH_PROCESSES", 0)
    monkeypatch.setattr(trials, "BATCH", 7)
    by_processes = evaluated(original)
    for form in report.as_html, report.as_json, report.as_csv:
        assert form(by_processes) == form(by_threads)


def test_workers_leave_a_script_alone_and_end_when_it_is_killed(original, tmp_path):
    script = tmp_path / "unguarded.py"
    script.write_text(
        "import voiceline, voiceline.ivr.evaluation.trials as trials\n"
        "trials.WORTH_PROCESSES = 0\n"
        f"found = voiceline.evaluate({str(original)!r}, voiceline.Settings())\n"
        "print(len(found.results), flush=True)\n"
        "input()\n"
    )
    with psutil.Popen([sys.executable, script], stdin=PIPE, stdout=PIPE) as process:
        assert process.stdout.readline() == b"1\n"
        assert process.children()
        process.kill()
        assert process.stdout.read() == b""  # which returns once no worker holds the pipe


def test_resubstitution_flatters_says_so_and_recommends_nothing(original):
    found = evaluated(original, Method.ROTATION, Method.RESUBSTITUTION)
    honest, biased = found.results
    assert np.median(biased.scores.owners) > np.median(honest.scores.owners) + 0.2
    assert "Resubstitution tests on the takes" in found.cautions[0]
    assert biased.figures.recommended is None
    assert honest.figures.recommended.false_accepts.high <= 0.05
    assert honest.figures.recommended.threshold >= honest.figures.settings["lenient"].threshold


def test_bad_takes_are_counted_as_failures_to_enrol_and_to_acquire(corpus):
    for name in "1/0", "1/1", "1/2", "2/5":
        write_audio(corpus / f"{name}.wav", silence(2))
    voices.saved(corpus / "3/2.wav", voices.real(20, "arabic/c")[0])

    [result] = evaluated(corpus).results

    to_enrol, to_acquire = result.figures.failures_to_enrol, result.figures.failures_to_acquire
    assert (to_enrol.failed, to_enrol.tried, to_enrol.reasons["silent"]) == (1, 8, 3)
    assert to_enrol.reasons["odd_take"] >= 1
    assert (to_acquire.failed, to_acquire.tried, to_acquire.reasons) == (1, 16, {"silent": 1})
    assert "1" not in {trial.customer for trial in result.trials}
    assert "1" in {trial.speaker for trial in result.trials}


def test_a_corpus_in_which_nobody_can_enrol_is_refused_with_the_reasons(corpus):
    for path in corpus.glob("*/[012].wav"):
        write_audio(path, silence(2))
    with pytest.raises(InputError, match=r"8 of 8 enrolments failed .* 24 silent"):
        evaluated(corpus)


def test_a_mislabelled_owner_is_the_hardest_to_accept(corpus):
    for number in 5, 6:
        voices.saved(corpus / f"4/{number}.wav", voices.real(20)[number])
    hardest = evaluated(corpus).results[0].figures.hardest_to_accept[0]
    assert (hardest.name, hardest.errors, hardest.trials) == ("4", 2, 2)


def test_a_copy_of_an_enrolled_take_is_not_tested(corpus):
    write_audio(corpus / "1/7.wav", samples_of(corpus / "1/0.wav") / 2)
    found = evaluated(corpus)
    assert "1/7.wav" not in {trial.take for trial in found.results[0].trials}
    assert "copies of earlier takes: 1/7.wav" in found.cautions[0]


def test_one_recording_under_two_speakers_is_refused(corpus):
    shutil.copy(corpus / "1/0.wav", corpus / "2/7.wav")
    with pytest.raises(InputError, match=r"2/7\.wav is given to both 1 and 2"):
        evaluated(corpus)


def test_stored_customers_are_measured_on_the_takes_in_their_templates(original, home):
    with pytest.raises(InputError, match="no customer is enrolled"):
        from_templates(home, [])
    for customer in "123":
        Verifier(home).enrol(customer, sorted((original / customer).iterdir())[:5])

    found = studied(from_templates(home, []), Method.ROTATION)

    [result] = found.results
    assert (result.label, result.figures.speakers) == ("aligned", 3)
    assert np.median(result.scores.owners) > result.scores.strangers.max()
    assert "real callers will be rejected more often" in found.cautions[0]
    with pytest.raises(InputError, match="no customer is enrolled with furui"):
        from_templates(home, ["furui"])


@pytest.mark.settings(challenge=False)
def test_of_the_kept_calls_only_those_that_were_accepted_are_used(verifier, home):
    with pytest.raises(InputError, match="no accepted call has been kept"):
        from_calls(home, ["furui"], quietly)
    home.settings = changed(home.settings, record_calls=True)
    owner = phone(Service(home), "007#", voices.synthetic("owner")[5])
    phone(Service(home), "007#", voices.synthetic("stranger")[0])

    [(customer, [take])] = from_calls(home, ["furui"], quietly).by_engine["furui"].items()

    assert (customer, take.name, take.flaw) == ("007", f"call {owner.serial} take 1", "")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ([], "name one source"),
        (["list.csv", "--out", "list.html"], "would overwrite list.csv"),
        (["list.csv", "--engine", "best"], "engine must be one of"),
        (["list.csv"], "list.csv, line 2: there is no file"),
    ],
)
def test_a_refusal_is_one_line_and_writes_nothing(tmp_path, monkeypatch, options, cause):
    monkeypatch.chdir(tmp_path)
    Path("list.csv").write_text(listed := "speaker,file\n1,missing.wav\n")
    done = voiceline("evaluate", *options)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert cause in done.stderr
    assert [path.read_text() for path in tmp_path.glob("*.*")] == [listed]
