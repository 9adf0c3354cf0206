"""Turn the manual's Markdown files into HTML, with their sections and a table of contents."""

import posixpath
import re
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path
from urllib.parse import urlsplit

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup

from anchorlab.paths import DOCS

CELL_SEPARATOR = " · "  # in the plain text of a table's row
_MARKDOWN = MarkdownIt("js-default")  # CommonMark with tables, in which HTML stays text


@dataclass(frozen=True)
class Section:
    """A heading, and the plain text from there to the next heading."""

    level: int
    title: str
    fragment: str  # what follows the # in a link to it
    passages: list[str]  # its paragraphs, list items, table rows and examples


@dataclass(frozen=True)
class Page:
    """One page of the manual."""

    name: str  # its path under docs/ without ".md", such as "guide/teach"
    html: Markup
    sections: list[Section]

    @property
    def title(self) -> str:
        """The first heading."""
        return self.sections[0].title


@cache
def manual_files() -> dict[str, Path]:
    """Every file of the manual, by its path under docs/."""
    return {path.relative_to(DOCS).as_posix(): path for path in sorted(DOCS.rglob("*")) if path.is_file()}


@cache
def manual_pages() -> dict[str, Page]:
    """Every page, by its name."""
    sources = {name.removesuffix(".md"): path for name, path in manual_files().items() if path.suffix == ".md"}
    return {name: read_page(name, path.read_text("utf-8")) for name, path in sources.items()}


@cache
def table_of_contents() -> dict[str, list[Page]]:
    """The pages in reading order, by part. Each heading of index.md is a part, and the links under it its pages."""
    parts: dict[str, list[Page]] = {}
    for before, token in pairwise(_MARKDOWN.parse(manual_files()["index.md"].read_text("utf-8"))):
        if before.type == "heading_open" and before.tag == "h2":
            part = token.content
        for child in token.children or ():
            if child.type == "link_open" and before.type == "td_open":
                name = str(child.attrs["href"]).removesuffix(".md")
                parts.setdefault(part, []).append(manual_pages()[name])
    return parts


def read_page(name: str, markdown: str) -> Page:
    """Render one file. `name` says where it is, for its relative links."""
    tokens = _MARKDOWN.parse(markdown)
    sections = _sections(tokens)
    for token in tokens:
        if token.children:
            token.children = _with_served_links(token.children, posixpath.dirname(name))
        if token.attrs.pop("style", None) == "text-align:right":  # the content security policy allows no inline style
            token.attrSet("class", "number")
        if token.type == "table_open":
            token.attrSet("class", "data")
    return Page(name, Markup(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {})), sections)


def _sections(tokens: list[Token]) -> list[Section]:
    """Divide a page at its headings, and give each heading the id that code hosts give it, so links work in both."""
    starts = [position for position, token in enumerate(tokens) if token.type == "heading_open"]
    sections = []
    for start, end in pairwise([*starts, len(tokens)]):
        heading, title = tokens[start], _plain_text(tokens[start + 1])
        fragment = re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")
        heading.attrSet("id", fragment)
        sections.append(Section(int(heading.tag[1]), title, fragment, _passages(tokens[start + 2 : end])))
    return sections


def _passages(tokens: list[Token]) -> list[str]:
    passages: list[list[str]] = []  # a table's row has several pieces
    for token in tokens:
        if token.type in ("paragraph_open", "tr_open", "fence"):
            passages.append([])
        if text := _plain_text(token):
            passages[-1].append(text)
    return [CELL_SEPARATOR.join(pieces) for pieces in passages if pieces]


def _plain_text(token: Token) -> str:
    if token.type == "softbreak":
        return " "
    if token.type == "image":
        return ""
    return "".join(map(_plain_text, token.children)) if token.children else token.content


def _with_served_links(tokens: list[Token], folder: str) -> list[Token]:
    """Point links at pages in place of files. A link to the source code, which is not installed, becomes plain text."""
    kept, leaves_manual = [], False
    for token in tokens:
        if token.type == "link_open":
            link = urlsplit(str(token.attrs["href"]))
            leaves_manual = not link.scheme and posixpath.normpath(posixpath.join(folder, link.path)).startswith("..")
            if not link.scheme:
                token.attrSet("href", link._replace(path=link.path.removesuffix(".md")).geturl())
        if not (leaves_manual and token.type in ("link_open", "link_close")):
            kept.append(token)
    return kept
