"""Turn a note that holds HTML, RTF or escaped line breaks into the text that a person sees.

Struck-out and hidden text is left out, a tick box becomes ☐ or ☒, and the cells of a table are divided by " | ".
"""

import html
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import lxml.html
import pandas as pd
from inscriptis.css_profiles import CSS_PROFILES
from inscriptis.html_engine import Inscriptis
from inscriptis.model.config import ParserConfig
from striprtf.striprtf import PATTERN as RTF_PIECE
from striprtf.striprtf import rtf_to_text

UNTICKED, TICKED = "☐", "☒"
CELL_DIVIDER = " | "

_MAY_HOLD_MARKUP = r"[<\\□○]|&#?[0-9A-Za-z]+;|_x00|~~"
_LAYOUT_TAGS = "html|body|p|div|br|li|ul|ol|dl|dt|dd|table|tr|td|th|h[1-6]|pre|hr|section|blockquote|paragraph|item"
_INLINE_TAGS = "span|font|b|i|u|s|a|em|strong|strike|del|ins|sub|sup|input|label|img|mark|small"
# Only known tags with well-formed attributes count, so that "BP <90", "<a week>" and "<NAME>" stay text.
_ATTRIBUTES = r"""(?:(?:\s+(?:checked|disabled))?\s+[\w:-]+\s*=[^<>]*)?\s*/?>"""
_LAYOUT_TAG = re.compile(rf"</?(?:{_LAYOUT_TAGS}){_ATTRIBUTES}", re.IGNORECASE)
_INLINE_TAG = re.compile(rf"</(?:{_INLINE_TAGS})>|<(?:input|img){_ATTRIBUTES}", re.IGNORECASE)
_UNCLOSED_TAG = re.compile(r"<(?=[A-Za-z][^<>\"]*(?:<|$))")  # the sign of "K<normal"
_ENTITY = re.compile(r"&#?\w+;")
_EXCEL_ESCAPE = re.compile(r"_x(00[01][0-9A-Fa-f])_")
_HL7_LINE_BREAK = re.compile(r"\\\.br\\|\\X0D(?:0A|\\\\X0A)?\\|\\X0A\\")
# People also type a backslash for a slash, as in "vomiting\nausea".
_TYPED_SLASH = r"(?<=\w)\\(?:nause|neck|night|numb|nose|nasal|neg|normal|nurs|neuro|no(?:t|ne)?\b)"
_ESCAPED_LINE_BREAK = re.compile(rf"(?!{_TYPED_SLASH})(?:\\{{1,2}}r)?\\{{1,2}}n|\\r(?![a-z])|(?:\\u000[dD])?\\u000[aA]")
_UNSEEN_STYLE = re.compile(r"line-through|display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_MARKDOWN_STRUCK = re.compile(r"(?<!~)~~(?=\w)[^~\n]+(?<!\s)~~(?!~)")
_TICK = re.compile(f"[xX✓✔☑{TICKED}]")
_ANSWER = re.compile("yes|no|y|n|ja|nein|nei|nej|nee|oui|non|s[iíì]|sim|não|positive|negative|present|absent", re.I)
# Drawn as a grid, the lines of a table's neighbouring cells would interleave. The last two are tags of CDA documents.
_PLAIN_BLOCKS = frozenset({"table", "tr", "paragraph", "item"})
_UNSEEN_TAGS = frozenset({"del", "s", "strike", "head", "script", "style", "template"})
_RTF_UNSEEN_WORDS = frozenset({"strike", "striked", "deleted", "v"})
_RTF_UNSEEN = re.compile(rf"\\(?:{'|'.join(sorted(_RTF_UNSEEN_WORDS))})(?![a-z])")
_RTF_TICK_BOX = re.compile(r"\{\\field\b(?=(?:(?!\\field\b).){0,600}?\\fftype1\b([^{}]*))", re.DOTALL)
# Word writes the boxes and bullets of its symbol fonts as characters of Unicode's private area.
_SYMBOLS = str.maketrans(
    dict.fromkeys("\uf0a8\uf06f\uf071", UNTICKED)
    | dict.fromkeys("\uf0fe\uf0fd\uf078", TICKED)
    | dict.fromkeys("\uf0b7\uf0a7", "•")
    | {"\xa0": " ", "\0": " "}
)
_MAX_HTML_DEPTH = 200  # tags that are never closed nest deeper than the renderer can follow
_BROWSER = ParserConfig(css=CSS_PROFILES["strict"])


def visible_texts(cells: "pd.Series[str]") -> "pd.Series[str]":
    """Apply `visible_text` to a column of notes. Plain notes cost one vectorised search."""
    suspect = cells.str.contains(_MAY_HOLD_MARKUP, na=False).to_numpy(bool)
    if not suspect.any():
        return cells
    cells = cells.copy()
    cells[suspect] = cells[suspect].map(visible_text).array
    return cells


def visible_text(note: str) -> str:
    """The text that a person sees when the note is displayed. A plain note comes back unchanged.

    Join the pieces of a note first, because a cut can fall inside a tag.

    >>> visible_text("<p>No&nbsp;fever</p><p><del>Confused</del> Alert</p>")
    'No fever\\nAlert'
    """
    text = _EXCEL_ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), note)
    if text.lstrip().startswith("{\\rtf"):
        with suppress(ValueError, TypeError, LookupError, OverflowError):  # damaged RTF is kept as it is written
            return rtf_text(text)
    text = _HL7_LINE_BREAK.sub("\n", text)
    if "\\" in text and "\n" not in text and _ESCAPED_LINE_BREAK.search(text):
        text = _ESCAPED_LINE_BREAK.sub("\n", text).replace("\\t", "\t")
    if not _has_tags(text):  # they may have been escaped too, as "&lt;p&gt;"
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    if _has_tags(text):
        return html_text(text, keep_spacing=not _LAYOUT_TAG.search(text))
    text = _with_plain_boxes(_MARKDOWN_STRUCK.sub("", text) if "~~" in text else text)
    return note if text == note else _tidied(text)


