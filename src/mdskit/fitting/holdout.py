"""Stress on pairs that a fit did not see, and the number of dimensions that it favours."""

import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from mdskit.arrays import Array
from mdskit.compute.threads import each, workers
from mdskit.errors import InputError, MDSWarning, listing
from mdskit.fitting.job import generator
from mdskit.pairs.distances import Distances, as_distances
from mdskit.pairs.sources.source import Source
from mdskit.pairs.sources.stored import KnownPairs, subset
from mdskit.pairs.weights import sammon_power, weights_for
from mdskit.results.map import Map
from mdskit.solvers.pair_list import PairList, list_pairs
from mdskit.solvers.stress.disparities import level_for

FOLDS = 5
MOST_SAMPLES = 400
"""Of complete data, a random set of so many samples stands for all."""
MOST_DIMS = 10
_LEAST_GAIN, _LEAST_SHARE = 0.002, 0.02
"""A further dimension must take this much off the held-out stress, and this share of it."""
_STARTS = 4
_PASSED_ON = ("level", "ties", "max_iter", "tol", "correction")
_HINDRANCES = ("robust", "fixed", "axes_from", "sample_weights")


@contextmanager
def unwarned() -> Iterator[None]:
    """For fits made along the way, whose doubts are not about the user's map."""
    with warnings.catch_warnings(action="ignore", category=MDSWarning):
        yield


def hindrances_in(options: Mapping[str, Any]) -> list[str]:
    """Those of a fit's options, or a map's settings, that a fit to other data cannot take over."""
    given = [name for name in _HINDRANCES if options.get(name) is not None]
    given = [name for name in given if options[name] is not False]
    return given + ["geometry"] * (options.get("geometry") == "sphere")


