"""`MDS` and `smacof`, as in scikit-learn."""

from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.metrics import euclidean_distances
from sklearn.utils import check_array, check_random_state

from mdskit.arrays import Array
from mdskit.compute.threads import workers
from mdskit.errors import InputError, require_choice, require_count, warn
from mdskit.estimators.map_estimator import MapEstimator, threads_for
from mdskit.fitting.job import EXACT_UP_TO, LANDMARKS
from mdskit.methods.classical import is_classical_map
from mdskit.methods.metric import metric
from mdskit.methods.nonmetric import nonmetric
from mdskit.pairs.distances import Distances
from mdskit.results.map import Map
from mdskit.solvers.stress.search import default_starts

_EPS = 1e-6
_NEARLY_ZERO = 1e-6


class MDS(MapEstimator):
    """Metric or non-metric scaling with scikit-learn's parameters and attributes.

    It also has a `transform`, and takes NaN in a precomputed matrix as a missing pair.
    """

    _takes_gaps = True

    def __init__(
        self,
        n_components: int = 2,
        *,
        metric_mds: bool = True,
        n_init: int = 1,
        init: str = "classical_mds",
        max_iter: int = 300,
        verbose: int = 0,
        eps: float = _EPS,
        n_jobs: int | None = None,
        random_state: Any = None,
        dissimilarity: str | None = None,
        metric: Any = "euclidean",
        metric_params: dict[str, Any] | None = None,
        normalized_stress: bool | str = "auto",
        landmarks: int | str | None = "auto",
    ) -> None:
        self.n_components = n_components
        self.metric_mds = metric_mds
        self.n_init = n_init
        self.init = init
        self.max_iter = max_iter
        self.verbose = verbose
        self.eps = eps
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.dissimilarity = dissimilarity
        self.metric = metric
        self.metric_params = metric_params
        self.normalized_stress = normalized_stress
        self.landmarks = landmarks

    @property
    def _distance(self) -> Any:
        return self.dissimilarity or ("euclidean" if _is_bool(self.metric) else self.metric)

    def fit(self, X: Any, y: Any = None, init: Any = None) -> Self:
        require_choice("init", self.init, ("classical_mds", "random"))
        require_choice("dissimilarity", self.dissimilarity, (None, "euclidean", "precomputed"))
        if self.dissimilarity and not _is_bool(self.metric) and self.metric != "euclidean":
            raise InputError("You provided both `dissimilarity` and `metric`. Use only `metric`.")
        is_metric = self.metric if _is_bool(self.metric) else self.metric_mds
        if not _is_bool(is_metric):
            raise InputError(f"metric_mds must be True or False, not {is_metric!r}.")
        if not _is_bool(self.normalized_stress):
            require_choice("normalized_stress, if not a bool,", self.normalized_stress, ["auto"])
        with workers(threads_for(self.n_jobs), bool(self.verbose)):
            d = self._dissimilarities(self._validated(X, fitting=True), is_metric)
            fitted = (metric if is_metric else nonmetric)(d, **self._options(d, is_metric, init))
        # scikit-learn sizes the disparities rather than the distances.
        self._size = 1.0 if is_metric else float(np.sqrt(1 - fitted.stress**2))
        self._keep(fitted, fitted.coords * self._size, X)
        normalized = not is_metric if self.normalized_stress == "auto" else self.normalized_stress
        self.stress_, self.n_iter_ = self._stress(fitted, bool(normalized)), max(fitted.n_iter, 1)
        return self

    def _dissimilarities(self, X: Any, is_metric: bool) -> Distances:
        if self._distance == "precomputed":
            return self._distances(X if is_metric else _zeros_as_missing(X))
        if X.shape[0] == X.shape[1]:
            warn(
                "The provided input is a square matrix, and its rows are taken as features. "
                "For distances, set metric='precomputed'.",
                UserWarning,
            )
        return self._distances(X)

    def _options(self, d: Distances, is_metric: bool, init: Any) -> dict[str, Any]:
        dims, starts = self.n_components, require_count("n_init", self.n_init)
        if init is not None:
            init = check_array(init)
            dims = init.shape[1]
            if starts != 1:
                warn(f"Explicit initial positions passed: n_init={starts} is ignored.", UserWarning)
            starts = 2  # an annealed start runs beside it
            if len(init) == len(d) and is_classical_map(d, init):
                init, starts = None, 1  # the same as asking for "classical_mds"
        size = LANDMARKS if self.landmarks == "auto" and len(d) > EXACT_UP_TO else len(d)
        more = init is not None or starts > default_starts(size, is_metric)
        return {
            "dims": dims,
            "init": init,
            "starts": starts if more else None,
            "max_iter": self.max_iter,
            "tol": None if self.eps == _EPS else self.eps,
            "landmarks": self.landmarks,
            "seed": _seed(self.random_state) if self.init == "random" else 0,
        } | ({} if is_metric else {"ties": "secondary"})

    def _stress(self, fitted: Map, normalized: bool) -> float:
        """scikit-learn compares distances with targets that are not rescaled to them."""
        size = fitted._diagnosis.squared_distances * self._size**2
        raw = size * fitted.stress**2 / (1 - fitted.stress**2)
        if fitted.method == "metric" and fitted.stress < _NEARLY_ZERO and len(fitted) <= 1000:
            # Only rounding is left, so round as a script that checks the figure will.
            residuals = euclidean_distances(self.embedding_) - self.dissimilarity_matrix_
            raw = np.nansum(residuals**2) / 2
        return float(np.sqrt(raw / size) if normalized else raw)

    def fit_transform(self, X: Any, y: Any = None, init: Any = None) -> Array:
        return self.fit(X, init=init).embedding_

    def transform(self, X: Any) -> Array:
        return self._placed(X) * self._size

    @property
    def dissimilarity_matrix_(self) -> Array:
        return self._input_matrix()


def smacof(
    dissimilarities: Any,
    *,
    metric: bool = True,
    n_components: int = 2,
    init: Any = None,
    n_init: int = 1,
    n_jobs: int | None = None,
    max_iter: int = 300,
    verbose: int = 0,
    eps: float = _EPS,
    random_state: Any = None,
    return_n_iter: bool = False,
    normalized_stress: bool | str = "auto",
) -> tuple[Any, ...]:
    """The embedding and its stress, and the number of iterations if asked for."""
    model = MDS(
        n_components,
        metric="precomputed",
        metric_mds=metric,
        init="random",
        n_init=n_init,
        n_jobs=n_jobs,
        max_iter=max_iter,
        verbose=verbose,
        eps=eps,
        random_state=random_state,
        normalized_stress=normalized_stress,
    ).fit(dissimilarities, init=init)
    return (model.embedding_, model.stress_, model.n_iter_)[: 3 if return_n_iter else 2]


def _is_bool(value: object) -> bool:
    return isinstance(value, bool | np.bool_)


def _seed(random_state: Any) -> int:
    if random_state is None or isinstance(random_state, Integral):
        return int(random_state or 0)
    return int(check_random_state(random_state).randint(2**31))


def _zeros_as_missing(matrix: Array) -> Array:
    """What scikit-learn documents for non-metric fits."""
    if matrix.shape != matrix.T.shape or matrix.size - np.count_nonzero(matrix) <= len(matrix):
        return matrix
    return np.where((matrix == 0) & (matrix.T == 0), np.nan, matrix)
