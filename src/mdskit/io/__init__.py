"""Reading and writing files.

`read.py` is the way in. A file passes through these steps:

1. `parse/` unpacks it and cuts it into a `Grid` of typed cells.
2. `dialects/` says which program wrote it, if that shows.
3. `shapes/` finds a matrix, a list of pairs or a table in the grid.
4. Evidence against that reading stops it, with the option that settles it.
"""
