"""Sample ids: reading them from frames, naming them in messages, and joining by them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from mdskit.arrays import Array
from mdskit.errors import InputError, listing

GivenIds = list[str] | None
"""The samples' ids, or None where they only have positions."""


def as_ids(ids: Iterable[object], count: int | None = None, what: str = "id") -> list[str]:
    """Ids as text, each used once."""
    given_ids = [str(label) for label in ids]
    if count is not None and len(given_ids) != count:
        raise InputError(
            f"There are {len(given_ids):,} {what}s for {count:,} samples. Give one each."
        )
    if len(set(given_ids)) < len(given_ids):
        repeated = [label for label, uses in Counter(given_ids).items() if uses > 1]
        raise InputError(f"Repeated {what}: {listing(repeated)}. Make each {what} unique.")
    return given_ids


def index_ids(index: Any, what: str = "id") -> GivenIds:
    """The labels on one axis of a frame. pandas' default 0, 1, 2... are only positions."""
    if type(index).__name__ == "RangeIndex" and index.start == 0 and index.step == 1:
        return None
    return as_ids(index, what=what)


def ids_of(given_ids: GivenIds, count: int) -> list[str]:
    """Unlabelled samples are numbered from 1."""
    return [str(number) for number in range(1, count + 1)] if given_ids is None else given_ids


def ids_at(given_ids: GivenIds, samples: Iterable[int]) -> list[str]:
    return [str(i + 1) if given_ids is None else given_ids[i] for i in samples]


def named(given_ids: GivenIds, samples: Iterable[int], most: int = 5) -> str:
    """Some samples, quoted for a message."""
    return listing(ids_at(given_ids, samples), most)


def locate(wanted: Sequence[str], available: Sequence[str], where: str) -> Array:
    """The position in `available` of each wanted id. `where` names `available` in the error."""
    position = {label: i for i, label in enumerate(available)}
    absent = [label for label in wanted if label not in position]
    if absent:
        raise InputError(
            f"Not found in {where}: {listing(absent)}. Ids must match as written, and "
            f"those there are {listing(available, 3)}."
        )
    return np.array([position[label] for label in wanted], dtype=np.intp)


def join(given_ids: GivenIds, count: int, others: GivenIds, other_count: int, where: str) -> Array:
    """Each sample's row in another input: by id if both have labels, otherwise by position."""
    if given_ids is not None and others is not None:
        return locate(given_ids, others, where)
    if other_count != count:
        raise InputError(
            f"There are {count:,} samples, but {other_count:,} in {where}. Without ids on both "
            "sides they are matched by position, so give one for each sample."
        )
    return np.arange(count)


def overlap(
    given_ids: GivenIds, count: int, others: GivenIds, other_count: int, least: int, where: str
) -> tuple[Array, Array]:
    """Like `join`, for maps that need share only some samples: those, and their rows there."""
    if given_ids is None or others is None:
        return np.arange(count), join(given_ids, count, others, other_count, where)
    position = {label: row for row, label in enumerate(others)}
    rows = np.array([position.get(label, -1) for label in given_ids])
    samples = np.flatnonzero(rows >= 0)
    if len(samples) < least:
        raise InputError(
            f"Only {len(samples)} of the samples are in {where}, too few to set an orientation. "
            f"Ids must match as written: {listing(given_ids, 3)} here, "
            f"and {listing(others, 3)} there."
        )
    return samples, rows[samples]


def axis_names(dims: int) -> list[str]:
    return [f"MDS{axis + 1}" for axis in range(dims)]
