"""Parsing cells in batches, keeping their numbers and only the text that may be a label.

So a large matrix costs little more than its numbers.
"""

import operator
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mdskit.arrays import Array
from mdskit.compute.memory import require_memory
from mdskit.compute.threads import each
from mdskit.errors import InputError

Row = tuple[int, str]
"""A line number, and the line's cells joined by `JOINT`."""
JOINT = "\0"

# Kinds of cell. COMMA is a number written with a comma, and ABSENT is past the end of a line.
NUMBER, COMMA, WORD, MISSING, EMPTY, ABSENT = range(6)

ID_HEADING = re.compile(
    r"(?i)^#?\s*((.*[ _.-])?(id|name|label)|(sample|site|plot|station|subject|person|participant|"
    r"respondent|patient|individual|specimen|object|item|case|row|index|z?otu|asv|feature|gene|"
    r"taxon|quadrat|location|stimulus|obs)(id|name)?|iid|unnamed: 0)s?$"
)
BATCH = 2**20
_LABEL_COLUMNS = 4
_MISSING = ["na", "nan", "-nan", "n/a", "#n/a", "<na>", "null", "none", "-", "\u2013", "\u2014"]
_NUMBER = r"^[+-]?((\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?|(?i:inf|infinity))$"


@dataclass(frozen=True)
class Cells:
    """Rows of cells, flattened in reading order, and the `texts` of those at `text_places`."""

    lines: Array
    widths: Array
    numbers: Array
    kinds: Array
    text_places: Array
    texts: Any

    def label_columns(self) -> Array:
        """The columns whose heading, or whose words, suggest that a number there is a label."""
        starts = np.cumsum(self.widths) - self.widths
        column = self.text_places - starts[np.searchsorted(starts, self.text_places, "right") - 1]
        headed = np.asarray(pc.match_substring_regex(self.texts, ID_HEADING.pattern))
        words = np.bincount(column[self.kinds[self.text_places] == WORD])
        return np.unique(np.r_[:_LABEL_COLUMNS, column[headed], np.flatnonzero(words > 1)])


def parse(rows: Iterable[Row], all_text: bool) -> Cells:
    """`all_text` keeps every number as written too, as is always done near the header."""
    numbers, kinds = bytearray(), bytearray()  # these grow in place, unlike arrays
    small_parts = []
    for part in _parsed_batches(_batches(rows), all_text):
        small_parts.append((part.lines, part.widths, part.text_places + len(kinds), part.texts))
        numbers += part.numbers.data
        kinds += part.kinds.data
        require_memory(1.3 * len(numbers), "Reading this file", "Save it as .npy instead.")
    pa.default_memory_pool().release_unused()
    *arrays, texts = zip(*small_parts, strict=True)
    lines, widths, places = map(np.concatenate, arrays)
    # Room for the last row to be read as wide as the widest.
    numbers += bytes(8 * widths.max())
    kinds += bytes(int(widths.max()))
    flat = np.frombuffer(numbers), np.frombuffer(kinds, np.uint8)
    return Cells(lines, widths, *flat, places, pa.concat_arrays(texts))


def _batches(rows: Iterable[Row]) -> Iterator[tuple[list[int], list[str]]]:
    lines, batch, size = [], [], 0
    for line, row in rows:
        lines.append(line)
        batch.append(row)
        size += len(row) + 1
        if size > BATCH:
            yield lines, batch
            lines, batch, size = [], [], 0
    if batch:
        yield lines, batch


def _parsed_batches(batches: Iterator[Any], all_text: bool) -> Iterator[Cells]:
    opening = next(batches, None)
    if opening is None:
        raise InputError("The file is empty.")
    yield (first := _parse_batch(None, opening))
    group = list(islice(batches, 1))
    label_columns = first.label_columns() if group and not all_text else None
    while group:  # one thread reads the next group while the others parse this one
        jobs: list[Any] = [partial(list, islice(batches, 4))]
        jobs += [partial(_parse_batch, label_columns, batch) for batch in group]
        group, *parts = each(operator.call, jobs)
        yield from parts


def _parse_batch(label_columns: Array | None, batch: tuple[list[int], list[str]]) -> Cells:
    lines, rows = batch
    split = pc.split_pattern(pa.array(rows, pa.large_string()), JOINT)
    cells, offsets = split.flatten(), split.offsets.to_numpy().astype(np.int64)
    starts, widths = offsets[:-1], np.diff(offsets)
    # Each row's first cell goes apart, so that the rest often need only a cast.
    rest = np.ones(len(cells), bool)
    rest[starts] = False
    mask = pa.py_buffer(np.packbits(rest, bitorder="little"))
    masked = pa.Array.from_buffers(cells.type, len(cells), [mask, *cells.buffers()[1:]])
    numbers, kinds = _classify(masked)
    numbers[starts], kinds[starts] = _classify(cells.take(starts))
    if label_columns is None:
        places = np.arange(len(cells))
    else:
        keep = (kinds == WORD) | (kinds == MISSING)
        keep[(starts[:, None] + label_columns)[label_columns < widths[:, None]]] = True
        places = np.flatnonzero(keep)
    texts = pc.utf8_trim_whitespace(cells.take(places))
    return Cells(np.array(lines), widths, numbers, kinds, places, texts)


def _classify(cells: Any) -> tuple[Array, Array]:
    """Each cell's number and kind."""
    try:
        cells[:64].cast(pa.float64())  # a cast that fails is slow, so fail on a few
        numbers = cells.cast(pa.float64()).to_numpy(zero_copy_only=False, writable=True)
        return numbers, np.isnan(numbers) * np.uint8(MISSING)
    except pa.ArrowInvalid:
        distinct = pc.utf8_trim_whitespace(cells.fill_null("")).dictionary_encode()
    cells = distinct.dictionary
    numeric = pc.match_substring_regex(cells, _NUMBER)
    plain = pc.replace_substring(pc.if_else(numeric, cells, "nan"), ",", ".")
    tests = {
        EMPTY: pc.equal(cells, ""),
        MISSING: pc.is_in(pc.ascii_lower(cells), pa.array(_MISSING)),
        WORD: pc.invert(numeric),
        COMMA: pc.match_substring(cells, ","),
    }
    kinds = np.select([np.asarray(test) for test in tests.values()], list(tests), NUMBER)
    which = distinct.indices.to_numpy()
    return plain.cast(pa.float64()).to_numpy()[which], kinds.astype(np.uint8)[which]
