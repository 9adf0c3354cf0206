"""What can be typed as an anchor or a search, and what it means."""

import math
import re
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TypeAlias

from anchorlab.core.errors import UserError
from anchorlab.core.index.lab_results import label_asked_for
from anchorlab.core.index.units import looks_like_unit
from anchorlab.core.text.tokenizer import SENTENCE_ENDS, fold, is_word, join_tokens, spans, tokenize

MAX_LENGTH = 300
ANY_NUMBER = "{number}"  # stands for any token that begins with a digit
CAPITALS = "{capitals}"  # after words: only where the notes write them in capitals
EXACTLY = "{exactly}"  # after a code: without the codes under it
NEAR_GAP = 3  # tokens


@dataclass(frozen=True)
class Words:
    """Consecutive tokens in a note. A token that ends in * is a prefix, and one can be ANY_NUMBER."""

    tokens: tuple[str, ...]
    capitals: tuple[int, ...] = ()  # which of the tokens must be written in capitals
    near: "Words | None" = None  # must stand in the same sentence, before or after ...
    gap: int = 0  # ... with at most this many tokens between


@dataclass(frozen=True)
class Code:
    """An event's code or an attribute's value. Unless it is literal, * stands for any characters."""

    source: str
    code: str
    literal: bool = False
    result: str = ""  # what the event's result or flag must say, such as "positive" or "high"
    exactly: bool = False  # without the codes under it


@dataclass(frozen=True)
class Range:
    """The values from `low` to `high`, inclusive, of an attribute or of the events with a code."""

    source: str
    code: Code | None
    low: float
    high: float
    unit: str = ""  # as it was typed


Pattern: TypeAlias = Words | Code | Range

_QUOTED = r'"(?:[^"]|"")*"'
_NAME = rf'{_QUOTED}|[^":<>=]+?'
_NUMBER = r"-?(?:\d+(?:[.,]\d+)?|\.\d+)"
_AND = re.compile(rf"{_QUOTED}|(?P<and> & | AND )")
_RANGE = re.compile(
    rf"(?:(?P<low>{_NUMBER}) ?(?P<below><=?) ?)?(?P<source>{_NAME})(?: ?: ?(?P<code>{_NAME})?)?"
    rf" ?(?P<sign>[<>]?=|[<>]) ?(?P<number>{_NUMBER})(?P<unit>(?: |(?![\d.,]))[^\":<>=]+)?"
)
_RESULT = re.compile(rf"(?P<source>{_NAME}) ?: ?(?P<code>{_NAME}) ?= ?(?P<result>[^<>=].*)")
_NEAR = re.compile(rf"{_QUOTED}|(?P<near> NEAR(?:/(?P<gap>\d\d?))? )")
_CODE = re.compile(rf"(?P<source>{_NAME}) ?[:=] ?(?P<code>.*)")
_TYPOGRAPHY = str.maketrans({"“": '"', "”": '"', "„": '"', "«": '"', "»": '"', "≥": ">=", "≤": "<=", "\0": " "})


def tidy(text: str) -> str:
    """The text with plain quotes and single spaces."""
    return " ".join(text.translate(_TYPOGRAPHY).split())


@lru_cache(maxsize=20_000)  # every edit reads all the anchors and terms of a definition again
def parse(text: str) -> tuple[Pattern, ...]:
    """The patterns that must all be present. Most anchors have one."""
    if len(text) > MAX_LENGTH:
        raise UserError(f"An anchor can be at most {MAX_LENGTH} characters long. Type a word, a phrase or a code.")
    parts = split_parts(text)
    for part in parts[1:]:
        if part.startswith("!"):
            raise _no_veto(part)
    return tuple(map(_parse_part, parts))


def split_parts(text: str) -> list[str]:
    """The text of each of an anchor's patterns."""
    text = tidy(text)
    cuts = [0, *(end for match in _AND.finditer(text) if match["and"] for end in match.span()), len(text)]
    return [text[start:end] for start, end in zip(cuts[::2], cuts[1::2], strict=True)]


def write_words(tokens: tuple[str, ...] | list[str]) -> str:
    """The text that `parse` reads as these tokens."""
    text = join_tokens(tokens)
    return f'"{text}"' if re.search("[:!]", text) else text


def write_code(source: str, code: str) -> str:
    """The text that `parse` reads as exactly this code."""
    return f"{write_name(source)}:{write_name(code)}"


def write_result(code: str, label: str) -> str:
    """The text that `parse` reads as a code, itself written as an anchor, with this result."""
    return f'{code}="{label}"' if re.fullmatch(r'[-.\d][^"]*', label) else f"{code}={write_name(label)}"


def write_name(name: str) -> str:
    """A source, attribute or code, quoted if it holds anything that has a meaning in an anchor."""
    name = tidy(name)
    return '"' + name.replace('"', '""') + '"' if re.search(r'["*:<>=&!]|\bAND\b|\}$', name) else name


