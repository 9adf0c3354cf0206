"""Terms made of events and attributes: codes, attribute values, and numbers in bands."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import scipy.sparse as sp

from anchorlab.core.arrays import Bools, Floats, Ints, place_of, places_with_prefix, starts_of
from anchorlab.core.codes import is_icd, named_codes
from anchorlab.core.cut_points import write_cut_points
from anchorlab.core.facts import Facts
from anchorlab.core.icd import describe
from anchorlab.core.learning.wording import MIN_PATIENTS
from anchorlab.core.patterns import MAX_LENGTH, Code, Range, parse, write_code, write_name

_BANDS = 5
_FEW_VALUES = 6  # a number with no more values than this, such as a grade, is a category
_ID_LIKE = 0.5  # an attribute with more distinct values per use than this names patients instead of describing them
_ID_NAME = re.compile(r"(^|[\W_])(id|mrn|nhs|ssn|identifier|uuid|zip|postcode|phone)($|[\W_])")
_MOSTLY = 0.8
_ICD_CATEGORY = 3  # characters
_PLAIN_ICD = re.compile(r"[a-z0-9]+(\.[a-z0-9]*[a-wyz0-9])?")  # no range, and no x that stands for any digit


@dataclass(frozen=True)
class Named:
    name: str
    kind: str
    description: str


def structured_terms(facts: Facts) -> list[Named]:
    """The candidates; some may still prove too rare."""
    by_code = _facts_by_code(facts)
    terms: dict[str, Named] = {}
    for source in facts.sources:
        found = _attribute_terms if source in facts.attributes else _event_terms
        for term in found(facts, source, by_code):
            if len(term.name) <= MAX_LENGTH:
                terms.setdefault(term.name, term)
    return list(terms.values())


def band_names(measure: str, cuts: Sequence[float]) -> list[str]:
    """The bands between the cut points. `measure` is an attribute or a code, as an anchor writes it."""
    above = write_cut_points((("", tuple(sorted(set(cuts)))),))  # as in ">=65" and ">4"
    below = [f"<{cut[2:]}" if "=" in cut else f"<={cut[1:]}" for cut in above]
    lows = [f"{cut[2:]}<=" if "=" in cut else f"{cut[1:]}<" for cut in above]
    bands = [low + measure + high for low, high in zip(["", *lows], below, strict=False)]
    return [*bands, measure + above[-1]] if above else []


def structured_pattern(name: str) -> Code | Range:
    (pattern,) = parse(name)
    assert isinstance(pattern, Code | Range)
    return pattern


def find_structured(facts: Facts, patterns: Sequence[Code | Range], kept: Bools, height: int) -> sp.csc_array:
    """[row, pattern] whether one of the kept facts matches: `find_facts` for many patterns without wildcards."""
    by_code = _facts_by_code(facts)
    named = codes_named(facts, patterns)
    columns = []
    for pattern, (start, end) in zip(patterns, pairwise(named.indptr.tolist()), strict=True):
        found = _facts_of(by_code, named.indices[start:end]) if end > start else named.indices[:0]
        if isinstance(pattern, Range):
            found = found[(facts.value[found] >= pattern.low) & (facts.value[found] <= pattern.high)]
        columns.append(facts.row[found[kept[found]]])
    rows = np.concatenate([np.zeros(0, np.int32), *columns])
    starts = starts_of([len(column) for column in columns]).astype(np.int32)
    matrix = sp.csc_array((np.ones(len(rows), bool), rows, starts), shape=(height, len(patterns)))
    matrix.sum_duplicates()
    return matrix


def _facts_by_code(facts: Facts) -> sp.csc_array:
    count = len(facts.code)
    by_fact = (np.ones(count, bool), facts.code, np.arange(count + 1, dtype=np.int32))
    return sp.csr_array(by_fact, shape=(count, len(facts.keys))).tocsc()


def _facts_of(by_code: sp.csc_array, codes: Ints) -> Ints:
    if len(codes) and codes[-1] - codes[0] + 1 == len(codes):
        return by_code.indices[by_code.indptr[codes[0]] : by_code.indptr[codes[-1] + 1]]
    return by_code[:, codes].indices


def codes_named(facts: Facts, patterns: Sequence[Code | Range]) -> sp.csr_array:
    """[pattern, code] as `codes.named_codes` gives it, by bisection."""
    keys = {source: facts.keys[(codes := facts.codes_of(source)).start : codes.stop] for source in facts.sources}
    undotted = {s: sorted((k.replace(".", ""), at) for at, k in enumerate(keys[s])) for s in filter(is_icd, keys)}
    stems = {source: [stem for stem, _ in pairs] for source, pairs in undotted.items()}

    def named_by(pattern: Code | Range) -> Sequence[int]:
        code = pattern if isinstance(pattern, Code) else pattern.code
        codes, own = facts.codes_of(pattern.source), keys.get(pattern.source, [])
        if code is None:
            return codes
        if code.literal or code.source not in stems:
            return [codes[place]] if (place := place_of(own, code.code)) >= 0 else []
        if not _PLAIN_ICD.fullmatch(code.code):
            return [int(each) for each in np.flatnonzero(named_codes(facts, code))]
        places = places_with_prefix(stems[code.source], code.code.replace(".", ""))
        under = (undotted[code.source][place][1] for place in places)
        return [
            codes[at] for at in under if "." not in own[at] or "." not in code.code or own[at].startswith(code.code)
        ]

    lists = list(map(named_by, patterns))
    flat = np.array([code for each in lists for code in each], np.int32)
    size = len(facts.keys)
    named = sp.csr_array((np.ones(len(flat), bool), flat, starts_of(list(map(len, lists)))), shape=(len(lists), size))
    children = sp.csr_array((np.ones(len(facts.child), bool), (facts.parent, facts.child)), shape=(size, size))
    while children.nnz and (wider := named + named @ children).nnz > named.nnz:
        named = wider
    named.sort_indices()
    return named


def _attribute_terms(facts: Facts, source: str, by_code: sp.csc_array) -> Iterator[Named]:
    codes = facts.codes_of(source)
    found = _facts_of(by_code, np.arange(codes.start, codes.stop))
    if not len(found) or _ID_NAME.search(source) or np.isnat(facts.time[found]).mean() < 1 - _MOSTLY:
        return
    values = facts.value[found]
    if len(codes) > _FEW_VALUES and np.isfinite(values).mean() >= _MOSTLY:
        serial = len(codes) == len(found) and np.nanmin(values) >= 1000 and (values % 1 == 0).all()
        if not serial:
            yield from (Named(name, "attribute", "") for name in band_names(write_name(source), _cut_points(values)))
    elif len(codes) <= _ID_LIKE * len(found):
        common = [code for code in codes if by_code.indptr[code + 1] - by_code.indptr[code] >= MIN_PATIENTS]
        yield from (Named(write_code(source, facts.codes[code]), "attribute", "") for code in common)


def _event_terms(facts: Facts, source: str, by_code: sp.csc_array) -> Iterator[Named]:
    codes = facts.codes_of(source)
    parents, known = set(facts.parent.tolist()), set(facts.keys[codes.start : codes.stop])
    for code in codes:
        written, description = facts.codes[code], facts.descriptions[code]
        if not facts.keys[code]:
            continue
        values = facts.value[by_code.indices[by_code.indptr[code] : by_code.indptr[code + 1]]]
        if len(values) >= MIN_PATIENTS or code in parents or is_icd(source):
            name = write_code(source, written)
            yield Named(name, "code", description)
            if np.isfinite(values).sum() >= MIN_PATIENTS:
                yield from (Named(band, "code", description) for band in band_names(name, _cut_points(values)))
        category = written.partition(".")[0] if "." in written else written[:_ICD_CATEGORY]
        if is_icd(source) and category and category.casefold() not in known:
            yield Named(write_code(source, category), "code", describe(source, category.casefold()))


def _cut_points(values: Floats) -> list[float]:
    """Quantiles, to two significant digits where that keeps them apart."""
    values = values[np.isfinite(values)]
    quantiles = np.unique(np.quantile(values, np.arange(1, _BANDS) / _BANDS, method="nearest"))
    for digits in (2, 3, 4, 6):
        cuts = {float(f"{quantile:.{digits}g}") for quantile in quantiles}
        if len(cuts) == len(quantiles):
            break
    return [cut for cut in cuts if cut > values.min()]
