"""`Isomap`, as in scikit-learn."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse
from sklearn.preprocessing import KernelCenterer
from sklearn.utils.validation import check_non_negative

from mdskit.arrays import Array, Selection
from mdskit.errors import InputError, require_choice, require_count
from mdskit.estimators.map_estimator import MapEstimator, threads_for
from mdskit.fitting.job import job_for
from mdskit.methods.isomap import isomap, isomap_of_graph
from mdskit.pairs.distances import Distances
from mdskit.pairs.sources.source import Source, on_diagonal
from mdskit.pairs.sources.stored import Square
from mdskit.results.map import Map
from mdskit.results.transform import dense_with_gaps
from mdskit.solvers.graph.components import components
from mdskit.solvers.graph.neighbors import neighbor_graph


class Isomap(MapEstimator):
    """Isomap with scikit-learn's parameters and attributes.

    `eigen_solver`, `tol`, `max_iter`, `path_method` and `neighbors_algorithm` choose among exact
    algorithms there. They are accepted, and change nothing.
    """

    _takes_sparse = True

    def __init__(
        self,
        *,
        n_neighbors: int | None = 5,
        radius: float | None = None,
        n_components: int = 2,
        eigen_solver: str = "auto",
        tol: float = 0,
        max_iter: int | None = None,
        path_method: str = "auto",
        neighbors_algorithm: str = "auto",
        n_jobs: int | None = None,
        metric: Any = "minkowski",
        p: float = 2,
        metric_params: dict[str, Any] | None = None,
        landmarks: int | str | None = "auto",
    ) -> None:
        self.n_neighbors = n_neighbors
        self.radius = radius
        self.n_components = n_components
        self.eigen_solver = eigen_solver
        self.tol = tol
        self.max_iter = max_iter
        self.path_method = path_method
        self.neighbors_algorithm = neighbors_algorithm
        self.n_jobs = n_jobs
        self.metric = metric
        self.p = p
        self.metric_params = metric_params
        self.landmarks = landmarks

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def fit(self, X: Any, y: Any = None) -> Self:
        require_choice("eigen_solver", self.eigen_solver, ("auto", "arpack", "dense"))
        require_choice("path_method", self.path_method, ("auto", "FW", "D"))
        if self.n_neighbors is not None and self.radius is not None:
            raise InputError(
                "Both n_neighbors and radius are provided. For a radius, set n_neighbors=None."
            )
        if self.radius is None:
            require_count("n_neighbors", self.n_neighbors)
        given, X = X, self._validated(X, fitting=True)
        self._fit_X = X
        if self.metric == "precomputed":
            check_non_negative(X, "Isomap")
            if X.shape[0] != X.shape[1]:
                raise InputError(f"A precomputed matrix must be square, not of shape {X.shape}.")
        fitted = (
            self._of_graph(X) if self.metric == "precomputed" and issparse(X) else self._of_all(X)
        )
        return self._keep(fitted, _like(X, fitted.coords), given)

    def _of_all(self, X: Any) -> Map:
        if self.metric == "precomputed":  # each row finds its own neighbours, so halves may differ
            d = Distances.over(Square(X, clear_diagonal=bool(X.diagonal().any())), None)
        else:
            d = self._distances(X, **({"p": self.p} if self.metric == "minkowski" else {}))
        return isomap(
            d,
            dims=self.n_components,
            neighbors=self.n_neighbors,
            radius=self.radius,
            landmarks=self.landmarks,
            threads=threads_for(self.n_jobs),
            progress=False,
        )

    def _of_graph(self, X: Any) -> Map:
        graph = neighbor_graph(_StoredRows(X), self.n_neighbors, self.radius)
        if count := components(graph.size, graph.first, graph.second).max():
            raise RuntimeError(
                f"The number of connected components of the neighbors graph is {count + 1}, and a "
                "sparse graph has no distances to join them by. Give more neighbours."
            )
        d = Distances.over(graph, None)
        with job_for(d, self.n_components, 0, threads_for(self.n_jobs), False) as job:
            job.settings.update(
                neighbors=self.n_neighbors,
                radius=self.radius and min(self.radius, 1e300),
                landmarks=None,
            )
            return isomap_of_graph(job, graph)

    def fit_transform(self, X: Any, y: Any = None) -> Array:
        return self.fit(X).embedding_

    def transform(self, X: Any) -> Array:
        return _like(X, self._placed(X))

    @property
    def dist_matrix_(self) -> Array:
        return self._lazy(
            "geodesics", lambda: _like(self._fit_X, self.map_._diagnosis.source.square())
        )

    @property
    def nbrs_(self) -> Any:
        from sklearn.neighbors import NearestNeighbors

        names = "n_neighbors", "radius", "metric", "p", "metric_params", "n_jobs"
        options = {name: getattr(self, name) for name in names}
        search = NearestNeighbors(algorithm=self.neighbors_algorithm, **options)
        return self._lazy("neighbors", lambda: search.fit(self._fit_X))

    @property
    def kernel_pca_(self) -> Any:
        from sklearn.decomposition import KernelPCA

        pca = KernelPCA(self.n_components, kernel="precomputed", eigen_solver=self.eigen_solver)
        return self._lazy("pca", lambda: pca.fit(-0.5 * self.dist_matrix_**2))

    def reconstruction_error(self) -> float:
        """The Frobenius norm of what the axes leave of the double-centred geodesics, over n."""
        centred = KernelCenterer().fit_transform(-0.5 * self.dist_matrix_**2)
        left = np.vdot(centred, centred) - np.sum(np.square(np.asarray(self.map_.eigenvalues)))
        return float(np.sqrt(max(left, 0)) / len(centred))


@dataclass(eq=False)
class _StoredRows(Source):
    """A sparse graph of neighbours, in which a row need not be its column."""

    graph: Any

    def __post_init__(self) -> None:
        self.size = self.graph.shape[0]

    def block(self, rows: Selection, columns: Selection) -> Array:
        tile = dense_with_gaps(self.graph[rows][:, columns])
        tile[on_diagonal(rows, columns)] = 0
        return tile


def _like(X: Any, values: Array) -> Array:
    kinds = set(X.dtypes) if hasattr(X, "columns") else {getattr(X, "dtype", None)}
    return values.astype(np.float32) if kinds == {np.dtype(np.float32)} else values
