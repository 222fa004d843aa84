"""Evidence against the way a table was read. It stops the reading, and names the remedy."""

import re
from collections.abc import Iterator

import numpy as np

from mdskit.arrays import Array
from mdskit.errors import InputError, listing
from mdskit.io.formats import flag, option
from mdskit.io.read_options import ReadOptions
from mdskit.io.shapes import names
from mdskit.io.shapes.found import FeatureTable
from mdskit.io.shapes.orientation import require_samples_as_rows
from mdskit.pairs.faults import MISSING_CODES
from mdskit.pairs.measures.catalog import is_for_counts, usual_name
from mdskit.samples.containers import is_sparse
from mdskit.samples.ids import named

Doubts = Iterator[tuple[int, str]]
"""Positions of columns, each with what is odd about it."""

_GLANCE = 2**18
"""About how many cells are looked at."""
_DATES = {
    (1970, 2040): "looks like years",
    (40179, 51136): "looks like a spreadsheet's dates",  # 2010 to 2040
    (19700101, 20400101): "looks like dates",
}
_WRITTEN_VECTOR = re.compile(r"\[\s*(-?\d[\d.e+-]*,?\s+|-?\d[\d.e+-]*,){3}")
_PAIR_JOINTS = ("~", "_vs_", " vs ", " vs. ", "-vs-", "|", ":", " - ", "-", "/", "_")


def require_sound_table(found: FeatureTable, options: ReadOptions) -> None:
    distance = options.peek("distance")
    if found.counts and distance is None:
        raise InputError(
            "A table of OTU counts or abundances has no default distance. Try "
            f"{option('distance', 'braycurtis')}, or jaccard for presence and absence."
        )
    _require_no_written_vectors(found)
    if found.is_stored or is_sparse(found.table.values) or not found.table.values.size:
        return
    counts = is_for_counts(distance) or options.peek("rarefy") is not None
    mixed = isinstance(distance, str) and usual_name(distance) == "gower"
    if options.format is None:
        _require_no_pairs(found.table.given_ids or [])
    community = counts or (distance is None and _look_like_abundances(_glance(found.table.values)))
    if not found.is_oriented:
        require_samples_as_rows(found, community)
    _require_only_data(found, options, counts, community, mixed)
    if counts or distance is None:
        _require_no_blanks(found, counts)


def _look_like_abundances(values: Array) -> bool:
    """Amounts with many zeros, that run higher than ratings or yes and no."""
    amounts = values[:, values.min(axis=0) >= 0]
    if amounts.shape[1] < max(4, 0.7 * values.shape[1]):
        return False
    patchy = (amounts.min(axis=0) == 0) & (amounts.max(axis=0) > 10)
    return bool(np.mean(amounts == 0) >= 0.25 and patchy.sum() >= max(2, 0.1 * len(patchy)))


def _require_no_written_vectors(found: FeatureTable) -> None:
    """pandas writes an embedding to CSV as text. The few numbers beside it are not the data."""
    text = found.table.text
    for name, first in text.iloc[0].items() if text is not None and len(text) else ():
        if _WRITTEN_VECTOR.match(str(first)):
            raise InputError(
                f"Column {listing([name])} holds vectors written as text. Save the table as "
                "Parquet with them as lists, or give each of their values a column. If they are "
                f"not the data, use {option('exclude', [name])}."
            )


def _require_no_pairs(ids: list[str]) -> None:
    """Ids such as a~b that name nearly every pair of some samples, once."""
    for joint in _PAIR_JOINTS if len(ids) > 5 else ():
        if all(id.count(joint) == 1 for id in ids):
            pairs = {frozenset(id.split(joint)) for id in ids}
            samples = frozenset().union(*pairs)
            distinct = len(pairs) == len(ids) and all(len(pair) == 2 for pair in pairs)
            if distinct and len(pairs) > 0.45 * len(samples) * (len(samples) - 1):
                raise InputError(
                    f"Each id names a pair of samples ({listing(ids, 2)}). Split that column in "
                    f"two, so that the file is a list of pairs; or else use {flag('table')}."
                )


