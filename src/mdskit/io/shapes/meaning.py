"""From the values that a file states to `Distances`: similarities, and pairs that are left out."""

import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mdskit.arrays import Array
from mdskit.compute.memory import require_memory
from mdskit.errors import InputError, listing
from mdskit.io.formats import flag
from mdskit.pairs.distances import Distances
from mdskit.pairs.scan import survey
from mdskit.pairs.similarity import from_similarity
from mdskit.pairs.sources.stored import KnownPairs
from mdskit.samples.ids import GivenIds

_SIMILARITY_HEADING = re.compile(r"\b(similarity|identity|correlation|ani)\b", re.I)


@dataclass
class Matrix:
    """Values among samples as a file states them, and what its format says that they mean."""

    values: Any
    given_ids: GivenIds = None
    notes: list[str] = field(default_factory=list)
    tolerance: float = 0.0
    metadata: Any = None
    heading: str = ""
    """What the file calls the values."""
    top: float | None = None
    """The similarity of identical samples, if the format holds similarities."""
    two_way: bool = False
    """Whether the two directions of a pair are meant to differ."""
    far: str | None = None
    """The format's name, if it leaves out the pairs that are far apart."""


@dataclass(frozen=True)
class MatrixOptions:
    similarity: str | None = None
    top: float | None = None
    symmetrize: bool = False
    fill: float | str | None = None


def refuse_options(options: dict[str, Any], kind: str, other: str | None = None) -> None:
    """Raise if any of the options was given, since they do not apply to this `kind` of file."""
    otherwise = f", or if the file is a {other}, add {flag(other)}" if other else ""
    for name, value in options.items():
        if value is not None and value is not False:
            raise InputError(
                f"This is {kind}, so {name} (--{name}) does not apply. Leave it out{otherwise}."
            )


def distances_of(matrix: Matrix, options: MatrixOptions) -> Distances:
    rule = options.similarity or (None if matrix.top is None else "linear")
    checks: dict[str, Any] = {
        "ids": matrix.given_ids,
        "symmetrize": options.symmetrize or matrix.two_way,
        "tolerance": matrix.tolerance,
    }
    convert = 'Convert them with similarity="linear" (--similarity linear)'
    if rule is not None:
        require_memory(24 * matrix.values.size, "Converting similarities", "Save distances.")
        top = matrix.top if options.top is None else options.top
        result = from_similarity(matrix.values, rule=rule, top=top, **checks)
    elif options.top is not None:
        raise InputError(f"top (--top) is only for similarities. {convert}, or leave it out.")
    elif _SIMILARITY_HEADING.search(matrix.heading.replace("_", " ")):
        raise InputError(
            f"The values are headed {listing([matrix.heading])}, so they are not distances. "
            f"{convert}, or head them 'distance'."
        )
    else:
        result = Distances(matrix.values, **checks)
    result.notes[:0], result.metadata = matrix.notes, matrix.metadata
    return with_gaps_filled(result, options.fill, matrix.far)


def with_gaps_filled(result: Distances, fill: float | str | None, far: str | None) -> Distances:
    source, count = result.source, len(result) * (len(result) - 1) // 2
    if source.missing and fill is None and far:
        if source.missing == count:
            raise InputError("No pair has a value. Give a distance for them with fill (--fill).")
        fill = float(source.values.max()) if isinstance(source, KnownPairs) else survey(source)[1]
        result.notes.append(
            f"{far} gives no value for pairs that are far apart, so they get the largest known "
            'distance. fill (--fill) gives another value, or "none".'
        )
    elif source.missing and fill in (None, "none"):
        result.notes.append(f"Missing pairs: {source.missing:,} of {count:,}.")
    return Distances(result, fill=fill)


def printed_precision(values: Array) -> float:
    """One unit in the last digit that the largest values were printed with.

    It is 0 for values with too few digits to have been rounded, such as ratings.
    """
    flat = values.ravel()
    sample = np.r_[flat[:2000], flat[:: len(flat) // 2000 + 1], np.fmax.reduce(flat, initial=0)]
    sample = sample[(sample > 1e-290) & (sample < 1e290)]
    if not len(sample):
        return 0.0
    decades = 10 ** np.floor(np.log10(sample))
    for digits in range(1, 10):
        scaled = sample / decades * 10 ** (digits - 1)
        if np.allclose(scaled, np.round(scaled), rtol=1e-13, atol=0):
            unit = min(10 ** (np.ceil(np.log10(sample.max())) - digits), 1)
            return float(unit) if unit * (1000 if unit == 1 else 20) <= sample.max() else 0.0
    return 0.0
