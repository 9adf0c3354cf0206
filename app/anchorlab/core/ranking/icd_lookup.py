"""Look a condition's name up in ICD, as a coder would: under every name that a code has, and as whole groups."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from anchorlab.core.index import icd
from anchorlab.core.knowledge.icd_names import listed_terms, successor_titles
from anchorlab.core.ranking.condition_names import Match, is_kind_of, match_of, may_hold_name, resembles_name

_BEST_FIRST: tuple[Match | None, ...] = ("same", "kind", "listed", "like", None)


@dataclass(frozen=True)
class NamedCode:
    """A code, or a group of them, that goes by a name."""

    code: str  # as an anchor writes it
    title: str
    match: Match


def codes_for_name(system: str, category: str, name: str) -> list[NamedCode]:
    """The widest groups within a category of diagnoses whose codes all go by a name.

    A group matches as well as its best code does. So ICD-9's 428 is heart failure, though only 428.9 is called just
    that, while of 572 only portal hypertension has to do with hypertension, and is merely like it.
    """
    if system not in icd.DIAGNOSES or not may_hold_name(_all_names(system, category), name):
        return []
    titles = icd.complete_codes(system, category)
    matches = {code: _match(system, code, title, name) for code, title in titles.items()}

    def widest(stem: str) -> Iterator[NamedCode]:
        under = [code for code in matches if code.startswith(stem)]
        best = min(under, key=lambda code: (_BEST_FIRST.index(matches[code]), len(titles[code])))
        if (match := matches[best]) is None:
            return
        written = f"{category}.{stem.removeprefix(category)}".rstrip(".")
        if under == [stem]:
            yield NamedCode(written.upper(), titles[stem], match)
        elif all(matches[code] for code in under):
            title = icd.title_of(system, written) or f"{titles[best]}, and related codes"
            yield NamedCode(f"{written.upper()}*", title, match)
        else:
            for child in sorted({code[: len(stem) + 1] for code in under} - {stem}):
                yield from widest(child)

    return list(widest(category)) if matches else []


def is_disease(name: str) -> bool:
    """Whether ICD has a disease or a symptom of this name."""
    return any(may_hold_name(title.lower(), name) and is_kind_of(title, name) for title in icd.condition_titles())


def _match(system: str, code: str, title: str, name: str) -> Match | None:
    """An ICD-9 code that was split in ICD-10 is only as near to the name as the furthest of its parts.

    The mappings are approximate, and take periostitis to osteomyelitis. So the code's own title must bear them out.
    """
    successors = (match_of(other, name) for other in successor_titles(system, code))
    by_successor = max(successors, key=_BEST_FIRST.index, default=None)
    if by_successor in ("same", "kind") and not resembles_name(title, name):
        by_successor = "listed"
    matches = [match_of(title, name), by_successor]
    if any(match_of(term, name) in ("same", "kind") for term in listed_terms(system, code)):
        matches.append("listed")
    return min(matches, key=_BEST_FIRST.index)


@cache
def _all_names(system: str, category: str) -> str:
    names = (
        name
        for code, title in icd.complete_codes(system, category).items()
        for name in (title, *successor_titles(system, code), *listed_terms(system, code))
    )
    return " ".join({word for name in names for word in name.lower().split()})
