"""Find every place where a pattern occurs, whatever its context or scope."""

import re
from bisect import bisect, bisect_left
from collections.abc import Sequence
from functools import lru_cache
from weakref import WeakKeyDictionary

import numpy as np

from anchorlab.core.arrays import Bools, Ints, position_of, positions_with_prefix, run_firsts, run_of
from anchorlab.core.index.codes import code_numbers, fits
from anchorlab.core.index.events import AGE_UNIT, Events
from anchorlab.core.index.index import Index
from anchorlab.core.index.measures import unit_implied, unit_meant, within
from anchorlab.core.index.query import ANY_NUMBER, Code, Pattern, Range, Words
from anchorlab.core.index.spellings import Spelling, spellings_of
from anchorlab.core.index.units import looks_like_unit
from anchorlab.core.text.token_stream import TokenStream, spread
from anchorlab.core.text.tokenizer import Layout, without_accents

_UMLAUTS_WRITTEN_OUT = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})
_MOST_REMEMBERED, _LONGEST_REMEMBERED = 5_000, 2_000  # searches, and the positions of one
_remembered = WeakKeyDictionary[TokenStream, dict[tuple[str, ...], list[tuple[Spelling, Ints]]]]()
_SPAN = re.compile(r"(\d+(?:\.\d+)?)(?: ?[-–] ?(\d+(?:\.\d+)?))?")


def _token_ids(index: Index, token: str) -> range:
    """The numbers in the vocabulary of a token, or of all that a prefix or the number placeholder matches."""
    if token == ANY_NUMBER:
        zero, nine = (positions_with_prefix(index.stream.vocabulary, digit) for digit in "09")
        return range(zero.start, nine.stop)
    if token.endswith("*"):
        return positions_with_prefix(index.stream.vocabulary, token[:-1])
    number = position_of(index.stream.vocabulary, token)
    return range(number, number + 1) if number >= 0 else range(0)


def spelling_ids(index: Index, token: str) -> Ints:
    """The numbers in the vocabulary that a token, a prefix or the number placeholder matches, accents aside."""
    plain = _plain(token)
    forms, ids = _accented(index.stream)
    stem = plain.removesuffix("*")
    places = (
        positions_with_prefix(forms, stem) if plain != stem else range(bisect_left(forms, stem), bisect(forms, stem))
    )
    as_typed = _token_ids(index, plain)
    return np.union1d(np.arange(as_typed.start, as_typed.stop), ids[places.start : places.stop])


def _plain(token: str) -> str:
    return without_accents(token).translate(_UMLAUTS_WRITTEN_OUT)


@lru_cache(maxsize=2)
def _accented(stream: TokenStream) -> tuple[list[str], Ints]:
    """The tokens that have accents, written without them and sorted, and their numbers in the vocabulary."""
    pairs = sorted(
        (plain, number)
        for number, token in enumerate(stream.vocabulary)
        if not token.isascii() and (plain := _plain(token)) != token
    )
    return [plain for plain, _ in pairs], np.array([number for _, number in pairs], np.int64)


def _mention_count(index: Index, ids: Ints) -> int:
    return int((index.postings.start[ids + 1] - index.postings.start[ids]).sum())


def rarest_token(index: Index, words: Words) -> int:
    """Which of the tokens the cohort uses least."""
    return int(np.argmin([_mention_count(index, spelling_ids(index, token)) for token in words.tokens]))


def find_words(index: Index, words: Words, row: int | None = None, ignored: int = 0) -> Ints:
    """The position of the first token of each occurrence, ascending; in one row's notes if it is given.

    An occurrence that has any of the `ignored` assertion statuses is left out.
    """
    occurrences = [positions for _, positions in find_spellings(index, words, row, ignored)]
    if len(occurrences) == 1:
        return occurrences[0]
    return np.unique(np.concatenate([np.zeros(0, np.int64), *occurrences]))


