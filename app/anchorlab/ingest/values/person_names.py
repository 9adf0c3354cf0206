"""Tell a column of people's names by its values alone, with the lists of names that Faker has for its locales."""

import re
from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import NamedTuple

import pandas as pd

_PROVIDERS = "faker.providers.person"
_WORD = r"[^\W\d_]+(?:['’-][^\W\d_]+)*"
_NAME = re.compile(rf"{_WORD}\.?(?:(?:, ?|\.? |\.|\^){_WORD}\.?){{0,4}}")
# Many ordinary words are somebody's name, so a few categories such as White, Black and Brown must not be enough.
_FEWEST_FULL_NAMES, _FEWEST_SINGLE_NAMES = 3, 8
_LISTED_SHARE = 0.6


class _Names(NamedTuple):
    given: frozenset[str]
    family: frozenset[str]


def are_person_names(values: "pd.Series[str]") -> bool:
    """Whether most of the different values are names: "Ann Lee", "LEE, ANN", "A. Lee", or "Ann" among many others."""
    different = set(values.tolist())
    shaped = [re.findall(_WORD, value.casefold()) for value in different if _NAME.fullmatch(value)]
    if len(shaped) < max(_FEWEST_FULL_NAMES, _LISTED_SHARE * len(different)):
        return False
    listed = sum(map(_is_full_name, shaped))
    if len(different) >= _FEWEST_SINGLE_NAMES:
        singles = {words[0] for words in shaped if len(words) == 1 and len(words[0]) > 2}
        listed += max(len(singles & names) for names in _listed_names())
    return listed >= max(_FEWEST_FULL_NAMES, _LISTED_SHARE * len(different))


def _is_full_name(words: list[str]) -> bool:
    """A given name among other names and at most one unknown word, or a family name after initials."""
    if len(words) < 2:
        return False
    given, family = _listed_names()
    if len(words[0]) == 1:
        return all(len(word) == 1 for word in words[:-1]) and words[-1] in family
    named = [word for word in words if word in given or word in family]
    return len(named) >= len(words) - 1 and any(word in given and len(word) > 2 for word in named)


@cache
def _listed_names() -> _Names:
    locales = iter_modules(import_module(_PROVIDERS).__path__)
    providers = [import_module(f"{_PROVIDERS}.{locale.name}").Provider for locale in locales]

    def gathered(field: str) -> frozenset[str]:
        lists = (getattr(provider, field) for provider in providers)
        return frozenset(name.casefold() for names in lists if not isinstance(names, property) for name in names)

    return _Names(gathered("first_names"), gathered("last_names"))
