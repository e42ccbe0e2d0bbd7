"""Errors that a user can act on. Each message gives the file, the place, the cause and a remedy."""


class W2VError(Exception):
    """Bad data or a failed job."""


class UsageError(W2VError):
    """Options that are out of range or contradict each other."""
