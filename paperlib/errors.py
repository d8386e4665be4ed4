"""The library's errors. The command prints those that the user can mend as one line."""

from collections.abc import Collection


class InputError(ValueError):
    """The data, the model or an argument is at fault; the message names the cause."""


class MissingDataError(InputError):
    """A data set is not on this machine; the message says where to put which file."""


class UnsupportedModelError(InputError):
    """A proof does not cover a part of the model; the message names the part."""


class ContradictionError(RuntimeError):
    """A slope or a point contradicts what was just proved: a fault of paperlib, so no result."""

    def __str__(self) -> str:
        return f"{super().__str__()}. This is a fault of paperlib; please report it"


def check_choice(what: str, value: object, choices: Collection[str]) -> None:
    """Refuse a value that is none of the choices."""
    if value not in choices:
        raise InputError(f"{what} must be one of {', '.join(choices)}, not {value!r}")


def check_delta(delta: float) -> None:
    """Refuse a ``delta`` outside (0, 1)."""
    if not 0 < delta < 1:
        raise InputError(f"delta must lie between 0 and 1, not {delta}")
