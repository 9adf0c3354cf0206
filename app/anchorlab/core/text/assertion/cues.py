"""The cues of a cohort's languages: the built-in lists joined with the site's own."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache, reduce
from importlib.resources import files
from itertools import groupby
from operator import or_
from typing import TypeAlias

from anchorlab.core.errors import UserError
from anchorlab.core.text import tokenizer
from anchorlab.core.text.assertion.list_file import ListFile, Phrase, language_code
from anchorlab.core.text.assertion.roles import FAR, FORWARD, WORD_PARTS, Grammar, Reach
from anchorlab.core.text.assertion.status import Assertion

Roles: TypeAlias = dict[Assertion | None, int]  # a Reach for each status, and the Grammar under None

_LISTS = files(__package__).joinpath("lists")
_LANGUAGE_TAG = re.compile(r"([a-z]{2,3})(?:[-_][a-z0-9]{2,8})*")
_SECTION_ROLES = (Reach.SECTIONS | Reach.DOUBTS_IN).value
_TWO_LETTER_CODES = {
    "dan": "da", "deu": "de", "ger": "de", "eng": "en", "spa": "es", "fra": "fr", "fre": "fr", "ita": "it",
    "nld": "nl", "dut": "nl", "nor": "no", "nob": "no", "nno": "no", "por": "pt", "swe": "sv",
}  # fmt: skip


@dataclass(frozen=True, eq=False)
class CueList:
    """The cues of one language. A language that has no list has no phrases."""

    language: str
    common: frozenset[str]  # frequent words, by which its notes are recognised
    participle_endings: tuple[str, ...]  # "denies pain, confused" is no list, which the "-ed" shows
    phrases: dict[Phrase, Roles]
    word_parts: dict[str, int]  # the Grammar of single words
    sections: list[tuple[str, Assertion, int]]  # a section's name, the status that it gives, and its Reach

    # Each of these is a pass over all the phrases, which would otherwise be most of the cost of marking one record.

    @cached_property
    def tokens(self) -> frozenset[str]:
        """Every token that stands in a phrase."""
        return frozenset(token for phrase in self.phrases for token in phrase)

    @cached_property
    def cue_tokens(self) -> frozenset[str]:
        """The tokens of the phrases, less the conditions that some name: the "fall" of "fall precautions"."""
        names = {Assertion.HYPOTHETICAL: Reach.OWN_FIRST_WORDS.value}.items()
        cues = (phrase[-1:] if names <= roles.items() else phrase for phrase, roles in self.phrases.items())
        return frozenset(token for cue in cues for token in cue)

    @cached_property
    def by_first_token(self) -> dict[str, list[Phrase]]:
        """The phrases that begin with each token."""
        return {first: list(phrases) for first, phrases in groupby(sorted(self.phrases), lambda phrase: phrase[0])}

    @cached_property
    def joining_words(self) -> frozenset[str]:
        """The words that cannot end a line of their own: "of", "and"."""
        joins = (Grammar.AND | Grammar.OR).value
        conjunctions = [phrase[-1] for phrase, roles in self.phrases.items() if roles.get(None, 0) & joins]
        links = [word for word, parts in self.word_parts.items() if parts & Grammar.LINKS.value and len(word) > 1]
        return frozenset([*conjunctions, *links])

    @cached_property
    def negating_words(self) -> dict[str, int]:
        """The single words that negate what follows them, each with its Reach."""
        reaches = {
            phrase[0]: roles.get(Assertion.NEGATED, 0) for phrase, roles in self.phrases.items() if not phrase[1:]
        }
        return {word: reach & FORWARD.value for word, reach in reaches.items() if reach & FORWARD.value}

    @cached_property
    def leading_words(self) -> frozenset[str]:
        """The words that end a negation which needs something after it: the "no" of "there is no"."""
        leads = FAR.value
        return frozenset(
            phrase[-1] for phrase, roles in self.phrases.items() if roles.get(Assertion.NEGATED, 0) & leads
        )

    def negating_word_in(self, phrase: Phrase) -> int:
        """The index of the word that negates the rest of a negation's own words, as in "no improvement", or -1."""
        if Assertion.NEGATED not in self.phrases[phrase]:
            return -1
        return next((index for index, word in enumerate(phrase[:-1]) if word in self.negating_words), -1)


@dataclass(frozen=True, eq=False)
class Cues:
    """The lists of a cohort's languages, in the order chosen."""

    lists: list[CueList]


