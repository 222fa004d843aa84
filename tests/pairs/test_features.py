"""Tables in every container, bad tables, new rows and saved recipes."""

import json
import pickle
import subprocess
import sys
from decimal import Decimal

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from support import square_distances

import mdskit as mk
from benchmarks.harness import peak_memory
from mdskit.compute.threads import workers
from mdskit.pairs.sources.features import Features
from mdskit.samples.table import as_table

COUNTS = np.random.default_rng(0).integers(0, 256, (30, 12))
FRAME = pd.DataFrame(COUNTS, [f"s{i}" for i in range(30)], list("abcdefghijkl"))
MIXED = pd.DataFrame(
    {
        "pH": [4.0, 5.0, 8.0, np.nan],
        "soil": ["peat", "sand", "peat", "clay"],
        "use": pd.Categorical(["low", "high", "mid", "low"], ["low", "mid", "high"], ordered=True),
    }
)
RECIPES = [
    {},
    {"preprocess": "standardize"},
    {"distance": "braycurtis", "preprocess": "wisconsin"},
    {"distance": "mahalanobis", "preprocess": "sqrt"},
    {"distance": "aitchison", "pseudocount": 1},
    {"distance": "minkowski", "p": 3},
    {"distance": "minkowski", "p": np.inf, "w": np.arange(12.0)},
    {"distance": "gower"},
]
CONTAINERS = {
    "uint8": lambda x: x.astype(np.uint8),
    "big-endian": lambda x: x.astype(">f4"),
    "fortran": lambda x: np.asfortranarray(x, float),
    "reversed": lambda x: x[::-1, ::-1].astype(float)[::-1, ::-1],
    "read-only": lambda x: np.frombuffer(x.astype(float).tobytes()).reshape(x.shape),
    "list": lambda x: x.tolist(),
    "masked": np.ma.masked_invalid,
    "nullable": lambda x: pd.DataFrame(x).convert_dtypes(),
    "objects": lambda x: pd.DataFrame(x, dtype=object),
    "decimals": lambda x: pd.DataFrame(x, dtype=object).map(Decimal),
    "sparse frame": lambda x: pd.DataFrame(x).astype(pd.SparseDtype(int, 0)),
    "coo": lambda x: sparse.coo_matrix(x.astype(np.uint8)),
    "csc": sparse.csc_array,
    "dask": lambda x: da.from_array(x, chunks=(7, 5)),
}


@pytest.mark.parametrize("container", CONTAINERS)
def test_any_container_and_layout(container):
    for options in RECIPES:
        ours = mk.distances(CONTAINERS[container](COUNTS), **options).to_numpy()
        assert_allclose(ours, mk.distances(COUNTS, **options).to_numpy(), rtol=1e-12)
    turned = mk.distances(CONTAINERS[container](COUNTS.T), samples="columns")
    assert_array_equal(turned.to_numpy(), square_distances(COUNTS))


def test_repeated_sparse_entries_add_up_and_the_callers_stay():
    table = sparse.csr_array((np.uint8([200, 1, 200, 0]), [1, 0, 1, 1], [0, 3, 4]))
    assert mk.distances(table, "manhattan").to_numpy()[0, 1] == 401
    assert table.indices.tolist() == [1, 0, 1, 1]


def test_frames_give_ids_and_set_text_aside():
    d = mk.distances(FRAME.assign(soil="peat"), "Bray-Curtis", preprocess="sqrt")
    assert d.ids == list(FRAME.index)
    assert d.metadata.loc["s3", "soil"] == "peat"
    assert d.notes == [
        "30 samples and 12 features, with braycurtis distance after sqrt preprocessing.",
        "Text columns were set aside: 'soil'.",
    ]
    turned = mk.distances(FRAME.T.assign(taxonomy="Bacteria"), samples="columns")
    assert (turned.ids, turned.source.feature_names) == (d.ids, list(FRAME))


