"""Seven points to two dimensions and to one, with their distances before and after."""

import numpy as np

import mdskit as mk

points = [(1, 1), (1.5, 1.6), (2, 2), (2.4, 2.4), (1.95, 1.9), (3, 3), (3.3, 3.1)]
d = mk.distances(points)
np.set_printoptions(precision=3, suppress=True)
print(f"Distances before:\n{d.to_numpy()}")
for dims in (2, 1):
    m = mk.metric(d, dims=dims)
    print(f"\nIn {dims}-D, with Stress-1 {m.stress:.4f}:\n{m.coords.T}")
    print(f"Distances after:\n{mk.distances(m.coords).to_numpy()}")
    print(f"Largest change: {np.abs(m.residuals()).max():.1e}")
