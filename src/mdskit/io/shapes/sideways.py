"""Evidence that a table's samples are its columns, where nothing settled which they are."""

from mdskit.errors import InputError, listing
from mdskit.io.formats import option
from mdskit.io.shapes import names
from mdskit.io.shapes.found import FeatureTable


def require_samples_as_rows(found: FeatureTable, community: bool) -> None:
    rows, columns = found.table.given_ids or [], found.table.feature_names or []
    genes = names.share(names.GENE, rows) > 0.5 or (
        len(rows) > len(columns)
        and len(names.COMMON_GENES & {id.upper() for id in rows[: 10**5]}) > 1
    )
    text = getattr(found.table.text, "columns", ())
    taxa = community and (
        names.TAXON_CORNER.fullmatch(found.corner)
        or names.share(names.LIKE_TAXON, rows) > max(0.6, names.share(names.LIKE_TAXON, columns))
        or sum(bool(names.RANK.fullmatch(name)) for name in text) > 1
    )
    if genes or taxa:
        evidence = f"The rows seem to be {'genes' if genes else 'taxa'} ({listing(rows, 3)})"
    elif names.share(names.LIKE_SAMPLE, columns) > 0.6 > names.share(names.LIKE_SAMPLE, rows):
        evidence = f"The columns are named like samples ({listing(columns, 3)})"
    else:
        return
    raise InputError(
        f"{evidence}. If the samples are the columns, give {option('samples', 'columns')}; if "
        f"not, {option('samples', 'rows')}."
    )
