"""The one error that users are meant to see."""


class InputError(ValueError):
    """A wrong call or unusable input. The message names the file, the record and the remedy."""