def _require_only_data(
    found: FeatureTable, options: ReadOptions, counts: bool, community: bool, mixed: bool
) -> None:
    table, doubts = found.table, dict[str, str]()
    ids = table.given_ids or []
    features = table.feature_names or found.roles.get("features", [])  # by number, with no header
    by_feature, by_sample = _glance(table.values), _glance(table.values.T)
    odd_features = [*_sums(by_feature, features), *_unassigned(features)]
    odd_features += _unlike_the_rest(features) if found.samples == "rows" else ()
    odd_features += [(features.index(name), "follows a gap") for name in found.past_gap]
    if not mixed:
        odd_features += [*_named_as_metadata(features, community), *_dates(by_feature)]
        odd_features += _numberings(table.values) if found.samples == "rows" else ()
    odd_samples = [*_sums(by_sample, ids)]
    if counts:
        is_across = found.samples == "columns"
        (odd_samples if is_across else odd_features).extend(
            _not_counts(by_sample if is_across else by_feature)
        )
    if community and found.samples == "rows":
        doubted = {k for k, _ in odd_features}.difference(options.named("include", features))
        odd_features += _among_metadata(doubted, len(features))
    for labels, odd in ((features, odd_features), (ids, odd_samples)):
        vouched = set(options.named("include", labels))
        for k, reason in sorted(odd) if labels else ():
            if k not in vouched:
                doubts.setdefault(labels[k], reason)
    if doubts:
        reasons = "; ".join(f"{listing([name])} {why}" for name, why in list(doubts.items())[:8])
        more = f"; and {len(doubts) - 8:,} more" * (len(doubts) > 8)
        every = [*(options.peek("exclude") or ()), *list(doubts)[:50]]
        raise InputError(
            f"Not all of this seems to be data: {reasons}{more}. Set such columns or rows aside "
            f"with {option('exclude', every)}, or name those that are data in {option('include')}."
        )
    _require_no_codes(by_feature, features, set(options.named("include", features)))


