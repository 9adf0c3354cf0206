"""Read and check a cue list's TOML file. docs/reference/cue-lists.md describes the format."""

import re
import tomllib
import unicodedata
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import product
from math import prod
from typing import Any, TypeAlias

from anchorlab.core.errors import UserError
from anchorlab.core.text import tokenizer
from anchorlab.core.text.assertion.roles import Grammar, Reach
from anchorlab.core.text.assertion.status import Assertion

MAX_PHRASE_TOKENS = 12
MAX_PHRASES = 40_000  # in one file, with its braces written out

Phrase: TypeAlias = tuple[str, ...]

_TABLES: dict[str, Assertion | None] = {name.lower(): status for name, status in Assertion.__members__.items()}
_TABLES["grammar"] = None
_SETTINGS = {"language": str, "accents_optional": bool, "common": list, "participle_endings": list, "words": dict}
_ALIASES = {"nb": "no", "nn": "no"}  # one list serves both written standards
_BRACES = re.compile(r"\{([^{}]*)\}")
_PLAIN_WORDS = re.compile("[a-z ]*")  # most phrases, which need no tokenizer


def language_code(language: str) -> str:
    """The code under which a language's lists are filed."""
    code = tokenizer.fold(language).strip()
    return _ALIASES.get(code, code)


class ListFile:
    """One cue list file. Its phrases are written out, and so checked, only when `entries` is asked for."""

    def __init__(self, name: str, content: str) -> None:
        self.name = name
        try:
            fields = tomllib.loads(content.removeprefix("\ufeff"))
        except tomllib.TOMLDecodeError as error:
            raise self._error(f"it is not valid TOML: {error}") from error
        self._check_names(fields, [*_SETTINGS, *_TABLES], "")
        for field, value in fields.items():
            if not isinstance(value, kind := _SETTINGS.get(field, dict)):
                kinds = {str: "text in quotes", bool: "true or false", list: "a list", dict: f"a table, [{field}]"}
                raise self._error(f'"{field}" must be {kinds[kind]}')
        self.language = language_code(fields.get("language", ""))
        if not self.language:
            raise self._error('it must name its language, as in language = "en"')
        self._accents_optional = fields.get("accents_optional", False)
        self._words = {name: self._texts(words, f"words.{name}") for name, words in fields.get("words", {}).items()}
        self._room = MAX_PHRASES
        self.common = self._tokens(fields, "common")
        self.participle_endings = self._tokens(fields, "participle_endings")
        self._fields = fields

    @cached_property
    def entries(self) -> list[tuple[Phrase, Assertion | None, int]]:
        """Each phrase with a status and its `Reach`, or with None and its `Grammar`."""
        entries: list[tuple[Phrase, Assertion | None, int]] = []
        for table, status in _TABLES.items():
            members = (Grammar if status is None else Reach).__members__
            roles = {name.lower(): role.value for name, role in members.items()}
            self._check_names(self._fields.get(table, {}), list(roles), f"{table}.")
            for field, patterns in self._fields.get(table, {}).items():
                entries += [(phrase, status, roles[field]) for phrase in self._phrases(patterns, f"{table}.{field}")]
        return entries

    def _error(self, fault: str) -> UserError:
        return UserError(f"The cue list {self.name} cannot be used: {fault}.")

    def _check_names(self, fields: Mapping[str, Any], known: list[str], prefix: str) -> None:
        for field in fields:
            if field not in known:
                raise self._error(f'"{prefix}{field}" is not a field. Use one of {", ".join(known)}')

    def _texts(self, value: object, field: str) -> list[str]:
        if not isinstance(value, list) or not all(isinstance(entry, str) for entry in value):
            raise self._error(f'"{field}" must be a list of phrases in quotes, such as ["no sign of"]')
        return value

    def _tokens(self, fields: Mapping[str, Any], field: str) -> list[str]:
        return tokenizer.tokenize(" ".join(self._texts(fields.get(field, []), field)))

    def _phrases(self, patterns: object, field: str) -> Iterator[Phrase]:
        for pattern in self._texts(patterns, field):
            # Splitting leaves what is outside braces at the even indexes and what is inside at the odd ones.
            parts = _BRACES.split(pattern)
            if set("".join(parts[::2])) & set("{|}"):
                raise self._error(f'"{pattern}" in "{field}" has a stray brace or bar. Write choices as {{one|other}}')
            choices = [self._choices(part, field) if index % 2 else [part] for index, part in enumerate(parts)]
            self._room -= prod(map(len, choices))
            if self._room < 0:
                raise self._error(f'at "{field}" it passes the limit of {MAX_PHRASES:,} phrases. Use fewer choices')
            for written in map("".join, product(*choices)):
                phrase = tuple(written.split() if _PLAIN_WORDS.fullmatch(written) else tokenizer.tokenize(written))
                if not 0 < len(phrase) <= MAX_PHRASE_TOKENS:
                    raise self._error(f'"{pattern}" in "{field}" must have 1 to {MAX_PHRASE_TOKENS} words')
                yield phrase
                if self._accents_optional and not written.isascii():
                    yield tuple(re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", word)) for word in phrase)

    def _choices(self, braced: str, field: str) -> list[str]:
        choices = []
        for choice in braced.split("|"):
            if choice.startswith("$") and choice[1:] not in self._words:
                raise self._error(f'"{field}" uses {choice}, which its [words] table does not define')
            choices += self._words[choice[1:]] if choice.startswith("$") else [choice]
        return choices
