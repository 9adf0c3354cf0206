"""Complete what is typed in the anchor box from the cohort's own words, phrases and codes."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd

from anchorlab.core.anchors.anchoring import observe
from anchorlab.core.anchors.definition import Anchor, Definition
from anchorlab.core.arrays import Ints, positions_with_prefix
from anchorlab.core.errors import UserError
from anchorlab.core.features.similarity import spelling_neighbours
from anchorlab.core.features.structured import results_of
from anchorlab.core.index.codes import code_numbers
from anchorlab.core.index.events import Events, key_of
from anchorlab.core.index.index import Index
from anchorlab.core.index.measures import units_in_use
from anchorlab.core.index.query import CAPITALS, MAX_LENGTH, Code, Range, Words, parse, tidy, write_result
from anchorlab.core.index.search import find_events, find_words, rows_holding
from anchorlab.core.text.tokenizer import fold
from anchorlab.services.base.workspace import Workspace
from anchorlab.services.cohorts.indexing.indexes import open_index
from anchorlab.store.cohorts import Cohort
from anchorlab.store.records import terms_with_prefix

_WORDS, _CODES = 7, 4


@dataclass(frozen=True)
class Completion:
    """An anchor that the box offers, and how many patients it matches."""

    anchor: str
    description: str
    patients: int


def complete(workspace: Workspace, cohort: Cohort, definition: Definition, typed: str) -> list[Completion]:
    """The anchors that begin like what was typed, which itself comes first if it matches anyone."""
    typed = tidy(typed)
    veto, text = "!" if typed.startswith("!") else "", typed.removeprefix("!").strip()
    if not 2 <= len(text) <= MAX_LENGTH:
        return []
    index, prefix = open_index(workspace, cohort).index, fold(text).rstrip("*")
    with workspace.read() as db:
        common = terms_with_prefix(db, cohort.version_id, prefix, _WORDS)
    words = list(dict.fromkeys([*common, *_words_with_prefix(index, prefix)]))[:_WORDS]
    codes = _codes(index.events, prefix, _CODES + _WORDS - len(words))
    if not words and not codes:
        words = spelling_neighbours(index, prefix, _WORDS)

    completions = {}
    narrower = _narrower(index, text, codes)
    for candidate, description in {text: "", **narrower, **dict.fromkeys(words, ""), **codes}.items():
        with suppress(UserError):  # half-typed text need not be an anchor yet
            anchor = Anchor(candidate)
            if patients := _patients(index, definition, anchor):
                completions[anchor.patterns] = Completion(veto + candidate, description, patients)
    return list(completions.values())


def _narrower(index: Index, text: str, codes: dict[str, str]) -> dict[str, str]:
    """Capitals only for an abbreviation, the results of a test, and the units of a range; each with a description."""
    events, typed_code = index.events, text.partition("=")[0].strip()
    with suppress(UserError):
        match parse(text):
            case [Words() as words] if text.isupper() and not words.capitals:
                if not index.stream.in_capitals(find_words(index, words)).all():
                    return {f"{text} {CAPITALS}": "only in capitals"}
            case [Range(unit="") as pattern]:
                units = units_in_use(list(events.measures_of(code_numbers(events, pattern)).values()))
                return {f"{text} {unit}": "" for unit in list(units)[:_CODES]}
    narrower: dict[str, str] = {}
    for code in [typed_code] if "=" in text else list(codes)[:1]:
        with suppress(UserError):
            if isinstance(test := parse(code)[0], Code):
                results = results_of(events, find_events(events, test)).most_common(_CODES)
                narrower |= {write_result(code, label): codes.get(code, "") for label, _ in results}
    return narrower


def _patients(index: Index, definition: Definition, anchor: Anchor) -> int:
    held = [rows_holding(index, pattern, observe(index, definition, anchor, pattern)) for pattern in anchor.patterns]
    return int(np.count_nonzero(np.logical_and.reduce(held)))


def _words_with_prefix(index: Index, prefix: str) -> list[str]:
    """Also those too rare to be in the dictionary."""
    numbers = positions_with_prefix(index.stream.vocabulary, prefix)
    uses = np.diff(index.postings.start[numbers.start : numbers.stop + 1])
    return [index.stream.vocabulary[numbers[number]] for number in np.argsort(-uses, kind="stable")[:_WORDS]]


def _codes(events: Events, prefix: str, limit: int) -> dict[str, str]:
    names, uses = _searchable(events)
    wanted = re.escape(re.sub(r"\s*:\s*", ":", key_of(prefix)).replace(".", ""))
    matching = np.flatnonzero(names.str.contains(rf"(?:^|[ :(/_-]){wanted}"))
    best = matching[np.argsort(-uses[matching], kind="stable")[:limit]].tolist()
    return {events.written(code): events.descriptions[code] for code in best}


@lru_cache(maxsize=4)
def _searchable(events: Events) -> tuple[pd.Series, Ints]:
    """Each code's source, code and description as one text with no dots; and how often each is used."""
    sources = np.repeat(np.array(events.sources, object), np.diff(events.source_start))
    parts = zip(sources, events.keys, events.descriptions, strict=True)
    names = [f"{source}:{key} {fold(description)}".replace(".", "") for source, key, description in parts]
    return pd.Series(names, dtype="str"), np.bincount(events.code, minlength=len(names))
