"""A taxonomy file: a lineage for each feature."""

import pandas as pd

from mdskit.inputs import PathLike
from mdskit.io.read_metadata import read_metadata


def read_taxonomy(path: PathLike) -> pd.DataFrame | pd.Series:
    table = read_metadata(path)
    # Greengenes, SILVA and RDP write no header, and the lineage after the id.
    return table["column 2"] if "column 2" in table.columns[:1] else table
