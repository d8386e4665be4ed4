"""How many examples a bound needs before it says something.

See the chapter "From covers to the margin bound".
"""

import math
from collections.abc import Callable

from paperlib.errors import InputError

_MOST_EXAMPLES = 1e100


def examples_needed(gap: Callable[[float], float], target: float) -> float:
    """The least sample size, to a thousandth, at which a falling ``gap(m)`` is below ``target``.

    >>> round(examples_needed(lambda m: m**-0.5, 0.1))
    100
    """
    low, high = 1.0, _MOST_EXAMPLES
    while high > 1.001 * low:
        middle = math.sqrt(low * high)
        try:
            enough = gap(middle) <= target
        except InputError:  # the theorem does not apply yet
            enough = False
        if enough:
            high = middle
        else:
            low = middle
    return high if high < _MOST_EXAMPLES else math.inf
