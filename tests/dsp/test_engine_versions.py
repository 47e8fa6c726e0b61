import pytest

from scripts.rigs.voices import audio, synthetic
from voiceline.dsp.engines import engine_named
from voiceline.dsp.engines.base import TemplateError

RELEASED = {"aligned": [2, 3, 4], "furui": [1], "rosenberg": [1]}


@pytest.mark.parametrize("name", RELEASED)
def test_every_released_version_is_read_and_no_other(name):
    engine = engine_named(name)
    data = engine.dump(engine.enrol([engine.analyse(audio(synthetic("owner")[0]).samples)]))
    for version in RELEASED[name]:
        assert engine.dump(engine.load(data, version)) == data
    for version in min(RELEASED[name]) - 1, engine.version + 1:
        with pytest.raises(TemplateError, match=f"unknown format {name} {version}"):
            engine.load(data, version)


def test_raising_an_engines_version_keeps_customers_working(verifier, monkeypatch):
    engine = engine_named("aligned")
    monkeypatch.setattr(type(engine), "version", engine.version + 1)
    assert verifier.verify("007", audio(synthetic("owner")[5])).accepted
