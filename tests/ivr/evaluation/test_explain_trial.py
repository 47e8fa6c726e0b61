"""`explain` on the trials of an evaluation."""

import csv
import json
import re

import pytest

from scripts.rigs import voices
from tests.helpers import phone, voiceline
from voiceline import InputError, Settings, Verifier
from voiceline.dsp.audio import silence
from voiceline.ivr.calls.service import Service
from voiceline.ivr.evaluation import report
from voiceline.ivr.evaluation.explanation.trial import explain_trial
from voiceline.ivr.evaluation.plan import Protocol
from voiceline.ivr.evaluation.splits import Method
from voiceline.ivr.evaluation.study import no_progress, study
from voiceline.ivr.evaluation.takes import from_corpus
from voiceline.ivr.evaluation.trials import RULED_OUT
from voiceline.ivr.verification.engines import engines_for
from voiceline.ivr.verification.sources import samples_of


def record(folder, digits=()):
    """Six real speakers, c1 to c6, and a list of their takes. The last of c1's is silent."""
    rows = ["speaker,file,digits"]
    for number in range(1, 7):
        person = voices.Person.real(number)
        (folder / f"c{number}").mkdir(parents=True)
        for take, said in enumerate([*[""] * 7, *digits]):
            name = f"c{number}/{take} and so on.wav"
            voices.saved(folder / name, person.say(said))
            rows.append(f"c{number},{name},{said}")
    voices.saved(folder / "c1/6 and so on.wav", silence(3) + 1e-6)
    (folder / "list.csv").write_text("\n".join(rows) + "\n")
    return folder


def rows_of(path):
    return list(csv.DictReader(path.read_text().splitlines()))


@pytest.mark.slow
def test_the_command_explains_a_trial_at_the_threshold_that_evaluate_printed(tmp_path):
    record(tmp_path / "callers")
    done = voiceline("evaluate", "callers", "--threshold", 1.5, "--seed", 3, cwd=tmp_path)
    assert re.search(r"Threshold .*\naligned .* 1\.50 \(yours\) ", done.stdout), done.stderr
    row = next(r for r in rows_of(tmp_path / "evaluation.csv") if r["speaker"] != r["customer"])
    trial = "explain", row["customer"], f"callers/{row['take']}", "--json"

    assert "add --evaluation" in voiceline(*trial, cwd=tmp_path).stderr
    done = voiceline(*trial, "--evaluation", "evaluation.csv", cwd=tmp_path)
    found = json.loads(done.stdout)
    assert (found["score"], found["threshold"]) == (pytest.approx(float(row["score"])), 1.5)
    assert f"is by {row['speaker']}" in (tmp_path / "explanation.html").read_text()


@pytest.mark.slow
@pytest.mark.settings(challenge=False, record_calls=True)
def test_a_trial_of_the_kept_calls_is_explained(home, tmp_path):
    service = Service(home)
    for number in range(1, 5):
        takes = voices.real(number)
        Verifier(home).enrol(str(number), [voices.audio(take) for take in takes[:5]])
        for take in takes[5:9]:
            phone(service, f"{number}#", take)
    done = voiceline("evaluate", "--recorded", "--takes", 3, cwd=tmp_path)
    assert done.returncode == 0, done.stderr

    rows = {row["speaker"] == row["customer"]: row for row in rows_of(tmp_path / "evaluation.csv")}
    for row in rows[True], rows[False]:
        trial = row["customer"], row["take"], "--evaluation", "evaluation.csv", "--json"
        done = voiceline("explain", *trial, cwd=tmp_path)
        assert done.returncode == 0, done.stderr
        found = json.loads(done.stdout)
        assert found["score"] == pytest.approx(float(row["score"]))
        assert found["decision"] == row["decision"]
        page = (tmp_path / "explanation.html").read_text()
        assert f"{row['take']} is by {row['speaker']}" in page


@pytest.mark.slow
def test_each_kind_of_trial_comes_out_as_it_did_until_the_recordings_change(home, tmp_path):
    corpus = record(tmp_path / "callers", [*voices.ENROLMENT_DIGITS, "25903"]) / "list.csv"
    settings, table = Settings(strictness="strict"), tmp_path / "evaluation.csv"
    material = from_corpus(corpus, engines_for(settings), no_progress)
    made = study(material, [Protocol(), Protocol(Method.ROTATION)], settings, 0.05)
    table.write_text(report.as_csv(made))
    table.with_suffix(".json").write_text(report.as_json(made))

    def explained(row):
        which = {"engine": row["engine"], "method": row["method"]}
        return explain_trial(home, table, row["customer"], row["take"], samples_of, **which)

    kinds = {(r["engine"], r["method"], r["decision"]): r for r in rows_of(table)}
    for kind in [
        ("aligned", "hold-out", "retry"),
        ("aligned", "rotation", "accept"),
        ("digits", "hold-out", "reject"),
        ("aligned+digits", "hold-out", "accept"),
    ]:
        found = explained(row := kinds[kind])
        assert (found.outcome.decision, found.outcome.reason) == (row["decision"], row["reason"])
        if row["score"] and float(row["score"]) != RULED_OUT:
            assert found.outcome.score == pytest.approx(float(row["score"]))
        assert "Not checked" in found.as_html()

    with pytest.raises(InputError, match="no such trial"):
        explained(row | {"customer": "c9"})
    voices.saved(corpus.parent / row["customer"] / "1 and so on.wav", voices.real(20)[0])
    with pytest.raises(InputError, match="no longer gets its score"):
        explained(row)
    table.with_suffix(".json").write_text("{}")
    with pytest.raises(InputError, match="not as this release's evaluate writes it"):
        explained(row)
