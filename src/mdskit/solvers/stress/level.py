"""What a level of measurement offers to a stress fit."""

from abc import ABC, abstractmethod

from mdskit.arrays import Array


class Level(ABC):
    is_ratio = False
    floor = 1e-28
    """The squared stress below which a fit counts as perfect."""
    rough_below = 0.0
    """The squared stress below which this level's minimum is not that of the exact one."""

    @abstractmethod
    def fit(self, distances: Array, out: Array) -> None:
        """Write the (batch, pairs) disparities to `out`."""

    @property
    def coarse(self) -> "Level":
        """A cheaper level that is close enough to descend on."""
        return self