def test_a_stray_word_among_numbers_warns():
    frame = pd.DataFrame({"x": [1, 2, 3], "lead": ["0.1", "n.d.", "0.3"]}, list("abc"))
    with pytest.warns(mk.MDSWarning, match=r"'lead'.*'b' has 'n\.d\.'"):
        mk.distances(frame)


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
def test_a_table_turns_back_into_its_frame(layout):
    frame = FRAME.assign(soil="peat")
    table = as_table(frame)
    table.values = layout(table.values)
    back = as_table(table.to_frame())
    assert (back.given_ids, back.feature_names) == (list(FRAME.index), list(FRAME))
    assert back.text.equals(frame[["soil"]])
    assert_array_equal(sparse.csr_array(back.values).toarray(), COUNTS)


def with_cell(value, columns="c"):
    frame = FRAME.astype(float)
    frame.loc["s17", list(columns)] = value
    return frame


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (with_cell(np.nan), {}, "'s17' has no value in column 'c'.*gower"),
        (np.ma.masked_equal([[1, 2], [3, 4]], 3), {}, "'2' has no value in column '1'"),
        (sparse.csr_array(with_cell(np.nan).to_numpy()), {}, "'18' has no value in column '3'"),
        (da.from_array(with_cell(np.inf).to_numpy(), 5), {}, "'18' has inf in column '3'"),
        (pd.DataFrame({"a": [1, 2], "b": np.array([1, None])}), {}, "'2' has no value.*'b'"),
        (with_cell(1e200), {"distance": "gower"}, "'s17' has 1e.200"),
        (with_cell(np.nan, FRAME), {"distance": "gower"}, "'s17' has no value in any column"),
        (with_cell(0, FRAME), {"distance": "braycurtis"}, "'s17' is empty"),
        (with_cell(0, FRAME), {"distance": "cosine"}, "'s17' is empty"),
        (with_cell(0, FRAME), {"preprocess": "wisconsin"}, "'s17' is empty"),
        (sparse.csr_array([[1, 0], [0, 0]]), {"distance": "bray"}, "'2' is empty"),
        (with_cell(0.1, FRAME), {"distance": "correlation"}, "'s17' has one value"),
        (with_cell(-2), {"distance": "hellinger"}, r"'s17' has a negative value \(-2\).*'c'"),
        (FRAME, {"distance": "hellinger", "preprocess": "standardize"}, "after preprocess"),
        (sparse.eye_array(9), {"distance": "aitchison"}, "'1' has a zero.*--pseudocount"),
        (FRAME, {"distance": "aitchison", "pseudocount": -1}, "positive number"),
        (FRAME.assign(m=FRAME.a + FRAME.b), {"distance": "mahalanobis"}, "no inverse"),
        (FRAME, {"distance": "mahalanobis", "VI": np.eye(3)}, r"shape \(12, 12\)"),
        (FRAME, {"distance": "braycurits"}, "Did you mean 'braycurtis'"),
        (FRAME, {"distance": "unifrac", "tree": "x"}, "Unknown distance"),
        (FRAME, {"distance": "minkowski", "q": 3}, "no parameter 'q'. It takes 'p'"),
        (FRAME, {"distance": "hellinger", "w": np.ones(12)}, "not supported"),
        (FRAME, {"distance": "great-circle"}, "12 columns"),
        (FRAME, {"distance": "gower", "preprocess": "sqrt"}, "no preprocess"),
        (FRAME, {"preprocess": "log"}, "preprocess must be one of"),
        (FRAME, {"ids": "abc"}, "3 ids for 30 samples"),
        (FRAME.iloc[[0, 0]], {}, "Repeated id: 's0'"),
        (FRAME.iloc[:0], {}, "no samples"),
        (MIXED[["soil"]], {}, "gower"),
        ([1, 2, 3], {}, "shape"),
        ([[1, 2], [3]], {}, "rectangle"),
        ("counts.csv", {}, "mk.read"),
    ],
)
def test_bad_input_is_named(table, options, message):
    with pytest.raises(mk.InputError, match=message):
        mk.distances(table, **options)


def test_a_fault_is_found_beyond_the_first_chunk():
    table = np.ones((9000, 64))
    table[8500, 3] = np.nan
    with pytest.raises(mk.InputError, match="'8501' has no value in column '4'"):
        mk.distances(table)