@cache
def builtin_languages() -> tuple[str, ...]:
    """The codes of the languages that have a list without one from the site."""
    return tuple(sorted(file.name.removesuffix(".toml") for file in _LISTS.iterdir() if file.name.endswith(".toml")))


def known_languages(site_lists: Mapping[str, str]) -> list[str]:
    """The codes of the languages that have a list, built in or from the site."""
    return sorted({*builtin_languages(), *(_site_file(*entry).language for entry in site_lists.items())})


def checked_language(language: str, site_lists: Mapping[str, str]) -> str:
    """The code to store for a language that a user named. Any language code will do, with or without a list.

    >>> checked_language("pt-BR", {}), checked_language("RU", {})
    ('pt', 'ru')
    """
    code, known = language_code(language), known_languages(site_lists)
    if code in known:
        return code
    if tag := _LANGUAGE_TAG.fullmatch(code):
        return language_code(_TWO_LETTER_CODES.get(tag[1], tag[1]))
    raise UserError(
        f'"{language}" is not a language code. Give two letters, such as en or ru. '
        f"There are cue lists for {', '.join(known)}."
    )


def load_cues(languages: Sequence[str], site_lists: Mapping[str, str]) -> Cues:
    """The cues of these languages. `site_lists` maps a file's name to its text."""
    codes = dict.fromkeys(checked_language(language, site_lists) for language in languages)
    return Cues([_joined(code, list_files(code, site_lists)) for code in codes])


def list_files(language: str, site_lists: Mapping[str, str]) -> tuple[ListFile, ...]:
    """The files that make up a language's cues, the built-in one first."""
    builtin = [_builtin_file(language)] if language in builtin_languages() else []
    site = [_site_file(*entry) for entry in sorted(site_lists.items())]
    return (*builtin, *(file for file in site if file.language == language))


@cache
def _builtin_file(language: str) -> ListFile:
    return ListFile(f"{language}.toml", _LISTS.joinpath(f"{language}.toml").read_text("utf-8"))


@lru_cache(maxsize=32)
def _site_file(name: str, content: str) -> ListFile:
    file = ListFile(name, content)
    _ = file.entries  # a faulty list is refused at once, whichever language is asked for
    return file


@lru_cache(maxsize=32)
def _joined(language: str, sources: tuple[ListFile, ...]) -> CueList:
    phrases: defaultdict[Phrase, Roles] = defaultdict(dict)
    word_parts: defaultdict[str, int] = defaultdict(int)
    sections, single_words = [], WORD_PARTS.value
    for phrase, status, role in (entry for source in sources for entry in source.entries):
        if status is None and role & single_words:
            word_parts[phrase[0]] |= role
        elif status and role & _SECTION_ROLES:
            sections.append((" ".join(filter(tokenizer.is_word, phrase)), status, role))
        else:
            phrases[phrase][status] = phrases[phrase].get(status, 0) | role
    cue_list = CueList(
        language,
        frozenset(word for source in sources for word in source.common),
        tuple(ending for source in sources for ending in source.participle_endings),
        dict(phrases),
        dict(word_parts),
        sections,
    )
    _inherit_hidden_roles(cue_list)
    return cue_list


def _inherit_hidden_roles(cue_list: CueList) -> None:
    """A phrase hides the phrases inside it, so it takes over those of their roles that must not be lost."""
    phrases, negated = cue_list.phrases, Assertion.NEGATED
    answer, exception, forward = Reach.ANSWER.value, Reach.EXCEPT.value, FORWARD.value
    new_statement, sparing = (Grammar.VERBS | Grammar.STATEMENTS).value, (Reach.PRESUPPOSES | Reach.SPARES_NEXT).value
    words = {phrase[0]: roles for phrase, roles in phrases.items() if len(phrase) == 1}
    parts = {word: roles[None] & new_statement for word, roles in words.items() if None in roles}
    for phrase, roles in phrases.items():
        if negated not in roles and None not in roles:  # "mother had"
            roles[None] = reduce(or_, [parts.get(word, 0) for word in phrase])
        if roles.get(negated) == answer:  # "no history", where it turns out to be no answer
            roles[negated] |= next(filter(None, map(cue_list.negating_words.get, phrase)), 0)
        for status, role in words.get(phrase[0], {}).items():
            if status and role & forward and roles.get(status, 0) & exception:  # "no better" begins a statement
                roles[status] |= Reach.UNTIL.value
        for word in phrase[-2:]:  # "treatment for", "from the"
            for status, role in words.get(word, {}).items():
                if status and role & sparing and status not in roles:
                    roles[status] = role & sparing
