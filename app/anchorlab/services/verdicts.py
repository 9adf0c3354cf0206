"""A verdict and its comment, as people write them."""

from anchorlab.core.errors import UserError
from anchorlab.store.labels import Verdict

MAX_COMMENT_LENGTH = 5_000
_SPELLINGS: dict[Verdict, str] = {
    "yes": "yes y 1 1.0 1,0 true t + case positive ja si sí sann verdadero",
    "no": "no n 0 0.0 0,0 false f - control negative nei usann falso",
    "unsure": "unsure uncertain unclear unknown ?",
    "": "na n/a null",
}
_VERDICTS: dict[str, Verdict] = {word: verdict for verdict, words in _SPELLINGS.items() for word in words.split()}


def read_verdict(written: str) -> Verdict | None:
    """Empty for a blank, and None for what is no verdict."""
    return _VERDICTS.get(written.strip().lower().removesuffix(".")) if written.strip() else ""


def check_comment(comment: str) -> None:
    if len(comment) > MAX_COMMENT_LENGTH or "\0" in comment:
        raise UserError(f"A comment can hold at most {MAX_COMMENT_LENGTH:,} ordinary characters. Shorten it.")
