"""The errors that the command line shows without a traceback."""

from collections.abc import Iterable


class UserError(Exception):
    """Something that the user can mend. The message names the cause and the remedy."""


class StageError(Exception):
    """A stage or DVC failed, and has already printed why."""


def some_of(items: Iterable[object], limit: int = 5) -> str:
    """The first few items for a message, and how many more there are."""
    listed = [str(item) for item in items]
    rest = len(listed) - limit
    return ", ".join(listed[:limit]) + (f" and {rest:,} more" if rest > 0 else "")
