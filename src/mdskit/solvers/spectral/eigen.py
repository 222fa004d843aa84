"""Eigenpairs of a symmetric operator, from products with blocks of vectors. Vectors are rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Protocol

import numpy as np

from mdskit.arrays import Array
from mdskit.compute.band_kernels import VECTORS
from mdskit.compute.progress import progress_bar
from mdskit.solvers import tuning


class Operator(Protocol):
    size: int

    def times(self, vectors: Array) -> Array: ...

    def dense(self) -> Array: ...

    def head_start(self, vectors: Array) -> Array:
        """Random vectors, moved towards the leading ones if that is cheap."""


@dataclass
class Eigenpairs:
    values: Array
    vectors: Array
    steps: int = 0
    converged: bool = True


@dataclass
class _Ritz:
    """The best eigenpairs within a Krylov space, largest first."""

    values: Array
    mixes: Array
    residuals: Array
    basis: Array


def leading_eigenpairs(
    operator: Operator,
    count: int,
    rng: np.random.Generator,
    *,
    tolerance: float = 4e-7,
    most_steps: int = 1000,
    sign: int = 1,
    near: Array | None = None,
    spare: int = 0,
) -> Eigenpairs:
    """The algebraically largest eigenpairs, or with `sign=-1` the smallest.

    `tolerance` bounds each residual over its gap to the other eigenvalues, and so each vector's
    error. The eigenvalues are good to about its square. The search may start `near` some vectors.
    The next `spare` pairs come too, as far as they have got.
    """
    n, count = operator.size, min(operator.size, count)
    given = count + spare
    width = -given // VECTORS * -VECTORS
    if n <= max(tuning.DENSE_EIGEN_UP_TO, 40 * width):
        values, vectors = np.linalg.eigh(sign * operator.dense())
        return Eigenpairs(sign * values[::-1][:given], vectors.T[::-1][:given])
    start = operator.head_start(rng.standard_normal((width, n)))
    if near is not None:
        start[: len(near)] = near
    search = _krylov(operator, start, sign, max(100, 12 * width))
    with progress_bar("Finding the axes", 1) as report:
        for step, ritz in enumerate(search, 1):
            error = np.max(ritz.residuals[:count] / _gaps(ritz.values)[:count])
            if (step > 1 and error <= tolerance) or step == most_steps:
                break
            report(max(np.log(max(error, tolerance)) / np.log(tolerance), step / most_steps))
    vectors = ritz.mixes[:given] @ ritz.basis
    return Eigenpairs(sign * ritz.values[:given], vectors, step, bool(error <= tolerance))


def _gaps(values: Array) -> Array:
    """Each value's distance to its neighbours. Ties get a floor: any basis serves for them.

    A value is tied by its own size, however far below the largest, down to that one's rounding.
    """
    steps, sizes = np.r_[np.inf, -np.diff(values), np.inf], np.abs(values)
    floor = np.maximum(1e-4 * sizes, 1e-8 * sizes.max()) + np.finfo(float).tiny
    return np.maximum(np.minimum(steps[:-1], steps[1:]), floor)


def _krylov(operator: Operator, start: Array, sign: int, room: int) -> Iterator[_Ritz]:
    """Block Lanczos. When `room` vectors are used up, it restarts from the best half."""
    width, n = start.shape
    basis, projected = np.empty((room, n)), np.zeros((room, room))
    block, used = _orthonormal(start), 0
    while True:
        basis[used : used + width] = block
        used += width
        known = basis[:used]
        image = sign * operator.times(block)
        overlap = image @ known.T
        projected[used - width : used, :used] = overlap
        image -= overlap @ known
        values, mixes = np.linalg.eigh(projected[:used, :used])
        values, mixes = values[::-1], mixes.T[::-1]
        tails = mixes[:, -width:]
        residuals = np.sqrt(np.abs(np.sum(tails @ (image @ image.T) * tails, axis=1)))
        yield _Ritz(values, mixes, residuals, known)
        # Twice, because a block that has run out of rank is scaled-up rounding noise.
        block = _orthonormal(image)
        block = _orthonormal(block - (block @ known.T) @ known)
        if used + width > room:
            used = room // 2
            basis[:used] = mixes[:used] @ known
            projected[:used, :used] = np.diag(values[:used])


def _orthonormal(vectors: Array) -> Array:
    return np.ascontiguousarray(np.linalg.qr(vectors.T)[0].T)


def estimated_negative_sum(operator: Operator, trace: float, rng: np.random.Generator) -> float:
    """The size of the negative eigenvalues' sum, by stochastic block Lanczos quadrature.

    A Ritz value that has converged is one eigenvalue, and counts once. That takes the large ones,
    which would cause most of the variance, out of the random estimate.
    """
    n, width, most_steps = operator.size, 16, 60
    probes = rng.choice([-1.0, 1.0], (width, n))
    estimates: list[float] = []
    with progress_bar("Estimating the share explained", most_steps) as report:
        for ritz in islice(_krylov(operator, probes, 1, width * most_steps), most_steps):
            shares = n / width * np.sum(ritz.mixes[:, :width] ** 2, axis=1)
            random = ritz.residuals >= 0.01 * np.abs(ritz.values)
            parts = np.where(random, shares, 1) * ritz.values
            # The known trace shows how the probes erred, and the negative side takes its share.
            noise = parts * ritz.values * random
            blame = noise[ritz.values < 0].sum() / (noise.sum() or 1)
            estimates.append(max(blame * (parts.sum() - trace) - parts[parts < 0].sum(), 0))
            if len(estimates) > 5 and np.ptp(estimates[-5:]) < 0.003 * (trace + estimates[-1]):
                break
            report(len(estimates))
    return estimates[-1]
