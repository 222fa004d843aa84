"""The names that `format=` takes, and how messages spell an option.

Nothing numerical is imported, so `--help` can list them.
"""

import json
import shlex

DELIMITERS = {"csv": ",", "tsv": "\t"}
TOOLS = ("phylip", "mothur", "mash", "fastani", "skani", "plink")
TABLES = {"table": None, "table-ids": True, "table-no-ids": False}
"""Each kind of feature table, and whether its first column holds ids."""

FORMATS = ("matrix", "pairs", *TABLES, "long", *TOOLS, *DELIMITERS)


def option(name: str, value: object = None) -> str:
    """Both spellings of an option, for a message, ready to be copied."""
    dashed = f"--{name.replace('_', '-')}"
    if value is None:
        return f"{name} ({dashed})"
    typed = map(shlex.quote, map(str, value if isinstance(value, list) else [value]))
    flags = " ".join(f"{dashed}{'=' if text.startswith('-') else ' '}{text}" for text in typed)
    both = f"{name}={json.dumps(value, ensure_ascii=False)} ({flags})"
    return "".join(mark if mark.isprintable() else ascii(mark)[1:-1] for mark in both)


def flag(name: str) -> str:
    """Both spellings of a format option."""
    return option("format", name)
