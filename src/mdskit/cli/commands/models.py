"""`mdskit dbrda` and `mdskit varpart`: what a model of the metadata explains."""

import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any, BinaryIO

import mdskit as mk
from mdskit.cli.fit_steps import Common, fit
from mdskit.cli.flags.declaring import flag
from mdskit.cli.flags.features import Measuring, require_one_distance
from mdskit.cli.flags.reading import File, Reading
from mdskit.cli.flags.running import Running, Seed
from mdskit.cli.flags.selecting import Selecting
from mdskit.cli.flags.studying import Categorical, Permutations, Strata, Studying, Subject, columns
from mdskit.cli.flags.writing import check_outputs, outputs
from mdskit.cli.named_columns import formula_words
from mdskit.cli.streams import summarise
from mdskit.errors import InputError
from mdskit.io.write.atomic import write_all


def dbrda(
    file: File,
    reading: Reading,
    measuring: Measuring,
    common: Common,
    condition: Annotated[
        str | None, flag("Take out the effect of these terms first.", value="TERMS")
    ] = None,
) -> None:
    """Constrained ordination: a map of what --formula explains, with its tests."""
    flags = common.studying
    if flags.formula is None and condition is None:
        raise InputError('Give the model with --formula, as in --formula "soil + pH".')
    if flags.covariates:
        raise InputError("In a dbRDA, give what is to be allowed for with --condition.")
    modelled = flags.formula not in (None, "1")
    rest = replace(flags, formula=None)
    if modelled and not rest.names_columns:  # the model's tests are then their only use
        rest = replace(rest, strata=None, subject=None, permutations=Studying.permutations)
    if not (rest.names_columns or common.drawing.names_columns or common.writing.has_report):
        rest = replace(rest, categorical=None)

    def own(d: Any, metadata: Any) -> dict[str, Any]:
        model = {"formula": flags.formula or "1", "data": metadata, "condition": condition}
        tests = {"strata": flags.strata, "subject": flags.subject} if modelled else {}
        categorical = columns(flags.categorical, metadata, d)
        return model | tests | {"categorical": categorical, "permutations": flags.permutations}

    about = [*formula_words(flags.formula, condition), *filter(None, [flags.strata, flags.subject])]
    options = reading.options() | measuring.options()
    fit("dbrda", file, options, replace(common, studying=rest), own, about=about)


def varpart(
    file: File,
    reading: Reading,
    measuring: Measuring,
    selecting: Selecting,
    running: Running,
    sets: Annotated[
        list[str],
        flag('A set of terms, as in "soil=N + P". Give two to four.', "--set", value="NAME=TERMS"),
    ],
    categorical: Categorical = None,
    strata: Strata = None,
    subject: Subject = None,
    permutations: Permutations = 999,
    output: Annotated[
        list[Path] | None,
        outputs("A table (.csv .tsv .xlsx .parquet) or a figure (.png .svg .pdf)."),
    ] = None,
    seed: Seed = 0,
) -> None:
    """Variation partitioning: what sets of columns explain alone, and what they share."""
    from mdskit.io.write import write_tables
    from mdskit.output import FIGURES

    paths, options = output or [], reading.options() | measuring.options()
    inputs = file, selecting.metadata, options.get("tree"), options.get("taxonomy")
    check_outputs(paths, (*write_tables.SUFFIXES, *FIGURES), *inputs)
    formulas = {text.partition("=")[0].strip(): text.split("=", 1)[-1].strip() for text in sets}
    if not 2 <= len(formulas) == len(sets) <= 4:
        raise InputError('Give --set two to four times with different names: --set "soil=N + P".')
    require_one_distance(options)
    options["about"] = [*formula_words(*formulas.values()), *filter(None, [strata, subject])]
    with running.workers():
        (kept,) = selecting.read_each(file, options, selecting.read(), seed)
        table = mk.varpart(
            kept.data,
            formulas,
            data=kept.metadata,
            categorical=columns(categorical, kept.metadata, kept.data),
            strata=strata,
            subject=subject,
            permutations=permutations,
            seed=seed,
        )

    def write(suffix: str, file: BinaryIO) -> None:
        if suffix in FIGURES:
            from mdskit.plots.varpart import varpart_bytes

            file.write(varpart_bytes(table, suffix))
        else:
            names = [write_tables.defused(name) for name in table.index]
            write_tables.write_table(file, suffix, ["fraction", *table], names, table.to_numpy())

    write_all({path: partial(write, path.suffix.lower()) for path in paths})
    if not paths:
        write(".csv", sys.stdout.buffer)
    shown = table.rename_axis(None).to_string(na_rep="", float_format="{:.4g}".format)
    summarise([shown, *kept.data.notes, *kept.notes], paths)
