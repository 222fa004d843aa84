"""How often each test gives p <= 0.05: with no effect to find, and with a modest one.

A design takes a random generator and the size of the effect, simulates counts of 30 species, and
gives the p-value of a test on their Bray-Curtis distances. The tests run a few of them.
"""

from functools import partial

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist

import mdskit as mk
from benchmarks.harness import heading, row

SPECIES = 30
QUICK = {"permutations": 99, "threads": 1}


def community(rng, *influences, noise=0.5, additive=False):
    """Distances among samples. Each influence adds to the logarithms of their abundances.

    Only `additive` distances, Euclidean on those logarithms, give two influences no interaction.
    """
    shift = sum(influences)
    logs = rng.normal(2.5, 0.7, SPECIES) + shift + noise * rng.normal(size=(len(shift), SPECIES))
    return pdist(logs) if additive else pdist(rng.poisson(np.exp(logs)), "braycurtis")


def by_level(rng, codes, size):
    return size * rng.normal(size=(codes.max() + 1, SPECIES))[codes]


def along(rng, values, size):
    return size * np.outer(values - values.mean(), rng.normal(size=SPECIES))


def p_of(d, formula, columns, term="g", test=mk.permanova, **options):
    found = test(d, formula, data=pd.DataFrame(columns), **QUICK, **options)
    return getattr(found, "tests", found).table.loc[term, "p"]


def one_way(test, sizes, rng, effect):
    g = np.repeat(range(len(sizes)), sizes)
    return test(community(rng, by_level(rng, g, 0.17 * effect)), g, **QUICK).p


def beside_batches(rng, effect):
    batch = np.repeat(range(10), 4)
    g = (rng.random(40) < np.linspace(0.15, 0.85, 10)[batch]).astype(int)
    d = community(rng, by_level(rng, batch, 0.6), by_level(rng, g, 0.15 * effect))
    return p_of(d, "g + C(batch)", {"g": g, "batch": batch})


def beside_gradient(rng, effect, formula="g + x", **options):
    g = np.arange(30) % 2
    x = rng.normal(size=30) + 0.5 * g
    d = community(rng, along(rng, x, 0.4), by_level(rng, g, 0.15 * effect))
    return p_of(d, formula, {"g": g, "x": x}, **options)


def interaction(rng, effect, additive=True):
    a, b = np.repeat([0, 1, 2], [8, 12, 16]), (np.arange(36) % 4 == 0).astype(int)
    main = by_level(rng, a, 0.3), by_level(rng, b, 0.3)
    d = community(rng, *main, by_level(rng, 2 * a + b, 0.22 * effect), additive=additive)
    return p_of(d, "C(a) * C(b)", {"a": a, "b": b}, "a:b")


def in_blocks(rng, effect):
    block, g = np.repeat(range(8), 4), np.arange(32) % 2
    x = rng.normal(size=32) + 0.7 * block + g
    d = community(
        rng, by_level(rng, block, 0.5), along(rng, x, 0.1), by_level(rng, g, 0.17 * effect)
    )
    return p_of(d, "g + x", {"g": g, "x": x, "block": block}, strata="block")


def repeated(term, lost, rng, effect, test=None, first_group=6):
    """12 subjects at 4 times. `lost` is the chance that each time is missing, in each group.

    A `test` that takes only groups gets no trend in time.
    """
    who, time = np.divmod(np.arange(48), 4)
    g = (who >= first_group).astype(int)
    kept = rng.random(48) >= np.array(lost)[g, time]
    who, time, g = who[kept], time[kept], g[kept]
    effects = {"g": 0, "time": 2 * (test is None), "g:time": 0, "spread": 0} | {term: effect}
    d = community(
        rng,
        by_level(rng, who, 0.35),
        by_level(rng, g, 0.25 * effects["g"]),
        along(rng, time, 0.11 * effects["time"]),
        along(rng, (time - 1.5) * g, 0.17 * effects["g:time"]),
        noise=0.5 * (1 + 0.5 * effects["spread"] * (g == 0))[:, None],
    )
    if test is not None:
        return test(d, g, subject=who, **QUICK).p
    return p_of(d, "g * time", {"g": g, "time": time, "who": who}, term, subject="who")


def spread(sizes, rng, effect, blocks=1, **options):
    """The groups lie apart, and the effect widens the first."""
    g = np.repeat(range(len(sizes)), sizes)
    block = rng.permutation(len(g)) % blocks
    noise = 0.5 * (1 + 0.5 * effect * (g == 0))[:, None]
    d = community(rng, by_level(rng, g, 0.03), by_level(rng, block, 0.3), noise=noise)
    return mk.permdisp(d, g, strata=block if blocks > 1 else None, **QUICK, **options).p


