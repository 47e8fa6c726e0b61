"""Every experiment of the three papers, rerun on one corpus."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np

from voiceline.dsp.audio import RATE, Samples
from voiceline.dsp.engines import engine_named
from voiceline.dsp.engines.rosenberg.contours import Contours
from voiceline.dsp.simulation.linemodel import LineModel
from voiceline.dsp.takes.reuse import fingerprint, is_reused
from voiceline.dsp.takes.take import Take
from voiceline.ivr.errors import InputError
from voiceline.ivr.evaluation.corpus import read_corpus
from voiceline.ivr.evaluation.experiments import furui, report, rosenberg, sarma
from voiceline.ivr.evaluation.experiments.trials import IMPOSTORS, TRAINING
from voiceline.ivr.evaluation.style import styled
from voiceline.ivr.verification.scoring import UnusableError, usable_take
from voiceline.ivr.verification.sources import Reader, samples_of

FEWEST_SPEAKERS, FEWEST_TAKES = 4, TRAINING + 2


def rerun(
    corpus: Path,
    folder: Path,
    *,
    over_line: bool = False,
    reader: Reader = samples_of,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Path:
    """Write the tables and plots into a folder, and give the path of the report."""
    files = read_corpus(corpus)
    heard = (_usable_takes(map(reader, paths), over_line) for paths in files.values())
    kept = [takes for takes in heard if len(takes) >= FEWEST_TAKES]
    if len(kept) < FEWEST_SPEAKERS:
        raise InputError(
            f"the experiments need {FEWEST_SPEAKERS} speakers with {FEWEST_TAKES} usable takes "
            f"each, and {corpus} has {len(kept)}"
        )
    folder.mkdir(parents=True, exist_ok=True)
    speakers = [[samples for samples, _ in takes] for takes in kept]
    results = furui.run_all(speakers, progress)
    customers = rosenberg.run([[contours for _, contours in takes] for takes in kept])

    fewest, used = min(map(len, kept)), sum(map(len, kept))
    preface = (
        f"{used} takes by {len(kept)} speakers, of {sum(map(len, files.values()))} in the corpus"
        f"{', over a simulated line' if over_line else ''}. Each speaker is a customer, with up to "
        f"{IMPOSTORS} of the others as impostors. Error rates are in percent."
    )
    prosody = [customer.histories["operational"] for customer in customers]
    with styled():
        chapters = (
            rosenberg.chapter(customers, fewest),
            sarma.chapter(speakers),
            furui.chapter(results, fewest, prosody),
        )
        return report.save(folder, preface, chapters)


def _usable_takes(recordings: Iterable[Samples], over_line: bool) -> list[tuple[Samples, Contours]]:
    """Those that pass the service's checks and Rosenberg's, so that all experiments share them."""
    rng, takes = np.random.default_rng(0), []
    prints: list[bytes] = []
    for samples in recordings:
        if is_reused(heard := fingerprint(samples), prints):
            continue
        prints.append(heard)
        if over_line:
            samples = LineModel().carry(np.pad(samples, RATE // 2), rng, normalise=True)
        with suppress(UnusableError):
            takes.append((samples, usable_take(engine_named("rosenberg"), Take(samples))))
    return takes
