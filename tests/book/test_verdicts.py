import nbformat
import pandas as pd
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from booklib.build import claims, quoted
from booklib.pages import ledger, verdicts
from paperlib.errors import InputError


@pytest.fixture
def judged(monkeypatch):
    rows = []
    monkeypatch.setattr(verdicts, "markdown", lambda text, claims: rows.extend(claims))

    def judge(**changes):
        usual = {"ours": "o", "agrees": True, "rivals": {"A": False}}
        verdicts.verdict("jin", "Table 0", **usual | changes)
        return rows[-1]

    return judge


@pytest.mark.parametrize("agrees, word", [(True, "reproduced"), (False, "not reproduced")])
def test_what_was_not_run_is_said_and_changes_no_verdict(judged, agrees, word):
    row = judged(agrees=agrees, not_run="SVHN")
    assert (row["verdict"], row["not_run"]) == (word, "SVHN")


@pytest.mark.parametrize("agrees", [True, False])
@pytest.mark.parametrize(
    "fault",
    [{"rivals": {"A": False, "B": True}}, {"printed": {"P": False}}, {"doubts": {"D": True}}],
)
def test_a_rule_that_cannot_tell_is_inconclusive_whatever_it_says(judged, agrees, fault):
    row = judged(agrees=agrees, **fault)
    assert row["verdict"] == "inconclusive" and row["doubt"]


def test_a_doubt_that_does_not_apply_is_left_out(judged):
    row = judged(printed={"P": True}, doubts={"D": False})
    assert (row["verdict"], row["doubt"]) == ("reproduced", "")


def test_a_rule_needs_a_rival(judged):
    with pytest.raises(ValueError, match="needs a rival"):
        judged(rivals={})


def test_definitions_are_listed_and_not_counted():
    rows = claims.collect()
    definitions = rows[rows["item"].str.match("Definition|Example")]
    assert set(definitions.verdict) == {verdicts.EXPLAINED}
    more = pd.concat([rows, definitions], ignore_index=True)
    assert quoted.tally(more) == quoted.tally(rows)


BOX = """(v)=
:::{admonition} Table 0
:class: claim

**Claim.** It
holds.

**Rule.** Within 1%.
:::"""
LIST = """:::{dropdown} Bartlett's statements in this chapter
- [Lemma 0](#zero): **corrected**. It
  holds. *Ours:* With a 2.
:::"""


def collected(folder, prose):
    judged = new_output("display_data", metadata={"claims": [{"item": "Table 0", "label": "v"}]})
    cells = [new_markdown_cell(prose), new_code_cell(outputs=[judged])]
    (folder / "book" / "chapters").mkdir(parents=True)
    (folder / "_toc.yml").write_text("file: book/chapters/one")
    nbformat.write(new_notebook(cells=cells), folder / "book" / "chapters" / "one.ipynb")
    return claims.collect(folder)


def test_claims_and_statements_are_read_from_the_prose(tmp_path):
    lemma, table = collected(tmp_path, f"{BOX}\n\n{LIST}").itertuples()
    assert (table.paper_value, table.tolerance) == ("It holds.", "Within 1%.")
    assert (lemma.paper, lemma.item, lemma.verdict) == ("bartlett", "Lemma 0", "corrected")
    assert (lemma.paper_value, lemma.ours) == ("It holds.", "With a 2.")


@pytest.mark.parametrize(
    "old, new", [("(v)=", ""), ("**Rule.**", "Rule:"), ("corrected", "shown"), ("*Ours:*", "")]
)
def test_prose_that_cannot_be_read_stops_the_build(old, new, tmp_path):
    with pytest.raises(InputError):
        collected(tmp_path, f"{BOX}\n\n{LIST}".replace(old, new))


def test_the_ledgers_marks_differ():
    assert len(set(ledger.MARKS.values())) == len(ledger.MARKS)
