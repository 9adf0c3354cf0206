"""What a browser test can ask about the layout of a page."""

_OVERFLOWING = """() => [...document.querySelectorAll("html, body *:not(pre, input, select, textarea)")]
    .filter((box) => box.matches("html, header, footer, main > *, .card") || getComputedStyle(box).overflowX === "auto")
    .filter((box) => box.checkVisibility() && !box.matches(".unseen") && box.scrollWidth > box.clientWidth + 1)
    .map((box) => box.cloneNode().outerHTML)"""

_LAST_LETTER_IS_SEEN = """(element) => {
    const text = element.lastChild;
    const range = new Range();
    range.setStart(text, text.length - 1);
    range.setEnd(text, text.length);
    const { x, y, width, height } = range.getBoundingClientRect();
    return document.elementFromPoint(x + width / 2, y + height / 2) === element;
}"""


def overflowing(page):
    """The tags of the panes, bars and cards whose contents are wider than they are."""
    return page.evaluate(_OVERFLOWING)


def shows_its_end(locator):
    """Whether the last letter of an element's text is on the screen, and neither cut off nor covered."""
    return locator.evaluate(_LAST_LETTER_IS_SEEN)
