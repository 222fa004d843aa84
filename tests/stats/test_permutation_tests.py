from collections import Counter
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chisquare, f_oneway, false_discovery_control, pearsonr, spearmanr
from support import cloud, expected, reference_table, square_distances

import mdskit as mk
from mdskit.stats.permute import permuted


def labelled(table, metric="braycurtis"):
    return mk.Distances(square_distances(table, metric), ids=table.index)


@pytest.fixture
def dune():
    return labelled(reference_table("dune")), reference_table("dune_env").iloc[::-1]


def near_p(p, reference):
    return abs(p - reference) <= max(4 * np.sqrt(2 * reference * (1 - reference) / 9999), 0.001)


def orders_of(n, count, seed=0, strata=None):
    return permuted(lambda orders: orders, n, count, seed, strata)


def test_orders_are_uniform_within_strata():
    strata = np.array([1, 0, 1, 0, 1, 2])
    orders = orders_of(6, 6000, strata=strata)
    assert list(orders[0]) == [0, 1, 2, 3, 4, 5]
    assert (strata[orders] == strata).all() and (np.sort(orders) == np.arange(6)).all()
    counts = Counter(map(tuple, orders))
    assert len(counts) == 12 and chisquare(list(counts.values())).pvalue > 0.001
    assert not np.array_equal(orders_of(9, 5), orders_of(9, 5, seed=1))


@pytest.mark.parametrize(
    ("case", "terms", "by", "strata"),
    [
        ("management", ["Management"], "terms", None),
        ("terms", ["Management", "A1"], "terms", None),
        ("margin", ["Management", "A1"], "margin", None),
        ("strata", ["Management"], "terms", "Use"),
        ("strata_a1", ["A1"], "terms", "Moisture"),
    ],
)
def test_permanova_matches_vegan(dune, case, terms, by, strata):
    d, env = dune
    want = expected(f"permanova_dune_{case}")
    got = mk.permanova(d, env[terms], by=by, strata=strata and env[strata], permutations=9999)
    assert list(got.table.index) == want["terms"] and list(got.table["df"]) == want["df"]
    for ours, theirs in [("ss", "ss"), ("r2", "r2"), ("f", "F")]:
        np.testing.assert_allclose(got.table[ours], np.array(want[theirs], float), rtol=1e-8)
    assert all(map(near_p, got.table["p"][:-2], want["p"]))
    assert (got.f, got.r2, got.p) == tuple(got.table.iloc[0][["f", "r2", "p"]])
    assert terms[0] in repr(got) and "nan" not in repr(got).lower()


def test_a_numeric_vector_is_a_gradient_but_class_labels_are_groups(dune):
    d, env = dune
    alone = mk.permanova(d, env["A1"], permutations=9999)
    assert near_p(alone.p, expected("permanova_dune_strata_a1")["p_unrestricted"])
    assert mk.permanova(d, env["Moisture"]).table["df"].iloc[0] == 3
    assert mk.permanova(d, env[["Moisture"]]).table["df"].iloc[0] == 1
    assert mk.permanova(d, env["Use"].to_dict()).f == mk.permanova(d, list(env["Use"])[::-1]).f


def hat(frame):
    columns = pd.get_dummies(frame.assign(one=1.0), dtype=float).to_numpy()
    return columns @ np.linalg.pinv(columns, rcond=1e-10)


@settings(derandomize=True, deadline=None, max_examples=20)
@given(
    st.sampled_from([14, 31, 258, 771]),
    st.permutations(["wide", "narrow", "x", "y"]),
    st.sampled_from(["margin", "terms"]),
)
def test_permanova_is_the_trace_of_hat_matrices(n, terms, by):
    rng = np.random.default_rng(n)
    frame = pd.DataFrame(
        {
            "wide": rng.choice(list("abcde"), n),
            "narrow": rng.choice(list("uvw"), n),
            "x": rng.normal(size=n),
            "y": rng.normal(size=n),
        }
    )[terms]
    d = square_distances(cloud(n), "cityblock")
    squares = d**2 - (d**2).mean(axis=0)
    gram = -0.5 * (squares - squares.mean(axis=1, keepdims=True))
    table = mk.permanova(d, frame, by=by, permutations=0).table
    for i, term in enumerate(terms):
        model = frame if by == "margin" else frame[terms[: i + 1]]
        gain = hat(model) - hat(model.drop(columns=term))
        assert table.loc[term, "ss"] == pytest.approx(np.sum(gain * gram))
        assert table.loc[term, "df"] == round(np.trace(gain))
    assert table.loc["Residual", "ss"] == pytest.approx(np.trace(gram) - np.sum(hat(frame) * gram))


