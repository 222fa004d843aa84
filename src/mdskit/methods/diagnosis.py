"""How well a map fits: its stress, and the pairs behind it. Figures are computed on first use."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, NoReturn, TypeVar

import numpy as np

from mdskit.arrays import Array
from mdskit.compute.memory import require_memory
from mdskit.compute.threads import each, spans
from mdskit.errors import InputError
from mdskit.pairs.source import TILE_CELLS, Source
from mdskit.pairs.stored import Mapped
from mdskit.pairs.weights import inverse_of, smallest_positive
from mdskit.solvers.curve import Curve
from mdskit.solvers.disparities import Level, level_for
from mdskit.solvers.pair_list import PairList, list_pairs
from mdskit.solvers.passes import Passes

SHOWN_PAIRS = 20_000
Result = TypeVar("Result")


class Fitted(NamedTuple):
    """Some pairs, with what the map makes of them."""

    first: Array
    second: Array
    dissimilarity: Array
    weight: Array
    distance: Array
    disparity: Array

    def pick(self, which: Array | slice) -> "Fitted":
        return Fitted(*(column[which] for column in self))

    @property
    def misfit(self) -> Array:
        return self.weight * np.square(self.disparity - self.distance, dtype=float)

    def worst(self, count: int) -> "Fitted":
        misfit = self.misfit
        few: Iterable[int] = (
            np.argpartition(-misfit, min(count, len(misfit) - 1))[:count] if len(misfit) else []
        )
        return self.pick(np.array(sorted(few, key=lambda p: -misfit[p]), int))


def stacked(parts: Iterable[Fitted]) -> Fitted:
    return Fitted(*map(np.concatenate, zip(*parts, strict=True)))


def shares(misfits: Array) -> Array:
    """A perfect fit has no residuals to share, so each sample gets an equal part."""
    misfits = np.maximum(misfits, 0)
    return misfits / misfits.sum() if misfits.any() else np.full(len(misfits), 1 / len(misfits))


def map_distances(coords: Array, rows: Array | slice, columns: Array | slice) -> Array:
    from scipy.spatial.distance import cdist

    return cdist(coords[rows], coords[columns])


class Diagnosis(ABC):
    estimated = False
    source: Source
    """The dissimilarities that the map is judged against, where they form one source."""

    @property
    @abstractmethod
    def stress(self) -> float: ...

    @property
    @abstractmethod
    def point_stress(self) -> Array: ...

    @abstractmethod
    def over_pairs(self, task: Callable[[Fitted], Result]) -> list[Result]:
        """A task's results on all the pairs, a chunk at a time."""

    @abstractmethod
    def sample(self, most: int) -> Fitted:
        """All the pairs, or about `most` of them."""

    @abstractmethod
    def residuals(self) -> Array: ...

    @property
    def squared_distances(self) -> float:
        """Stress-1's denominator."""
        return float(sum(self.over_pairs(lambda part: part.weight @ part.distance**2)))

    @cached_property
    def linear_fit(self) -> float:
        """The squared correlation of distances and disparities."""
        pairs = self.sample(10 * SHOWN_PAIRS)
        size = pairs.distance.max() or 1
        both = pairs.distance / size, pairs.disparity / size
        (xx, xy), (_, yy) = np.cov(both, aweights=pairs.weight, ddof=0)
        return float(min(xy * xy / (xx * yy), 1)) if xx * yy > 1e-40 else float(self.stress < 1e-9)


class _Sums(NamedTuple):
    stress: float
    ratio: float
    """Of distances to dissimilarities."""
    misfits: Array
    squared_distances: float