def find_spellings(index: Index, words: Words, row: int | None = None, ignored: int = 0) -> list[tuple[Spelling, Ints]]:
    """As `find_words`, but apart for each way in which the cohort could write the words."""
    occurrences = []
    for spelling, positions in _written_forms(index, words.tokens, row):
        length = len(spelling.tokens)
        # Capitals are asked of the typed words, so another spelling has to have them throughout.
        for offset in words.capitals if spelling.tokens == words.tokens or not words.capitals else range(length):
            if not spelling.tokens[offset].isdecimal():
                positions = positions[index.stream.in_capitals(positions + offset)]
        if ignored and len(positions):
            positions = positions[index.statuses_of(positions, length) & ignored == 0]
        if words.near:
            is_near = np.zeros(len(positions), bool)
            for other, others in find_spellings(index, words.near, row, ignored):
                is_near |= _has_neighbour(index, positions, length, others, len(other.tokens), words.gap)
            positions = positions[is_near]
        occurrences.append((spelling, positions))
    return occurrences


def respelling_ids(index: Index, words: Words) -> Ints:
    """The tokens that the cohort uses mostly for other spellings of the words, as "diff" is for cdiff."""
    ids: list[Ints] = [np.zeros(0, np.int64)]
    for spelling, positions in _written_forms(index, words.tokens, None):
        if spelling.tokens != words.tokens:
            tokens = (spelling_ids(index, token) for token in spelling.tokens)
            ids += [numbers for numbers in tokens if 2 * len(positions) >= _mention_count(index, numbers)]
    return np.concatenate(ids)


def _written_forms(index: Index, tokens: tuple[str, ...], row: int | None) -> list[tuple[Spelling, Ints]]:
    """Each way in which the cohort could write the tokens, and where it does.

    Every edit searches for every anchor several times, so the results of rare ones are kept as long as the index is.
    """
    remembered = _remembered.setdefault(index.stream, {}) if row is None else {}
    if (forms := remembered.get(tokens)) is None:
        spellings = spellings_of(tokens, lambda token: len(spelling_ids(index, token)) > 0)
        forms = [(spelling, _occurrences(index, spelling, row)) for spelling in spellings]
        if sum(len(positions) for _, positions in forms) <= _LONGEST_REMEMBERED:
            if len(remembered) >= _MOST_REMEMBERED:
                remembered.clear()
            remembered[tokens] = forms
    return forms


def _occurrences(index: Index, spelling: Spelling, row: int | None) -> Ints:
    stream, postings = index.stream, index.postings
    wanted = [spelling_ids(index, token) for token in spelling.tokens]
    counts = [_mention_count(index, ids) for ids in wanted]
    rarest = counts.index(min(counts))
    start, stop = (0, len(stream.tokens)) if row is None else index.row_start[row : row + 2]
    if stop - start < counts[rarest]:
        positions = np.arange(start, stop)
    else:
        positions = postings.positions(stream, wanted[rarest], start, stop) - rarest
    positions = np.sort(positions[(positions >= start) & (positions + len(wanted) <= stop)])
    for offset, ids in enumerate(wanted):
        if offset == rarest and stop - start >= counts[rarest]:
            continue
        tokens = stream.tokens[positions + offset]
        positions = positions[tokens == ids[0] if len(ids) == 1 else np.isin(tokens, ids)]
    for offset in spelling.hyphenated:
        positions = positions[stream.layout[positions + offset] & Layout.JOINED.value != 0]
    for offset in spelling.unhyphenated:
        positions = positions[stream.layout[positions + offset] & Layout.JOINED.value == 0]
    positions.flags.writeable = False
    return positions


def _has_neighbour(index: Index, starts: Ints, length: int, others: Ints, other_length: int, gap: int) -> Bools:
    """Whether one of the other phrases stands within `gap` tokens of each phrase, in the same sentence."""
    stream, has = index.stream, np.zeros(len(starts), bool)
    for nearest, step, shift in ((starts + length, 1, 0), (starts - 1, -1, other_length - 1)):
        is_open = np.ones(len(starts), bool)
        for distance in range(gap + 1):
            positions = (nearest + step * distance) % len(stream.tokens)  # the last token ends a note
            is_open &= ~stream.ends_sentence[stream.tokens[positions]]
            has |= is_open & np.isin(positions - shift, others)
    return has


