"""Thresholds fitted to a corpus of the operator's own callers, and written into the settings."""

import json
import math
import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from voiceline.dsp.engines import engine_named
from voiceline.ivr.errors import InputError
from voiceline.ivr.evaluation.bootstrap import RULE_OF_THREE
from voiceline.ivr.evaluation.figures import Figures
from voiceline.ivr.evaluation.plan import Protocol
from voiceline.ivr.evaluation.speaker_model import (
    Model,
    keep_fusion,
    needs_fitting,
    refit,
    unfitted,
)
from voiceline.ivr.evaluation.study import Bars, EngineResult, no_bars, study, usual_method
from voiceline.ivr.evaluation.takes import from_corpus
from voiceline.ivr.home import Home
from voiceline.ivr.settings import PREFIX, WITH_DIGITS, Settings, changed
from voiceline.ivr.verification.engines import engines_for
from voiceline.ivr.verification.sources import Reader, samples_of
from voiceline.ivr.verification.thresholds import joint_threshold
from voiceline.store import audit
from voiceline.store.files import keep_owner, replacing

_THRESHOLD_LINE = re.compile(r"^[ \t]*threshold[ \t]*=.*\n?", re.MULTILINE)


class Change(NamedTuple):
    """The figures of one scale, under the settings as they are and with the fitted threshold."""

    before: Figures
    after: Figures


@dataclass(frozen=True)
class Calibration:
    thresholds: dict[str, float]
    """By scale, as the setting `threshold` takes them."""

    changes: list[Change]
    cautions: list[str]

    model: Model | None = None
    """A speaker model with the calibration that was fitted for it, if one was."""

    def apply(self, home: Home, actor: str = "python") -> None:
        """Write the thresholds into the home's settings, and keep the rest of the file as it is."""
        for name in PREFIX + "THRESHOLD", PREFIX + "STRICTNESS":
            if name in os.environ:
                raise InputError(f"{name} would override the new threshold: unset it first")
        settings, file = changed(home.settings, threshold=self.thresholds), home.config_file
        text = file.read_text("utf-8-sig") if file.exists() else ""
        written = tomllib.loads(text)
        own = Settings(engine=written.get("engine", Settings().engine))
        numbers = changed(own, threshold=written.get("threshold")).thresholds | self.thresholds
        text = f"{as_setting(numbers)}\n{_THRESHOLD_LINE.sub('', text)}"
        if _parsed(text) != written | {"threshold": numbers}:
            raise InputError(f"cannot edit {file}: set {as_setting(numbers)} in it yourself")
        with home.store.writing() as tx:
            audit.note(tx, actor, "calibrate", as_setting(self.thresholds))
            with replacing(file) as draft:
                draft.write_text(text, "utf-8")
                keep_owner(draft, of=file)
                if file.exists():
                    draft.chmod(file.stat().st_mode)
                if self.model:
                    keep_fusion(self.model)
        home.settings = settings


def calibrate(
    corpus: Path | str,
    settings: Settings,
    *,
    false_accepts: float = 0.01,
    seed: int = 0,
    reader: Reader = samples_of,
    progress: Bars = no_bars,
) -> Calibration:
    """Find the thresholds at which no more than this share of strangers' first takes get in.

    A threshold is lowered only as far as that lets in more of the corpus's owners.
    For the engine `fused`, first calibrate any speaker model but one whose calibration ships.
    """
    if not 0 < false_accepts < 1:
        raise InputError(f"false_accepts is a fraction between 0 and 1, not {false_accepts}")
    engines = engines_for(settings, calibrated=False)
    with progress("Listening") as advance:
        material = from_corpus(Path(corpus), engines, advance, reader)
    protocols = [Protocol(usual_method(material), seed=seed)]
    before = study(material, protocols, settings, false_accepts, progress)
    refitted, now = None, before
    if needs_fitting(material):
        with progress("Fitting the speaker model"):
            refitted = refit(material, protocols[0])
        now = study(material, protocols, settings, false_accepts, progress)
    fitted = {result.figures.engine: _fitted(result, false_accepts) for result in now.results}
    fitted = _with_joint(fitted, settings)
    proposed = changed(settings, threshold=fitted)
    after = study(material, protocols, proposed, false_accepts, progress, earlier=now)
    pairs = zip(before.results, after.results, strict=True)
    changes = [Change(old.figures, new.figures) for old, new in pairs]
    held = [
        f"The threshold of {new.engine} is held at that of lenient, the lowest that is fitted."
        for _, new in changes
        if new.in_force.threshold == new.settings["lenient"].threshold
    ]
    return Calibration(fitted, changes, [*after.cautions, *held, *unfitted(refitted)], refitted)


def as_setting(thresholds: Mapping[str, float]) -> str:
    pairs = (f"{json.dumps(scale)} = {number!r}" for scale, number in thresholds.items())
    return f"threshold = {{ {', '.join(pairs)} }}"


def _fitted(result: EngineResult, target: float) -> float:
    figures, needed = result.figures, math.ceil(RULE_OF_THREE / target)
    # More takes of the same few people say little about the next stranger.
    scored = (trial for trial in result.trials if trial.score is not None)
    pairs = len({(trial.customer, trial.speaker) for trial in scored if not trial.by_owner})
    if pairs < needed or not figures.recommended:
        speakers = 2 * math.ceil(math.sqrt(needed / 2))
        raise InputError(
            f"the corpus is too small to support {100 * target:g}% of false accepts: that needs "
            f"{needed} pairs of a customer and a stranger, and {figures.engine} has {pairs}. "
            f"Give {speakers} or more speakers who can enrol, or allow more false accepts"
        )
    # A recommendation is a score that occurred, so it can lie at the top of a wide gap.
    safe = [
        each.threshold for each in figures.settings.values() if each.false_accepts.high <= target
    ]
    lowest, in_force = min([figures.recommended.threshold, *safe]), figures.in_force.threshold
    # Below the last owner who gains, a lower threshold could let in only strangers.
    owners = (t.score for t in result.trials if t.by_owner and t.score is not None)
    gaining = (math.floor(1000 * score) / 1000 for score in owners if lowest <= score < in_force)
    return max(lowest, min(gaining, default=in_force))


def _with_joint(fitted: dict[str, float], settings: Settings) -> dict[str, float]:
    """Give the joint scale a number only if it needs one, since that binds the second try too.

    With no number it follows the phrase's, which must not lower it if the corpus has no digits.
    """
    engine, scale = engine_named(settings.engine), settings.engine + WITH_DIGITS
    if not engine.gives_log_odds:
        return fitted
    others = {name: number for name, number in fitted.items() if name != scale}
    before = joint_threshold(engine, settings)
    following = joint_threshold(engine, changed(settings, threshold=others))
    wanted = fitted.get(scale, max(before, following))
    return others if wanted == following else others | {scale: wanted}


def _parsed(text: str) -> object:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return None
