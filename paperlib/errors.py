"""Errors that the user can mend. The command line prints them as one line."""


class InputError(ValueError):
    """The data, the model or an argument is at fault; the message names the cause."""


class MissingDataError(InputError):
    """A data set is not on this machine; the message says where to put which file."""


class UnsupportedModelError(InputError):
    """A proof does not cover a part of the model; the message names the part."""
