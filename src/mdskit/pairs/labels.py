"""Sample ids: reading them from frames, naming them in messages, and joining by them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from mdskit.arrays import Array
from mdskit.errors import InputError, listing

Labels = list[str] | None
"""The samples' ids, or None where they only have positions."""


def as_labels(ids: Iterable[object], count: int | None = None, what: str = "id") -> list[str]:
    """Ids as text, each used once."""
    labels = [str(label) for label in ids]
    if count is not None and len(labels) != count:
        raise InputError(f"There are {len(labels):,} {what}s for {count:,} samples. Give one each.")
    if len(set(labels)) < len(labels):
        repeated = [label for label, uses in Counter(labels).items() if uses > 1]
        raise InputError(f"Repeated {what}: {listing(repeated)}. Make each {what} unique.")
    return labels


def index_labels(index: Any, what: str = "id") -> Labels:
    """The labels on one axis of a frame. pandas' default 0, 1, 2... are only positions."""
    if type(index).__name__ == "RangeIndex" and index.start == 0 and index.step == 1:
        return None
    return as_labels(index, what=what)


def ids_of(labels: Labels, count: int) -> list[str]:
    """Unlabelled samples are numbered from 1."""
    return [str(number) for number in range(1, count + 1)] if labels is None else labels


def labels_at(labels: Labels, samples: Iterable[int]) -> list[str]:
    return [str(i + 1) if labels is None else labels[i] for i in samples]


def named(labels: Labels, samples: Iterable[int], most: int = 5) -> str:
    """Some samples, quoted for a message."""
    return listing(labels_at(labels, samples), most)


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


def join(labels: Labels, count: int, others: Labels, other_count: int, where: str) -> Array:
    """Each sample's row in another input: by id if both have labels, otherwise by position."""
    if labels is not None and others is not None:
        return locate(labels, others, where)
    if other_count != count:
        raise InputError(
            f"There are {count:,} samples, but {other_count:,} in {where}. Without ids on both "
            "sides they are matched by position, so give one for each sample."
        )
    return np.arange(count)


def overlap(
    labels: Labels, count: int, others: Labels, other_count: int, least: int, where: str
) -> tuple[Array, Array]:
    """Like `join`, for maps that need share only some samples: those, and their rows there."""
    if labels is None or others is None:
        return np.arange(count), join(labels, count, others, other_count, where)
    position = {label: row for row, label in enumerate(others)}
    rows = np.array([position.get(label, -1) for label in labels])
    samples = np.flatnonzero(rows >= 0)
    if len(samples) < least:
        raise InputError(
            f"Only {len(samples)} of the samples are in {where}, too few to set an orientation. "
            f"Ids must match as written: {listing(labels, 3)} here, and {listing(others, 3)} there."
        )
    return samples, rows[samples]


def axis_names(dims: int) -> list[str]:
    return [f"MDS{axis + 1}" for axis in range(dims)]
