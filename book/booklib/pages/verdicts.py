"""How a chapter judges a claim, checks a theorem, and lists what it has settled.

Each call shows its result on the page, and leaves the same words in the output's metadata. That is
all that :mod:`booklib.build.claims` collects.
"""

import re
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from booklib.pages.display import markdown, one_line

REPRODUCED, CAVEAT = "reproduced", "reproduced with a caveat"
FAILED, NOT_RUN = "not reproduced", "not run"
MEANINGS = {
    "shown": "A definition that the chapter computes, or a statement that it proves in full",
    "sketched": "A statement whose proof the chapter only outlines, or gives in a weaker form",
    "corrected": "A statement that holds after a change to what is printed",
    REPRODUCED: "Our runs meet the rule",
    CAVEAT: "They meet it, but a reader should know something more",
    FAILED: "They do not meet it",
    NOT_RUN: "We have no result",
}
# "ours" marks a question that neither paper asks, and "later" a result from later work.
Paper = Literal["jin", "bartlett", "later", "ours"]
ANSWERS = {REPRODUCED: "yes", CAVEAT: "partly", FAILED: "no", NOT_RUN: NOT_RUN}


def _slug(text: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", text.lower()).strip("-")


def verdict(
    paper: Paper,
    item: str,
    *,
    claim: str,
    ours: str,
    rule: str,
    agrees: Any,
    caveat: str = "",
    not_run: str = "",
    question: str = "",
) -> None:
    """Judge a claim that numbers decide, from the values that the page has just printed.

    Args:
        item: Its name in the paper, such as "Table 1".
        claim: What is claimed, with its conditions.
        ours: What we found, with the numbers.
        rule: What it takes to agree, with the tolerance.
        agrees: Whether the rule is met; ``None`` if there is no result.
        caveat: What a reader should know although the rule is met.
        not_run: The part of the experiment that has no result, if any.
        question: Makes this a headline of the front page: a plain question, to which agreement
            answers yes.
    """
    if agrees is None:
        outcome = NOT_RUN
    elif agrees:
        outcome = CAVEAT if caveat else REPRODUCED
    else:
        outcome = FAILED
    word = outcome if paper in ("jin", "bartlett") else ANSWERS[outcome]
    label = f"verdict-{paper}-{_slug(item)}"
    texts = {"paper_value": claim, "ours": ours, "tolerance": rule, "caveat": caveat}
    texts = {key: one_line(text) for key, text in (texts | {"not_run": not_run}).items()}
    headings = ["Question" if paper == "ours" else "Claim", "Ours", "Rule", "Caveat", "Not run"]
    body = "\n\n".join(
        f"**{heading}.** {text.removesuffix('.')}{'' if text.endswith('?') else '.'}"
        for heading, text in zip(headings, texts.values(), strict=True)
        if text
    )
    row = {"paper": paper, "item": item, "label": label, "verdict": word, **texts}
    markdown(
        f"({label})=\n:::{{admonition}} Verdict on {item}: {word}\n"
        f":class: verdict verdict-{_slug(ANSWERS[outcome])}\n\n{body}\n:::",
        claims=[row | {"question": one_line(question), "answer": ANSWERS[outcome]}],
    )


class Statement(NamedTuple):
    """A definition or theorem, with the label of its box, its gist, and what the chapter did."""

    item: str
    label: str
    says: str
    ours: str
    verdict: Literal["shown", "sketched", "corrected"] = "shown"


def settled(paper: Paper, *statements: Statement) -> None:
    """List the statements of a chapter that proofs decide, rather than numbers."""
    if unknown := {s.verdict for s in statements} - {"shown", "sketched", "corrected"}:
        raise ValueError(f"a statement is shown, sketched or corrected, not {unknown}")
    rows = [
        {"paper": paper, "item": s.item, "label": s.label, "verdict": s.verdict}
        | {"paper_value": one_line(s.says), "ours": one_line(s.ours)}
        for s in statements
    ]
    markdown("\n".join(map(as_list_item, rows)), claims=rows)


def as_list_item(claim: Mapping[str, str]) -> str:
    """A claim and its verdict, as a line of a Markdown list that links to its place."""
    parts = [claim["paper_value"], f"*Ours:* {claim['ours']}", claim.get("caveat", "")]
    words = " ".join(part if part.endswith((".", "?")) else f"{part}." for part in parts if part)
    return f"- [{claim['item']}](#{claim['label']}): **{claim['verdict']}**. {words}"


def check(item: str, holds: Any, *, altered: Mapping[str, Any]) -> None:
    """Stop the build unless a statement passes its numerical test, and false versions fail it.

    Args:
        holds: The outcome of the test for the statement as it stands.
        altered: For each false version, in words that follow "It fails", the outcome of the same
            test: ``{"with the constant halved": (error <= bound / 2).all()}``.
    """
    if not holds:
        raise AssertionError(f"{item} fails its check")
    if not altered or any(altered.values()):
        passed = [words for words, outcome in altered.items() if outcome]
        raise AssertionError(f"the check of {item} proves nothing: it also passes {passed}")
    markdown(
        f"**Check of {item}: passed.** The same check fails {', and '.join(altered)}.", checked=item
    )
