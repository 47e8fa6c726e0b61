"""The engine in examples/engine, installed as a package and passed in Python."""

import csv
import json
import os
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import voiceline as api
from scripts.rigs.needs import need_module
from scripts.rigs.server import PATIENCE
from scripts.rigs.voices import audio, saved, synthetic
from tests.helpers import enrol_with_digits, phone, voiceline
from voiceline.dsp.engines.digits import Digits
from voiceline.ivr.calls.service import Service
from voiceline.ivr.evaluation import trials
from voiceline.ivr.evaluation.takes import from_templates
from voiceline.ivr.verification.warmup import warm_up
from voiceline.store.templates import digit_templates

EXAMPLE = Path(__file__).parents[2] / "examples/engine"
Bands = runpy.run_path(str(EXAMPLE / "voiceline_bands.py"))["Bands"]


@pytest.fixture(autouse=True)
def no_engine_stays_registered(monkeypatch):
    monkeypatch.setattr("voiceline.dsp.engines._registered", {})


@pytest.fixture
def corpus(tmp_path):
    (folder := tmp_path / "corpus").mkdir()
    for role in "owner", "stranger":
        for number, take in enumerate(synthetic(role)):
            saved(folder / f"{role}-{number}.wav", take)
    return folder


def on_the_path(monkeypatch, site):
    monkeypatch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)


@pytest.mark.slow
def test_an_installed_engine_enrols_scores_is_measured_and_explains(corpus, tmp_path, monkeypatch):
    need_module("hatchling")
    options = "--quiet", "--no-deps", "--no-build-isolation", "--no-index"
    install = sys.executable, "-m", "pip", "install", EXAMPLE, "--target", tmp_path / "site"
    subprocess.run([*install, *options], check=True, timeout=PATIENCE)
    on_the_path(monkeypatch, tmp_path / "site")
    monkeypatch.chdir(tmp_path)

    def run(*words):
        done = voiceline(*words)
        assert done.returncode == 0, done.stderr
        return done.stdout

    run("enrol", "7", *sorted(corpus.glob("owner-[0-4].wav")), "--engine", "bands")
    found = json.loads(run("explain", "7", corpus / "stranger-0.wav", "--json"))
    assert (found["engine"], found["decision"]) == ("bands", "reject")
    assert sum(found["takes"][0]["terms"].values()) == pytest.approx(found["score"])

    Path("a.csv").write_text("customer,file\n7,corpus/owner-0.wav")
    Path("b.csv").write_text("customer,file\n7,corpus/owner-5.wav\n7,corpus/stranger-0.wav")
    lists = "--enrol", "a.csv", "--trials", "b.csv", "--out", "c.csv"
    run("score", *lists, "--engine", "bands", "--threshold", "0.7")
    answers = csv.DictReader(Path("c.csv").read_text("utf-8-sig").splitlines())
    assert [row["decision"] for row in answers] == ["accept", "reject"]

    run("evaluate", corpus, "--engine", "bands", "--threshold", "0.999")
    [figures] = json.loads(Path("evaluation.json").read_text())["results"]
    assert (figures["engine"], figures["strictness"]) == ("bands", None)
    assert figures["in_force"]["threshold"] == 0.999
    assert figures["in_force"]["false_rejects"]["value"] == 1


def test_an_engine_passed_in_python_takes_calls_and_is_measured(corpus, monkeypatch):
    class Plain(Bands):
        name, explain = "plain", api.Engine.explain

    settings = api.Settings(engine=api.register_engine(Plain()), challenge=False)
    with api.Home(settings=settings) as home:
        warm_up(home)
        api.Verifier(home).enrol("7", [audio(take) for take in synthetic("owner")[:5]])
        assert phone(Service(home), "7#", synthetic("owner")[5]).accepted
        assert not phone(Service(home), "7#", *synthetic("stranger")).accepted
        found = api.explain(home, "7", audio(synthetic("owner")[6]))
        assert found.takes[0].account.terms == {"The score": found.outcome.score}
        assert "Accepted" in found.as_html()
        with pytest.raises(api.InputError, match="templates of plain keep no takes"):
            from_templates(home, [])
    monkeypatch.setattr(trials, "WORTH_PROCESSES", 0)  # no other process could import it
    assert api.evaluate(corpus, settings).results[0].figures.engine == "plain"


def test_an_engine_names_another_of_its_own_for_the_digits():
    class Counting(Digits):
        name = "counting"

    class Pair(Bands):
        name, digits_engine = "pair", api.register_engine(Counting())

    owner = api.Speaker.synthetic("owner")
    with api.Home(settings=api.Settings(engine=api.register_engine(Pair()))) as home:
        enrol_with_digits(home, "7", owner)
        verifier = api.Verifier(home)

        def claim(take, said):
            digits = audio(owner.say(said(verifier.challenge("7"))))
            return verifier.verify("7", audio(synthetic("owner")[take]), digits=digits)

        assert claim(5, lambda asked: asked).accepted
        assert claim(6, lambda asked: asked[::-1]).reason == "wrong_digits"
        with home.store.reading() as tx:
            assert digit_templates.find(tx, "7").engine == "counting"
    with pytest.raises(api.InputError, match="counting does not judge the phrase"):
        api.evaluate("corpus", api.Settings(engine="counting"))
    with pytest.raises(api.InputError, match="engine must be one of"):
        api.Settings(engine="digits")


@pytest.mark.parametrize("name", ["aligned", "digits", "a+digits", None])
def test_an_engine_cannot_take_a_name_of_ours(name):
    with pytest.raises(ValueError, match="name"):
        api.register_engine(type("Other", (Bands,), {"name": name})())


def test_an_engine_that_cannot_be_loaded_is_named_in_one_line(corpus, tmp_path, monkeypatch):
    (about := tmp_path / "site/broken-1.dist-info").mkdir(parents=True)
    (about / "METADATA").write_text("Name: broken\nVersion: 1")
    (about / "entry_points.txt").write_text("[voiceline.engines]\nbroken = nowhere:Broken")
    on_the_path(monkeypatch, about.parent)
    done = voiceline("enrol", "7", *corpus.glob("owner-*"), "--engine", "broken")
    assert (done.returncode, done.stderr.count("\n")) == (3, 1)
    assert "cannot load the engine broken from nowhere:Broken" in done.stderr
