"""Failures of the machines, as opposed to mistakes in the parameters or the data."""

from paragen_core.errors import UserError


class OutageError(UserError):
    """The same work will succeed once a disk, server or cluster is mended. No trial is blamed for it."""
