"""The `source|identifier` lists of Halpern and colleagues: one anchor a line, and nothing else."""

import re
from dataclasses import replace

from anchorlab.core.codes import is_icd
from anchorlab.core.definition import Anchor, Definition, Scope
from anchorlab.core.describing import conditions_of, describe_settings
from anchorlab.core.errors import UserError
from anchorlab.core.facts import key_of
from anchorlab.core.icd import bounds_of
from anchorlab.core.patterns import ANY_NUMBER, Code, Words, write_code, write_name, write_words
from anchorlab.core.sharing.names import joined
from anchorlab.core.text import tokenize
from anchorlab.ingest.definitions.offers import Offer

TEXT_SOURCES = ("mdcomments", "triage note")
CODE_SOURCES = ("icd9", "med dispensed", "med history")
_NUMBER = "simnum"


def read_list(text: str, name: str) -> Offer:
    anchors, unusable = [], []
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        source, _, identifier = (part.strip() for part in line.partition("|"))
        if not source or not identifier:
            raise UserError(
                f"Line {number} of this file is not source|identifier, as in icd9|428.0. "
                "Mend it, or choose a definition file or an ATLAS concept set."
            )
        try:
            anchors.append(_anchor(key_of(source), identifier))
        except UserError:
            unusable.append(str(number))
    if not anchors:
        raise UserError("This file holds no anchor. Choose a definition file, an anchor list or an ATLAS concept set.")
    notices = [f"These lines hold no word, or are too long, and are left out: {', '.join(unusable)}."] * bool(unusable)
    return Offer(name, Definition(joined(anchors)), notices=tuple(notices))


def write_list(definition: Definition) -> tuple[str, list[str]]:
    """The list, and in sentences all that it cannot express."""
    lines, losses = [], []
    for anchor in definition.anchors:
        if reason := _inexpressible(anchor):
            losses.append(f"“{anchor}” is left out: a list has no {reason}.")
            continue
        pattern, sources = anchor.patterns[0], _text_sources(anchor)
        if isinstance(pattern, Code):
            lines.append(f"{pattern.source}|{_code(anchor, pattern)}")
        elif isinstance(pattern, Words):
            words = " ".join(_NUMBER if token == ANY_NUMBER else token for token in pattern.tokens)
            lines += [f"{source}|{words.replace(' +', '+')}" for source in sources or TEXT_SOURCES]
        unsaid = conditions_of(replace(anchor, scope=replace(anchor.scope, note_types=())) if sources else anchor)
        if unsaid:
            losses.append(f"“{anchor}” is written without its conditions: {', '.join(unsaid)}.")
    usual = describe_settings(Definition())
    losses += [f"This setting is left out: {each}" for each in describe_settings(definition) if each not in usual]
    if foreign := sorted({line.partition("|")[0] for line in lines} - {*TEXT_SOURCES, *CODE_SOURCES}):
        losses.append(f"The published lists do not use these sources, so other programs may not: {', '.join(foreign)}.")
    return "".join(f"{line}\n" for line in lines), losses


def _anchor(source: str, identifier: str) -> Anchor:
    if source not in TEXT_SOURCES:
        is_pattern = is_icd(source) and re.fullmatch(r"[\w.]+\*", identifier)
        return Anchor(f"{write_name(source)}:{identifier}" if is_pattern else write_code(source, identifier))
    tokens = [ANY_NUMBER if token == _NUMBER else token for token in tokenize(identifier)]
    return Anchor(write_words(tokens), scope=Scope(note_types=(source,)))


def _text_sources(anchor: Anchor) -> list[str]:
    """Its note types, if the format knows all of them."""
    types = list(map(key_of, anchor.scope.note_types))
    return types if set(types) <= set(TEXT_SOURCES) else []


def _code(anchor: Anchor, pattern: Code) -> str:
    """In the case that it was typed in. An ICD code takes in its children without a *."""
    typed = anchor.text[-len(pattern.code) :]
    code = typed if key_of(typed) == pattern.code else pattern.code
    return code.rstrip(".*") if is_icd(pattern.source) and not pattern.literal else code


def _inexpressible(anchor: Anchor) -> str:
    pattern = anchor.patterns[0]
    if not anchor.teaches:
        return "vetoes" if anchor.veto else "anchors that only test the model"
    if len(anchor.patterns) > 1:
        return "anchors of several parts"
    if isinstance(pattern, Words):
        return "wildcards" if any(token.endswith("*") for token in pattern.tokens) else ""
    if not isinstance(pattern, Code) or (is_icd(pattern.source) and bounds_of(pattern.code)):
        return "ranges"
    if "|" in pattern.source or pattern.source in TEXT_SOURCES or pattern.source.startswith("#"):
        return "way to name that source"
    code = _code(anchor, pattern)
    return "wildcards" if not code or ("*" in code and not pattern.literal) else ""
