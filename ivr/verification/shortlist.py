"""The few among all the customers whose voices are worth comparing with a newcomer's."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from voiceline.dsp.engines import AnyEngine
from voiceline.dsp.speech.frames import Frames
from voiceline.ivr.verification.templates import readable
from voiceline.store.database import Store
from voiceline.store.templates import voiceprints

LENGTH = 128
_BATCH = 200

# Each enrolment's sketch. They are not stored, since a new fit of the engine would outdate them.
_sketches: WeakKeyDictionary[Store, dict[tuple[str, datetime], Frames | None]] = WeakKeyDictionary()


def shortlist(
    store: Store, engine: AnyEngine, newcomer: str, enrolled: Mapping[str, datetime]
) -> Iterator[tuple[str, Any]]:
    """The templates with sketches most like the newcomer's, or all if the engine makes none."""
    others = [id for id in enrolled if id != newcomer]
    if len(others) > LENGTH:
        sketches = _sketches_of(store, engine, enrolled)
        if (own := sketches.pop(newcomer, None)) is not None:
            nearness = {id: float(np.dot(own, sketch)) for id, sketch in sketches.items()}
            others = sorted(nearness, key=lambda id: -nearness[id])[:LENGTH]
    return _templates(store, engine, others)


def _sketches_of(
    store: Store, engine: AnyEngine, enrolled: Mapping[str, datetime]
) -> dict[str, Frames]:
    before = _sketches.get(store, {})
    known = {enrolment: before[enrolment] for enrolment in enrolled.items() if enrolment in before}
    missing = [id for id, at in enrolled.items() if (id, at) not in known]
    for id, template in _templates(store, engine, missing):
        known[id, enrolled[id]] = engine.sketch(template)
    _sketches[store] = known
    return {id: sketch for (id, _), sketch in known.items() if sketch is not None}


def _templates(store: Store, engine: AnyEngine, ids: Sequence[str]) -> Iterator[tuple[str, Any]]:
    for start in range(0, len(ids), _BATCH):
        with store.reading() as tx:
            stored = voiceprints.of(tx, ids[start : start + _BATCH])
        yield from readable(engine, stored).items()
