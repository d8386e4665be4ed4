"""The tables of the ledger, from the rows that :func:`booklib.build.claims.collect` gives."""

from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

from booklib.pages.display import grid, markdown
from booklib.pages.verdicts import (
    ANSWERS,
    CAVEAT,
    EXPLAINED,
    FAILED,
    INCONCLUSIVE,
    NOT_RUN,
    PAPERS,
    REPRODUCED,
    sentence,
)
from booklib.paths import chapter_title

# They differ in shape, so that they need no colour.
MARKS = {
    "proved": "✔",
    "corrected": "✎",
    REPRODUCED: "●",
    CAVEAT: "◐",
    INCONCLUSIVE: "?",
    FAILED: "✖",
    NOT_RUN: "○",
}


def _marked(verdict: str) -> str:
    marks = MARKS | {answer: MARKS[outcome] for outcome, answer in ANSWERS.items()}
    return f"**{marks[verdict]}**&nbsp;{verdict}"


def _link(claim: Any) -> str:
    return f"[{claim.item}]({claim.chapter}.ipynb#{claim.label})"


def _reservation(claim: Any) -> str:
    """Why the verdict on a paper's claim is less than a plain yes, or why we cannot tell."""
    words = {"corrected": claim.ours, CAVEAT: claim.caveat}.get(claim.verdict, claim.doubt)
    return f" *{sentence(words)}*" if words else ""


def _grid(headings: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    """A table of the chapters' own words, whose formulas may hold a bar."""
    return grid(headings, ([str(cell).replace("|", r"\|") for cell in row] for row in rows))


def show_counts(claims: pd.DataFrame) -> None:
    """How often each verdict occurs in each paper."""
    counts = pd.crosstab(claims.verdict, claims.paper)
    counts = counts.reindex(index=list(MARKS), columns=list(PAPERS), fill_value=0)
    rows = ([_marked(verdict), *numbers] for verdict, *numbers in counts.itertuples())
    markdown(_grid(["Verdict", *PAPERS.values()], rows))


def show_by_chapter(claims: pd.DataFrame) -> None:
    """One table for each chapter, with its definitions and examples in a row of their own."""
    for chapter, own in claims.groupby("chapter", sort=False):
        rows = []
        if explained := ", ".join(map(_link, own[own.verdict == EXPLAINED].itertuples())):
            rows.append([explained, EXPLAINED])
        for claim in own[own.verdict != EXPLAINED].itertuples():
            words = f"{_link(claim)}. {claim.paper_value}{_reservation(claim)}"
            rows.append([words, _marked(claim.verdict)])
        papers = [f" ({name})" for paper, name in PAPERS.items() if paper in set(own.paper)]
        markdown(_grid([chapter_title(chapter) + "".join(papers), "Verdict"], rows))


def show_not_run(claims: pd.DataFrame) -> None:
    """Each missing part of an experiment, with the claims that it belongs to."""
    lacking = claims[claims.not_run != ""].groupby("not_run", sort=False)
    rows = [[sentence(part), ", ".join(map(_link, own.itertuples()))] for part, own in lacking]
    markdown(_grid(["Not run", "Part of"], rows) if rows else "Nothing.")