class Holdout:
    """The same folds, for any number of dimensions. `options` are those of `method`."""

    def __init__(
        self, method: Callable[..., Map], d: Distances, folds: int, options: Mapping[str, Any]
    ) -> None:
        if hindrances := hindrances_in(options):
            raise InputError(
                f"Held-out stress does not go with {listing(hindrances)}. Choose dims yourself."
            )
        self._method, self._folds = method, folds
        self._options = {name: options[name] for name in _PASSED_ON if name in options}
        self._options["seed"] = options.get("seed", 0)
        self._rng, self._source = generator(self._options["seed"]), d.source
        named = sammon_power(given := options.get("weights"))
        weights = None if named else weights_for(d, given)
        if len(d) > MOST_SAMPLES and _is_dense(d.source) and _is_dense(weights):
            samples = np.sort(self._rng.choice(len(d), MOST_SAMPLES, replace=False))
            self._source, weights = subset(d.source, samples), weights and subset(weights, samples)
        self._pairs = list_pairs(self._source, weights)
        self._takes_gaps = method.__name__ != "classical"
        if self._takes_gaps:
            self._fold = self._folds_of_pairs()
            self._options["starts"] = _STARTS
            self._options["weights"] = given if named else weights and Distances.over(weights, None)
        else:
            self._folds = max(min(folds, self._source.size // 2), 1)
            self._fold = self._rng.permutation(self._source.size) % self._folds

    def stress(self, dims: int) -> float:
        """Stress-1 of each pair's distance in the map that lacked it. NaN if none can be spared."""
        distances = np.full(len(self._pairs), np.nan)
        predict = self._without_pairs if self._takes_gaps else self._without_samples

        def run(fold: int) -> None:
            held, coords = predict(fold, dims)
            ends = coords[self._pairs.first[held]], coords[self._pairs.second[held]]
            distances[held] = np.linalg.norm(ends[0] - ends[1], axis=1)

        if self._folds > 1:
            with workers(), unwarned():
                run(0)  # here, since the method may have imports to make
                each(run, range(1, self._folds))
        return self._pooled(distances)

    def _folds_of_pairs(self) -> Array:
        """A random spanning tree is in every fit, so that none of them falls into pieces."""
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import minimum_spanning_tree

        pairs, order = self._pairs, self._rng.permutation(len(self._pairs))
        ends = pairs.first.astype(np.int32), pairs.second.astype(np.int32)
        tree = minimum_spanning_tree(coo_array((order + 1.0, ends), shape=(pairs.size,) * 2))
        return np.where(np.isin(order, tree.data - 1), -1, order % self._folds)

    def _without_pairs(self, fold: int, dims: int) -> tuple[Array, Array]:
        pairs, held = self._pairs, self._fold == fold
        first, second = (ends[~held].astype(np.intp) for ends in (pairs.first, pairs.second))
        seen = Distances.over(KnownPairs(pairs.size, first, second, pairs.values[~held]), None)
        return held, self._method(seen, dims=dims, landmarks=None, **self._options).coords

    def _without_samples(self, fold: int, dims: int) -> tuple[Array, Array]:
        """Classical scaling needs every pair. Samples placed on it do not use their own pairs."""
        out = self._fold == fold
        inside, outside = np.flatnonzero(~out), np.flatnonzero(out)
        coords, seen = np.full((len(out), dims), np.nan), subset(self._source, inside)
        if seen.matrix.any():
            fitted = self._method(Distances.over(seen, None), dims=dims, **self._options)
            coords[out] = fitted.transform(self._source.block(outside, inside))
        return out[self._pairs.first] & out[self._pairs.second], coords

    def _pooled(self, distances: Array) -> float:
        pairs, held = self._pairs, ~np.isnan(distances)
        if np.count_nonzero(held) < 3 or not distances[held].any():
            return np.nan
        weights = None if pairs.weights is None else pairs.weights[held]
        some = PairList(
            pairs.size, pairs.first[held], pairs.second[held], pairs.values[held], weights
        )
        usual = "ordinal" if self._method.__name__ == "nonmetric" else "ratio"
        ties = self._options.get("ties", "primary")
        level = level_for(self._options.get("level", usual), some, ties)
        found = distances[held][None] / distances[held].max()
        level.fit(found, disparities := np.empty_like(found))
        misfit, size = some.sums(found, disparities)
        return float(np.sqrt(misfit[0] / size[0]))


def _is_dense(source: Source | None) -> bool:
    return source is None or source.missing < source.size**2 / 4


def is_worthwhile(before: float, after: float) -> bool:
    return before - after > max(_LEAST_GAIN, _LEAST_SHARE * before)


def with_best_dims(
    method: Callable[..., Map],
    arguments: Mapping[str, Any],
    held_out: Callable[[Distances, int, Mapping[str, Any]], Holdout] | None = None,
) -> Map:
    """The fit for `dims="auto"`. `arguments` are all of the method's, by name."""
    options = dict(arguments)
    if (word := options.pop("dims")) != "auto":
        raise InputError(f'dims must be a whole number of at least 1, or "auto", not {word!r}.')
    if options.get("init") is not None:
        raise InputError('init has its own number of dimensions, so it cannot go with "auto".')
    with workers(options.get("threads"), options.get("progress")):
        d = as_distances(options.pop("d"))
        if len(d) < 8:
            raise InputError(f'dims="auto" needs 8 samples or more, not {len(d)}. Give a number.')
        holdout = (held_out or partial(Holdout, method))(d, FOLDS, options)
        stresses, dims = [holdout.stress(1)], 1
        if np.isnan(stresses[0]):
            raise InputError('dims="auto" has no pairs to spare for holding out. Give a number.')
        while dims < MOST_DIMS:
            stresses.append(holdout.stress(dims + 1))
            if not is_worthwhile(*stresses[-2:]):
                break
            dims += 1
        fitted = method(d, dims=dims, **options)
    listed = ", ".join(f"{k}-D {stress:.3f}" for k, stress in enumerate(stresses, 1))
    note = f"The number of dimensions was chosen by the stress on held-out pairs: {listed}."
    note += f" It was still falling at {MOST_DIMS}, the most that are tried." * (dims == MOST_DIMS)
    return replace(fitted, notes=[*fitted.notes, note])
