"""PCA, t-SNE, MDS and, if it is installed, UMAP, judged on one footing: handwritten digits."""

from importlib.util import find_spec

import pandas as pd
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE

import mdskit as mk

images, digits = (part[:200] for part in load_digits(return_X_y=True))
d = mk.distances(images)
coords = {
    "PCA": PCA(2, random_state=0).fit_transform(images),
    "t-SNE": TSNE(max_iter=400, random_state=0).fit_transform(images),
    "MDS": mk.metric(d).coords,
}
if find_spec("umap"):
    from umap import UMAP

    coords["UMAP"] = UMAP(random_state=0, n_jobs=1).fit_transform(images)

maps = {name: mk.assess(d, own, name=name) for name, own in coords.items()}
scores = {name: {"stress": m.stress, **m.neighborhoods().mean()} for name, m in maps.items()}
print(pd.DataFrame(scores).T.round(3))
for name, m in maps.items():
    print(f"\n{name}: {m.verdict()}")
mk.panels(maps, color=digits).savefig("methods.png", dpi=110)
