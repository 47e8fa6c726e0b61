"""The engine `fused` through real onnxruntime, with toy networks. CAM++ has tests of its own."""

import csv
import json
import subprocess
import sys
from itertools import permutations
from pathlib import Path

import msgspec
import numpy as np
import onnx
import pytest

import voiceline as api
from scripts.rigs.partial import parts
from scripts.rigs.speaker_models import toy_model
from scripts.rigs.voices import ENROLMENT_DIGITS, Person, audio, real, saved, synthetic
from tests.helpers import enrol_with_digits, phone, voiceline
from voiceline.dsp.engines import engine_named
from voiceline.dsp.engines.base import TemplateError
from voiceline.dsp.engines.fused import Fused
from voiceline.dsp.engines.fused.model import (
    Fusion,
    Model,
    blank,
    fusion_file,
    model_at,
    open_model,
)
from voiceline.dsp.engines.fused.network import ModelError, Network, bands_of
from voiceline.dsp.engines.fused.weights import Weights
from voiceline.dsp.takes.take import Take
from voiceline.ivr.admin.backup import back_up, restore
from voiceline.ivr.admin.doctor import examine
from voiceline.ivr.calls.service import Service
from voiceline.ivr.evaluation import trials
from voiceline.ivr.evaluation.speaker_model import keep_fusion
from voiceline.ivr.evaluation.takes import from_templates
from voiceline.ivr.settings import changed
from voiceline.ivr.verification.warmup import warm_up
from voiceline.store.templates import digit_templates, voiceprints

MILD = Weights((1, 4, -2), (0, 0, 0, 0))
SMITTEN = Weights((1, 0, 100), (0, 0, 0, 0))
"""As if the model were sure of every voice."""


def calibrated(path, weights=MILD, **shape):
    network = Network(toy_model(path, **shape))
    keep_fusion(Model(network, Fusion(blank(network).signature, weights, weights)))
    return path


def with_anothers_calibration(path):
    fusion_file(calibrated(path.with_stem("another"), seed=1)).rename(fusion_file(path))
    return toy_model(path)


@pytest.fixture
def model(tmp_path):
    return calibrated(tmp_path / "toy.onnx")


@pytest.fixture
def fused(home, model):
    """A home in which the synthetic owner has enrolled the phrase as 7."""
    home.settings = changed(home.settings, engine="fused", model=str(model))
    api.Verifier(home).enrol("7", [audio(take) for take in synthetic("owner")[:5]])
    return home


def claim(home, id="7", take=5, **settings):
    home.settings = msgspec.structs.replace(home.settings, **settings)
    return api.Verifier(home).verify(id, audio(synthetic("owner")[take]))


def findings(home):
    return {finding.subject: finding for finding in examine(home)}


def test_a_caller_enrols_and_gets_in_by_telephone_and_both_templates_adapt(model):
    owner, stranger = api.Speaker.synthetic("owner"), api.Speaker.synthetic("stranger")
    with api.Simulator(api.Settings(engine="fused", model=str(model))) as simulator:

        def stored():
            with simulator.home.store.reading() as tx:
                return [table.find(tx, "7") for table in (voiceprints, digit_templates)]

        warm_up(simulator.home)
        code, pin = api.Customers(simulator.home).add("7").digits, "83914#"
        enrolment = simulator.call("*", "7#", f"{code}#", "1", owner, pin, pin)
        assert enrolment.verdict.decision == "enrolled"
        before = stored()
        assert [each.engine for each in before] == ["fused", "fused-digits"]
        assert not simulator.call("7#", stranger, pin, stranger, pin).verdict.accepted
        assert stored() == before
        verdict = simulator.call("7#", owner, pin, owner, pin).verdict
        assert (verdict.decision, verdict.factors) == ("accept", ("phrase", "digits", "pin"))
        assert all(old != new for old, new in zip(before, stored(), strict=True))


def test_another_export_of_the_same_network_is_the_same_model(fused, model, tmp_path):
    other = toy_model(tmp_path / "export.onnx", feed="feats", gain=2)
    fusion_file(other).write_bytes(fusion_file(model).read_bytes())
    assert claim(fused, model=str(other)).accepted