def _glance(values: Array) -> Array:
    """Every column, in some rows that are spread over all."""
    rows = max(_GLANCE // values.shape[1], 8)
    return np.nan_to_num(values[:: -(-len(values) // rows)], posinf=0, neginf=0)


def _sums(values: Array, labels: list[str]) -> Doubts:
    """Totals that do not add up, as after a filter, and sums that have another name."""
    count = len(labels)
    for k in range(count) if count < 2000 else (0, *range(count - 5, count)):
        if names.TOTAL.fullmatch(labels[k]):
            yield k, "is named as a total"
    k, totals = int(values.sum(axis=0).argmax()), values.sum(axis=1)
    # Sparse counts often agree by chance, unless there is something to add up.
    telling = np.sum(np.count_nonzero(values, axis=1) > 2) >= 3
    if telling and np.allclose(2 * values[:, k], totals, rtol=1e-3, atol=0):
        yield k, "is the sum of the others"


def _unassigned(features: list[str]) -> Doubts:
    for k, name in enumerate(features):
        if names.UNASSIGNED_READS.fullmatch(name):
            yield k, "counts reads that fit no feature"


def _unlike_the_rest(features: list[str]) -> Doubts:
    if names.share(names.TAXON, features) > 0.6:
        odd = [k for k, name in enumerate(features) if not names.TAXON.fullmatch(name)]
        odd = [k for k in odd if not re.match(r"(?i)other|un[a-z]+|.*;|.*__", features[k])]
        if len(odd) <= 30:  # more are taxa named in another way
            yield from ((k, "is not named like the taxa") for k in odd)


def _named_as_metadata(features: list[str], counts: bool) -> Doubts:
    patterns = [names.DESIGN, names.ENVIRONMENT] if counts else [names.DESIGN]
    odd = [k for k, name in enumerate(features) if any(kind.fullmatch(name) for kind in patterns)]
    if 2 * len(odd) < len(features):  # or they are words in documents, or simply the data
        yield from ((k, "is named like metadata") for k in odd)


def _among_metadata(doubted: set[int], count: int) -> Doubts:
    """Metadata stand together, before or after the species, and not all have telling names."""
    for side in (range(count // 2), range(count - 1, count // 2, -1)):
        depths = [depth for depth, k in enumerate(side) if k in doubted]
        dense = [depth for seen, depth in enumerate(depths, 1) if seen > 2 and 2 * seen > depth]
        block = side[: max(dense, default=0)]
        yield from ((k, "stands among such columns") for k in block if k not in doubted)


def _dates(values: Array) -> Doubts:
    lows, highs = values.min(axis=0), values.max(axis=0)
    whole = np.all(values == np.round(values), axis=0)
    for (first, last), reason in _DATES.items():
        odd = whole & (lows >= first) & (highs <= last) & (highs - lows < (last - first) / 2)
        if len(values) > 4 and odd.mean() < 0.5:
            yield from ((int(k), reason) for k in np.flatnonzero(odd))


def _numberings(values: Array) -> Doubts:
    """Columns that count up from 0 or 1: the rows' numbers, or those of sorted groups."""
    count, width = values.shape
    if count < 10 or width < 3:
        return
    measured = np.mean(np.any(values[:50] != np.round(values[:50]), axis=0)) > 0.5
    for k in np.flatnonzero(np.isin(values[0], (0, 1)) & (values[-1] > values[0])):
        steps = np.diff(values[:, k])
        if np.all(steps == 1):
            yield int(k), "numbers the rows"
        elif measured and np.isin(steps, (0, 1)).all():  # a rare species could do so by chance
            sizes = np.unique(values[:, k], return_counts=True)[1]
            if sizes.min() >= 3 and (len(sizes) > 2 or k in (0, width - 1)):
                yield int(k), "numbers groups of rows"


def _not_counts(values: Array) -> Doubts:
    """A few columns of measurements, among many of counts or of proportions."""
    fractional = np.mean(values != np.round(values), axis=0)
    tests = (
        ("has negative values", values.min(axis=0) < 0, values.min(axis=0) >= 0),
        ("does not hold counts", (fractional > 0.5) & values.all(axis=0), fractional == 0),
        (
            "does not hold proportions",
            values.min(axis=0) > 1,
            (values.max(axis=0) <= 1) & (fractional > 0),
        ),
    )
    present = values.any(axis=0)  # a column of zeros is no sign that the others hold counts
    for reason, odd, usual in tests:
        if usual[present].sum() >= 0.7 * present.sum():
            yield from (
                (int(k), reason)
                for k in np.flatnonzero(odd & ~np.isin(values.min(axis=0), MISSING_CODES))
            )


def _require_no_codes(values: Array, features: list[str], vouched: set[int]) -> None:
    """A code such as -999, where no other value is negative."""
    lows = values.min(axis=0)
    for k in np.flatnonzero(np.isin(lows, MISSING_CODES[1:])) if features else ():
        if k not in vouched and np.all((values[:, k] >= 0) | (values[:, k] == lows[k])):
            raise InputError(
                f"{lows[k]:g} in {listing([features[k]])} seems to mark a missing value. Say so "
                f"with {option('missing_values', [f'{lows[k]:g}'])}; or, if it is a measurement, "
                f"use {option('include', [features[k]])}."
            )


def _require_no_blanks(found: FeatureTable, counts: bool) -> None:
    """Under a distance for counts, or where nothing is 0, blanks are likely to be absences."""
    values = found.table.values
    if not np.isnan(values.min()):
        return
    blank = np.isnan(values)
    known = values[~blank]
    if counts or (np.all(known > 0) and np.all(known == np.round(known)) and blank.mean() > 0.05):
        unknown = f" If they are unknown, use {option('distance', 'gower')}." * (not counts)
        raise InputError(
            f"{blank.sum():,} cells have no value, in samples "
            f"{named(found.table.given_ids, np.flatnonzero(blank.any(axis=1)), 3)}. If blanks are "
            f"absences, give {option('fill', 0)}.{unknown}"
        )
