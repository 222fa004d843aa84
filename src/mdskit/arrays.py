"""Names for the types that the layers pass around."""

from typing import Any, TypeVar

from numpy.typing import NDArray

Result = TypeVar("Result")
Array = NDArray[Any]
Selection = slice | Array
"""Some samples: a slice with its start and stop given, or an array of their positions."""