def _parse_part(text: str) -> Pattern:
    if fold(text).endswith(f" {EXACTLY}"):
        if not isinstance(code := _parse_part(text[: -len(EXACTLY)].rstrip()), Code):
            raise UserError(f"{EXACTLY} can only follow a code, as in icd10:E11 {EXACTLY}.")
        return replace(code, exactly=True)
    if (near := next((match for match in _NEAR.finditer(text) if match["near"]), None)) and (
        words := _near(text[: near.start()], text[near.end() :], int(near["gap"] or NEAR_GAP))
    ):
        return words
    if fold(text).endswith(CAPITALS):
        return _in_capitals(text[: -len(CAPITALS)].rstrip())
    if re.fullmatch(_QUOTED, text):
        return _words(text[1:-1])
    if (match := _RANGE.fullmatch(text)) and _has_plausible_unit(match):
        return _range(match)
    if match := _RESULT.fullmatch(text):
        return replace(_code(match["source"], match["code"]), result=label_asked_for(_name(match["result"])))
    if match := _CODE.fullmatch(text):
        if not match["code"]:
            raise UserError(f"“{text}” names no code. Add one after the colon, or * for any code.")
        return _code(match["source"], match["code"])
    if re.search("[<>]", text):
        raise UserError(f"“{text}” is not a range. Write it like age>=65, 65<=age<80 or lab:lactate>4.")
    if re.match(r"-[^\W\d]", text):  # read as words, -confused would find the opposite of what is meant
        raise _no_veto(text)
    return _words(text)


def _near(left: str, right: str, gap: int) -> Words | None:
    """None if NEAR is only part of a code's name, or has no word on one side."""
    has_words = all(any(map(is_word, tokenize(side))) for side in (left, right))
    if not has_words or re.search("[:<>=]", re.sub(_QUOTED, "", left + right)):
        return None
    first, second = _parse_part(left), _parse_part(right)
    return replace(first, near=second, gap=gap) if isinstance(first, Words) and isinstance(second, Words) else None


def _in_capitals(text: str) -> Words:
    """The words that were typed in capitals must be so in the notes; if none was, all must."""
    if not isinstance(words := _parse_part(text), Words):
        raise UserError(f"{CAPITALS} can only follow words, as in AIDS {CAPITALS}.")
    written = [text[start:end] for start, end in spans(text)][: len(words.tokens)]
    typed_so = [position for position, word in enumerate(written) if word.isupper()]
    lettered = [position for position, word in enumerate(written) if word.islower() or word.istitle()]
    return replace(words, capitals=tuple(typed_so or lettered))


def _has_plausible_unit(match: re.Match[str]) -> bool:
    """ward=3 North, lab:protein=3+ and age_group:>65 years name values, not ranges."""
    if not (unit := match["unit"]):
        return True
    if not match["code"] and (match["sign"] == "=" or ":" in re.sub(_QUOTED, "", match[0])):
        return False
    return looks_like_unit(unit.strip()) or (match["sign"] != "=" and bool(re.fullmatch(r" [^\s\d]\S*", unit)))


def _no_veto(part: str) -> UserError:
    return UserError(
        f"“{part}” cannot leave patients out here. To keep them from being anchored, add !{part[1:].strip()} as an "
        "anchor of its own. To look for it in the notes, use quotes."
    )


def _words(text: str) -> Words:
    starred = [text[end : end + 1] == "*" for _, end in spans(text)]
    tokens = [
        ANY_NUMBER if fold(text[start - 1 : end + 1]) == ANY_NUMBER else (f"{token}*" if star else token)
        for token, star, (start, end) in zip(tokenize(text), starred, spans(text), strict=True)
    ]
    if sum(starred) != text.count("*") or re.search(r"\*\w", text):
        raise UserError(f"In “{text}”, * can only end a word, as in confus*.")
    if not any(map(is_word, tokens)):
        raise UserError(f"“{text}” holds no word. Type a word, a phrase, or a code such as icd10:F05.")
    while tokens[-1] in SENTENCE_ENDS or tokens[-1] == ",":  # left over from a pasted sentence
        tokens.pop()
    return Words(tuple(tokens))


def _name(written: str) -> str:
    return fold(written[1:-1].replace('""', '"') if re.fullmatch(_QUOTED, written) else written).strip()


def _code(source: str, code: str) -> Code:
    return Code(_name(source), _name(code), literal="*" in code and bool(re.fullmatch(_QUOTED, code)))


def _number(written: str) -> float:
    if re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", written):
        raise UserError(f"{written} can be read two ways. Write {written.replace(',', '')} or use a decimal point.")
    return float(written.replace(",", "."))


def _range(match: re.Match[str]) -> Range:
    number, sign = _number(match["number"]), match["sign"]
    low = {">": math.nextafter(number, math.inf), ">=": number, "=": number}.get(sign, -math.inf)
    high = {"<": math.nextafter(number, -math.inf), "<=": number, "=": number}.get(sign, math.inf)
    if match["low"]:
        start = _number(match["low"])
        low = max(low, start if match["below"] == "<=" else math.nextafter(start, math.inf))
    code = _code(match["source"], match["code"]) if match["code"] else None
    return Range(_name(match["source"]), code, low, high, (match["unit"] or "").strip())


def is_newer_syntax(pattern: Pattern) -> bool:
    """Whether a pattern uses anything that version 1 of the definition and model files could not say."""
    if isinstance(pattern, Words):
        return pattern != Words(pattern.tokens)
    return bool(pattern.result or pattern.exactly if isinstance(pattern, Code) else pattern.unit)
