"""The files that quote the chapters: the README, the front page, its picture and claims.csv."""

import base64
import re
from pathlib import Path

import pandas as pd

from booklib.build.claims import collect, outputs
from booklib.pages.display import grid
from booklib.pages.verdicts import CAVEAT, FAILED, INCONCLUSIVE, PAPERS, REPRODUCED
from paperlib.system.files import atomic


def _findings(root: Path, folder: str) -> str:
    """The main findings, each with its opening words as a link to its chapter."""
    lines = []
    for chapter, output in outputs(root):
        if finding := output.get("metadata", {}).get("finding"):
            link = rf"- **[\1]({folder}/{chapter}.ipynb)**"
            lines.append(re.sub(r"^\*\*(.+?)\*\*", link, finding))
    return "\n".join(lines)


def tally(claims: pd.DataFrame) -> str:
    """How the two papers' claims came out, and how many lack a part of their experiment."""
    papers = claims[claims.paper.isin(PAPERS)]
    count = papers.verdict.value_counts().to_dict().get
    rows = {
        "Proved": count("proved", 0),
        "Proved after a correction": count("corrected", 0),
        "Reproduced": count(REPRODUCED, 0),
        "Reproduced with a caveat": count(CAVEAT, 0),
        "Inconclusive: our test cannot tell": count(INCONCLUSIVE, 0),
        "Not reproduced": count(FAILED, 0),
    }
    table = grid(["Verdict", "Claims"], rows.items())
    lacking = (papers.not_run != "").sum()
    return f"{table}\n\nFor {lacking} claims, a part was not run."


def derived_files(root: Path) -> dict[Path, bytes]:
    """What each file that quotes the chapters should hold.

    In a prose page, a passage stands between ``<!-- collected: NAME -->`` and ``<!-- end -->``.
    """
    claims = collect(root)
    table = claims.to_csv(index=False, lineterminator="\n")
    files = {root / "book" / "results" / "claims.csv": table.encode()}
    pages = {root / "README.md": "book/chapters", root / "book" / "index.md": "chapters"}
    for page, folder in pages.items():
        if page.exists():
            text = page.read_text("utf-8")
            passages = {"findings": _findings(root, folder), "tally": tally(claims)}
            for name, passage in passages.items():
                start, end = f"<!-- collected: {name} -->", "<!-- end -->"
                if old := re.search(f"{start}.*?{end}", text, re.DOTALL):
                    text = text.replace(old[0], f"{start}\n\n{passage}\n\n{end}")
            files[page] = text.encode()
    for _, output in outputs(root):
        if name := output.get("metadata", {}).get("image/png", {}).get("save_as"):
            image = base64.b64decode(output["data"]["image/png"])
            files[root / "book" / "_static" / f"{name}.png"] = image
    return files


def publish(root: Path) -> None:
    """Bring those files up to date."""
    for path, content in derived_files(root).items():
        with atomic(path) as scratch:
            scratch.write_bytes(content)
