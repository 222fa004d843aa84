"""The known pairs as flat arrays: for sparse data, and for levels that must sort the pairs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mdskit.arrays import Array
from mdskit.compute import list_kernels
from mdskit.compute.band_kernels import fused_axes
from mdskit.compute.memory import require_memory
from mdskit.compute.threads import each, spans
from mdskit.pairs.source import Source
from mdskit.pairs.stored import KnownPairs, Square, is_sparse_share

_BYTES_PER_PAIR = 40


@dataclass
class PairList:
    """Pairs with a known dissimilarity and a positive weight."""

    size: int
    first: Array
    second: Array
    values: Array
    weights: Array | None = None

    def __post_init__(self) -> None:
        self.first = self.first.astype(index_type(self.size), copy=False)
        self.second = self.second.astype(index_type(self.size), copy=False)

    def __len__(self) -> int:
        return len(self.values)

    def reorder(self, order: Array) -> None:
        """Keep the pairs that `order` picks. One array at a time, to spare memory."""
        for name in ("values", "first", "second", "weights"):
            if (old := getattr(self, name)) is not None:
                setattr(self, name, _taken(old, order))
        vars(self).pop("chunks", None)

    def drop_unknown(self) -> None:
        known = ~np.isnan(self.values) & (True if self.weights is None else self.weights > 0)
        if not known.all():
            self.reorder(np.flatnonzero(known))

    def sort(self) -> None:
        """By dissimilarity.

        Sorting plain integers is several times faster than argsort. So each pair's place replaces
        the last bits of its value, and the few pairs that this misplaces are mended afterwards.
        """
        places = (1 << len(self).bit_length()) - 1
        keys = self.values.view(np.int64) & (~places & np.iinfo(np.int64).max)
        for chunk in self.chunks:
            keys[chunk] |= np.arange(chunk.start, chunk.stop)
        keys.sort()
        self.reorder(np.bitwise_and(keys, places, out=keys))
        falls = np.flatnonzero(self.values[1:] < self.values[:-1])
        if len(falls):
            bits = np.abs(self.values, out=self.values).view(np.int64)
            heads = np.unique(bits[falls] & ~places)
            starts, stops = bits.searchsorted(heads), bits.searchsorted(heads + places + 1)
            sizes = stops - starts
            mixed = np.arange(sizes.sum()) + np.repeat(stops - sizes.cumsum(), sizes)
            order = mixed[np.argsort(self.values[mixed])]
            for column in (self.values, self.first, self.second, self.weights):
                if column is not None:
                    column[mixed] = column[order]

    @cached_property
    def chunks(self) -> list[slice]:
        """Each chunk gets a gradient of its own, so there are few where samples are many."""
        count = min(len(self) // max(200_000, 4 * self.size), 32) // 2 * 2
        return spans(len(self), -(-len(self) // max(count, 1)))

    def distances(self, maps: Array, out: Array | None = None) -> Array:
        """(batch, pairs) distances in maps laid out as (batch, dims, n)."""
        found = np.empty((len(maps), len(self)), maps.dtype) if out is None else out
        maps, fused = np.ascontiguousarray(maps), fused_axes(maps.shape[1])

        def measure(chunk: slice) -> None:
            list_kernels.pair_distances(
                self.first, self.second, chunk.start, chunk.stop, maps, found, fused
            )

        each(measure, self.chunks)
        return found

    def sums(self, distances: Array, disparities: Array) -> Array:
        """Each map's weighted sums of squared residuals and of squared distances."""

        def add(chunk: slice) -> Array:
            return list_kernels.pair_sums(
                self.weights, chunk.start, chunk.stop, distances, disparities
            )

        return np.sum(each(add, self.chunks), axis=0)

    def pulls(self, maps: Array, distances: Array, disparities: Array, shrink: Array) -> Array:
        """Half the gradient of sum w (shrink d^2 - 2 d disparity), with the disparities held."""
        pairs, fused = (self.first, self.second, self.weights), fused_axes(maps.shape[1])

        def add(chunk: slice) -> Array:
            return list_kernels.pair_pulls(
                *pairs, chunk.start, chunk.stop, maps, distances, disparities, shrink, fused
            )

        return np.sum(each(add, self.chunks), axis=0, dtype=float)

    def sample_weights(self) -> Array:
        """Each sample's total weight."""
        if self.weights is None and len(self) == self.size * (self.size - 1) // 2:
            return np.full(self.size, self.size - 1.0)

        def add(c: slice) -> Array:
            weights = None if self.weights is None else self.weights[c]
            first, second = (
                np.bincount(e[c], weights, self.size) for e in (self.first, self.second)
            )
            return first + second

        return np.sum(each(add, self.chunks), axis=0, dtype=float)

    @property
    def is_sparse(self) -> bool:
        return is_sparse_share(len(self), self.size)

    def as_source(self, values: Array) -> Source:
        """Other values for the same pairs, as a source that is stored in the leaner way."""
        if self.is_sparse:
            ends = np.maximum(self.first, self.second), np.minimum(self.first, self.second)
            return KnownPairs(self.size, *ends, values.astype(float))
        matrix = np.full((self.size, self.size), np.nan, np.float32)
        np.fill_diagonal(matrix, 0)

        def spread(c: slice) -> None:
            list_kernels.spread_to_matrix(self.first[c], self.second[c], values[c], matrix)

        each(spread, self.chunks)
        return Square(matrix, self.size * (self.size - 1) // 2 - len(self))


def index_type(size: int) -> type:
    return np.uint16 if size <= 2**16 else np.uint32


def _taken(values: Array, order: Array) -> Array:
    taken = np.empty(len(order), values.dtype)
    each(lambda c: np.take(values, order[c], out=taken[c], mode="clip"), spans(len(order), 2**18))
    return taken


def list_pairs(source: Source, weights: Source | None = None) -> PairList:
    listed = source if isinstance(source, KnownPairs) else weights
    if isinstance(listed, KnownPairs):
        ends = listed.first, listed.second
        pairs = PairList(
            source.size, *ends, source.at(*ends), None if weights is None else weights.at(*ends)
        )
    else:
        pairs = _list_bands(source, weights)
    if weights is not None:
        pairs.drop_unknown()
    return pairs


def _list_bands(source: Source, weights: Source | None) -> PairList:
    n = source.size
    require_memory(
        _BYTES_PER_PAIR * (n * (n - 1) // 2 - source.missing),
        f"An exact fit of {n:,} samples at this level",
        "Use landmarks='auto' (--landmarks auto).",
    )
    samples: Array = np.arange(n, dtype=index_type(n))

    def list_band(rows: slice) -> list[Array]:
        tile = source.band(rows)[:, : rows.stop]
        known = samples[: rows.stop] < samples[rows, None]
        if source.missing:
            known &= ~np.isnan(tile)
        columns = [
            np.repeat(samples[rows], np.count_nonzero(known, axis=1)),
            np.broadcast_to(samples[: rows.stop], known.shape)[known],
            tile[known].astype(float, copy=False),
        ]
        if weights is not None:
            columns.append(weights.band(rows)[:, : rows.stop][known].astype(float, copy=False))
        return columns

    bands = each(list_band, spans(n, max(64, 2**18 // n)), "Listing the pairs")
    return PairList(n, *(np.concatenate(column) for column in zip(*bands, strict=True)))


def random_pairs(source: Source, weights: Source | None, among: Array, count: int) -> PairList:
    """About `count` pairs, from small tiles between disjoint random sets of samples."""
    shuffled = np.random.default_rng(0).permutation(among)
    side = min(max(16, 2 * count // len(among), int(np.sqrt(count / 128))), len(among) // 2)
    tiles = max(1, min(count // side**2, len(among) // (2 * side)))
    rows, columns = np.sort(shuffled[: 2 * tiles * side].reshape(2, tiles, side))

    def read(of: Source) -> Array:
        return np.ravel(each(lambda k: of.block(rows[k], columns[k]), range(tiles))).astype(float)

    ends = np.broadcast_arrays(rows[:, :, None], columns[:, None, :])
    pairs = PairList(source.size, ends[0].ravel(), ends[1].ravel(), read(source))
    pairs.weights = None if weights is None else read(weights)
    pairs.drop_unknown()
    return pairs
