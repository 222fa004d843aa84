"""Fit a Gaussian to a map, and find the samples that it explains least."""

from sklearn.datasets import load_wine

import mdskit as mk

m = mk.classical(mk.distances(load_wine().data, preprocess="standardize"))
fit = mk.gaussian(m)
print(fit)
print(m.to_frame().assign(mahalanobis=fit.mahalanobis(m.coords)).nlargest(3, "mahalanobis"))
fit.plot().figure.savefig("gaussian.png", dpi=150)