def test_an_export_in_two_files_needs_both(fused, model, tmp_path):
    for name in "whole", "half":
        path = tmp_path / f"{name}.onnx"
        onnx.save(onnx.load(model), path, save_as_external_data=True, location=f"{path.name}.data")
        fusion_file(path).write_bytes(fusion_file(model).read_bytes())
    assert claim(fused, model=str(tmp_path / "whole.onnx")).accepted
    (tmp_path / "half.onnx.data").unlink()
    with pytest.raises(ModelError, match=r"half\.onnx\.data"):
        open_model(tmp_path / "half.onnx")


def test_wespeakers_models_hear_through_a_hamming_window(model, tmp_path):
    take = Take(synthetic("owner")[0])
    network = model_at(toy_model(tmp_path / "we.onnx", feed="feats", output="embs")).network
    assert (network.window, model_at(model).network.window) == ("hamming", "povey")
    assert np.array_equal(network.embed(take), network.run(bands_of(take, "hamming")))
    assert not np.allclose(network.embed(take), network.run(bands_of(take)), atol=1e-3)


def test_a_calibration_and_a_voiceprint_keep_the_window_that_made_them(fused, tmp_path):
    as_before = calibrated(tmp_path / "before.onnx", output="embs")
    assert claim(fused, model=str(as_before)).accepted
    network, fusion = model_at(afresh := toy_model(tmp_path / "afresh.onnx", output="embs"))
    keep_fusion(Model(network, Fusion(fusion.signature, MILD, MILD)))
    assert open_model(afresh).network.window == "hamming"
    with pytest.raises(api.FaultError, match="needs the speaker model that made it"):
        claim(fused, take=6, model=str(afresh))


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: None, "set `model`"),
        (lambda path: path, "is missing"),
        (lambda path: calibrated(path, seed=1), "needs the speaker model that made it"),
        (lambda path: toy_model(path, seed=1), "needs the speaker model that made it"),
        (toy_model, "has no calibration: run `voiceline calibrate"),
        (with_anothers_calibration, "has no calibration"),
        (lambda path: path.write_text("not a model") and path, "cannot load"),
        (lambda path: toy_model(path, bands=40), "cannot take 1 x frames x 80"),
        (lambda path: toy_model(path, frames=200), "cannot take 1 x frames x 80"),
        (lambda path: toy_model(path, gain=0), "one vector of finite numbers"),
    ],
)
def test_a_missing_different_or_unfit_model_is_a_fault_and_loses_nothing(
    fused, model, tmp_path, make, cause
):
    fused.settings = changed(fused.settings, engine="aligned")
    api.Verifier(fused).enrol("8", [audio(take) for take in synthetic("owner")[:5]])
    other = make(tmp_path / "other.onnx")
    service = Service(fused)
    with pytest.raises(api.FaultError, match=cause):
        claim(fused, model=other and str(other))
    assert phone(service, "7#", synthetic("owner")[6]).reason == "fault"
    assert "need the speaker model that made them: 7; they are intact" in (
        findings(fused)["voiceprints"].detail
    )
    assert claim(fused, "8").accepted
    assert claim(fused, model=str(model)).accepted


def test_the_service_starts_without_a_model_only_if_it_enrols_without_one(fused):
    assert all(finding.ok for finding in findings(fused).values())
    assert "calibrated by `voiceline calibrate`" in findings(fused)["model"].detail
    fused.settings = msgspec.structs.replace(fused.settings, model=None)
    with pytest.raises(api.FaultError, match="set `model`"):
        warm_up(fused)
    fused.settings = changed(fused.settings, engine="aligned")
    warm_up(fused)


def test_doctor_warns_of_a_model_that_new_enrolments_do_not_use(fused):
    assert not findings(fused)["model"].warns
    fused.settings = changed(fused.settings, engine="aligned")
    found = findings(fused)["model"]
    assert (found.ok, found.warns, "new enrolments do not use it" in found.detail) == (True,) * 3


def test_without_the_model_evaluate_says_how_to_measure_the_other_customers(fused):
    fused.settings = msgspec.structs.replace(fused.settings, engine="aligned", model=None)
    with pytest.raises(api.FaultError, match=r"its ONNX file$"):
        from_templates(fused, [])
    api.Verifier(fused).enrol("8", [audio(take) for take in synthetic("owner")[:5]])
    with pytest.raises(api.FaultError, match=r"set `model`.* add --engine aligned$"):
        from_templates(fused, [])
    assert list(from_templates(fused, ["aligned"]).by_engine["aligned"]) == ["8"]


