"""The names that `format=` takes. Nothing numerical is imported, so `--help` can list them."""

DELIMITERS = {"csv": ",", "tsv": "\t"}
TOOLS = ("phylip", "mothur", "mash", "fastani", "plink")
TABLES = {"table": None, "table-ids": True, "table-no-ids": False}
"""Each kind of feature table, and whether its first column holds ids."""

FORMATS = ("matrix", "pairs", *TABLES, *TOOLS, *DELIMITERS)


def flag(name: str) -> str:
    """Both spellings of a format option, for a message."""
    return f'format="{name}" (--format {name})'
