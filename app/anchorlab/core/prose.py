"""Small pieces of the sentences that users read."""

from collections.abc import Sequence
from typing import Literal

_MOST_ADDED_DECIMALS = 6  # enough for one patient in a hundred million


def counted(count: int, noun: str) -> str:
    """A count with its noun: "1 note", "1,200 notes"."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def in_series(words: Sequence[str], joint: str) -> str:
    """Words as a sentence lists them: "a, b or c"."""
    return f"{', '.join(words[:-1])} {joint} {words[-1]}" if len(words) > 1 else words[0]


def interval_format(low: float, high: float, decimals: int, kind: Literal["%", "f"] = "%") -> str:
    """The format, such as ".2%", with these decimals or as many more as it takes to tell an interval's ends apart."""
    formats = [f".{decimals + more}{kind}" for more in range(_MOST_ADDED_DECIMALS + 1)]
    return next((spec for spec in formats if format(low, spec) != format(high, spec)), formats[0])


def interval(low: float, high: float, decimals: int, kind: Literal["%", "f"] = "%") -> str:
    """An interval in words: "99.58% to 99.63%", or one number if it has no width."""
    spec = interval_format(low, high, decimals, kind)
    return " to ".join(dict.fromkeys([format(low, spec), format(high, spec)]))
