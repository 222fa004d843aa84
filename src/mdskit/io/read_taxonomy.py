"""A taxonomy file: a lineage for each feature."""

import pandas as pd

from mdskit.inputs import PathLike
from mdskit.io.read_metadata import read_metadata


def read_taxonomy(path: PathLike) -> pd.DataFrame | pd.Series:
    table = read_metadata(path)
    if len(table.columns) and ";" in (first := str(table.columns[0])):
        # Greengenes and SILVA write no header, so their first line was taken for one.
        return pd.concat([pd.Series({table.index.name: first}), table.iloc[:, 0]])
    return table
