"""Straight-line distances fold a Swiss roll onto itself. Distances along it unroll it."""

from matplotlib import pyplot
from sklearn.datasets import make_swiss_roll

import mdskit as mk

points, along = make_swiss_roll(1000, random_state=0)
d = mk.distances(points)
figure, panels = pyplot.subplots(1, 2, figsize=(11, 4.2), layout="constrained")
for method, ax in zip((mk.metric, mk.isomap), panels, strict=True):
    method(d).plot(ax=ax, color={"Place along the roll": along})
figure.savefig("swiss_roll.png", dpi=110)
