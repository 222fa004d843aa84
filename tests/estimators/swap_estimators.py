"""A pytest plugin that puts our estimators in the place of scikit-learn's, for its own tests."""

import gc

import sklearn.manifold
import sklearn.manifold._mds

import mdskit

gc.freeze()  # spares the garbage collector from walking the libraries

for module in (sklearn.manifold, sklearn.manifold._mds):
    for name in ("MDS", "ClassicalMDS", "Isomap", "smacof"):
        setattr(module, name, getattr(mdskit, name))