def html_text(markup: str, *, keep_spacing: bool = False) -> str:
    """The text that a browser shows for HTML. With `keep_spacing`, its own line breaks and tabs are kept."""
    parser = lxml.html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    markup = re.sub(r"[\0-\x08\x0b\x0c\x0e-\x1f]|<\?xml[^>]*>|</(?i:body|html)>", " ", markup)
    markup = _UNCLOSED_TAG.sub("&lt;", markup)
    page = lxml.html.document_fromstring(f"<body>{markup}".encode(errors="replace"), parser)
    unseen_classes = _unseen_classes(" ".join(style.text or "" for style in page.iter("style")))
    for table in list(page.iter("table")):
        _put_answers_by_their_labels(table)
    elements = list(page.body.iterdescendants())
    depths = {page.body: 0}
    for element in elements:
        depths[element] = depths[element.getparent()] + 1
    for element in elements:
        _show_as_text(element, unseen_classes)
    for element, depth in depths.items():
        is_preformatted = keep_spacing or re.search(r"white-space\s*:\s*pre", element.get("style", ""))
        element.attrib.clear()  # margins would become runs of spaces and blank lines
        if is_preformatted:
            element.set("style", "white-space:pre")
        if depth > _MAX_HTML_DEPTH and element.getparent() is not None:
            element.drop_tag()
    lines = _tidied(Inscriptis(page, _BROWSER).get_text()).split("\n")
    return "\n".join(line.strip(" |") for line in lines).strip()


def rtf_text(markup: str) -> str:
    """The text that a word processor shows for RTF."""
    markup = _RTF_TICK_BOX.sub(_rtf_tick_box, markup)
    if _RTF_UNSEEN.search(markup):
        markup = "".join(_seen_rtf_pieces(markup))
    text: str = rtf_to_text(markup, errors="replace")  # type: ignore[no-untyped-call]
    # RTF writes a character beyond the basic plane as two halves.
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return _tidied(re.sub(r"\|$", "", text, flags=re.MULTILINE).replace("|", CELL_DIVIDER))


def _has_tags(text: str) -> bool:
    return bool(_LAYOUT_TAG.search(text) or _INLINE_TAG.search(text))


def _tidied(text: str) -> str:
    return _with_plain_boxes(re.sub(r"\r+\n?", "\n", text.translate(_SYMBOLS))).strip()


