"""Calling a student's function on a small case, and saying what is wrong with its result."""

import copy
import functools
import traceback
from collections.abc import Callable, Mapping
from typing import Any, Literal

import numpy as np

Function = Callable[..., Any]
Case = Mapping[str, Any]  # the arguments by name, in the order of the signature
Side = Literal["upper", "lower"] | None


class CheckFailed(AssertionError):
    """What is wrong with a student's function."""

    def _render_traceback_(self) -> list[str]:
        """IPython shows these lines in place of a traceback through the check."""
        return str(self).splitlines()


def check(cases: Callable[[Function], None]) -> Callable[[Function], None]:
    """Make a check print one line if all its cases pass."""

    @functools.wraps(cases)
    def run(function: Function) -> None:
        cases(function)
        print(f"{cases.__name__}: passed.")

    return run


def _text(value: Any) -> str:
    if callable(value):
        return str(value.__name__)
    if isinstance(value, np.ndarray) and value.size > 30:
        return f"an array of shape {value.shape}"
    if isinstance(value, np.ndarray | np.generic):
        return _text(value.tolist())
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_text, value))}]" if len(value) <= 30 else f"{len(value)} entries"
    return f"{value:.6g}" if isinstance(value, float) else repr(value)


def failure(function: Function, case: Case, fault: str, **results: Any) -> CheckFailed:
    """The fault in a sentence, above the input and the results."""
    lines = [f"{function.__name__}: {fault}"]
    lines += [f"  input:    {name} = {_text(value)}" for name, value in case.items()]
    lines += [f"  {name}: {_text(value)}" for name, value in results.items()]
    return CheckFailed("\n".join(lines))


def call(function: Function, case: Case) -> Any:
    """The function's result, on a copy of the case."""
    try:
        result = function(*copy.deepcopy(list(case.values())))
    except NotImplementedError as error:
        blank = traceback.extract_tb(error.__traceback__)[-1].name
        raise CheckFailed(
            f"{blank} is not written yet. Replace its `raise NotImplementedError`, "
            "and run its cell again."
        ) from None
    except Exception as error:
        fault = f"It raised {type(error).__name__}: {error}"
        for frame in traceback.extract_tb(error.__traceback__):
            if frame.name == function.__name__ and frame.line:
                fault += f"\n  at:       {frame.line}"
        raise failure(function, case, fault) from None
    if result is None:
        raise failure(function, case, "It returned nothing. Is a `return` missing?")
    return result


def _numbers(value: Any) -> np.ndarray | None:
    try:
        return np.asarray(value, dtype=float)
    except (TypeError, ValueError):
        return None


def _same(obtained: np.ndarray, other: Any) -> bool:
    if obtained.shape != np.shape(other):
        return False
    return np.allclose(obtained, other, rtol=1e-6, atol=1e-7, equal_nan=True)


def fault_of(obtained: Any, expected: Any, mistakes: Mapping[str, Any], bound: Side = None) -> str:
    """What is wrong with a result, or nothing.

    Args:
        mistakes: For each usual mistake, its description and the result that it gives.
        bound: Whether the result is an upper or a lower bound.

    >>> fault_of(9, 3, {"The root is missing.": 9}), fault_of(3, 3, {})
    ('The root is missing.', '')
    """
    numbers = _numbers(obtained)
    if numbers is None:
        return "The result must be a number or an array of numbers."
    if _same(numbers, expected):
        return ""
    for sentence, result in mistakes.items():
        if _same(numbers, result):
            return sentence
    if numbers.shape != np.shape(expected):
        wanted = f"have the shape {np.shape(expected)}" if np.ndim(expected) else "be one number"
        return f"The result has the shape {numbers.shape}, and it should {wanted}."
    if np.isnan(numbers).any():
        return "The result holds NaN. Look for an overflow, 0/0, or the mean of nothing."
    if np.isinf(numbers).any() and np.isfinite(expected).all():
        return "The result is infinite. Look for an overflow, or a division by 0."
    if bound == "upper" and (numbers < np.asarray(expected) - 1e-7).any():
        return "The result is too low, so it promises more than is proved."
    if bound == "lower" and (numbers > np.asarray(expected) + 1e-7).any():
        return "The result is too high, so it promises more than is proved."
    return "The result differs from the formula's. Work this input by hand, and compare each step."


def compare(
    function: Function, case: Case, expected: Any, mistakes: Mapping[str, Any], bound: Side = None
) -> None:
    """Raise unless the function gives the expected result."""
    obtained = call(function, case)
    if fault := fault_of(obtained, expected, mistakes, bound):
        raise failure(function, case, fault, expected=expected, obtained=obtained)