def test_the_model_runs_once_whether_or_not_the_id_exists(fused, monkeypatch):
    runs, embed = [], Network.embed
    monkeypatch.setattr(Network, "embed", lambda *given: runs.append(1) or embed(*given))
    assert claim(fused).accepted
    assert claim(fused, "8").reason == "unknown_customer"
    assert len(runs) == 2


def test_other_words_a_part_or_other_digits_are_refused_however_like_the_voice_is(home, tmp_path):
    model = calibrated(tmp_path / "toy.onnx", SMITTEN)
    home.settings = changed(home.settings, engine="fused", model=str(model))
    (owner := Person.real(1)).enrol(verifier := api.Verifier(home), "7")
    engine, other = Fused(open_model(model)), real(1, "arabic/b")[9]
    heard = [engine.analyse(audio(take).samples) for take in real(1)]
    template = engine.enrol(heard[:5])
    assert engine.score(template, heard[9:], ()) > 100
    takes = [engine.analyse(audio(s).samples) for s in (other, *parts(real(1)[9], other).values())]
    refused = [take for take in takes if engine.own.words(template.own, take.own) != "right"]
    assert len(refused) >= len(takes) - 1  # `aligned` itself overlooks a few missing words
    for take in refused:
        assert engine.score(template, [take], ()) <= 0
        assert engine.score(template, [take, take], ()) <= 0
        assert engine.adapt(template, take, ()) == template
    answer = audio(owner.play_back(verifier.challenge("7")))
    assert verifier.verify("7", audio(owner.say()), digits=answer).reason == "wrong_digits"


def test_the_model_can_lift_a_whole_take_that_aligned_doubts(tmp_path):
    engine = Fused(open_model(calibrated(tmp_path / "toy.onnx", SMITTEN)))
    takes = [engine.analyse(audio(real(speaker)[0]).samples) for speaker in range(1, 31)]
    claims = [(engine.enrol([one]), take, ()) for one, take in permutations(takes, 2)]
    doubted = [claim for claim in claims if engine.findings(*claim).own < 0]
    assert any(engine.score(template, [take], ()) > 0 for template, take, _ in doubted)


def test_adaptation_keeps_a_third_of_the_enrolments_embedding(model):
    engine = Fused(open_model(model))
    own, other = (engine.analyse(audio(synthetic(who)[0]).samples) for who in ("owner", "stranger"))
    voice = engine.enrol([own]).voice
    for _ in range(100):
        voice = voice.adapted(other.embedding)
    assert voice.mean == pytest.approx((own.embedding + 2 * other.embedding) / 3, abs=1e-5)
    # Stretched back to length 1, the mean would be more like everyone.
    assert voice.direction == pytest.approx(voice.mean)


def test_a_damaged_template_is_refused(model):
    engine = Fused(open_model(model))
    data = engine.dump(engine.enrol([engine.analyse(audio(synthetic("owner")[0]).samples)]))
    own, voice = msgspec.msgpack.decode(data)
    damage = {"current": b"\xff" * 192}, {"current": bytes(192)}, {"enrolment": [b"x"]}
    for spoilt in data[:-1], *(msgspec.msgpack.encode([own, voice | each]) for each in damage):
        with pytest.raises(TemplateError, match="damaged"):
            engine.load(spoilt, engine.version)


def test_the_bands_ignore_loudness_and_waiting_and_are_of_bounded_length():
    take = audio(synthetic("owner")[0]).samples
    faint, usual = (
        bands_of(Take(each))[:, :60] for each in (np.pad(take / 16, 80_000), take)
    )  # 4 kHz
    assert faint == pytest.approx(usual, abs=0.01)
    assert len(bands_of(Take(np.tile(take, 30)))) <= 1500


