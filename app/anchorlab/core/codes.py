"""Which codes a pattern names, and how codes are related."""

import re
from difflib import get_close_matches
from fnmatch import fnmatchcase

import numpy as np

from anchorlab.core.arrays import Bools
from anchorlab.core.facts import Facts
from anchorlab.core.icd import bounds_of, is_within
from anchorlab.core.patterns import Code


def is_icd(source: str) -> bool:
    """In these sources a code begins with its parent's code, and the dot is optional."""
    return source.startswith("icd")


def named_codes(facts: Facts, pattern: Code) -> Bools:
    """[code] the codes that the pattern names, with all their children."""
    named = np.zeros(len(facts.keys), bool)
    codes = facts.codes_of(pattern.source)
    keys = facts.keys[codes.start : codes.stop]
    if pattern.literal or not (is_icd(pattern.source) or "*" in pattern.code):
        named[codes] = [key == pattern.code for key in keys]
    elif is_icd(pattern.source) and (bounds := bounds_of(pattern.code)):
        named[codes] = [key == pattern.code or is_within(key, *bounds) for key in keys]
    elif is_icd(pattern.source):
        stem = _icd_stem(pattern.code)
        named[codes] = [_is_under(key, stem) for key in keys]
    else:
        named[codes] = [_fits(key, pattern.code) or key == pattern.code.removesuffix(".*") for key in keys]
    return _follow(named, facts, upwards=False)


def related_codes(facts: Facts, pattern: Code) -> Bools:
    """[code] the named codes with their children and parents, all of which restate the pattern."""
    related = _follow(named_codes(facts, pattern), facts, upwards=True)
    if is_icd(pattern.source):
        codes = facts.codes_of(pattern.source)
        stem = _icd_stem(pattern.code).replace(".", "")
        related[[code for code in codes if stem.startswith(facts.keys[code].replace(".", ""))]] = True
    return related


def unknown_source(facts: Facts, source: str) -> str | None:
    """What to tell someone who names a source or attribute that the cohort lacks."""
    if source in facts.sources:
        return None
    close = get_close_matches(source, facts.sources, n=1)
    known = f"Did you mean “{close[0]}”?" if close else f"It has: {', '.join(facts.sources) or 'none'}."
    return f"This cohort has no event source or attribute “{source}”. {known} To look in the notes, use quotes."


def _icd_stem(code: str) -> str:
    """428, 428.*, 428.X and 428.XX all mean 428 and everything under it."""
    return re.sub(r"(\.x+|\.?\*|(?<=\.\d)x|\.)$", "", code)


def _is_under(key: str, stem: str) -> bool:
    # Where both have a dot it tells procedure 42.8 from diagnosis 428.0.
    if "*" not in stem and "." in key and "." in stem:
        return key.startswith(stem)
    return _fits(key.replace(".", ""), stem.replace(".", "") + "*")


def _fits(key: str, wildcard: str) -> bool:
    return fnmatchcase(key, re.sub(r"[?\[]", r"[\g<0>]", wildcard))


def _follow(codes: Bools, facts: Facts, upwards: bool) -> Bools:
    """The codes and all that the cohort's hierarchy reaches from them."""
    start, end = (facts.child, facts.parent) if upwards else (facts.parent, facts.child)
    reached = codes.copy()
    while len(new := end[reached[start] & ~reached[end]]):
        reached[new] = True
    return reached
