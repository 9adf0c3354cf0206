"""How well two reviewers agree."""

from collections import Counter
from collections.abc import Sequence


def cohens_kappa(pairs: Sequence[tuple[str, str]]) -> float | None:
    """None where chance alone would make them agree on everyone."""
    first, second = Counter(one for one, _ in pairs), Counter(other for _, other in pairs)
    by_chance = sum(count * second[verdict] for verdict, count in first.items())
    agreed, possible = len(pairs) * sum(one == other for one, other in pairs), len(pairs) ** 2
    return (agreed - by_chance) / (possible - by_chance) if by_chance < possible else None
