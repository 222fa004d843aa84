"""Generated trees, communities on them, and graphs."""

from itertools import pairwise

import numpy as np
from scipy import sparse


def random_newick(names, seed=0, most_children=2):
    """A rooted tree made by splitting the tips at random, again and again."""
    rng = np.random.default_rng(seed)

    def clade(start, stop, most):
        if stop - start == 1:
            return names[start]
        cuts = {int(cut) for cut in rng.integers(start + 1, stop, rng.integers(1, most))}
        edges = [start, *sorted(cuts), stop]
        parts = (clade(a, b, most_children) for a, b in pairwise(edges))
        return "(" + ",".join(f"{part}:{rng.exponential(0.05):.6f}" for part in parts) + ")"

    return clade(0, len(names), 2) + ";"


def sparse_counts(samples, taxa=40_000, per_sample=160, seed=0):
    """Five habitats, each with a few common taxa and a long tail of rare ones."""
    rng = np.random.default_rng(seed)
    commonness = 1 / np.arange(10, taxa + 10)
    ranks = rng.choice(taxa, (samples, per_sample * 11 // 10), p=commonness / commonness.sum())
    habitats = np.array([rng.permutation(taxa) for _ in range(5)])
    columns = habitats[rng.integers(5, size=(samples, 1)), ranks].ravel()
    rows = np.repeat(np.arange(samples), ranks.shape[1])
    reads = np.ceil(rng.lognormal(3, 1, len(rows)))
    return sparse.csr_array((reads, (rows, columns)), shape=(samples, taxa))


def write_biom(path, counts, taxa):
    import h5py
    from biom import Table

    samples = [f"s{k}" for k in range(counts.shape[0])]
    with h5py.File(path, "w") as file:
        Table(sparse.csr_matrix(counts.T), taxa, samples).to_hdf5(file, "mdskit")


def graphs():
    """Three kinds, of about 2,000 nodes, as arrays of edges."""
    import networkx as nx

    kinds = {
        "mesh": nx.convert_node_labels_to_integers(nx.grid_2d_graph(40, 50)),
        "tree": nx.full_rary_tree(2, 2000),
        "small world": nx.connected_watts_strogatz_graph(2000, 4, 0.05, seed=0),
    }
    return {name: np.array(graph.edges, np.int32) for name, graph in kinds.items()}
