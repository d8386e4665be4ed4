"""The verdicts that a claim can get, and what comes with one."""

from typing import NamedTuple

import numpy as np

REPRODUCED, CAVEAT, FAILED, NOT_RUN = (
    "reproduced",
    "reproduced with a caveat",
    "not reproduced",
    "not run",
)
VERDICTS = (REPRODUCED, CAVEAT, FAILED, NOT_RUN, "shown", "corrected")


class Judgement(NamedTuple):
    """The paper's value, ours, what it takes to agree, and the verdict."""

    paper_value: str
    ours: str
    tolerance: str
    verdict: str


def verdict(agrees: bool | np.bool_, caveat: bool | np.bool_ = False) -> str:
    """The verdict on a claim that was run."""
    return FAILED if not agrees else CAVEAT if caveat else REPRODUCED
