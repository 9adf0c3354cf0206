"""Which of a cohort's codes a pattern names. Anchors and the model's terms are both matched here."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from fnmatch import fnmatchcase
from functools import cached_property
from typing import cast

import numpy as np

from anchorlab.core.arrays import Bools, position_of, positions_with_prefix
from anchorlab.core.index import icd
from anchorlab.core.index.events import Events, key_of
from anchorlab.core.index.query import Code, Range

_DRUG_SOURCE = re.compile(
    r"(?<![a-z])(?:drugs?|meds?|medic(?:ation|ine|ament)\w*|rx\w*|prescri\w*|pharm\w*|ndc|gsn|e?mar)\b"
)
_DRUG_CODINGS = ("drug", "ndc", "gsn")
_LOCAL_NUMBER = re.compile(r"(?:snomed|\S+[./]\S+) (\d+)")
_NAME_PART = re.compile(r"[^\W\d_]+|\d+(?:\.\d+)?|[/+,&(-]")
# After another word these name its salt: losartan potassium is no potassium.
_SALTS = frozenset(
    {"sodium", "potassium", "calcium", "magnesium", "zinc", "chloride", "phosphate", "citrate", "acetate"}
)
_JOINING_WORDS = frozenset({"and", "with", "in", "mg", "ml", "meq", "iv", "oral"})


def is_drug_source(source: str) -> bool:
    """Whether a source's name says that its codes are drugs that were ordered or given."""
    return bool(_DRUG_SOURCE.search(source.replace("_", " ")))


def is_icd(source: str) -> bool:
    """Whether a source holds ICD codes, in which a code begins with its parent's code and the dot is optional."""
    return source.startswith("icd")


def code_numbers(events: Events, pattern: Code | Range, as_term: bool = False) -> Sequence[int]:
    """The codes that a pattern names, and all those under them, in order.

    An anchor on a drug's name also takes in its products. A model's term does not, since each product is a term too.
    """
    code = pattern if isinstance(pattern, Code) else pattern.code
    if code is None:
        return events.codes_of(pattern.source)
    source = _source_of(events, code.source)
    named = source.named(code)
    if code.exactly:
        return sorted(named)
    if as_term or not source.holds_drugs or "*" in code.code:
        return sorted(_with_descendants(events, named))
    with_products = _with_descendants(events, [*named, *source.described_as.get(code.code, ())])
    return sorted(with_products | set(source.products_of(code.code)))


def named_codes(events: Events, pattern: Code) -> Bools:
    """Whether an anchor's pattern names each code. Shape: [code]."""
    named = np.zeros(len(events.keys), bool)
    named[list(code_numbers(events, pattern))] = True
    return named


def related_codes(events: Events, pattern: Code) -> Bools:
    """The codes that restate a pattern: those that it names, their parents, and their translations. Shape: [code]."""
    related = named_codes(events, pattern)
    related[events.translation[related[events.translated]]] = True
    if pattern.source in _DRUG_CODINGS:
        related[_same_drugs(events, np.flatnonzero(related).tolist())] = True
    while len(parents := events.parent[related[events.child] & ~related[events.parent]]):
        related[parents] = True
    if is_icd(pattern.source):
        stem = _icd_stem(pattern.code).replace(".", "")
        undotted = _source_of(events, pattern.source).undotted
        related[[code for length in range(len(stem) + 1) for code in undotted.get(stem[:length], ())]] = True
    return related


def _same_drugs(events: Events, codes: list[int]) -> list[int]:
    """A table of drugs gives each by name and by number, and describes the numbers by the name."""
    names = {key_of(events.descriptions[code]) or events.keys[code] for code in codes}
    same = []
    for source in (_source_of(events, name) for name in _DRUG_CODINGS):
        for name in names:
            same += [*source.described_as.get(name, ()), *source.named(Code(source.name, name, literal=True))]
    return same


def products_of(events: Events, source: str, name: str) -> list[int]:
    """The codes of a drug source whose names hold this one, as "HALOPERIDOL 5 MG TABLET" holds "haloperidol"."""
    codes = _source_of(events, source)
    return codes.products_of(name) if codes.holds_drugs else []


def unknown_source(events: Events, source: str) -> str | None:
    """What to tell someone who names a source or attribute that the cohort lacks."""
    if events.codes_of(source):
        return None
    close = get_close_matches(source, events.sources, n=1)
    known = f"Did you mean “{close[0]}”?" if close else f"It has: {', '.join(events.sources) or 'none'}."
    return f"This cohort has no event source or attribute “{source}”. {known} To look in the notes, use quotes."


