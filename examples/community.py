"""The README's figure: NMDS of a simulated community, with ellipses, arrows and tests."""

from pathlib import Path

import mdskit as mk

DATA = Path(__file__).parent / "data"
m = mk.nonmetric(mk.read(DATA / "counts.csv", distance="braycurtis"))
ax = m.plot(metadata=mk.read_metadata(DATA / "sites.csv"), groups="soil", arrows=["pH", "moisture"])
ax.figure.savefig("community.png", dpi=110)
