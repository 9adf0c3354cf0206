"""Cut text into tokens. The index, anchors and highlighting all use this one tokenizer."""

import unicodedata
from collections.abc import Iterable, Iterator
from enum import IntFlag
from functools import cache
from importlib.resources import files
from typing import TypeAlias

import regex

Piece: TypeAlias = tuple[str, ...]  # the groups of `_PIECE`

PARAGRAPH = "¶"
BULLET = "•"  # opens an item of a list
HEADING = "#"  # opens a Markdown heading
SENTENCE_ENDS = frozenset({".", ";", "!", "?", PARAGRAPH, "。", "।", "؟"})


class Layout(IntFlag):
    """How a token was written: what divides it from the token before, and its case."""

    NEW_LINE = 1
    SPACES = 2  # two or more
    NEW_CELL = 4  # a tab or "|"
    DASH = 8  # "fever - no", "fever = no", "fever ... no"
    MINUS = 16  # "-fever"
    JOINED = 32  # "fever/chills", "pain-free", and the mark of "fever?"
    CAPITALISED = 64  # "Fever"
    CAPITALS = 128  # "FEVER"


# Scripts written without spaces get a token per character, so that a phrase matches inside a run of them.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
# A soft hyphen or a joiner sits inside a word without splitting it.
_INVISIBLE = "\u00ad\u200b\u200c\u200d\u2060\ufeff"
_LETTER = rf"[[\p{{L}}\p{{N}}]--[{_UNSPACED}]]"
_NEWLINE = r"(?:\r\n?+|[\n\v\f\x85\u2028\u2029])"
_BULLETS = "•●▪■◦‣"
LINE_BULLETS = "*·–-"  # bullets only where they open a line; the hyphen is last, for character classes
_LINE_SO_FAR = rf"(?:\A|{_NEWLINE})[ \t]*"
# A piece is a token or a gap. The second group holds a sign that joins two words, and the third a minus.
_PIECE = regex.compile(
    rf"""(
      \d+(?:[.,]\d+)+                                 # 38.5 does not end a sentence
    | {_LETTER}[{_LETTER}\p{{M}}{_INVISIBLE}]*
    | \.\.\.+ | [.,;:!()+¶□◻☐☑☒\u037e。।؟．，；：！？（）［］＋、،؛{_BULLETS}]
    | (?<=[\p{{L}}\p{{N}}\p{{M}})])(\?|[/‐‑-](?=[\p{{L}}\p{{N}}])) | \?
    | \[(?!\*\*) | (?<!\*\*)\]                        # but not the brackets of [**Name**], which was de-identified
    | {_NEWLINE}(?:[^\S\r\n]*+{_NEWLINE})*            # one break is a line, more are a paragraph
    | [{_UNSPACED}]\p{{M}}*
    | (?:\#+|[{LINE_BULLETS}])[ \t](?<={_LINE_SO_FAR}(?:\#+|.).)   # only where it opens a line
    | (?<![^\s,:;(])(-)(?=\p{{L}})
    | ∅ | (?<![^\s,:;(])°(?=\p{{L}}{{3}})(?!(?i:cel|cent|fahr))   # shorthand for "no", as ø is
    | \ \ + | [\t|=…–—-]
    )""",
    regex.VERBOSE | regex.VERSION1,
)
# Where two tokens meet without a space, since one of them is of such a script. Not in Lao, where folding makes two
# letters of one token.
_UNSPACED_LETTER, _ANY_LETTER = rf"[[{_UNSPACED}]&&[\p{{L}}\p{{N}}]&&\P{{Lao}}]", r"[\p{L}\p{N}]"
_SEAM = (
    rf"(?<={_UNSPACED_LETTER}\p{{M}}*)%(gap)s(?={_ANY_LETTER})|(?<={_ANY_LETTER}\p{{M}}*)%(gap)s(?={_UNSPACED_LETTER})"
)
_OPEN_SEAM, _CLOSED_SEAM = (regex.compile(_SEAM % {"gap": gap}, regex.VERSION1) for gap in (" ", ""))
_DROP_INVISIBLE = str.maketrans("", "", _INVISIBLE)
# What writers leave out at will or in capitals: Greek accents, the dots of ё and Turkish i, Hebrew and Arabic vowels.
_OPTIONAL_MARKS = str.maketrans("άέήίόύώϊϋΐΰёı", "αεηιουωιυιυеi", "\u0307\u0640") | dict.fromkeys(
    [*range(0x5B0, 0x5BE), 0x5C1, 0x5C2, *range(0x64B, 0x653)]
)
_PLAIN_LETTERS = str.maketrans("áàâãéèêëíìîïóòôõúùûç", "aaaaeeeeiiiioooouuuc") | {ord("œ"): "oe"}
_SHORTENED_WORDS = frozenset({"clos", "clostr", "haem", "kleb", "myco", "ps", "pseud", "st", "staph", "strep"})
_SAME_AS = dict.fromkeys(_BULLETS, BULLET) | dict.fromkeys("□◻", "☐") | {"、": ",", "،": ",", "؛": ";"}
_SAME_AS |= dict.fromkeys("∅°", "ø")
_GAPS = {"\t": Layout.NEW_CELL, "|": Layout.NEW_CELL} | dict.fromkeys("=…–—-", Layout.DASH)