class _Source:
    """One source's codes, with the tables that find them quickly. Each table is made when it is first needed."""

    def __init__(self, events: Events, name: str) -> None:
        self.name, self.codes = name, events.codes_of(name)
        self.keys = events.keys[self.codes.start : self.codes.stop]
        self.descriptions = events.descriptions[self.codes.start : self.codes.stop]
        self.holds_drugs = is_drug_source(name) and name not in events.attributes

    def named(self, pattern: Code) -> list[int]:
        """The codes that a pattern names by their own spelling."""
        key = pattern.code
        if is_icd(self.name) and not pattern.literal:
            return self._icd_named(icd.with_leading_zeros(self.name, key), pattern.exactly)
        if "*" in key and not pattern.literal:
            fitting = (fits(other, key) or other == key.removesuffix(".*") for other in self.keys)
            return [code for code, is_named in zip(self.codes, fitting, strict=True) if is_named]
        position = position_of(self.keys, key)
        if position >= 0:
            return [self.codes[position]]
        prefixed = self._by_number.get(key, []) if key.isdecimal() else []
        return prefixed if len(prefixed) == 1 else []

    def _icd_named(self, key: str, exactly: bool) -> list[int]:
        if exactly:
            return self.undotted.get(key.replace(".", ""), [])
        if bounds := icd.bounds_of(key):
            pairs = zip(self.codes, self.keys, strict=True)
            return [code for code, other in pairs if other == key or icd.is_within(other, *bounds)]
        stem = _icd_stem(key)
        bare = stem.replace(".", "")
        if "*" in stem:
            return [code for other, codes in self.undotted.items() if fits(other, f"{bare}*") for code in codes]
        stems = self._stems
        under = [code for position in positions_with_prefix(stems, bare) for code in self.undotted[stems[position]]]
        if "." not in stem:
            return under
        # Where both have a dot it tells procedure 42.8 from diagnosis 428.0.
        keys = (self.keys[code - self.codes.start] for code in under)
        return [code for code, other in zip(under, keys, strict=True) if "." not in other or other.startswith(stem)]

    def products_of(self, name: str) -> list[int]:
        wanted = [part for part in _NAME_PART.findall(name) if part[0].isalnum()]
        if not wanted or not wanted[0].isalpha():
            return []
        candidates = min((self._names_with.get(word, []) for word in wanted), key=len)
        return sorted({code for code, parts in candidates if _holds_name(parts, wanted)})

    @cached_property
    def undotted(self) -> dict[str, list[int]]:
        return _grouped(zip((key.replace(".", "") for key in self.keys), self.codes, strict=True))

    @cached_property
    def described_as(self) -> dict[str, list[int]]:
        return _grouped(zip(map(key_of, self.descriptions), self.codes, strict=True))

    @cached_property
    def _by_number(self) -> dict[str, list[int]]:
        """The codes that have a local system before their number, as "example.org/drugs 140" has.

        Where a source has bare numbers too, a number means only those, so there are none.
        """
        if any(map(str.isdecimal, self.keys)):
            return {}
        matches = zip(map(_LOCAL_NUMBER.fullmatch, self.keys), self.codes, strict=True)
        return _grouped((match[1], code) for match, code in matches if match)

    @cached_property
    def _stems(self) -> list[str]:
        return sorted(self.undotted)

    @cached_property
    def _names_with(self) -> dict[str, list[tuple[int, list[str]]]]:
        """By word, the codes whose key or description holds it, each with the parts of that name."""
        names_with = defaultdict(list)
        for code, key, description in zip(self.codes, self.keys, self.descriptions, strict=True):
            for parts in map(_NAME_PART.findall, (key, key_of(description))):
                for word in set(parts):
                    names_with[word].append((code, parts))
        return dict(names_with)


def _source_of(events: Events, name: str) -> _Source:
    if name not in events.lookups:
        events.lookups[name] = _Source(events, name)
    return cast(_Source, events.lookups[name])


def _with_descendants(events: Events, codes: Iterable[int]) -> set[int]:
    children = events.children
    reached = newest = set(codes)
    while newest := {child for code in newest for child in children.get(code, ())} - reached:
        reached = reached | newest
    return reached


def _grouped(pairs: Iterable[tuple[str, int]]) -> dict[str, list[int]]:
    groups = defaultdict(list)
    for key, code in pairs:
        groups[key].append(code)
    return dict(groups)


def _holds_name(parts: list[str], wanted: list[str]) -> bool:
    for start, part in enumerate(parts):
        if part != wanted[0] or [word for word in parts[start:] if word[0].isalnum()][: len(wanted)] != wanted:
            continue
        before = parts[start - 1] if start else ""
        if len(wanted) > 1 or part not in _SALTS or not before.isalpha() or before in _JOINING_WORDS:
            return True
    return False


def _icd_stem(code: str) -> str:
    """428, 428.*, 428.X and 428.XX all mean 428 and everything under it."""
    return re.sub(r"(\.x+|\.?\*|(?<=\.\d)x|\.)$", "", code)


def fits(key: str, wildcard: str) -> bool:
    """Whether a key fits a pattern in which * stands for any characters, and nothing else is special."""
    return fnmatchcase(key, re.sub(r"[?\[]", r"[\g<0>]", wildcard))
