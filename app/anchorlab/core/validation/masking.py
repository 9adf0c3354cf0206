"""Hide small counts, and those from which a small one could be worked out."""

from collections.abc import Iterable, Sequence

SMALLEST_SHOWN = 11


def is_small(count: float) -> bool:
    """Zero is not: it describes nobody."""
    return 0 < count < SMALLEST_SHOWN


def mask(count: int) -> int | None:
    return None if is_small(count) else count


def mask_parts(parts: Sequence[int], also: Iterable[int] = ()) -> list[int | None]:
    """Parts of a total that may be shown. Those that are hidden, as are the places in `also`, add up to 11 or more."""
    hidden = {place for place, part in enumerate(parts) if is_small(part)} | {place for place in also if parts[place]}
    for place in sorted(range(len(parts)), key=parts.__getitem__):
        if parts[place] and (len(hidden) == 1 or is_small(sum(parts[each] for each in hidden))):
            hidden.add(place)
    return [None if place in hidden else part for place, part in enumerate(parts)]
