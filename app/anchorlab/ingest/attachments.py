"""The text of a FHIR attachment."""

import base64
import re
from email.message import Message
from html.parser import HTMLParser

from anchorlab.ingest.files import decode
from anchorlab.ingest.tables import as_text

PLAIN_TYPES = ("text/plain", "text/markdown")
HTML_TYPES = ("text/html", "application/xhtml+xml")
BLOCKS = {"p", "div", "br", "li", "tr", "dt", "dd", "h1", "h2", "h3", "h4", "h5", "h6", "hr", "pre", "table", "section"}
UNSEEN = {"script", "style", "title"}


def media_type(content_type: str) -> str:
    return content_type.partition(";")[0].strip().lower() or "text/plain"


def attachment_text(content_type: str, data: str) -> str:
    """Raises ValueError or LookupError if the data is not base64 of text in the declared character set."""
    content = base64.b64decode("".join(data.split()), validate=True)
    header = Message()
    header["Content-Type"] = content_type
    charset = header.get_content_charset()
    text = content.decode(charset).removeprefix("\ufeff") if charset else decode(content, "The attachment")
    return as_text(html_text(text) if media_type(content_type) in HTML_TYPES else text).strip()


def html_text(html: str) -> str:
    """What a browser would show, with a line for each block."""
    parser = _VisibleText()
    parser.feed(html)
    parser.close()
    return re.sub(r" *\n\s*", "\n", "".join(parser.pieces))


class _VisibleText(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self.inside: set[str] = set()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.inside.add(tag)
        self.pieces.append("\n" if tag in BLOCKS else " " if tag in ("td", "th") else "")

    def handle_endtag(self, tag: str) -> None:
        self.inside.discard(tag)
        self.pieces.append("\n" if tag in BLOCKS else "")

    def handle_data(self, data: str) -> None:
        if not self.inside & UNSEEN:
            self.pieces.append(data if "pre" in self.inside else re.sub(r"\s+", " ", data))
