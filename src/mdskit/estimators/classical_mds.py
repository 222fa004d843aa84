"""`ClassicalMDS`, as in scikit-learn."""

from typing import Any, Self

from mdskit.arrays import Array
from mdskit.compute.threads import workers
from mdskit.estimators.map_estimator import MapEstimator
from mdskit.methods.classical import classical


class ClassicalMDS(MapEstimator):
    """Classical scaling with scikit-learn's parameters and attributes, and a `transform`."""

    def __init__(
        self,
        n_components: int = 2,
        *,
        metric: Any = "euclidean",
        metric_params: dict[str, Any] | None = None,
        landmarks: int | str | None = "auto",
    ) -> None:
        self.n_components = n_components
        self.metric = metric
        self.metric_params = metric_params
        self.landmarks = landmarks

    def fit(self, X: Any, y: Any = None) -> Self:
        with workers(progress=False):  # one pool for the check and the fit
            d = self._distances(self._validated(X, fitting=True))
            fitted = classical(d, dims=self.n_components, landmarks=self.landmarks)
        self.eigenvalues_ = fitted.eigenvalues
        return self._keep(fitted, fitted.coords, X)

    def fit_transform(self, X: Any, y: Any = None) -> Array:
        return self.fit(X).embedding_

    def transform(self, X: Any) -> Array:
        return self._placed(X)

    @property
    def dissimilarity_matrix_(self) -> Array:
        return self._input_matrix()