def test_permuted_statistics_are_those_of_the_permuted_design():
    d = square_distances(cloud(300))
    frame = pd.DataFrame({"g": np.resize(list("abc"), 300), "x": cloud(300, 1, seed=3)[:, 0]})
    f = [
        mk.permanova(d, frame.iloc[order].reset_index(drop=True), permutations=0).table["f"][:2]
        for order in orders_of(300, 30)
    ]
    p = mk.permanova(d, frame, permutations=30).table["p"][:2]
    np.testing.assert_allclose(p, np.mean(np.array(f) >= np.array(f)[0], axis=0))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_ties_with_the_observed_statistic_count(dtype):
    d = square_distances([[0.1], [0.2], [0.35], [5.1], [5.3], [5.7]]).astype(dtype)
    groups = np.repeat([0, 1], 3)
    same_split = np.ptp(groups[orders_of(6, 999)][:, :3], axis=1) == 0
    assert mk.permanova(d, groups).p == same_split.mean()
    assert mk.permanova(d, pd.DataFrame({"x": groups})).p == same_split.mean()
    equal = (0.3 * (1 - np.eye(700))).astype(dtype)
    assert mk.permanova(equal, np.arange(700) % 3, permutations=99).p == 1


def test_a_perfect_split_has_an_infinite_f():
    groups = np.repeat([0, 1, 2], 7)
    result = mk.permanova(square_distances(0.1 * groups[:, None]), groups)
    assert (result.f, result.p) == (np.inf, 0.001)


def test_units_dtype_and_threads_change_nothing():
    points, groups = cloud(1100), np.arange(1100) % 4
    d, other = np.rint(square_distances(points) * 20), square_distances(cloud(1100, seed=1))
    frame = pd.DataFrame({"g": groups.astype(str), "x": cloud(1100, 1, seed=2)[:, 0]})

    def results(matrix, threads):
        options = {"permutations": 19, "threads": threads}
        table = mk.permanova(matrix, frame, **options).table
        spread = mk.permdisp(matrix, groups, exact=False, **options)
        mantel = mk.mantel(matrix, other, **options)
        return [*table["f"][:2], *table["p"][:2], spread.f, spread.p, mantel.r, mantel.p]

    base = results(d, 1)
    assert results(d, 3) == base == results(d.astype(np.uint8), 2)
    np.testing.assert_allclose(results(d * 1e-12, 2), base, rtol=1e-6)


def test_samples_without_a_group_are_left_out_and_counted():
    d, groups = square_distances(cloud(20)), [None, np.nan, *"abc" * 6]
    for test in (mk.permanova, mk.permdisp):
        result = test(d, groups)
        assert result.left_out == 2 and "2 left out" in repr(result)
        assert result.f == pytest.approx(test(d[2:, 2:], groups[2:]).f)


def test_pairwise_repeats_the_test_on_each_pair_and_adjusts():
    groups = np.repeat(list("abcd"), 8)
    d = square_distances(cloud(32) + 0.4 * np.repeat(np.arange(4), 8)[:, None])
    result = mk.permanova(d, groups)
    pairs, alone = result.pairwise(), mk.permanova(d[:16, :16], groups[:16])
    assert tuple(pairs.iloc[0][:6]) == ("a", "b", 16, alone.f, alone.r2, alone.p)
    ranked = pairs.sort_values("p", kind="stable")
    holm = np.maximum.accumulate(ranked["p"].to_numpy() * np.arange(6, 0, -1)).clip(max=1)
    np.testing.assert_allclose(ranked["p_adjusted"], holm)
    fdr = result.pairwise(adjust="fdr")["p_adjusted"]
    np.testing.assert_allclose(fdr, false_discovery_control(pairs["p"]))
    lonely = mk.permanova(d, [*"xy", *groups[2:]]).pairwise().iloc[-1]
    assert list(lonely[:2]) == ["x", "y"] and np.isnan(lonely["p_adjusted"])


def test_untestable_terms_say_why():
    d, plots = square_distances(cloud(24)), np.repeat(list("abcdef"), 4)
    frame = pd.DataFrame({"plot": plots, "site": np.repeat(list("uv"), 12)})
    nested = mk.permanova(d, frame)
    assert list(nested.table["df"][:2]) == [4, 0] and "'site' cannot be tested" in repr(nested)
    with pytest.raises(mk.InputError, match="never varies within a stratum"):
        mk.permanova(d, frame["site"], strata=plots)