def normal_spread(sizes, dims, rng, effect, **options):
    g = np.repeat(range(len(sizes)), sizes)
    points = rng.normal(size=(len(g), dims)) * (1 + 0.5 * effect * (g == 0))[:, None]
    return mk.permdisp(pdist(points + 3 * g[:, None]), g, **QUICK, **options).p


def mantel(partial_test, rng, effect):
    x, y = rng.normal(size=(2, 25))
    d = community(rng, along(rng, x, 0.3 * partial_test), along(rng, y, 0.17 * effect))
    given = pdist(x[:, None]) if partial_test else None
    return mk.mantel(d, pdist(y[:, None]), given=given, **QUICK).p


def arrow(rng, effect):
    x = rng.normal(size=25)
    m = mk.classical(community(rng, along(rng, x, 0.15 * effect)), threads=1)
    return mk.envfit(m, {"x": x}, **QUICK).p.iloc[0]


def own_fraction(rng, effect):
    x, y = rng.normal(size=(2, 30))
    d = community(rng, along(rng, x, 0.3), along(rng, y, 0.13 * effect))
    data = pd.DataFrame({"x": x, "y": y + x})
    return mk.varpart(d, {"x": "x", "y": "y"}, data=data, **QUICK).loc["y", "p"]


NONE, SOME = [[0] * 4] * 2, [[0, 0.3, 0.3, 0.3]] * 2
LATE_IN_ONE_GROUP = [[0] * 4, [0, 0.1, 0.5, 0.7]]
ONCE_IN_ONE_GROUP = [[0, 1, 1, 1], [0] * 4]

DESIGNS = {
    "PERMANOVA: groups of 5 and 20": partial(one_way, mk.permanova, (5, 20)),
    "PERMANOVA: beside ten batches": beside_batches,
    "PERMANOVA: beside a strong gradient": beside_gradient,
    "PERMANOVA: an interaction, unbalanced, on logarithms": interaction,
    "PERMANOVA: strata and a covariate": in_blocks,
    "PERMANOVA: between 12 subjects": partial(repeated, "g", NONE),
    "PERMANOVA: between subjects, samples lost at random": partial(repeated, "g", SOME),
    "PERMANOVA: between subjects, one group drops out": partial(repeated, "g", LATE_IN_ONE_GROUP),
    "PERMANOVA: 4 subjects sampled once, and 8 four times": partial(
        repeated, "g", ONCE_IN_ONE_GROUP, first_group=4
    ),
    "PERMANOVA: time within subjects, samples lost": partial(repeated, "time", SOME),
    "PERMANOVA: group by time, samples lost": partial(repeated, "g:time", SOME),
    "PERMDISP: groups of 5 and 40": partial(spread, (5, 40)),
    "PERMDISP: groups of 3 and 20": partial(spread, (3, 20)),
    "PERMDISP: groups of 4, 10 and 60": partial(spread, (4, 10, 60)),
    "PERMDISP: 5 and 40, centroids": partial(spread, (5, 40), center="centroid"),
    "PERMDISP: 6 and 24, in strata": partial(spread, (6, 24), blocks=3),
    "PERMDISP: 3 and 20 normal points, 2 variables": partial(normal_spread, (3, 20), 2),
    "PERMDISP: 5 and 40 normal points, 200 variables": partial(normal_spread, (5, 40), 200),
    "PERMDISP: 4 subjects sampled once, and 8 four times": partial(
        repeated, "spread", ONCE_IN_ONE_GROUP, test=mk.permdisp, first_group=4
    ),
    "dbRDA: a model with a condition": partial(
        beside_gradient, formula="g", term="Model", test=mk.dbrda, condition="x", dims=1
    ),
    "varpart: a set's own fraction": own_fraction,
    "ANOSIM: groups of 5 and 20": partial(one_way, mk.anosim, (5, 20)),
    "ANOSIM: between subjects, samples lost": partial(repeated, "g", SOME, test=mk.anosim),
    "Mantel": partial(mantel, False),
    "Partial Mantel": partial(mantel, True),
    "envfit": arrow,
}


def rejections(name, effect, runs):
    """The share of runs with p <= 0.05."""
    p = np.array([DESIGNS[name](np.random.default_rng(run), effect) for run in range(runs)])
    assert not np.isnan(p).any()
    return float(np.mean(p <= 0.05))


def run() -> None:
    heading("False positives in 1,000 runs, and power in 200, with 99 permutations")
    for name in DESIGNS:
        false, power = rejections(name, 0, 1000), rejections(name, 1, 200)
        found = f"{false:.1%}", "The nominal 5%", f"Power {power:.0%}"
        row(name, *found, "At most 8%", false <= 0.08)
    p = [interaction(np.random.default_rng(run), 0, additive=False) for run in range(1000)]
    share = np.mean(np.array(p) <= 0.05)
    print(f"\nMain effects that multiply give an interaction under Bray-Curtis in {share:.1%}.")


if __name__ == "__main__":
    run()
