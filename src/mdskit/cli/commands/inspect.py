"""`mdskit inspect`: how a file would be read."""

from mdskit.cli.flags.features import Measuring, for_each_distance
from mdskit.cli.flags.reading import File, Reading
from mdskit.cli.flags.selecting import Describing
from mdskit.errors import InputError


def inspect(file: File, reading: Reading, measuring: Measuring, describing: Describing) -> None:
    """Say how a file would be read: its format, its samples and each column's role."""
    from mdskit.io.describe import description

    options, *others = for_each_distance(reading.options() | measuring.options(), seed=0)
    if others:
        raise InputError("This command takes one --distance. Give it once.")
    print("\n".join(description(file, metadata=describing.read(), **options)))
