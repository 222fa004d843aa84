"""Write the simulated microbiome study in examples/data. Only the taxa's names are real."""

from itertools import groupby
from pathlib import Path

import numpy as np
import pandas as pd

DATA = Path(__file__).parent / "data"
SITES = ("gut", "skin", "tongue")
GENERA = {  # each lineage from the phylum down, and where it thrives
    "Actinomycetota Actinomycetes Bifidobacteriales Bifidobacteriaceae Bifidobacterium": "gut",
    "Actinomycetota Actinomycetes Micrococcales Micrococcaceae Rothia": "tongue",
    "Actinomycetota Actinomycetes Mycobacteriales Corynebacteriaceae Corynebacterium": "skin",
    "Actinomycetota Actinomycetes Propionibacteriales Propionibacteriaceae Cutibacterium": "skin",
    "Bacillota Bacilli Bacillales Staphylococcaceae Staphylococcus": "skin",
    "Bacillota Bacilli Lactobacillales Streptococcaceae Streptococcus": "tongue",
    "Bacillota Clostridia Eubacteriales Lachnospiraceae Blautia": "gut",
    "Bacillota Clostridia Eubacteriales Oscillospiraceae Faecalibacterium": "gut",
    "Bacteroidota Bacteroidia Bacteroidales Bacteroidaceae Bacteroides": "gut",
    "Bacteroidota Bacteroidia Bacteroidales Prevotellaceae Prevotella": "tongue",
    "Pseudomonadota Betaproteobacteria Neisseriales Neisseriaceae Neisseria": "tongue",
    "Pseudomonadota Gammaproteobacteria Moraxellales Moraxellaceae Acinetobacter": "skin",
}
ASVS_PER_GENUS, PEOPLE = 6, 8


def newick(paths, rng):
    """A tree that follows the lineages, with each fork made of pairs."""
    if paths == [paths[0]] and len(paths[0]) == 1:
        return paths[0][0]
    tree, *others = (
        newick([path[1:] or path for path in members], rng)
        for _, members in groupby(paths, key=lambda path: path[0])
    )
    for other in others:
        first, second = rng.uniform(0.5, 1.5, 2) * 0.02 * len(paths[0])
        tree = f"({tree}:{first:.4f},{other}:{second:.4f})"
    return tree


def write_study(rng):
    genera = np.repeat(list(GENERA), ASVS_PER_GENUS)
    asvs = [f"ASV{k + 1}" for k in range(len(genera))]
    paths = [[*genus.split(), asv] for genus, asv in zip(genera, asvs, strict=True)]
    (DATA / "asv-tree.nwk").write_text(newick(paths, rng) + ";\n")
    lineages = ["; ".join(map("{}__{}".format, "dpcofg", ["Bacteria", *path])) for path in paths]
    taxonomy = pd.DataFrame({"Taxon": lineages}, pd.Index(asvs, name="Feature ID"))
    taxonomy.to_csv(DATA / "asv-taxonomy.tsv", sep="\t")

    rows = [(f"P{k + 1}-{site}", site, f"P{k + 1}") for site in SITES for k in range(PEOPLE)]
    samples = pd.DataFrame([*rows, ("blank", "control", "")], columns=["id", "site", "person"])
    samples.to_csv(DATA / "asv-samples.tsv", sep="\t", index=False)

    at_home = samples[["site"]].to_numpy() == np.array([GENERA[genus] for genus in genera])
    amounts = np.exp(
        5 * at_home + rng.normal(0, 1.5, len(asvs)) + rng.normal(0, 1.3, at_home.shape)
    )
    depths = np.r_[600, rng.integers(2000, 12_000, len(rows) - 1), 0]
    counts = rng.multinomial(depths, amounts / amounts.sum(axis=1, keepdims=True))
    table = pd.DataFrame(counts.T, pd.Index(asvs, name="#OTU ID"), samples["id"])
    table.to_csv(DATA / "asvs.tsv", sep="\t")


if __name__ == "__main__":
    write_study(np.random.default_rng(0))