def fold(text: str) -> str:
    """The form of a text in which case and Unicode form no longer matter."""
    if text.isascii():
        return text.lower()
    caseless = unicodedata.normalize("NFKC", text.translate(_DROP_INVISIBLE)).casefold()
    return unicodedata.normalize("NFKC", caseless).translate(_OPTIONAL_MARKS)


def without_accents(token: str) -> str:
    """A token without the accents that writers often leave out. Letters of their own, such as å, ö and ñ, stay.

    >>> without_accents("œdème"), without_accents("año")
    ('oedeme', 'año')
    """
    return token.translate(_PLAIN_LETTERS)


def pieces(text: str) -> list[Piece]:
    """The tokens of a text and the gaps that matter, as they are written."""
    word = text.removesuffix(" ")
    if word.isascii():  # the commonest chunks need no pattern
        if word.isalnum():
            return [(word, "", "")]
        if word[:-1].isalnum() and word[-1] in ".,;:":
            return [(word[:-1], "", ""), (word[-1], "", "")]
    return _PIECE.findall(text)


def read_piece(piece: Piece) -> tuple[str, int]:
    """The token that a piece stands for, or "" for a gap, and its `Layout`."""
    written, joiner, minus = piece
    if written[0].isalnum():
        case = Layout.CAPITALS.value if written.isupper() else Layout.CAPITALISED.value if written[0].isupper() else 0
        return fold(written), case
    if joiner:
        return "?" if joiner == "?" else "", Layout.JOINED.value
    if minus:
        return "", Layout.MINUS.value
    if written in _GAPS:
        return "", _GAPS[written].value
    if written.startswith(("  ", "...")):
        return "", Layout.SPACES.value if written.isspace() else Layout.DASH.value
    if written.isspace():
        return ("", Layout.NEW_LINE.value) if len(written) == 1 or written == "\r\n" else (PARAGRAPH, 0)
    if written[-1] in " \t":
        return HEADING if written[0] == HEADING else BULLET, 0
    return _SAME_AS.get(written) or fold(written), 0


def tokenize(text: str) -> list[str]:
    """The words, numbers and punctuation of a text, folded. A single line break is no token: notes are often wrapped.

    >>> tokenize("No C. diff, 38.5")
    ['no', 'c', 'diff', ',', '38.5']
    """
    return [token for token, _ in _tokens(text)]


def join_tokens(tokens: Iterable[str]) -> str:
    """Tokens as they are written: with spaces between them, except in scripts that have none.

    >>> join_tokens(["chest", "pain"]), join_tokens(tokenize("2型糖尿病"))
    ('chest pain', '2型糖尿病')
    """
    text = " ".join(tokens)
    return text if text.isascii() else _OPEN_SEAM.sub("", text)


def with_token_spaces(text: str) -> str:
    """A text from `join_tokens` with a space between all its tokens, so that it can be split into them."""
    return text if text.isascii() else _CLOSED_SEAM.sub(" ", text)


def spans(text: str) -> Iterator[tuple[int, int]]:
    """Where each of `tokenize(text)` begins and ends in the text."""
    return (piece.span() for _, piece in _tokens(text))


def is_word(token: str) -> bool:
    """Whether a token is a word or a number, as opposed to punctuation."""
    return token[:1].isalnum()


def is_shortened(token: str) -> bool:
    """Whether a token can be the shortened first word of a name, as in "E. coli" and "Staph. aureus"."""
    return token in _SHORTENED_WORDS or (len(token) == 1 and "a" <= token <= "z")


@cache
def shortened_names() -> frozenset[str]:
    """The second words of names such as "E. coli" and "A. fib". The dot before one is no token."""
    return frozenset(files(__package__).joinpath("shortened_names.txt").read_text("utf-8").split())


def _tokens(text: str) -> list[tuple[str, regex.Match[str]]]:
    tokens: list[tuple[str, regex.Match[str]]] = []
    for piece in _PIECE.finditer(text):
        if token := read_piece(piece.groups(""))[0]:
            if token in shortened_names() and len(tokens) > 1 and tokens[-1][0] == "." and is_shortened(tokens[-2][0]):
                tokens.pop()
            tokens.append((token, piece))
    return tokens
