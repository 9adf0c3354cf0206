"""Find the text that says nothing of any one patient: a form's passages, normal findings, placeholders and filler.

A *passage* is a run of words within one section of a note, whatever its punctuation. Numbers and placeholders all count
as one word, since they are a form's blanks.
"""

import hashlib
import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from importlib.resources import files
from typing import Literal

import numpy as np
import pandas as pd

from anchorlab.core.arrays import Bools, Ints, run_of
from anchorlab.core.index.index import Index
from anchorlab.core.text.token_stream import END, among
from anchorlab.core.text.tokenizer import Layout, fold

# Two clinicians may well agree on a short sentence, such as "Small left pleural effusion", and then it is a finding.
# With 6 or 7, clusters matched coded findings no better, and more patients were left without a word.
PASSAGE_WORDS = 8
_FEWEST_PEOPLE, _SMALLEST_SHARE = 10, 0.003  # who must have a passage before it is fixed text
_MOST_PASSAGES = 20_000
_LONGEST_CLAUSE = 16  # tokens; a longer one, as in a note without punctuation, says more than that something is normal
_PLACEHOLDER = re.compile(r"x{2,}\d*|redacted")
_MIXER = np.int64(0x5851F42D4C957F2D)  # any large odd number would do


@dataclass(frozen=True)
class FixedText:
    """What a map leaves out of the notes. It is stored with the map, so it holds digests and no text."""

    passages: tuple[int, ...]
    normal_words: tuple[int, ...]  # a clause that affirms one of these reports a normal finding

    def covers(self, index: Index, positions: Ints) -> Bools:
        """Whether each position, of ascending ones, lies in one of the passages or in a normal finding."""
        stream, tokens = index.stream, index.stream.tokens[positions]
        opens_line = stream.layout[positions] & Layout.NEW_LINE.value != 0
        clause = np.cumsum(_ends_clause(index)[tokens] | opens_line | _after_gap(positions))
        is_normal = np.isin(_word_digests(index), self.normal_words)[tokens] & (index.context.statuses[positions] == 0)
        is_short = np.bincount(clause)[clause] <= _LONGEST_CLAUSE
        covered = np.isin(clause, clause[is_normal & is_short])
        words, starts, digests = _passages(index, positions)
        starts = starts[pd.Index(digests).isin(np.array(self.passages, np.int64))]
        for offset in range(PASSAGE_WORDS):
            covered[words[starts + offset]] = True
        return covered | _in_placeholder_brackets(index, positions)


def find_fixed_text(index: Index, positions: Ints) -> FixedText:
    """Find the passages that many people have among these positions, which are ascending."""
    used = _uses(index, positions)
    uses = used.drop_duplicates().digest.value_counts()
    common = uses[uses >= max(_FEWEST_PEOPLE, _SMALLEST_SHARE * used.person.nunique())]
    normal_words = _digests(sorted(set(_words_of(index, "normal"))))  # also those that nobody here has written
    return FixedText(tuple(common.index[:_MOST_PASSAGES].tolist()), tuple(normal_words.tolist()))


def without_rare_passages(fixed_text: FixedText, index: Index, stretches: Iterable[Ints], fewest: int) -> FixedText:
    """The fixed text without the passages that fewer than `fewest` people have in these stretches of positions."""
    rare, found = np.array(fixed_text.passages, np.int64), _uses(index, np.zeros(0, np.int64))
    for positions in stretches:
        if not len(rare):
            break
        used = pd.concat([found, _uses(index, positions)])
        found = used[used.digest.isin(rare)].drop_duplicates()
        people = found.digest.value_counts()
        rare = np.setdiff1d(rare, people.index[people >= fewest])
    dropped = set(rare.tolist())
    return replace(fixed_text, passages=tuple(digest for digest in fixed_text.passages if digest not in dropped))


def _uses(index: Index, positions: Ints) -> pd.DataFrame:
    """The `digest` and the `person` of each passage."""
    words, starts, digests = _passages(index, positions)
    return pd.DataFrame({"digest": digests, "person": index.person[run_of(index.row_start, positions[words[starts]])]})


@lru_cache(maxsize=2)
def placeholders(index: Index) -> Bools:
    """Whether each token is what de-identification leaves in place of a word, such as XXXX. Shape: [vocabulary]."""
    return np.array([bool(_PLACEHOLDER.fullmatch(token)) for token in index.stream.vocabulary])


def filler(index: Index) -> Bools:
    """Whether each token is a placeholder, or a word that any note may hold, such as "says". Shape: [vocabulary]."""
    return listed(index, "filler") | listed(index, "qualifier") | placeholders(index)


def listed(index: Index, kind: Literal["filler", "qualifier", "link", "normal"]) -> Bools:
    """Whether each token is on one of the lists in routine_words.toml. Shape: [vocabulary]."""
    return among(index.stream, _words_of(index, kind))


def _words_of(index: Index, kind: str) -> list[str]:
    lists = _routine_words()[kind]
    return fold(" ".join(lists.get(language, "") for language in index.languages)).split()


@cache
def _routine_words() -> dict[str, dict[str, str]]:
    """The lists, by kind and then by language."""
    return tomllib.loads(files(__package__).joinpath("routine_words.toml").read_text("utf-8"))


def _in_placeholder_brackets(index: Index, positions: Ints) -> Bools:
    """Whether each position is a lone word in capitals and square brackets, such as [HOSPITAL]."""
    stream, tokens = index.stream, index.stream.tokens[positions]
    bracketed = (np.roll(tokens, 1) == stream.id_of("[")) & (np.roll(tokens, -1) == stream.id_of("]"))
    return np.asarray(bracketed & stream.in_capitals(positions))


def _after_gap(positions: Ints) -> Bools:
    return np.diff(positions, prepend=0) > 1


@lru_cache(maxsize=2)
def _ends_clause(index: Index) -> Bools:
    return index.stream.ends_sentence | among(index.stream, [",", ":"])


def _passages(index: Index, positions: Ints) -> tuple[Ints, Ints, Ints]:
    """Which of the positions are words, the word at which each passage starts, and its digest."""
    tokens = index.stream.tokens[positions]
    words = np.flatnonzero(index.stream.is_word[tokens])
    stretch = np.cumsum((tokens == END) | _after_gap(positions))[words]
    count, of_words = max(0, len(words) - PASSAGE_WORDS + 1), _word_digests(index)[tokens[words]]
    digests = np.zeros(count, np.int64)
    for offset in range(PASSAGE_WORDS):
        digests = digests * _MIXER + of_words[offset : offset + count]
    starts = np.flatnonzero(stretch[:count] == stretch[PASSAGE_WORDS - 1 :])
    return words, starts, digests[starts]


@lru_cache(maxsize=2)
def _word_digests(index: Index) -> Ints:
    """A number for each token that is the same in every version of a cohort. Shape: [vocabulary]."""
    return np.where(index.stream.is_number | placeholders(index), 1, _digests(index.stream.vocabulary))


def _digests(tokens: Iterable[str]) -> Ints:
    return np.frombuffer(b"".join(hashlib.blake2b(token.encode(), digest_size=8).digest() for token in tokens), "<i8")
