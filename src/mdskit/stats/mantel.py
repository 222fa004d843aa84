"""The Mantel test: do two sets of distances among the same samples go together?"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mdskit.arrays import Array
from mdskit.compute.jit import kernel
from mdskit.compute.list_kernels import spread_to_matrix
from mdskit.compute.memory import require_memory
from mdskit.compute.threads import checkpoint, spans, workers
from mdskit.errors import InputError, require_choice
from mdskit.pairs.distances import as_distances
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
    r: float
    p: float
    method: str
    alternative: str
    n: int
    permutations: int

    def __repr__(self) -> str:
        return (
            f"Mantel test of {self.n:,} samples: {self.method.title()} r = {self.r:.4g}, "
            f"{p_text(self.p, self.permutations)}, alternative {self.alternative!r}"
        )


def mantel(
    d1: Any,
    d2: Any,
    *,
    method: str = "pearson",
    alternative: str = "greater",
    strata: Any = None,
    permutations: int = 999,
    seed: int = 0,
    threads: int | None = None,
) -> Mantel:
    """Correlate the distances in `d1` with those among the same samples in `d2`.

    `method` is "pearson" or "spearman". `alternative` is "greater", as in vegan, "less" or
    "two-sided", as in scikit-bio.
    """
    require_choice("method", method, ("pearson", "spearman"))
    require_choice("alternative", alternative, _DIRECTIONS)
    with workers(threads):
        d1, d2 = as_distances(d1), as_distances(d2)
        n = len(d1)
        for d in (d1, d2):
            require_complete(d, "The Mantel test")
        rows = join(d1.given_ids, n, d2.given_ids, len(d2), "the second distances")
        blocks = None if strata is None else as_strata(strata, d1)
        if blocks is not None and not blocks.known.all():
            raise InputError("Some samples have no stratum. Give each one, or leave them out.")
        if n < 3:
            raise InputError(f"The Mantel test needs three or more samples, and there are {n}.")
        require_memory(36 * n**2, f"A Mantel test of {n:,} samples", "Use fewer samples.")
        first = _scores(d1.source, None, method, "first")
        second = _scores(d2.source, rows, method, "second")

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

        r = permuted(statistic, n, permutations, seed, None if blocks is None else blocks.values)
    p = float(p_values(_DIRECTIONS[alternative](r)))
    return Mantel(float(np.clip(r[0], -1, 1)), p, method, alternative, n, permutations)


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