@pytest.mark.slow
def test_a_backup_restores_and_explain_adds_up(fused, tmp_path):
    enrol_with_digits(fused, "7", owner := api.Speaker.synthetic("owner"), replace=True)
    back_up(fused, tmp_path / "backup")
    with api.Home(tmp_path / "new", fused.settings) as new:
        restore(new, tmp_path / "backup", fused.key_file)
        string = "01234", audio(owner.say("01234"))
        found = api.explain(new, "7", audio(synthetic("owner")[6]), digits=string)
        assert len(from_templates(new, []).by_engine["fused"]["7"]) == 5
    assert (found.engine, found.outcome.decision) == ("fused", "accept")
    assert sum(found.takes[0].account.terms.values()) == pytest.approx(found.takes[0].score)
    assert "What the speaker model adds" in found.as_html()


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """A list of 21 real speakers, each with five takes of the phrase and seven strings."""
    root, rows = tmp_path_factory.mktemp("corpus"), ["speaker,file,digits"]
    for speaker in range(1, 22):
        person = Person.real(speaker)
        for n, digits in enumerate([*[""] * 5, *ENROLMENT_DIGITS, "01234"]):
            saved(root / f"{speaker}-{n}.wav", person.say(digits))
            rows.append(f"{speaker},{speaker}-{n}.wav,{digits}")
    (root / "all.csv").write_text("\n".join(rows))
    (root / "few.csv").write_text("\n".join(rows[: 1 + 6 * 12]))
    return root


@pytest.mark.slow
def test_calibrate_fits_another_model_which_then_scores_both_kinds_of_list(
    corpus, home_folder, monkeypatch, tmp_path
):
    home_folder.mkdir()
    model = toy_model(home_folder / "toy.onnx")
    (home_folder / "config.toml").write_text('model = "toy.onnx"')
    monkeypatch.chdir(corpus)

    def scores(enrolment, claims):
        for name, rows in ("a", enrolment), ("b", claims):
            Path(f"{name}.csv").write_text("\n".join(["customer,file,digits", *rows]))
        lists = "--enrol", "a.csv", "--trials", "b.csv", "--out", "c.csv"
        if (done := voiceline("score", *lists, "--engine", "fused")).returncode:
            return done.returncode, done.stderr
        answers = csv.DictReader(Path("c.csv").read_text("utf-8-sig").splitlines())
        return [row["decision"] == "accept" for row in answers]

    phrases = [f"1,1-{n}.wav," for n in range(4)], ["1,1-4.wav,", "1,2-4.wav,"]
    strings = [f"1,1-{n}.wav,{digits}" for n, digits in enumerate(ENROLMENT_DIGITS, 5)]
    status, refusal = scores(*phrases)
    assert (status, refusal.count("\n")) == (3, 1)
    assert "run `voiceline calibrate" in refusal

    settings = api.Settings(engine="fused", model=str(model))
    with pytest.raises(api.InputError, match="needs 20 speakers who can enrol, and fused has 6"):
        api.calibrate("few.csv", settings, false_accepts=0.25)
    options = "--engine", "fused", "--false-accepts", 5, "--json", "--apply"
    done = voiceline("calibrate", "all.csv", *options)
    found = json.loads(done.stdout)
    assert list(found["thresholds"]) == ["fused", "fused-digits", "fused+digits"]
    assert found["model"] == str(fusion_file(model))
    assert scores(*phrases) == [True, False]
    claims = "1,1-11.wav,01234", "1,2-11.wav,01234", "1,1-11.wav,98765"
    assert scores(strings, claims) == [True, False, False]


@pytest.mark.slow
def test_evaluate_measures_it_beside_aligned_in_other_processes(corpus, model, monkeypatch):
    monkeypatch.setattr(trials, "WORTH_PROCESSES", 0)
    found = api.evaluate(corpus / "few.csv", api.Settings(engine="fused", model=str(model)))
    assert [result.label for result in found.results] == ["fused", "fused-digits", "fused+digits"]
    assert all(result.figures.equal_error_rate.value < 0.2 for result in found.results)


def test_nothing_but_a_model_loads_onnxruntime():
    program = (
        "import sys, voiceline.ivr.cli.app, voiceline.ivr.evaluation.calibration\n"
        "sys.exit(bool({'onnxruntime', 'kaldi_native_fbank'} & sys.modules.keys()))"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
    assert engine_named("fused").thresholds("standard", 1).accept > 0


def test_without_the_extra_the_fault_names_it(fused, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    fused.settings = changed(fused.settings, model=str(tmp_path / "not-yet-loaded.onnx"))
    advice = "needs onnxruntime: install voiceline with the extra"
    with pytest.raises(api.FaultError, match=advice):
        warm_up(fused)
    failures = {found.subject: advice in found.detail for found in examine(fused) if not found.ok}
    assert failures == {"voiceprints": True, "kernels": True, "model": True}