def _with_plain_boxes(text: str) -> str:
    """Filled and empty shapes are tick boxes where they stand together. Otherwise they may be bullets."""
    if "□" in text:
        text = text.replace("□", UNTICKED).replace("■", TICKED)
    return "\n".join(
        line.replace("○", UNTICKED).replace("●", TICKED) if "○" in line and "●" in line else line
        for line in text.split("\n")
    )


def _unseen_classes(style_sheet: str) -> set[str]:
    """The classes that a style sheet strikes out or hides. Only rules for a class alone are understood."""
    rules = [rule.split("{") for rule in style_sheet.split("}")]
    selectors = [rule[0] for rule in rules if len(rule) == 2 and _UNSEEN_STYLE.search(rule[1])]
    named = [re.fullmatch(r"\w*\.([\w-]+)", selector.strip()) for selector in ",".join(selectors).split(",")]
    return {match[1] for match in named if match}


def _put_answers_by_their_labels(table: Any) -> None:
    """Rewrite a form's grid, in which an answer is a tick under "Yes" or "No", or a word under its label."""
    rows = [row.xpath("td|th") for row in table.xpath("tr|*/tr")]
    texts = [[cell.text_content().strip() for cell in row] for row in rows]
    for number, (cells, written) in enumerate(zip(rows[1:], texts[1:], strict=True)):
        is_answer_row = all(map(_ANSWER.fullmatch, written)) and not any(map(_ANSWER.fullmatch, texts[number]))
        if is_answer_row and len(cells) == len(rows[number]):
            for label, cell, answer in zip(rows[number], cells, written, strict=True):
                _set_text(label, f"{label.text_content().strip().removesuffix(':')}: {answer}")
                _set_text(cell, "")
        elif len(cells) == len(rows[0]):
            for heading, cell, text in zip(texts[0], cells, written, strict=True):
                if _ANSWER.fullmatch(heading) and (_TICK.fullmatch(text) or text == UNTICKED):
                    _set_text(cell, "" if text == UNTICKED else heading)


def _set_text(cell: Any, text: str) -> None:
    cell.text, cell[:] = text, []


def _show_as_text(element: Any, unseen_classes: set[str]) -> None:
    """Rewrite an HTML element whose meaning would be lost in plain text."""
    is_styled_unseen = _UNSEEN_STYLE.search(element.get("style", "")) or not unseen_classes.isdisjoint(element.classes)
    if element.tag in _UNSEEN_TAGS or "hidden" in element.attrib or is_styled_unseen:
        element.drop_tree()
    elif element.tag == "option":
        if "selected" not in element.attrib:
            element.drop_tree()
    elif element.tag == "input":
        kind = element.get("type", "text").lower()
        if kind in ("checkbox", "radio"):
            element.text = f" {TICKED if 'checked' in element.attrib else UNTICKED} "
        elif kind == "text":
            element.text = f" {element.get('value', '')} "
    elif element.tag in _PLAIN_BLOCKS:
        element.tag = "div"
    elif element.tag in ("td", "th"):
        element.tag, element.tail = "span", CELL_DIVIDER
        if len(element) == 1 and element[0].tag in ("p", "div"):
            element[0].tag = "span"


def _rtf_tick_box(field: re.Match[str]) -> str:
    """A box, to stand before its form field. A result of 25 means that the field has its default."""
    is_ticked = re.search(r"\\ffres1\b" if re.search(r"\\ffres[01]\b", field[1]) else r"\\ffdefres1\b", field[1])
    return f" {TICKED if is_ticked else UNTICKED} {field[0]}"


def _seen_rtf_pieces(markup: str) -> Iterator[str]:
    """The RTF without its struck-out, deleted and hidden characters, which striprtf would keep."""
    groups: list[frozenset[str]] = [frozenset()]  # the reasons to hide text, in each open group
    for piece in RTF_PIECE.finditer(markup):
        word, number, byte, _, brace, character = piece.groups()
        if brace == "{":
            groups.append(groups[-1])
        elif brace == "}" and len(groups) > 1:
            groups.pop()
        elif word == "plain":
            groups[-1] = frozenset()
        elif word in _RTF_UNSEEN_WORDS:
            groups[-1] = groups[-1] - {word} if number == "0" else groups[-1] | {word}
        if not (groups[-1] and (byte or character or word == "u")):
            yield piece[0]
