"""The summary, the file of suspects and the report."""

import csv
import re

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.datasets import load_digits
from tables import visits

from paperlib import cover_complexity


def blobs(rows, wrong=(), seed=0, labels=("ash", "elm")):
    """Two classes far apart, with the other label in some rows."""
    codes = np.arange(rows) % 2
    x = np.random.default_rng(seed).normal(size=(rows, 2)) + 8 * codes[:, None]
    codes[list(wrong)] ^= 1
    return pd.DataFrame(x, columns=["a", "b"]).assign(label=np.array(labels)[codes])


@pytest.fixture
def suspects(command, tmp_path):
    """The rows of the file that `--suspects` writes, and the summary in one line."""

    def run(*arguments):
        printed = command("cover", *arguments, "--suspects", tmp_path / "suspects.csv")
        with (tmp_path / "suspects.csv").open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file)), " ".join(printed.split())

    return run


def test_rows_that_tie_do_not_hide_the_wrong_labels(save, suspects):
    table = pd.DataFrame({"x": [0] * 13 + [*range(10, 22), 0.5], "label": ["a"] * 12 + ["b"] * 14})
    rows, _ = suspects(save(table.to_csv(index=False)))
    assert {row["row"] for row in rows[:2]} == {"14", "27"}


def test_a_long_list_says_how_much_is_shown_and_the_file_has_all(save, suspects, tmp_path):
    wrong = range(3, 400, 15)
    table = blobs(400, wrong).assign(**{"Patient ID": [f"{row:05}" for row in range(400)]})
    file = save("Trees\n\n" + table.to_csv(index=False))
    rows, summary = suspects(file, "--report", tmp_path / "report.html")
    assert list(rows[0]) == ["set", "row", "label", "nearest_label", "score", "id", "suspect"]
    assert [row["suspect"] for row in rows] == ["True"] * 27 + ["False"] * 373
    assert {(row["row"], row["id"]) for row in rows[:27]} == {
        (f"{r + 4}", f"{r:05}") for r in wrong
    }
    assert len(rows) == 400 and "10 of 27 shown" in summary
    assert f"row {rows[0]['row']}, Patient ID {rows[0]['id']} ({rows[0]['label']})" in summary
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "20 of 27 shown" in page and page.count(", looks like") == 20
    assert "The expected error against the size" in page
    for text in (summary, page):
        order = ["Majority error", "Expected error", "Suspect labels", "More data", "Total cover"]
        assert sorted(order, key=text.index) == order


def test_both_sets_are_checked(save, suspects):
    train, test = blobs(100, [10, 31]), blobs(40, [5], seed=1)
    files = save(train.to_csv(index=False)), "--test", save(test.to_csv(index=False), "test.csv")
    rows, summary = suspects(*files)
    expected = {("train", "12"), ("train", "33"), ("test", "7")}
    assert {(row["set"], row["row"]) for row in rows[:3]} == expected
    assert all(f"{part} row {row} (" in summary for part, row in expected)


def test_copies_are_named_in_groups(save, measured, command):
    table = blobs(40)
    table.loc[[10, 20]], table.loc[7] = table.loc[2].to_numpy(), table.loc[5]
    table.loc[9, ["a", "b"]] = table.loc[4, ["a", "b"]]  # under the other label
    file, test = save(table.to_csv(index=False)), save(table[:2].to_csv(index=False), "test.csv")
    result = measured(file)
    assert result["copies"] == [
        {"label": "ash", "points": ["row 4", "row 12", "row 22"]},
        {"label": "elm", "points": ["row 7", "row 9"]},
    ]
    pair = result["closest_pair"]
    assert (pair["distance"], set(pair["points"])) == (0, {"row 6", "row 11"})
    summary = " ".join(command("cover", file, "--test", test).split())
    assert "train row 2 (ash) = test row 2 (ash)" in summary and "bounds are void" in summary


def test_the_error_of_the_largest_class_stands_beside_the_others(save, measured):
    table = blobs(100).assign(label=["rare"] * 6 + ["usual"] * 94)
    result = measured(save(table.to_csv()))
    assert (result["majority_error"], result["columns"]) == (pytest.approx(0.06), ["a", "b"])