def find_events(events: Events, pattern: Code | Range, row: int | None = None, as_term: bool = False) -> Ints:
    """The matching events and attribute values, ascending; one row's if it is given.

    A model's term (`as_term`) names just what the training cohort called so, where an anchor is read more freely.
    """
    codes = code_numbers(events, pattern, as_term)
    may_be_numbers = not (codes or as_term) and pattern.source in events.attributes
    # age:65 finds 65.0 and age:65-80 is a range, unless the cohort writes its values that way.
    if may_be_numbers and isinstance(pattern, Code) and (span := _SPAN.fullmatch(pattern.code)):
        return find_events(events, Range(pattern.source, None, float(span[1]), float(span[2] or span[1])), row)
    entries = entries_with(events, codes)
    if row is not None:
        entries = entries[events.row[entries] == row]
    if not len(entries):
        return entries
    if isinstance(pattern, Range):
        return entries[_in_range(events, pattern, codes, entries, as_term)]
    return entries[_with_result(events, pattern.result, entries)] if pattern.result else entries


def entries_with(events: Events, codes: Sequence[int]) -> Ints:
    """The events and attribute values that have any of these codes, ascending."""
    if not codes:
        return np.zeros(0, np.int32)
    start, entries = events.by_code
    if len(codes) == 1:
        return entries[start[codes[0]] : start[codes[0] + 1]]
    chosen = np.asarray(codes)
    return np.sort(entries[spread(start[chosen], start[chosen + 1])[0]])


def _in_range(events: Events, pattern: Range, codes: Sequence[int], entries: Ints, as_term: bool) -> Bools:
    is_attribute = pattern.source in events.attributes
    measures, values = events.measures_of(codes[:1] if is_attribute else codes), events.value[entries]
    if not measures:
        is_understood = not pattern.unit or looks_like_unit(pattern.unit)
        implied = AGE_UNIT if is_attribute and pattern.source == "age" else ""
        names = (f"{events.measure_name(code)} {events.descriptions[code]}" for code in codes)
        meant = pattern.unit or ("" if as_term else unit_implied(pattern, names))
        return within(pattern, meant, values, implied, None) & is_understood
    meant, matches = unit_meant(pattern, list(measures.values())), np.zeros(len(entries), bool)
    measure = np.full(len(entries), codes[0]) if is_attribute else events.code[entries].astype(np.int64)
    groups = measure * len(events.units) + events.unit[entries]
    for group in np.unique(groups[run_firsts(groups)]).tolist():
        (code, unit), members = divmod(group, len(events.units)), groups == group
        known = measures.get(events.measure_name(code))
        matches[members] = within(pattern, meant, values[members], events.units[unit], known)
    return matches


def _with_result(events: Events, wanted: str, entries: Ints) -> Bools:
    if wanted == "*":
        return np.ones(len(entries), bool)
    outcomes, outcome = np.unique(events.outcome[entries], return_inverse=True)
    says_so = [any(fits(label, wanted) for label in events.outcomes[number]) for number in outcomes.tolist()]
    return np.array(says_so, bool)[outcome]


def find(index: Index, pattern: Pattern, row: int | None = None) -> Ints:
    """Where a pattern occurs: positions for words, otherwise events and attribute values."""
    return find_words(index, pattern, row) if isinstance(pattern, Words) else find_events(index.events, pattern, row)


def rows_holding(index: Index, pattern: Pattern, occurrences: Ints) -> Bools:
    """Whether each row holds any of a pattern's occurrences. Shape: [row]."""
    held = np.zeros(index.size, bool)
    held[run_of(index.row_start, occurrences) if isinstance(pattern, Words) else index.events.row[occurrences]] = True
    return held