@pytest.mark.parametrize("test", [mk.permanova, mk.permdisp])
@pytest.mark.parametrize(
    ("groups", "message"),
    [
        (list("aaaaaa"), "does not vary"),
        ([None] * 6, "does not vary"),
        (list("abcdef"), "more samples than groups"),
        (list("aabb"), "6 samples, but 4"),
        ("soil", "a value for each sample"),
        (pd.Series(list("aaabbb"), list("uvwxyq")), "Not found in groups: 'z'"),
    ],
)
def test_bad_groups(test, groups, message):
    with pytest.raises(mk.InputError, match=message):
        test(mk.Distances(square_distances(cloud(6)), ids="uvwxyz"), groups)


def test_bad_distances():
    d, groups = square_distances(cloud(6)), list("aaabbb")
    holed = d.copy()
    holed[0, 1] = holed[1, 0] = np.nan
    for test, second in [(mk.permanova, groups), (mk.permdisp, groups), (mk.mantel, d)]:
        with pytest.raises(mk.InputError, match="pairs are missing"):
            test(holed, second)
        with pytest.raises(mk.InputError, match=r"no variation|all equal"):
            test(0 * d, second)
    with pytest.raises(mk.InputError, match="three or more"):
        mk.permdisp(d, list("aabbcc"))


@pytest.mark.parametrize("center", ["centroid", "median"])
def test_permdisp_matches_vegan(dune, center):
    d, env = dune
    want = expected(f"betadisper_dune_{center}")
    got = mk.permdisp(d, env["Management"], center=center, permutations=9999)
    np.testing.assert_allclose(
        got.distances, want.get("distances_exact", want["distances"]), atol=1e-7
    )
    np.testing.assert_allclose(got.group_means[want["levels"]], want["group_means"], atol=1e-6)
    assert got.f == pytest.approx(want.get("F_exact", want["F"]), rel=1e-6)
    assert got.p_anova == pytest.approx(want["p_anova"], rel=1e-4)
    assert list(got.df) == want["df"] and near_p(got.p, want["p"])


def test_permdisp_from_the_distances_alone():
    groups = np.arange(300) % 3
    points = np.exp(cloud(300, 8) * (1 + 0.2 * groups[:, None]))
    for metric, error in [("euclidean", 1e-7), ("braycurtis", 0.02)]:
        d = square_distances(points, metric)
        exact, quick = mk.permdisp(d, groups), mk.permdisp(d, groups, exact=False)
        assert np.std(quick.distances - exact.distances) < error * exact.distances.mean()
        assert "distances alone" in repr(quick) and "distances alone" not in repr(exact)


def test_permdisp_does_not_take_strata_for_groups():
    strata, groups = np.repeat([0, 1, 2], 20), np.r_[[0] * 20, [1] * 20, [0, 1] * 10]
    p = []
    for seed in range(20):
        d = square_distances(cloud(60, seed=seed) * np.array([1, 5, 2])[strata, None])
        p.append(mk.permdisp(d, groups, strata=strata, permutations=99).p)
    assert np.mean(np.array(p) <= 0.05) <= 0.2
    with pytest.raises(mk.InputError, match="never varies within a stratum"):
        mk.permdisp(d, strata, strata=strata)


def test_permdisp_on_a_line_is_the_brown_forsythe_test():
    values = np.exp(cloud(45, 1)).reshape(3, 15)
    want = f_oneway(*abs(values - np.median(values, axis=1, keepdims=True)))
    got = mk.permdisp(square_distances(values.reshape(-1, 1)), np.repeat([0, 1, 2], 15))
    assert (got.f, got.p_anova) == pytest.approx(tuple(want), rel=1e-4)


@pytest.mark.parametrize("method", ["pearson", "spearman"])
def test_mantel_matches_vegan(method):
    chemistry = reference_table("varechem").iloc[::-1]
    soil = labelled(chemistry / chemistry.std(), "euclidean")
    got = mk.mantel(labelled(reference_table("varespec")), soil, method=method, permutations=9999)
    want = expected(f"mantel_varespec_{method}")
    assert got.r == pytest.approx(want["r"], rel=1e-8) and near_p(got.p, want["p"])


@pytest.mark.parametrize(("method", "correlate"), [("pearson", pearsonr), ("spearman", spearmanr)])
def test_mantel_agrees_with_every_order_of_five_samples(method, correlate):
    first, second = (np.rint(2 * square_distances(cloud(5, seed=seed))) for seed in (1, 2))
    pairs = np.tril_indices(5, -1)
    r = np.array(
        [correlate(first[pairs], second[np.ix_(o, o)][pairs])[0] for o in permutations(range(5))]
    )
    for alternative, signed in [("greater", r), ("less", -r), ("two-sided", abs(r))]:
        got = mk.mantel(first, second, method=method, alternative=alternative, permutations=9999)
        assert got.r == pytest.approx(r[0])
        assert near_p(got.p, np.mean(signed >= signed[0] - 1e-9))