def test_users_text_stays_text(save, suspects, tmp_path):
    labels = ["<b>x</b>", r"$\unknown$", "=1+1", "-ве"]  # Matplotlib would fail on the formula
    table = pd.concat(
        [blobs(40, [3], labels=labels[:2]), blobs(40, labels=labels[2:]).assign(b=30)]
    )
    table = table.assign(id=[f"@<i>{row}" for row in range(80)]).rename(columns={"a": "<u>"})
    rows, _ = suspects(save(table.to_csv(index=False)), "--report", tmp_path / "report.html")
    assert {row["label"] for row in rows} == {*labels[:2], "'=1+1", "'-ве"}
    assert not any(cell.startswith(tuple("=+-@")) for row in rows for cell in row.values())
    page = (tmp_path / "report.html").read_text("utf-8")
    assert all(text in page for text in ("&lt;b&gt;x&lt;/b&gt;", "@&lt;i&gt;3", *labels[1:]))
    assert not re.search("<[biu]>", page)
    assert "<b>" not in cover_complexity(table[["b"]], table.label)._repr_html_()


def test_the_data_is_never_overwritten(save, refusal):
    file = save(text := blobs(20).to_csv())
    assert "would overwrite" in refusal("cover", file, "--suspects", file)
    assert file.read_text() == text


def test_the_report_pictures_a_mislabelled_picture(tmp_path, suspects):
    x, y = load_digits(n_class=2, return_X_y=True)
    y[3] = 1 - y[3]
    for row in range(60):
        (folder := tmp_path / "set" / ("points", "rows")[y[row]]).mkdir(parents=True, exist_ok=True)
        Image.fromarray(15 * x[row].reshape(8, 8).astype(np.uint8)).save(folder / f"{row}.png")
    rows, summary = suspects(tmp_path / "set", "--report", tmp_path / "report.html")
    assert rows[0]["file"] == "points/3.png" and "1 of 60 pictures" in summary
    assert "always answering points" in summary  # a label keeps its own words
    page = (tmp_path / "report.html").read_text("utf-8")
    assert 'alt="points/3.png"' in page.partition("most suspicious pictures")[2]
    assert page.count("<section>") == 4
    words = re.sub(r'data:image/png;base64,[^"]+', "", page)
    assert "http" not in words and words.count("src=") == words.count('src=""')
    assert words.count("prefers-color-scheme: dark") == 1 + words.count("<figure>") == 3


def test_every_picture_in_two_classes_is_named(tmp_path, measured):
    x, y = load_digits(n_class=2, return_X_y=True)
    for row, label in [*enumerate(y[:40]), *((row, 1 - y[row]) for row in (3, 8, 20))]:
        (folder := tmp_path / "set" / str(label)).mkdir(parents=True, exist_ok=True)
        Image.fromarray(15 * x[row].reshape(8, 8).astype(np.uint8)).save(folder / f"{row}.png")
    result = measured(tmp_path / "set", "--report", tmp_path / "report.html")
    pairs = [[f"0/{row}.png", f"1/{row}.png"] for row in (20, 3, 8)]
    assert [group["points"] for group in result["conflicts"]] == pairs
    section = (tmp_path / "report.html").read_text("utf-8").partition("picture under two labels")[2]
    assert all(f'alt="{name}"' in section for pair in pairs for name in pair)


def test_the_rows_just_below_the_line_are_shown_as_such(save, suspects, tmp_path):
    rng = np.random.default_rng(0)
    y = np.arange(120) % 2
    table = pd.DataFrame({"a": rng.normal(size=120) + 2.5 * y, "label": y})
    rows, summary = suspects(save(table.to_csv(index=False)), "--report", tmp_path / "report.html")
    following = next(row for row in rows if row["suspect"] == "False")
    assert f"fall short of being suspects row {following['row']} (" in summary
    assert (
        f"row {following['row']}<"
        in (tmp_path / "report.html").read_text("utf-8").split("Next in")[1]
    )


def test_the_option_names_the_groups(save, measured, refusal):
    table, y = visits(name="Ward")
    file = save(table.assign(label=y).to_csv(index=False))
    result = measured(file, "--group", "ward")
    assert result["group"] == "Ward" and result["expected_error"][0] > 0.35
    assert "Ward" not in result["columns"]
    assert "neither the label" in refusal("cover", file, "--group", "label")
