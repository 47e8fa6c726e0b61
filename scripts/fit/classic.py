"""What furui.py and rosenberg.py share: the speech that they fit on, and the gates.

The speech is the 30 speakers of the Arabic Speech Commands Dataset (Ghandoura, Hjabo and
Al Dakkak, 2021; CC BY 4.0). dsp/README.md reports on other speakers.
"""

from collections import defaultdict
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import msgspec
import numpy as np

from voiceline.dsp.engines.base import NoSpeechError
from voiceline.dsp.engines.classic import GateConstants
from voiceline.dsp.files import read_audio
from voiceline.dsp.simulation.linemodel import LineModel

CORPUS = Path(__file__).parents[3] / "shared/speech/phrases/arabic"
ENROLMENT = 5

STRANGERS_ACCEPTED = {"lenient": 0.03, "standard": 0.008, "strict": 0.001}
"""By a customer with no cohort. A deferred take adds a little to each."""

OWN_TAKES_FOUND_ODD = 0.005

UNFITTED = GateConstants(dict.fromkeys(STRANGERS_ACCEPTED, 0.0), 0.0, 0.0, 0.0)


def phrases(analyse, *, field=False):
    """For each phrase, each speaker's analysed takes, over a good line or lines from the field."""
    rng = np.random.default_rng(1976)
    for folder in sorted(CORPUS.iterdir()):
        speakers = defaultdict(list)
        for path in sorted(folder.glob("*.flac")):
            takes = speakers[path.stem.split("-")[0]]
            if not 0 < len(takes) < ENROLMENT:  # an enrolment is one call
                line = LineModel.random(rng) if field else LineModel()
            samples = np.pad(read_audio(path).at(), 4000)
            with suppress(NoSpeechError):
                takes.append(analyse(line.carry(samples, rng, normalise=True)))
        yield list(speakers.values())


def strangers(speakers, customer):
    """Two test takes by each of the others."""
    return [take for takes in speakers if takes is not customer for take in takes[-2:]]


def fit_gates(engine, *conditions):
    """GateConstants that hold in the worst of the conditions, each a list of phrases."""
    accept, odd, apart = defaultdict(list), [], []
    for condition in conditions:
        scores, agreement = [], []
        for speakers in condition:
            templates = [engine.enrol(takes[:ENROLMENT]) for takes in speakers]
            apart += [engine.separation(*pair) for pair in pairwise(templates)]
            for template, takes in zip(templates, speakers, strict=True):
                scores += [engine.score(template, [t], []) for t in strangers(speakers, takes)]
                agreement += engine.agreement(takes[:ENROLMENT])
        for strictness, share in STRANGERS_ACCEPTED.items():
            accept[strictness].append(float(np.quantile(scores, 1 - share)))
        odd.append(float(np.quantile(agreement, OWN_TAKES_FOUND_ODD)))
    return GateConstants(
        accept={strictness: max(levels) for strictness, levels in accept.items()},
        odd=min(odd),
        same_person=float(np.quantile(apart, 0.01)),
        other_phrase=float(np.quantile(apart, 0.99)),
    )


def save(constants, path):
    rounded = msgspec.json.Decoder(float_hook=lambda text: float(f"{float(text):.4g}"))
    text = msgspec.json.format(msgspec.json.encode(rounded.decode(msgspec.json.encode(constants))))
    path.write_bytes(text + b"\n")
    print(f"wrote {path}")
