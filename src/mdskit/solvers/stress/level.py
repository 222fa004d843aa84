"""What a level of measurement offers to a stress fit."""

from abc import ABC, abstractmethod

from mdskit.arrays import Array


class Level(ABC):
    is_ratio = False
    floor = 1e-28
    """The squared stress below which a fit counts as perfect."""

    @abstractmethod
    def fit(self, distances: Array, out: Array) -> None:
        """Write the (batch, pairs) disparities to `out`."""
