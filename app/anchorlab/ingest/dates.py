"""Dates and times, as people and programs write them."""

from anchorlab.core.errors import UserError


class AmbiguousDateError(UserError):
    """Day and month cannot be told apart; the user must say which comes first."""
