"""Newick trees. Biopython parses them, without recursion."""

import re
from pathlib import Path

from mdskit.errors import InputError, listing
from mdskit.pairs.distances import Distances
from mdskit.pairs.sources.tips import TipPaths
from mdskit.pairs.trees.tree import Tree

_OPENING = re.compile(rb"(\xef\xbb\xbf)?\s*(\[[^\]]*\]\s*)*\(")
_QUOTED_OR_COMMENT = re.compile(r"(?P<quoted>(?:'[^']*')+)|\[[^\]]*\]")
# Biopython would take the end of any of these for the node's name, and say nothing.
_MISREAD = re.compile(
    r":(?! ?[+-]?\d*\.?\d+(?:[eE][+-]?\d+)?\s*(?:[,);]|$))|(?<=[^\s(),:;])[ \t]++(?=[^\s(),:;])"
)


def is_newick(start: bytes) -> bool:
    """By a file's first bytes. A table may open with a bracket too, but has no length after it."""
    return bool(_OPENING.match(start) and re.search(rb"\(\s*\(|:|\)\s*;|^\s*\([^)]*$", start))


def tip_distances(path: Path) -> Distances:
    tree = parsed_tree(path)
    tree.require_lengths()
    if "" in tree.names:
        raise InputError(f"Tip {tree.names.index('') + 1:,} of the tree has no name. Give it one.")
    note = f"A tree of {len(tree.names):,} tips, with the lengths of the paths between them."
    d = Distances.over(TipPaths(tree), tree.names, [note])
    d.name = "patristic"
    return d


def parsed_tree(path: Path) -> Tree:
    from Bio.Phylo.NewickIO import NewickError, Parser

    data = path.read_bytes()
    if not _OPENING.match(data):
        raise InputError("This is not a tree in Newick format, which opens with a bracket.")
    try:
        text = data.decode("utf-8-sig")
        _require_plain(text)
        trees = list(Parser.from_string(text).parse())
    except (NewickError, UnicodeDecodeError) as error:
        raise InputError(
            f"This cannot be read as a Newick tree: {listing([str(error)[:200]])}. It may be cut "
            "short, so save it again, as UTF-8."
        ) from None
    if len(trees) > 1:
        raise InputError(f"The file holds {len(trees):,} trees. Keep one.")
    rooted = {"[&R]": True, "[&U]": False}.get(text.lstrip()[:4].upper())
    return Tree.under(trees[0].root, "clades", "branch_length", rooted)


def _require_plain(text: str) -> None:
    bare = _QUOTED_OR_COMMENT.sub(lambda found: "name" if found["quoted"] else "", text)
    if fault := _MISREAD.search(bare):
        near = bare[max(fault.start() - 20, 0) : fault.end() + 20]
        raise InputError(
            f"The tree cannot be read near {listing([near])}. Put a name that has blanks or a "
            "colon in single quotes, and write a length as a plain number such as :0.25."
        )
