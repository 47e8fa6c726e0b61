"""Calibrate the engine `fused` for CAM++, and write dsp/engines/fused/fitted.json.

    python -m scripts.fit.fused CAMPP.onnx        # 3 minutes, or 1.5 with the embeddings kept

Run it after fitting `aligned` or the digits. The speakers are those of ../shared/speech and
../shared/digits/words, over lines drawn here, not the benchmarks' own.
"""

import sys
from collections import defaultdict
from pathlib import Path

import msgspec
import numpy as np

from scripts.rigs.conditions import (
    PHRASES,
    Condition,
    anywhere,
    corpus_of,
    field,
    sex_of_callers,
    shortened,
    spoken,
)
from scripts.rigs.speaker_models import Once, Remembering
from scripts.rigs.strings import Setting
from voiceline.dsp.engines.fused import Fused
from voiceline.dsp.engines.fused.digits import FusedDigits
from voiceline.dsp.engines.fused.model import FITTED, Fusion, Model, blank
from voiceline.dsp.takes.take import Take
from voiceline.ivr.evaluation.panel import trial_take
from voiceline.ivr.evaluation.plan import Protocol
from voiceline.ivr.evaluation.speaker_model import samples_of_claims, weights_from
from voiceline.ivr.evaluation.splits import Method

TESTS, STRINGS, TRIALS = 3, 6, 600
KIOSK = field(np.random.default_rng(0))
CONDITIONS = (
    Condition("fused field", field, (5,), shuffled=True),
    Condition("fused mixed", anywhere, (2,), speeds=(0.9, 1.1, 1), one_line=False, shuffled=True),
    Condition("fused short", anywhere, (3,), shortened, shuffled=True),
    Condition("fused kiosk", lambda rng: KIOSK, (3,), shuffled=True),
)
SETTINGS = (
    Setting("fused field"),
    Setting("fused anywhere", anywhere, speed=1.08, lilt=0.05, surroundings=True),
    Setting("fused own line", speed=0.94, lilt=0.05, surroundings=True, own_line=True),
)


def phrase_groups():
    """People who say one phrase, each with their recordings, and how those are divided."""
    for n, condition in enumerate(CONDITIONS):
        for phrase in PHRASES[n % 2 :: 2]:
            said = {s: [*own, *tests] for s, own, tests in condition.render(phrase, TESTS)}
            yield said, Protocol(takes=condition.enrolments[0], trials=TRIALS)
    for sex in "female", "male":
        said = {s: takes for s, takes in spoken("calls").items() if sex_of_callers()[s] == sex}
        for seed in range(2):  # they are few, and the only speech from separate days
            yield said, Protocol(Method.LEAVE_ONE_OUT, trials=TRIALS, seed=seed)


def digit_groups():
    for setting in SETTINGS:
        by_language = defaultdict(dict)
        for speaker, own, tests in setting.render(STRINGS):
            by_language[corpus_of(speaker)][speaker] = [*own, *tests]
        for said in by_language.values():
            yield said, Protocol(trials=TRIALS).for_digits()


def heard(engine, said):
    """From samples, or from (digits, samples)."""
    digits, samples = said if engine.factor == "digits" else ("", said)
    return trial_take(engine, Take(samples), digits)


def gather(network):
    """The claims of the phrase, and those of the digits."""
    found = [], []
    for part, (kind, groups) in enumerate([(Fused, phrase_groups), (FusedDigits, digit_groups)]):
        for said, protocol in groups():
            engine = kind(Model(network, blank(network)), Once(kind().own))
            speakers = {s: [heard(engine, each) for each in own] for s, own in said.items()}
            found[part].extend(samples_of_claims(engine, speakers, protocol))
    return found


def fit(network, claims, known=lambda speaker: True):
    """A calibration that owes nothing to the speakers who are not `known`."""
    kept = ([c for c in part if known(c.customer) and known(c.speaker)] for part in claims)
    return Fusion(blank(network).signature, *map(weights_from, ("phrase", "digits"), kept))


if __name__ == "__main__":
    network = Remembering(Path(sys.argv[1]))
    fusion = fit(network, gather(network))
    FITTED.write_bytes(b"[\n" + msgspec.json.encode(fusion) + b"\n]\n")
    print(fusion.phrase, fusion.digits, sep="\n")