@dataclass
class RatioDiagnosis(Diagnosis):
    """Exact, from one pass over the bands."""

    passes: Passes
    coords: Array

    def __post_init__(self) -> None:
        self.source = self.passes.source

    @cached_property
    def _sums(self) -> _Sums:
        scale = self.passes.scale
        rr, rt, tt, _ = self.passes.residual_sums(self.coords.T * scale)
        excess, size = rt.sum() / tt.sum(), np.sum(rr + 2 * rt + tt)
        misfits = np.maximum(rr - 2 * excess * rt + excess**2 * tt, 0)
        stress = float(np.sqrt(misfits.sum() / size))
        return _Sums(stress, float(1 + excess), misfits, float(size / 2 / scale**2))

    def at_best_size(self) -> "RatioDiagnosis":
        """For the map stretched to the least raw stress. It lets go of the passes' executor."""
        stress, ratio, misfits, size = self._sums
        stretch, passes = (1 - stress**2) / ratio, self.passes
        best = RatioDiagnosis(
            Passes(passes.source, passes.weights, passes.scale), self.coords * stretch
        )
        best._sums = _Sums(stress, ratio * stretch, misfits, size * stretch**2)
        return best

    @property
    def stress(self) -> float:
        return self._sums.stress

    @property
    def point_stress(self) -> Array:
        return shares(self._sums.misfits)

    @property
    def squared_distances(self) -> float:
        return self._sums.squared_distances

    def _fitted(self, first: Array, second: Array, values: Array, weights: Array | None) -> Fitted:
        distance = np.linalg.norm(self.coords[first] - self.coords[second], axis=1)
        weights = np.ones(len(values)) if weights is None else weights
        pairs = Fitted(first, second, values, weights, distance, self._sums.ratio * values)
        return pairs.pick((weights > 0) & ~np.isnan(values))

    def over_pairs(self, task: Callable[[Fitted], Result]) -> list[Result]:
        source, weights, ratio = self.passes.source, self.passes.weights, self._sums.ratio

        def visit(rows: slice) -> Result:
            left = slice(0, rows.stop)
            values = source.block(rows, left)
            weight = np.ones(values.shape) if weights is None else weights.block(rows, left)
            first, second = np.broadcast_arrays(*np.ogrid[rows, left])
            known = (second < first) & (weight > 0) & ~np.isnan(values)
            distance = map_distances(self.coords, rows, left)
            return task(Fitted(first, second, values, weight, distance, ratio * values).pick(known))

        return each(visit, spans(source.size, TILE_CELLS // source.size), "Comparing pairs")

    def sample(self, most: int) -> Fitted:
        source, weights = self.passes.source, self.passes.weights
        if source.size * (source.size - 1) // 2 - source.missing <= most:
            pairs = list_pairs(source, weights)
        else:
            pairs = random_pairs(source, weights, np.arange(source.size), most)
        return self._fitted(pairs.first, pairs.second, pairs.values, pairs.weights)

    def residuals(self) -> Array:
        return ratio_residuals(self.passes.source, self.passes.weights, self.coords)


def ratio_residuals(source: Source, weights: Source | None, coords: Array) -> Array:
    matrix, everyone = source.square(), slice(0, source.size)

    def subtract(rows: slice) -> None:
        matrix[rows] -= map_distances(coords, rows, everyone)
        if weights is not None:
            matrix[rows][weights.block(rows, everyone) == 0] = np.nan

    each(subtract, spans(source.size, TILE_CELLS // source.size))
    np.fill_diagonal(matrix, 0)
    return matrix


def random_pairs(source: Source, weights: Source | None, among: Array, count: int) -> PairList:
    """About `count` pairs, from small tiles between disjoint random sets of samples."""
    shuffled = np.random.default_rng(0).permutation(among)
    side = min(max(16, 2 * count // len(among), int(np.sqrt(count / 128))), len(among) // 2)
    tiles = max(1, min(count // side**2, len(among) // (2 * side)))
    rows, columns = np.sort(shuffled[: 2 * tiles * side].reshape(2, tiles, side))

    def read(of: Source) -> Array:
        return np.ravel(each(lambda k: of.block(rows[k], columns[k]), range(tiles))).astype(float)

    ends = np.broadcast_arrays(rows[:, :, None], columns[:, None, :])
    pairs = PairList(source.size, ends[0].ravel(), ends[1].ravel(), read(source))
    pairs.weights = None if weights is None else read(weights)
    pairs.drop_unknown()
    return pairs


class ListDiagnosis(Diagnosis):
    """From a list of pairs, at any level."""

    def __init__(
        self, pairs: PairList, level: Level, coords: Array, precision: type = np.float64
    ) -> None:
        self.pairs, self.is_ratio = pairs, level.is_ratio
        self._unit = float(np.abs(coords).max())
        self._distances = pairs.distances((coords.T[None] / self._unit).astype(precision))
        self._disparities = np.empty_like(self._distances)
        level.fit(self._distances, self._disparities)

    @cached_property
    def stress(self) -> float:
        misfit, size = self.pairs.sums(self._distances, self._disparities)
        return float(np.sqrt(misfit[0] / size[0]))

    @cached_property
    def point_stress(self) -> Array:
        def add(part: Fitted) -> Array:
            misfit, n = part.misfit, self.pairs.size
            return np.bincount(part.first, misfit, n) + np.bincount(part.second, misfit, n)

        return shares(np.sum(self.over_pairs(add), axis=0))

    def _fitted(self, which: Array | slice) -> Fitted:
        pairs, values = self.pairs, self.pairs.values[which]
        weights = np.ones(len(values)) if pairs.weights is None else pairs.weights[which]
        fitted = (
            self._unit * v[0, which].astype(float) for v in (self._distances, self._disparities)
        )
        return Fitted(pairs.first[which], pairs.second[which], values, weights, *fitted)

    def over_pairs(self, task: Callable[[Fitted], Result]) -> list[Result]:
        chunks = spans(len(self.pairs), max(TILE_CELLS, 4 * self.pairs.size))
        return each(lambda chunk: task(self._fitted(chunk)), chunks)

    def sample(self, most: int) -> Fitted:
        count = len(self.pairs)
        if count <= most:
            return self._fitted(slice(None))
        return self._fitted(np.sort(np.random.default_rng(0).choice(count, most, replace=False)))

    def residuals(self) -> Array:
        n = self.pairs.size
        require_memory(8 * n * n, f"The residuals of {n:,} samples", "Use shepard() instead.")
        matrix = np.full((n, n), np.nan)
        np.fill_diagonal(matrix, 0)

        def spread(part: Fitted) -> None:
            residual = (part.dissimilarity if self.is_ratio else part.disparity) - part.distance
            matrix[part.first, part.second] = matrix[part.second, part.first] = residual

        self.over_pairs(spread)
        return matrix

    def curve(self, factor: float = 1.0) -> Curve:
        """The fitted transform, with its disparities times `factor`."""
        curve = Curve.through(self.pairs.values, self._disparities[0])
        return Curve(curve.knots, curve.heights * self._unit * factor)


@dataclass
class SampledDiagnosis(Diagnosis):
    """Estimated on random pairs among the samples that were not `seen` by the fit."""

    source: Source
    coords: Array
    seen: Array | None = None
    level: str = "ratio"
    ties: str = "primary"
    sammon: bool = False
    estimated = True

    @cached_property
    def _unseen(self) -> Array:
        unseen = np.delete(np.arange(self.source.size), [] if self.seen is None else self.seen)
        return unseen if len(unseen) >= 32 else np.arange(self.source.size)

    @cached_property
    def _listed(self) -> ListDiagnosis:
        pairs = random_pairs(self.source, None, self._unseen, 500_000)
        if self.sammon:
            pairs.weights = inverse_of(pairs.values, smallest_positive(pairs.values))
        return ListDiagnosis(pairs, level_for(self.level, pairs, self.ties), self.coords)

    @property
    def stress(self) -> float:
        return self._listed.stress

    @property
    def squared_distances(self) -> float:
        return float(len(self.coords) ** 2 * self.coords.var(axis=0).sum())

    @cached_property
    def point_stress(self) -> Array:
        """Each sample against the same hundred others."""
        rng, curve = np.random.default_rng(0), self._listed.curve()
        others = np.sort(rng.choice(self._unseen, min(100, len(self._unseen)), replace=False))
        least = smallest_positive(self._listed.pairs.values)

        def misfit(rows: slice) -> Array:
            tile = self.source.block(rows, others)
            squares = np.square(curve(tile) - map_distances(self.coords, rows, others))
            return np.nansum(squares * inverse_of(tile, least) if self.sammon else squares, axis=1)

        return shares(
            np.concatenate(each(misfit, spans(self.source.size, 1024), "Measuring stress"))
        )

    def over_pairs(self, task: Callable[[Fitted], Result]) -> list[Result]:
        return self._listed.over_pairs(task)

    def sample(self, most: int) -> Fitted:
        return self._listed.sample(most)

    def residuals(self) -> Array:
        source = self.source
        if self.level != "ratio":
            source = Mapped(source, self._listed.curve())
        return ratio_residuals(source, None, self.coords)


class SavedDiagnosis(Diagnosis):
    """What a file keeps: the figures, but not the distances behind them."""

    stress: float = 0.0
    point_stress: Array = np.zeros(0)

    def __init__(self, stress: float, point_stress: Array, linear_fit: float, estimated: bool):
        self.stress, self.point_stress = stress, point_stress
        self.linear_fit, self.estimated = linear_fit, estimated

    def over_pairs(self, task: Callable[[Fitted], Result]) -> NoReturn:
        self.residuals()

    def sample(self, most: int) -> NoReturn:
        self.residuals()

    def residuals(self) -> NoReturn:
        raise InputError(
            "A saved map does not hold its distances, so it has no pairs to show. Fit it again."
        )
