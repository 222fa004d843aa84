"""Fit a Gaussian to a map, and find the samples that it explains least.

Wines of one cultivar make one rounded cloud, as a Gaussian needs. All three make a horseshoe.
"""

from sklearn.datasets import load_wine

import mdskit as mk

wines, cultivar = load_wine(return_X_y=True)
m = mk.classical(mk.distances(wines[cultivar == 0], preprocess="standardize"))
fit = mk.gaussian(m)
print(fit)
print(f"The 95% ellipse holds {fit.ellipse(0.95).contains(m.coords).mean():.0%} of the wines.")
print(m.to_frame().assign(mahalanobis=fit.mahalanobis(m.coords)).nlargest(3, "mahalanobis"))
fit.plot().figure.savefig("gaussian.png", dpi=150)
