"""The multivariate normal fitted by maximum likelihood, and its ellipses."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import chdtri, fdtri

from mdskit.arrays import Array
from mdskit.errors import InputError, require_choice, require_count
from mdskit.samples.containers import real_array
from mdskit.samples.points import as_points
from mdskit.stats.linear_algebra import centred

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False)
class Ellipse:
    """The points x with (x - center)' cov^-1 (x - center) <= radius^2, in any dimension."""

    center: Array
    cov: Array
    radius: float

    @property
    def area(self) -> float:
        """Its length in one dimension, and its volume in three or more."""
        half = len(self.center) / 2
        ball = math.pi**half / math.gamma(half + 1)
        return float(ball * np.prod(self.radius * np.linalg.cholesky(self.cov).diagonal()))

    def contains(self, x: Any) -> Array:
        return _mahalanobis(x, self.center, self.cov) <= self.radius

    def outline(self, points: int = 101) -> Array:
        """A closed curve around a 2-D ellipse, or the two ends of a 1-D one."""
        if len(self.center) > 2:
            raise InputError("Only 1 or 2 dimensions have an outline. Fit two of the axes.")
        angles = np.linspace(0, 2 * np.pi, require_count("points", points, 4))
        unit = np.c_[np.cos(angles), np.sin(angles)] if len(self.center) == 2 else np.c_[[-1, 1]]
        return self.center + self.radius * unit @ np.linalg.cholesky(self.cov).T


@dataclass(frozen=True, eq=False, repr=False)
class Gaussian:
    """`cov` has divisor n. Methods take one point, or points in rows."""

    mean: Array
    cov: Array
    points: Array

    @cached_property
    def distribution(self) -> Any:
        """The frozen `scipy.stats.multivariate_normal`."""
        from scipy.stats import Covariance, multivariate_normal

        # Given a plain matrix, SciPy takes axes in very different units for a singular one.
        factor = Covariance.from_cholesky(np.linalg.cholesky(self.cov))
        return multivariate_normal(self.mean, factor)

    def pdf(self, x: Any) -> Array:
        return np.exp(self.logpdf(x))

    def logpdf(self, x: Any) -> Array:
        x = _locations(x, len(self.mean))
        return np.reshape(self.distribution.logpdf(x), x.shape[:-1])[()]

    def mahalanobis(self, x: Any) -> Array:
        """Distance from the mean in standard deviations, not squared."""
        return _mahalanobis(x, self.mean, self.cov)

    def sample(self, count: int, seed: int = 0) -> Array:
        rng = np.random.default_rng(require_count("seed", seed, 0))
        drawn = self.distribution.rvs(require_count("count", count), random_state=rng)
        return np.reshape(drawn, (count, len(self.mean)))

    def ellipse(self, level: float = 0.95, kind: str = "density") -> Ellipse:
        """The region that holds `level` of the fitted "density".

        "data" is the same with the unbiased covariance (divisor n - 1), as vegan draws it.
        "mean" is the confidence region for the mean, from Hotelling's T2.
        """
        require_choice("kind", kind, ("density", "data", "mean"))
        require_coverage(level)
        n, dims = self.points.shape
        if kind == "mean":
            t2 = dims * (n - 1) / (n - dims) * fdtri(dims, n - dims, level)
            return Ellipse(self.mean, self.cov / (n - 1), math.sqrt(t2))
        cov = self.cov if kind == "density" else self.cov * n / (n - 1)
        return Ellipse(self.mean, cov, math.sqrt(chdtri(dims, 1 - level)))

    def plot(self, kind: str = "contour", ax: Axes | None = None) -> Axes:
        """The density: a curve in 1-D, and in 2-D "contour" lines or a "surface"."""
        from mdskit.plots.density import plot_density

        return plot_density(self, kind, ax)

    def __repr__(self) -> str:
        mean, cov = (
            np.array2string(a, precision=4, prefix="cov:  ") for a in (self.mean, self.cov)
        )
        return f"Gaussian fitted to {len(self.points):,} points\nmean: {mean}\ncov:  {cov}"


def gaussian(points: Any) -> Gaussian:
    """Fit a normal distribution to a map, or to points in rows. A vector is points on a line."""
    points, _ = as_points(points)
    n, dims = points.shape
    if n <= dims:
        raise InputError(
            f"A {dims}-D Gaussian needs at least {dims + 1} points, and there are {n}. "
            "Give more points, one in each row, or fewer axes."
        )
    mean, offsets = points.mean(axis=0), centred(points)
    cov = offsets.T @ offsets / n
    spreads = np.sqrt(cov.diagonal())
    if np.any(spreads <= 1e-15 * abs(mean)) or (
        np.linalg.eigvalsh(cov / spreads / spreads[:, None])[0] < 1e-12
    ):
        shape = {1: "all coincide", 2: "lie on one line"}.get(dims, "lie in a flat subspace")
        raise InputError(
            f"The points {shape}, so they have no {dims}-D density. "
            "Drop any axis that is constant or follows from the others."
        )
    return Gaussian(mean, cov, points)


def require_coverage(level: object) -> None:
    if not isinstance(level, Real) or not 0 < float(level) < 1:
        raise InputError(f"An ellipse's level lies between 0 and 1, such as 0.95, not {level!r}.")


def _locations(x: Any, dims: int) -> Array:
    """Points along the last axis. On a line, bare numbers are points."""
    x = np.asarray(real_array(getattr(x, "coords", x)), float)
    if dims == 1 and (x.ndim < 2 or x.shape[-1] != 1):
        return x[..., None]
    if x.shape[-1:] != (dims,):
        raise InputError(f"Each point needs {dims} coordinates, and these have shape {x.shape}.")
    return x


def _mahalanobis(x: Any, mean: Array, cov: Array) -> Array:
    whitened = (_locations(x, len(mean)) - mean) @ np.linalg.inv(np.linalg.cholesky(cov)).T
    return np.linalg.norm(whitened, axis=-1)