@pytest.mark.parametrize("options", [r for r in RECIPES if r.get("distance") != "mahalanobis"])
def test_one_sample_and_identical_samples(options):
    for size in (1, 3):
        assert not mk.distances(np.ones((size, 12)), **options).to_numpy().any()


def test_unequal_depths_warn_under_bray_curtis():
    table = FRAME.mul(np.where(FRAME.index == "s4", 10, 1), axis=0)
    with pytest.warns(mk.MDSWarning, match="'s4'.*sequencing depth.*preprocess=\"proportions\""):
        assert len(mk.distances(table, "braycurtis").warnings) == 1
    assert not mk.distances(table, "braycurtis", preprocess="proportions").warnings
    assert not mk.distances([[10, 0], [10, 20]], "braycurtis").warnings
    assert not mk.distances([[1, 0], [9, 9]], "braycurtis").warnings  # cover classes


def test_a_plain_array_needs_no_heavy_library():
    script = (
        "import sys, mdskit; mdskit.distances([[1, 2], [3, 4]], 'bray');"
        "print({'pandas', 'scipy.sparse', 'scipy.spatial', 'sklearn'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_a_large_table_is_never_copied(tmp_path):
    table = np.lib.format.open_memmap(tmp_path / "x.npy", "w+", np.float32, (400_000, 32))
    np.random.default_rng(0).random(out=table, dtype=np.float32)
    few = np.array([399_999, 5, 70_000])

    def job(table):
        source = mk.distances(table, "cosine").source
        some = few % len(table)
        assert np.shares_memory(source.table, table)
        assert_allclose(source.block(some, some), square_distances(table[some], "cosine"))
        assert len(pickle.dumps(source.take(some))) < 3000

    job(table[:100])
    with workers(2):
        assert peak_memory(lambda: job(table)) < table.nbytes / 3
    across = mk.distances(table).source.block(few, slice(1, 400_000))
    assert_allclose(across, cdist(table[few], table[1:]), rtol=1e-12)


@pytest.mark.parametrize(
    "options",
    [
        {"distance": "braycurtis", "preprocess": "wisconsin"},
        {"distance": "aitchison", "pseudocount": 1},
        {"distance": "correlation"},
        {"preprocess": "standardize"},
    ],
)
def test_sparse_tables_stay_sparse(options):
    table = sparse.random_array((300, 100_000), density=3e-4, random_state=0)
    mk.distances(table, **options).to_numpy()
    assert peak_memory(lambda: mk.distances(table, **options).to_numpy()) < 8 * 300 * 100_000 / 10


def test_dask_arrays_are_read_block_by_block():
    seen = []

    def read(block, block_id=None):
        seen.append(block_id[0])
        return block

    table = da.from_array(COUNTS, (10, 12)).map_blocks(read, meta=COUNTS[:0])
    source = mk.distances(table, preprocess="standardize").source
    seen.clear()
    assert isinstance(source.take(slice(5, 25)).table, da.Array)
    assert not seen
    assert_array_equal(source.take(np.array([28, 21])).table, COUNTS[[28, 21]])
    assert set(seen) == {2}


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("options", RECIPES)
def test_new_rows_follow_the_fitted_recipe_even_once_saved(options, layout):
    fitted = mk.distances(layout(COUNTS), **options).source
    settings, arrays = fitted.state()
    assert all(a.dtype != object and not np.shares_memory(a, COUNTS) for a in arrays.values())
    reopened = Features.from_state(json.loads(json.dumps(settings, allow_nan=False)), arrays)
    for source in (fitted, reopened, pickle.loads(pickle.dumps(fitted))):
        for new in (COUNTS[3], COUNTS[3].tolist(), sparse.csr_array(COUNTS[[3, 9]] * [[1], [7]])):
            assert_allclose(source.like(new)[0].to(source)[0], fitted.square()[3], rtol=1e-12)


def test_what_cannot_be_saved_or_reopened():
    with pytest.raises(mk.InputError, match="function cannot be saved"):
        mk.distances(COUNTS, lambda u, v: 1).source.state()
    settings, arrays = mk.distances(COUNTS, "mahalanobis").source.state()
    for key in arrays:
        for damaged in (
            {k: arrays[k] for k in arrays if k != key},
            arrays | {key: np.ones((2, 2))},
        ):
            with pytest.raises(mk.InputError, match="damaged"):
                Features.from_state(settings, damaged)


def test_new_columns_are_matched_by_name():
    source = mk.distances(FRAME, preprocess="standardize").source
    shuffled = FRAME.iloc[[4], ::-1]
    for table, samples in [(shuffled, "rows"), (shuffled.T, "columns"), (shuffled.iloc[0], "rows")]:
        new, labels = source.like(table, samples)
        assert labels == ["s4"]
        assert_allclose(new.to(source)[0], source.square()[4])


@pytest.mark.filterwarnings("ignore:Sample totals")
@pytest.mark.parametrize("dtype", [int, pd.SparseDtype(int, 0)])
@pytest.mark.parametrize(
    "options",
    [
        *({"distance": name} for name in ("braycurtis", "jaccard", "hellinger", "canberra-mean")),
        {"preprocess": "proportions"},
    ],
)
def test_absent_species_are_zero_and_new_ones_count(options, dtype):
    old, new = FRAME.iloc[:20, :8].astype(dtype), FRAME.iloc[20:, 3:].astype(dtype)
    pooled = pd.concat([FRAME.iloc[:20, :8], FRAME.iloc[20:, 3:]]).fillna(0)
    source = mk.distances(old, **options).source
    placed, reference = source.like(new)[0], mk.distances(pooled, **options).to_numpy()[20:, :20]
    assert_allclose(placed.to(source), reference, rtol=1e-12)
    assert_allclose(source.to(placed, rough=True), reference.T, rtol=1e-4)
    assert placed.prepared.shape == (10, source.width)


def test_under_wisconsin_a_new_species_is_at_its_maximum():
    source = mk.distances(pd.DataFrame({"a": [2, 4]}), "bray", preprocess="wisconsin").source
    new, _ = source.like(pd.DataFrame({"a": [4, 4, 4], "z": [3, 50, 0]}))
    assert new.to(source)[:, 0].tolist() == [0.5, 0.5, 0]


def test_log_ratios_stay_among_the_fitted_species():
    source = mk.distances(FRAME, "aitchison", pseudocount=1).source
    with pytest.warns(mk.MDSWarning, match="'z' was left out"):
        new, _ = source.like(FRAME.drop(columns="a").assign(z=5))
    assert_array_equal(new.to(source), source.like(FRAME.assign(a=0))[0].to(source))


@pytest.mark.parametrize(
    ("distance", "new", "message"),
    [
        ("euclidean", FRAME.drop(columns="c"), "lack column 'c'"),
        ("euclidean", FRAME.assign(z=1), "have column 'z'"),
        ("euclidean", COUNTS[:, 1:], "12 features, and the new rows have 11"),
        ("euclidean", FRAME.iloc[:0], "no new samples"),
        ("euclidean", with_cell(np.nan).iloc[:, ::-1], "'s17' has no value in column 'c'"),
        ("braycurtis", FRAME.T, "none of the fitted columns"),
        ("braycurtis", FRAME.assign(c="many"), "'c' holds text"),
        ("braycurtis", FRAME[["a", "a"]], "Repeated column: 'a'"),
        ("braycurtis", with_cell(0, FRAME), "'s17' is empty"),
    ],
)
def test_new_rows_that_do_not_match(distance, new, message):
    with pytest.raises(mk.InputError, match=message):
        mk.distances(FRAME, distance).source.like(new)


def test_gower_keeps_its_ranges_and_levels():
    source = Features.from_state(*mk.distances(MIXED, "gower").source.state())
    assert_array_equal(source.like(MIXED.iloc[3])[0].to(source)[0], source.square()[3])
    new = pd.DataFrame({"use": ["mid"], "soil": ["loam"], "pH": [10], "remark": ["wet"]})
    assert_allclose(source.like(new)[0].to(source)[0], [2.5 / 3, 2.5 / 3, 1.5 / 3, 1.5 / 2])
    with pytest.raises(mk.InputError, match="'use' is ordered, and 'wild'"):
        source.like(new.assign(use="wild"))
    with pytest.raises(mk.InputError, match="as a frame"):
        source.like([1, 2, 3])
