"""Eigenpairs of a symmetric operator, from products with blocks of vectors. Vectors are rows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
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
class Ritz:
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
    search = krylov(lambda block: sign * operator.times(block), start, max(100, 12 * width))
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


def krylov(times: Callable[[Array], Array], start: Array, room: int) -> Iterator[Ritz]:
    """Block Lanczos. When `room` vectors are used up, it restarts from the best half.

    It works in the precision of `start`.
    """
    width, n = start.shape
    basis, projected = np.empty((room, n), start.dtype), np.zeros((room, room))
    block, used = _orthonormal(start), 0
    while True:
        basis[used : used + width] = block
        used += width
        known = basis[:used]
        image = times(block).astype(start.dtype, copy=False)
        overlap = image @ known.T
        projected[used - width : used, :used] = overlap
        image -= overlap @ known
        values, mixes = np.linalg.eigh(projected[:used, :used])
        values, mixes = values[::-1], mixes.T[::-1]
        tails = mixes[:, -width:]
        residuals = np.sqrt(np.abs(np.sum(tails @ (image @ image.T) * tails, axis=1)))
        yield Ritz(values, mixes, residuals, known)
        # Twice, because a block that has run out of rank is scaled-up rounding noise.
        block = _orthonormal(image, least=1e-10)
        block = _orthonormal(block - (block @ known.T) @ known)
        if used + width > room:
            used = room // 2
            basis[:used] = mixes[:used] @ known
            projected[:used, :used] = np.diag(values[:used])


def _orthonormal(vectors: Array, least: float = 0.1) -> Array:
    """Products are many times quicker than QR, but lose the digits of the `least` eigenvalue."""
    values, mixes = np.linalg.eigh(vectors @ vectors.T)
    if values[0] > least * values[-1]:
        return (mixes / np.sqrt(values)).T @ vectors
    return np.ascontiguousarray(np.linalg.qr(vectors.T)[0].T)
