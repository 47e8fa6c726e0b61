"""Adaptation on real speech: a quick part of scripts/bench/adaptation.py."""

import msgspec
import pytest

from scripts.bench.adaptation import phrases, scores, spliced, strings, tail
from scripts.rigs.conditions import Condition
from scripts.rigs.needs import need_digits, need_speech
from scripts.rigs.strings import Setting
from scripts.rigs.voices import audio, synthetic
from voiceline.dsp.engines.aligned import Aligned
from voiceline.dsp.engines.digits import Digits
from voiceline.ivr.simulation.synthetic import digit_speaker


def phrase_at_a_kiosk():
    need_speech()
    return Aligned(), phrases(Aligned(), Condition("kiosk", shared=True), "fudan/mandarin", 15)


def digits_at_a_kiosk():
    need_digits()
    said = spliced(Setting("kiosk", own_line=True, shared=True))
    return Digits(), strings(Digits(), said[:20])


@pytest.mark.slow
@pytest.mark.parametrize(("speech", "gain"), [(phrase_at_a_kiosk, 0), (digits_at_a_kiosk, -0.5)])
def test_adaptation_raises_no_strangers_and_keeps_owners(speech, gain):
    """The digits are of one sitting, so there is no drift for their owners to gain by."""
    engine, people = speech()
    owners, strangers = scores(engine, [people], company=True, counts=(0, 20))
    assert tail(strangers[1]) <= tail(strangers[0])
    assert strangers[1].mean() <= strangers[0].mean()
    assert owners[1].mean() > owners[0].mean() + gain


def phrase_learnt():
    takes = [Aligned().analyse(audio(take).samples) for take in synthetic("owner")[:7]]
    return Aligned(), Aligned().enrol(takes[:5]), lambda old: Aligned().adapt(old, takes[5], ())


def digits_learnt():
    engine, speaker = Digits(), digit_speaker("owner")
    said = [
        engine.analyse(audio(speaker.say(d)).samples, d) for d in ("01234", "56789", "90417") * 2
    ]
    return engine, engine.enrol(said), lambda old: engine.adapt(old, said[2], ())


@pytest.mark.parametrize(("learning", "version"), [(phrase_learnt, 3), (digits_learnt, 1)])
def test_a_template_that_adapted_without_a_count_is_taken_to_have_adapted_fully(learning, version):
    def as_released(template):
        fields = msgspec.structs.asdict(template)
        del fields["learnt"]
        return engine.load(msgspec.msgpack.encode(fields), version)

    engine, template, adapt = learning()
    assert as_released(template) == template
    once = template = adapt(template)
    assert engine.load(engine.dump(once), engine.version) == once
    for _ in range(20):
        template = adapt(template)
    assert as_released(once).learnt == template.learnt > once.learnt
