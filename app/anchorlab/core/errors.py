"""The errors that a user is meant to read."""


class UserError(Exception):
    """Bad input or an impossible request. The message names the cause and the remedy."""


class NotFoundError(UserError):
    """What the user asked for does not exist, or no longer does."""
