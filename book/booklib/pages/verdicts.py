"""How a chapter judges a claim, and checks a theorem.

Each call shows its result on the page, and leaves the same words in the output's metadata, where
:mod:`booklib.build.claims` collects them.
"""

import re
from collections.abc import Mapping
from typing import Any, Literal

from booklib.pages.display import markdown, one_line

REPRODUCED, CAVEAT = "reproduced", "reproduced with a caveat"
INCONCLUSIVE, FAILED, NOT_RUN = "inconclusive", "not reproduced", "not run"
EXPLAINED = "explained"  # a definition, example or remark, which is no result and is not counted
# "ours" marks a question that neither paper asks, and "later" a result from later work.
Paper = Literal["jin", "bartlett", "later", "ours"]
PAPERS = {"jin": "Jin et al.", "bartlett": "Bartlett"}
ANSWERS = {
    REPRODUCED: "yes",
    CAVEAT: "partly",
    INCONCLUSIVE: INCONCLUSIVE,
    FAILED: "no",
    NOT_RUN: NOT_RUN,
}
Trials = Mapping[str, Any]  # sentences, each with whether it is true or passes


def _slug(text: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", text.lower()).strip("-")


def sentence(text: str) -> str:
    """The text on one line, with one mark at its end."""
    text = one_line(text)
    return text if not text or text.endswith((".", "?")) else f"{text}."


def _scores(trials: Trials, passed: str, failed: str) -> str:
    return " ".join(
        f"{sentence(words)} {passed if passes else failed}." for words, passes in trials.items()
    )


def _reasons_for_doubt(rivals: Trials, printed: Trials, doubts: Trials) -> str:
    reasons = {
        "A rival that knows nothing passes the rule too": any(rivals.values()),
        "The paper's own numbers fail the rule": not all(printed.values()),
        **doubts,
    }
    return " ".join(sentence(words) for words, applies in reasons.items() if applies)


def _paragraphs(parts: Mapping[str, tuple[str, str]]) -> str:
    return "\n\n".join(f"**{name}.** {sentence(text)}" for name, text in parts.values() if text)


def verdict(
    paper: Paper,
    item: str,
    *,
    ours: str,
    agrees: Any,
    rivals: Trials,
    printed: Trials | None = None,
    doubts: Trials | None = None,
    caveat: str = "",
    not_run: str = "",
) -> None:
    """Judge a claim that numbers decide, from the values that the page has just printed.

    The claim and its rule are prose, in a box above with the label ``verdict-PAPER-ITEM``. The
    verdict is inconclusive if a rival passes, the paper's numbers fail, or a doubt applies.

    Args:
        item: Its name in the paper, such as "Table 1".
        ours: What we found, with the numbers and their intervals.
        agrees: Whether the rule is met; ``None`` if there is no result.
        rivals: What one or more empty rivals score, and whether the same rule passes them:
            ``{f"A constant is right for {hits} of 20": rule(constant)}``.
        printed: The like for the paper's own numbers, if it prints any.
        doubts: Other reasons why the test may not tell, and whether each applies:
            ``{"The interval includes the rule's limit": slope.includes(0.01)}``.
        caveat: What limits the claim although the rule is met.
        not_run: The part of the experiment that has no result. It never changes the verdict.
    """
    if not rivals:
        raise ValueError(f"the rule for {item} needs a rival that it should fail")
    doubt = _reasons_for_doubt(rivals, printed or {}, doubts or {})
    if agrees is None:
        outcome = NOT_RUN
    elif doubt:
        outcome = INCONCLUSIVE
    elif agrees:
        outcome = CAVEAT if caveat else REPRODUCED
    else:
        outcome = FAILED
    is_claim = paper in PAPERS
    word = outcome if is_claim else ANSWERS[outcome]
    found = {  # by the column of claims.csv
        "ours": ("Ours", ours),
        "doubt": ("Why we cannot tell", doubt),
        "caveat": ("Caveat", caveat),
        "not_run": ("Not run", not_run),
    }
    tried = {
        "rivals": ("An empty rival", _scores(rivals, "This rival passes", "This rival fails")),
        "printed": ("The paper's own numbers", _scores(printed or {}, "They pass", "They fail")),
    }
    row = {"paper": paper, "item": item, "label": f"verdict-{paper}-{_slug(item)}"}
    row |= {"verdict": word, "answer": ANSWERS[outcome]}
    row |= {column: one_line(text) for column, (_, text) in (found | tried).items()}
    markdown(
        f"::::{{admonition}} {'Verdict' if is_claim else 'Answer'}: {word}\n"
        f":class: verdict verdict-{_slug(ANSWERS[outcome])}\n\n{_paragraphs(found)}\n\n"
        f":::{{dropdown}} Could anything have passed?\n{_paragraphs(tried)}\n:::\n::::",
        claims=[row],
    )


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
    fails = ", and ".join(altered)
    markdown(f"**{item}: check passed.** The same check fails {fails}.", checked=item)
