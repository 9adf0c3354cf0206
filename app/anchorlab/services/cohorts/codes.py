"""Browse and search a cohort's codes, with the patients that each would anchor."""

import re
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd
import scipy.sparse as sp

from anchorlab.core.anchors.definition import Definition, Scope, Window
from anchorlab.core.anchors.scope import events_in_scope
from anchorlab.core.arrays import starts_of
from anchorlab.core.errors import NotFoundError
from anchorlab.core.index.code_tree import CodeTree, build_tree
from anchorlab.core.index.events import key_of
from anchorlab.core.index.index import Index
from anchorlab.core.index.query import MAX_LENGTH, parse

PAGE_SIZE = 100
_EXAMPLES = 3
_MAX_SEARCH_WORDS = 10


@dataclass(frozen=True)
class Branch:
    """A code or group of codes as the tree shows it."""

    anchor: str
    name: str
    description: str
    patients: int
    has_children: bool
    added: bool  # it is an anchor already


@dataclass(frozen=True)
class Branches:
    """A page of branches, commonest first, and how many more there are."""

    shown: list[Branch]
    more: int


def browse_codes(index: Index, definition: Definition, parent: str = "", search: str = "", skip: int = 0) -> Branches:
    """What lies directly under the node with this anchor; or what matches the search; or else the sources."""
    tree = _tree(index.events)
    nodes = _children(tree, parent) if parent else _matches(tree, search) if search.strip() else tree.sources
    patients = _patients(index, definition.window)
    nodes = sorted(nodes, key=lambda node: -patients[node])[skip:]
    added = {anchor.patterns for anchor in definition.anchors}
    shown = []
    for number in nodes[:PAGE_SIZE]:
        node = tree.nodes[number]
        below = [tree.nodes[child].description for child in node.children if number not in tree.sources]
        examples = "; ".join(filter(None, below[:_EXAMPLES]))
        description = node.description or (f"{examples}…" if any(below[_EXAMPLES:]) else examples)
        is_added = len(node.anchor) <= MAX_LENGTH and parse(node.anchor) in added
        shown.append(Branch(node.anchor, node.name, description, patients[number], bool(node.children), is_added))
    return Branches(shown, len(nodes) - len(shown))


def _children(tree: CodeTree, parent: str) -> list[int]:
    for node in tree.nodes:
        if node.anchor == parent:
            return node.children
    raise NotFoundError("This cohort no longer has that code. Open the list of codes again.")


def _matches(tree: CodeTree, search: str) -> list[int]:
    """Each word must begin a code or a word of its description. 428.X and 428.* mean 428."""
    texts = _texts(tree)
    for word in key_of(search).split()[:_MAX_SEARCH_WORDS]:
        stem = re.sub(r"\.x+$|[.*]", "", word)
        texts = texts[texts.str.contains(rf"(?:^|[ :(\[/\"_-]){re.escape(stem)}")]
    return list(texts.index)


_tree = lru_cache(maxsize=2)(build_tree)


@lru_cache(maxsize=2)
def _texts(tree: CodeTree) -> pd.Series:
    return pd.Series([key_of(f"{node.anchor} {node.description}").replace(".", "") for node in tree.nodes], dtype="str")


@lru_cache(maxsize=4)
def _patients(index: Index, window: Window | None) -> list[int]:
    """How many rows have each node, or anything under it, inside the window."""
    events, tree = index.events, _tree(index.events)
    positions = np.arange(events.event_count)
    positions = positions[events_in_scope(index, positions, Scope(), window)]
    cells = (np.ones(len(positions), bool), (events.code[positions], events.row[positions]))
    held = sp.csr_array(cells, shape=(len(events.keys), index.size))
    under = [tree.codes_under(node) for node in range(len(tree.nodes))]
    codes = np.array([code for codes in under for code in codes], np.int32)
    members = (np.ones(len(codes), bool), codes, starts_of(list(map(len, under))))
    return list(np.diff((sp.csr_array(members, shape=(len(under), len(events.keys))) @ held).indptr).tolist())
