"""The default engine: LPC cepstra under one noise floor, aligned by DTW."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import msgspec
import numpy as np

from dsp.audio import Samples
from dsp.dtw import Indices, align
from dsp.engines.aligned.analysis import ORDER, TO_LAGS, Voice, analyse
from dsp.engines.base import Engine, Neighbour, Strictness, TemplateError, Thresholds
from dsp.engines.classic import _pack_array, _unpack_array
from dsp.frames import Frames, slopes
from dsp.lpc import cepstra, levinson

_LIFTER = np.sqrt(np.arange(1, 15, dtype=np.float32))
_ANGLES = np.outer(np.pi * (np.arange(64) + 0.5) / 64, range(ORDER + 1))


@dataclass(frozen=True, eq=False)
class Template:
    voice: Voice
    takes: list[Voice]
    agreement: float


def _features(lags: Frames) -> Frames:
    found = levinson(lags)
    static = np.column_stack([np.log(found.error) / 4, cepstra(found.predictor, 14) * _LIFTER])
    return np.hstack([static - static.mean(0), 5 * slopes(static, 2)])


def _aligned(one: Voice, other: Voice) -> tuple[Frames, Frames, Indices, Indices]:
    floor = (np.maximum(one.noise, other.noise) + 0.06) @ TO_LAGS
    a, b = _features(one.lags + floor), _features(other.lags + floor)
    _, i, j = align(a, b, band=25)
    return a[i], b[j], i, j


def _compare(one: Voice, other: Voice) -> tuple[float, float]:
    a, b, i, j = _aligned(one, other)
    weight = np.minimum(one.energy[i], other.energy[j]) ** 0.3
    weight /= weight.sum()
    a, b = a - weight @ a, b - weight @ b
    gap, *sizes = (weight @ np.linalg.norm(x, axis=1) for x in (a - b, a, b))
    weight *= np.minimum(one.voicing[i], other.voicing[j]) ** 2
    pitch = weight @ abs(one.pitch[i] - other.pitch[j]).clip(0, 0.4) / weight.sum()
    return float(-np.log(gap / sum(sizes) + 1e-3)), float(-np.log(0.04 + pitch))


def _merge(guide: Voice, takes: Sequence[Voice]) -> Voice:
    warped = []
    for take in takes:
        *_, i, j = _aligned(guide, take)
        found = levinson(take.lags + np.eye(1, ORDER + 1) * 0.003)
        size = found.error[:, None] ** 0.5 / abs(1 - found.predictor @ np.exp(1j * _ANGLES.T[1:]))
        rows = np.column_stack([size, take.energy**0.5, take.voicing, take.pitch])[j]
        starts, counts = np.unique_all(i)[1::2]
        warped.append(np.add.reduceat(rows, starts) / counts[:, None])
    mean, pitch = np.mean(warped, 0), np.median(warped, 0)[:, -1]
    lags, noise = mean[:, :64] ** 2 @ np.cos(_ANGLES) / 64, np.mean([t.noise for t in takes], 0)
    return Voice(*map(np.float32, (lags, mean[:, 64] ** 2, pitch, mean[:, 65], noise)))


class Aligned(Engine[Voice, Template]):
    name = "aligned"
    version = 1
    cohort_size = 4

    def analyse(self, samples: Samples) -> Voice:
        return analyse(samples)

    def _likeness(self, takes: Sequence[Voice]) -> Frames:
        table = np.zeros((len(takes), len(takes)), np.float32)
        for a, b in combinations(range(len(takes)), 2):
            table[a, b] = table[b, a] = _compare(takes[a], takes[b])[0]
        return table.sum(1) / max(len(takes) - 1, 1)

    def odd_take(self, takes: Sequence[Voice]) -> int | None:
        likeness = self._likeness(takes)
        odd = len(takes) > 1 and likeness.min() < max(0.36, 0.78 * likeness.max())
        return int(likeness.argmin()) if odd else None

    def enrol(self, takes: Sequence[Voice]) -> Template:
        if len(takes) == 1:
            return Template(takes[0], list(takes), 0.55)
        likeness = self._likeness(takes)
        voice = _merge(_merge(takes[likeness.argmax()], takes), takes)
        return Template(voice, list(takes), float(np.clip(likeness.mean(), 0.45, 0.85)))

    def kinship(self, one: Template, other: Template) -> float | None:
        likeness = _compare(one.voice, other.voice)[0]
        return likeness if 0.27 < likeness < 0.75 else None

    def score(
        self, template: Template, takes: Sequence[Voice], cohort: Sequence[Neighbour[Template]]
    ) -> float:
        scores = []
        for take in takes:
            likeness, pitch = _compare(take, template.voice)
            rivals = sorted(_compare(take, other.template.voice)[0] for other in cohort)[-2:]
            rival = np.mean(rivals) if len(cohort) > 2 else 0.6
            scores.append(36 * likeness + 1.3 * pitch - 15 * template.agreement - 25 * rival - 4.5)
        return float(np.mean(scores))

    def thresholds(self, strictness: Strictness, takes: int) -> Thresholds:
        accept = {"lenient": 1.0, "standard": 2.5, "strict": 4.5}[strictness]
        return Thresholds(accept - 4 if takes == 1 else accept, accept, 8)

    def adapt(
        self, template: Template, take: Voice, cohort: Sequence[Neighbour[Template]]
    ) -> Template:
        takes = [*template.takes[:3], *template.takes[3:][-3:], take]
        return Template(_merge(template.voice, takes), takes, template.agreement)

    def dump(self, template: Template) -> bytes:
        return msgspec.msgpack.encode(template, enc_hook=_pack_array)

    def load(self, data: bytes) -> Template:
        try:
            return msgspec.msgpack.decode(data, type=Template, dec_hook=_unpack_array)
        except msgspec.DecodeError as error:
            raise TemplateError(f"damaged {self.name} template: {error}") from error
