"""The Mantel test: do two sets of distances among the same samples go together?"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from mdskit.arrays import Array
from mdskit.compute.jit import kernel
from mdskit.compute.list_kernels import spread_to_matrix
from mdskit.compute.memory import require_memory
from mdskit.compute.threads import checkpoint, spans, workers
from mdskit.errors import InputError, require_choice
from mdskit.inputs import ColumnLike, DistancesLike
from mdskit.notebook import as_html
from mdskit.pairs.distances import Distances, as_distances
from mdskit.pairs.sources.source import Source
from mdskit.pairs.sources.stored import Square
from mdskit.samples.ids import join
from mdskit.solvers.pair_list import list_pairs
from mdskit.solvers.ranking import ranked
from mdskit.stats.design import as_strata, require_complete
from mdskit.stats.permute import p_text, p_values, permuted

_DIRECTIONS = {"greater": np.positive, "less": np.negative, "two-sided": np.abs}


@dataclass(frozen=True, repr=False)
class Mantel:
    """The result of `mantel`.

    Attributes
    ----------
    r, p : float
        The correlation, and its p-value.
    method, alternative, permutations
        As they were given.
    n : int
        How many samples were compared.
    left_out : int
        How many were in only one of the inputs.

    Examples
    --------
    >>> places = mk.distances([[0], [1], [3], [7], [8]])
    >>> traits = mk.distances([[0], [2], [5], [15], [16]])
    >>> mk.mantel(places, traits).n
    5
    """

    r: float
    p: float
    method: str
    alternative: str
    n: int
    permutations: int
    left_out: int

    def __repr__(self) -> str:
        return (
            f"Mantel test of {self.n:,} samples: {self.method.title()} r = {self.r:.4g}, "
            f"{p_text(self.p, self.permutations)}, alternative {self.alternative!r}"
            + f"; {self.left_out:,} left out for being in only one input"
            * (self.left_out > 0)
        )

    def _repr_html_(self) -> str:
        return as_html(repr(self))


def mantel(
    d1: DistancesLike,
    d2: DistancesLike,
    *,
    method: str = "pearson",
    alternative: str = "greater",
    strata: ColumnLike | None = None,
    permutations: int = 999,
    seed: int = 0,
    threads: int | None = None,
) -> Mantel:
    """Correlate two sets of distances among the same samples.

    Parameters
    ----------
    d1, d2 : Distances or matrix
        Dissimilarities, with no pair missing. Where both have ids they are joined by id, and
        one of them may have further samples, which are left out.
    method : {"pearson", "spearman"}, default "pearson"
        The kind of correlation.
    alternative : {"greater", "less", "two-sided"}, default "greater"
        The default is vegan's. scikit-bio's is "two-sided".
    strata : one value for each sample of `d1`, optional
        Blocks within which samples are permuted.
    permutations : int, default 999
        How many random orders give the p-value. 0 gives none.
    seed : int, default 0
        Seeds the permutations.
    threads : int, optional
        How many cores to use, by default all. It never changes the result.

    Returns
    -------
    Mantel

    Examples
    --------
    >>> places = mk.distances([[0], [1], [3], [7], [8]])
    >>> traits = mk.distances([[0], [2], [5], [15], [16]])
    >>> round(mk.mantel(places, traits).r, 2)
    0.99
    """
    require_choice("method", method, ("pearson", "spearman"))
    require_choice("alternative", alternative, _DIRECTIONS)
    with workers(threads):
        d1, d2 = as_distances(d1), as_distances(d2)
        for d in (d1, d2):
            d.source.require_unchanged()
            require_complete(d, "The Mantel test")
        in_first, in_second = _shared_samples(d1, d2)
        n = len(in_first)
        blocks = None if strata is None else as_strata(strata, d1).values[in_first]
        if blocks is not None and np.any(blocks < 0):
            raise InputError("Some samples have no stratum. Give each one, or leave them out.")
        if n < 3:
            raise InputError(f"The Mantel test needs three or more samples, and there are {n}.")
        require_memory(36 * n**2, f"A Mantel test of {n:,} samples", "Use fewer samples.")
        first = _scores(d1.source, None if n == len(d1) else in_first, method, "first")
        second = _scores(d2.source, in_second, method, "second")

        def statistic(orders: Array) -> Array:
            inverses = np.empty_like(orders)
            np.put_along_axis(inverses, orders, np.arange(n), axis=1)
            sums = np.zeros(len(orders))
            for band in spans(n, 256):
                checkpoint()
                _add_products(
                    first, second, band.start, band.stop, orders.view(np.uint32), inverses, sums
                )
            return sums

        r = permuted(statistic, n, permutations, seed, blocks)
    p = float(p_values(_DIRECTIONS[alternative](r)))
    left_out = abs(len(d1) - len(d2))
    return Mantel(float(np.clip(r[0], -1, 1)), p, method, alternative, n, permutations, left_out)


def _shared_samples(d1: Distances, d2: Distances) -> tuple[Array, Array]:
    """Their positions in each. One input must hold all the samples of the other.

    Any overlap would not do: ids from 0 against ids from 1 would pair the wrong samples.
    """
    if len(d1) <= len(d2):
        rows = join(d1.given_ids, len(d1), d2.given_ids, len(d2), "the second distances")
        return np.arange(len(d1)), rows
    rows = join(d2.given_ids, len(d2), d1.given_ids, len(d1), "the first distances")
    return rows, np.arange(len(d2))


def _scores(source: Source, samples: Array | None, method: str, which: str) -> Array:
    """A square matrix whose pairs, taken once each, have mean 0 and length 1."""
    matrix = source.square(samples)
    np.fill_diagonal(matrix, matrix[0, 1])
    if matrix.min() == matrix.max():
        raise InputError(f"The {which} distances are all equal, so they have no correlation.")
    if method == "spearman":
        pairs = list_pairs(Square(matrix))
        order, rising = ranked(pairs.values)
        runs = np.flatnonzero(np.r_[True, rising[1:] != rising[:-1], True])
        pairs.values[order] = np.repeat(runs[:-1] + runs[1:], np.diff(runs))  # twice the mean rank
        spread_to_matrix(pairs.first, pairs.second, pairs.values, matrix)
    matrix -= (matrix.sum() - matrix.trace()) / (matrix.size - len(matrix))
    np.fill_diagonal(matrix, 0)
    matrix *= np.sqrt(2) / np.linalg.norm(matrix)
    return matrix


@kernel
def _add_products(
    first: Array, second: Array, start: int, stop: int, orders: Array, inverses: Array, sums: Array
) -> None:
    # The row that is read at random stays in the cache for every order; the other is streamed.
    for sample in range(start, stop):
        scattered = second[sample]
        for k in range(len(orders)):
            i = inverses[k, sample]
            row, order = first[i], orders[k]
            total = 0.0
            for j in range(i):
                total += row[j] * scattered[order[j]]
            sums[k] += total
