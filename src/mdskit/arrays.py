"""Names for the kinds of array that the layers pass around."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
Selection = slice | Array
"""Some samples: a slice with its start and stop given, or an array of their positions."""
