"""A cohort's codes as a tree: ICD's own levels, and whatever hierarchy the site has loaded."""

from dataclasses import dataclass, field
from itertools import pairwise

from anchorlab.core import icd
from anchorlab.core.facts import Facts
from anchorlab.core.patterns import write_code, write_name


@dataclass
class Node:
    anchor: str  # names it, with all that is under it
    name: str
    description: str = ""
    codes: list[int] = field(default_factory=list)  # the cohort's spellings of this very code
    children: list[int] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class CodeTree:
    """A node can have several parents."""

    nodes: list[Node]
    sources: list[int]  # the top nodes

    def codes_under(self, node: int) -> list[int]:
        reached, waiting = {node}, [node]
        while waiting:
            new = set(self.nodes[waiting.pop()].children) - reached
            reached |= new
            waiting += new
        return [code for each in reached for code in self.nodes[each].codes]


def build_tree(facts: Facts) -> CodeTree:
    """Of the event sources. Attributes are no codes."""
    nodes: list[Node] = []
    path_of: dict[int, list[int]] = {}  # by code, the nodes from the top down to its own
    links: set[tuple[int, int]] = set()  # parent, child
    spans = {}
    for source in sorted(set(facts.sources) - set(facts.attributes)):
        top = len(nodes)
        nodes.append(Node(f"{write_name(source)}:*", source))
        places: dict[str, int] = {}
        for code in facts.codes_of(source):
            path = _path(facts, source, code)
            for key, (name, description) in path.items():
                if places.setdefault(key, len(nodes)) == len(nodes):
                    nodes.append(Node(write_code(source, name), name, description))
            path_of[code] = [places[key] for key in path]
            links.update(pairwise(path_of[code]))
            own = nodes[path_of[code][-1]]
            own.codes.append(code)
            own.description = facts.descriptions[code] or own.description
        spans[top] = range(top + 1, len(nodes))
    for parent, child in zip(facts.parent.tolist(), facts.child.tolist(), strict=True):
        if child in path_of and path_of[parent][-1] not in path_of[child]:
            links.add((path_of[parent][-1], path_of[child][-1]))
    placed = {child for _, child in links}
    links.update((top, node) for top, span in spans.items() for node in span if node not in placed)
    for parent, child in sorted(links):
        nodes[parent].children.append(child)
    return CodeTree(nodes, list(spans))


def _path(facts: Facts, source: str, code: int) -> dict[str, tuple[str, str]]:
    """By key, from the top down: the name and description of the code and of the levels above it."""
    system, codes = icd.lineage(source, facts.keys[code])
    if not codes:
        return {facts.keys[code]: (facts.codes[code], "")}
    titles = {key: icd.title_of(system, key) for key in (*icd.groups_of(system, codes[0]), *codes)}
    return {key: (key.upper(), title) for key, title in titles.items() if title or key in (codes[0], codes[-1])}
