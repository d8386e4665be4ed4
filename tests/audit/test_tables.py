"""Tables, saved as people save them."""

import duckdb
import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import load_wine

from paperlib import InputError, cover_complexity
from paperlib.audit.findings import assess
from paperlib.audit.labelled import ReadOptions
from paperlib.audit.user_data import read

WINE = load_wine(as_frame=True)
TABLE = WINE.data.assign(Kind=WINE.target_names[WINE.target])
CSV = TABLE.to_csv(index=False)
SEMICOLONS = TABLE.to_csv(index=False, sep=";", decimal=",")
ROWS = np.arange(len(TABLE))


def by_definition(x, y=WINE.target):
    """Leave-one-out CC of columns scaled to [0, 1], from all pairs."""
    x, y = np.asarray(x, float), np.asarray(y)
    x = (x - x.min(0)) / np.where(np.ptp(x, axis=0) > 0, np.ptp(x, axis=0), 1)
    distances, classes = cdist(x, x) + np.diag(np.full(len(x), np.inf)), np.unique(y)
    means = np.array(
        [[distances[y == j][:, y == i].min(1).mean() for i in classes] for j in classes]
    )
    own = np.eye(len(classes), dtype=bool)
    return pytest.approx(distances.min(1).mean() / (means[~own].mean() - means[own].mean()), 1e-9)


CLEAN = by_definition(WINE.data)


def found(path, test=None, label="Kind", **options):
    return assess(read(str(path), test and str(test), ReadOptions(label=label, **options)))


def cc(path, **options):
    return found(path, **options).cover.cover_complexity


def spoiled(column, value, rows=6):
    frame = TABLE.astype(object)
    frame.loc[rows, column] = value
    return frame.to_csv(index=False)


def with_line(row, change, text=CSV):
    lines = text.splitlines()
    lines[row - 1] = change(lines[row - 1])
    return "\n".join(lines)


SAME = {
    "clean": CSV,
    "tabs": TABLE.to_csv(index=False, sep="\t"),
    "aligned with spaces": TABLE.to_string(index=False),
    "semicolons and decimal commas": SEMICOLONS,
    "semicolons and a quoted header": TABLE.to_csv(index=False, sep=";", quoting=2),
    "a comma in a header among semicolons": SEMICOLONS.replace(";", ", mg;", 13),
    "quoted decimal commas": TABLE.to_csv(index=False, decimal=","),
    "BOM and CRLF": "\ufeff" + CSV.replace("\n", "\r\n"),
    "mixed line ends": CSV.replace("\n", "\r\n", 5).replace("class_2\n", "class_2\r"),
    "title": "Wines of 1991, by kind\n\n" + CSV,
    "title padded by a spreadsheet": "Wines" + ";" * 13 + "\n" + ";" * 13 + "\n" + SEMICOLONS,
    "a remark below": CSV + "\nSource: the cellar\n",
    "empty rows": CSV.replace("class_1\n", "class_1\n" + "," * 13 + "\n\n"),
    "trailing separators": CSV.replace("\n", ",\n"),
    "spaces": CSV.replace(",", ", "),
    "two spellings of é": CSV.replace("class_0", "ros\u00e9", 9).replace("class_0", "rose\u0301"),
    "typeset numbers": SEMICOLONS.replace(";1065,", ";1\u00a0065,"),
    "units": TABLE.assign(alcohol=TABLE.alcohol.map("{}%".format)).to_csv(index=False),
    "a unit in each cell": TABLE.assign(ash=TABLE.ash.map("{} g/l".format)).to_csv(index=False),
    **{
        f"prices as {form}": TABLE.assign(ash=TABLE.ash.map(form.format)).to_csv(index=False)
        for form in ("₹{}", "CHF {}", "{} zł", "R$ {}", "Rs. {}", "{} EUR", "HK${}", "$ ({})")
    },
    "dollars in thousands": TABLE.assign(
        proline=(10 * TABLE.proline).map("${:,.0f}".format)
    ).to_csv(index=False),
    "lakhs": TABLE.assign(
        proline=[f"{p // 100:.0f},{p % 100:02.0f},000" for p in TABLE.proline]
    ).to_csv(index=False),
    "the header again": with_line(60, lambda line: f"{line}\n\ufeff{CSV.splitlines()[0]}"),
    "a row of units": with_line(1, lambda line: line + "\n" + "mg," * 13),
    "a heading above some names": "Acids,,Other,Other" + ",Rest" * 9 + ",\n" + CSV,
    "units of their own": with_line(1, lambda line: line + "\n" + ",".join("abcdefghijklmn")),
    "debits": TABLE.assign(ash=TABLE.ash.map("({})".format)).to_csv(index=False),
    "upper case": CSV.upper(),
    "label first": TABLE.iloc[:, ::-1].to_csv(index=False),
    "thousands": TABLE.assign(proline=TABLE.proline.map("{:,.1f}".format)).to_csv(index=False),
    "numbers as names": TABLE.set_axis([*range(400, 413), "Kind"], axis=1).to_csv(index=False),
}


@pytest.mark.parametrize("form", SAME)
def test_the_way_of_saving_does_not_matter(form, save):
    cover = found(save(SAME[form]), label="kind").cover
    assert (cover.cover_complexity, cover.n_train, cover.dimension) == (CLEAN, 178, 13)


@pytest.mark.parametrize(
    "content",
    [
        TABLE.to_csv(),
        TABLE.to_csv(quoting=2),
        TABLE.to_csv(quoting=2, sep=";", decimal=","),
        TABLE.to_csv(index_label=False),
        TABLE.reset_index(names="Unnamed: 0").to_csv(),
        TABLE.assign(n=ROWS + 1).to_csv(index=False),
        TABLE.assign(n=np.random.default_rng(0).permutation(ROWS)).to_csv(index=False),
        TABLE.assign(n=ROWS + ROWS // 3).to_csv(index=False),
    ],
    ids=["pandas", "R", "csv2", "write.table", "twice", "last", "shuffled", "thinned"],
)
def test_row_numbers_are_left_out_and_it_says_so(content, save):
    cover = found(save(content)).cover
    assert cover.cover_complexity == CLEAN
    assert any("row-number column" in note for note in cover.notes)


@pytest.mark.parametrize(
    "name, values",
    [
        *(
            (name, 7 * (ROWS // 2))
            for name in ("Id", "Patient ID", "SampleId", "sample_id", "USERID")
        ),
        ("Sample code number", 1000 + ROWS**2),
        ("bottle", [f"no. {row}" for row in ROWS]),
    ],
)
def test_an_identifier_is_left_out_and_names_the_rows(name, values, save):
    result = found(save(TABLE.assign(**{name: values}).to_csv(index=False)))
    assert result.cover.cover_complexity == CLEAN
    assert result.sample.columns == tuple(WINE.data)
    assert result.point(False, 9).name == f"row 11, {name} {values[9]}"


def test_a_column_that_only_looks_like_an_identifier_can_be_kept(save, measured):
    table = TABLE.rename(columns={"ash": "Cork ID", "hue": "citric acid"})
    file = save(table.to_csv(index=False))
    assert cc(file) == by_definition(WINE.data.drop(columns="ash"))
    result = measured(file, "--label", "Kind", "--keep", "cork id")
    assert (result["cover_complexity"], result["columns"]) == (CLEAN, list(table)[:-1])


def test_ranks_among_the_features_are_measured_and_prose_has_no_separator(save):
    ranked = TABLE.assign(ash=TABLE.ash.rank(method="first"))
    assert cc(save(ranked.to_csv(index=False))) == by_definition(ranked.drop(columns="Kind"))
    prose = [f"Wine {row} is dry, " + "and then some more " * 15 + "\nto taste" for row in ROWS]
    assert cc(save(TABLE.assign(review=prose).iloc[:, ::-1].to_csv(index=False))) == CLEAN


def test_categories_and_gaps_follow_the_rule_in_files_and_frames(save):
    table = TABLE.assign(cask=np.resize(["oak", "steel", None, "oak", "clay"], 178)).astype(object)
    table.loc[[3, 70, 150], "ash"] = [None, "NA", "?"]
    table.loc[20, list(WINE.data)] = None
    numbers = table[list(WINE.data)].apply(pd.to_numeric, errors="coerce")
    dummies = pd.get_dummies(table.cask, dummy_na=True)
    expected = by_definition(numbers.fillna(numbers.median()).join(dummies))
    file = save(table.to_csv(index=False))
    cover, frame = found(file).cover, pd.read_csv(file)
    assert (cover.cover_complexity, cover.dimension) == (expected, 17)
    assert all(words in " ".join(cover.notes) for words in ("'cask' (4)", "median", "'ash' (4)"))
    assert cover_complexity(frame.drop(columns="Kind"), frame.Kind).cover_complexity == expected


def test_spellings_of_a_category_are_joined_or_named():
    sites = ["Côte d'Or", "Côte\u00a0d’Or", "Alsace", "alsace."]
    cover = cover_complexity(WINE.data.assign(site=np.resize(sites, 178)), WINE.target)
    assert cover.dimension == 16 and "'Alsace' and 'alsace.'" in cover.notes[1]


def test_wine_has_one_value_as_a_frame_and_another_as_an_array():
    assert cover_complexity(WINE.data, WINE.target).cover_complexity == CLEAN
    bare = cover_complexity(WINE.data.to_numpy(), WINE.target)
    assert bare.scaling.startswith("common") and bare.expected_error is None


@pytest.mark.parametrize("values", [["2021_03", "2021_04"], ["2", "4", "more"], ["01", "x", "1"]])
@pytest.mark.parametrize("rows", [84, 8400])
def test_text_stays_text_in_a_table_of_any_length(values, rows, save):
    table = pd.DataFrame({"a": np.sin(np.arange(rows)), "b": np.resize(values, rows), "Kind": "x"})
    x = read(str(save(table.to_csv(index=False))), None, ReadOptions(label="Kind")).train.x
    assert x.b.tolist() == table.b.tolist()


def test_text_that_starts_far_down_a_column_is_read_as_written(save, monkeypatch):
    monkeypatch.setattr("paperlib.audit.sheets._BLOCK", 64)
    file = save("a;Kind\n" + "01;x\n" * 100 + "1,5;x\n" + "none;y\n" * 20)
    x = read(str(file), None, ReadOptions(label="Kind")).train.x
    assert x.a.cat.categories.tolist() == ["01", "1,5", "none"]


@pytest.mark.parametrize("kinds", [WINE.target + 1, TABLE.Kind], ids=["numbers", "names"])
@pytest.mark.parametrize("style", [{}, {"sep": ";", "decimal": ","}], ids=["commas", "semicolons"])
def test_without_a_header_columns_go_by_number(kinds, style, save):
    file = save(TABLE.assign(Kind=kinds).to_csv(index=False, header=False, **style))
    result = found(file, label="14")
    assert (result.cover.cover_complexity, result.cover.n_train) == (CLEAN, 178)
    assert result.point(False, 0).name == "row 1"


def test_a_nameless_column_that_may_be_an_identifier_is_pointed_out(save):
    file = save(TABLE.set_axis(10_000 + ROWS**2).to_csv(header=False))
    assert "if it is an identifier, drop it" in found(file, label="15").cover.notes[0]
    assert cc(file, label="15", drop=["1"]) == CLEAN


def test_a_table_of_text_has_a_header_unless_its_first_row_recurs(save):
    body = "red,big,yes\nred,small,no\nblue,big,yes\nblue,small,no\n" * 3
    for text in (body, "colour,size,ripe\n" + body):
        assert found(save(text), label="3").cover.n_train == 12


def test_a_first_row_is_data_if_several_of_its_texts_recur(save):
    body = "25,rare,red,big,yes\n" + "30,usual,red,big,yes\n41,usual,blue,small,no\n" * 6
    assert found(save(body), label="5").cover.n_train == 13


def test_labels_that_are_codes_stay_apart(save):
    codes = np.array(["01", "1", "010"])[WINE.target]
    assert found(save(TABLE.assign(Kind=codes).to_csv())).cover.classes == ("01", "010", "1")


def test_a_row_without_a_label_is_left_out_and_counted(save):
    file = save(spoiled("Kind", "", [6, 99]))
    expected = by_definition(WINE.data.drop([6, 99]), WINE.target.drop([6, 99]))
    result, frame = found(file), pd.read_csv(file)
    assert result.cover.cover_complexity == expected and "2 row(s) without a label" in str(result)
    assert result.point(False, 6).name == "row 9"
    cover = cover_complexity(frame.drop(columns="Kind"), frame.Kind)
    assert cover.cover_complexity == expected and "2 row(s) without a label" in cover.notes[0]
    assert cover.rows.tolist() == [row for row in ROWS if row not in (6, 99)]


@pytest.mark.parametrize("mark", ["?", "NA"])
def test_a_label_that_may_mean_missing_needs_the_option(mark, save, refusal):
    file = save(CSV.replace("class_2", mark))
    assert "--na-label" in refusal("cover", file, "--label", "Kind")
    assert cc(file, na_label="class") == CLEAN
    assert cc(file, na_label="missing") == by_definition(WINE.data[:130], WINE.target[:130])


NOTED = TABLE.assign(note="fine").to_csv(index=False)


@pytest.mark.parametrize(
    "content, words",
    [
        (spoiled("ash", "2.4S"), "row 8, column 'ash' holds '2.4S'"),
        (spoiled("ash", "2021_03"), "row 8, column 'ash' holds '2021_03'"),
        (spoiled("ash", "inf"), "row 8, column 'ash'"),
        (spoiled("ash", "unknown", slice(6, 120)), "--missing unknown"),
        (spoiled("ash", "2,45", slice(None)), "row 2, column 'ash' holds '2,45'"),
        (spoiled("ash", [f"<{row}" for row in range(30)], slice(6, 35)), "row 8, column 'ash'"),
        (spoiled("Kind", "class_0\0"), "row 8 holds a NUL"),
        (spoiled("Kind", "class_0."), "--label-case"),
        (spoiled("Kind", "CLASS_0"), "--label-case"),
        (CSV.replace("Kind", "Sort"), "no column 'Kind'"),
        (CSV + "1," * 14 + "1\n", "row 180 has a cell under no column name"),
        (TABLE.assign(z=0).to_csv(index_label="id").replace(",z", ""), "row 2 has a cell under no"),
        (with_line(90, lambda line: line.partition(",")[2]), "row 90 has too few cells"),
        (with_line(90, lambda line: "see below"), "row 90 has too few cells"),
        (with_line(31, lambda line: line.replace("fine", '"old'), NOTED), "row 31 has a stray"),
        (NOTED.replace("fine", '"', 3), "row 2 has a stray"),
        (with_line(1, lambda line: "1.5,2.5," + line.split(",", 2)[2][:-1]), "--header"),
        (CSV.splitlines()[0], "no rows"),
        ("", "is empty"),
        ("a;Kind\n1,234;x\n2,345;y\n", "--decimal"),
        ("a,Kind\nRp 868,x\nRp 2.973,y\n", "--decimal"),
        ("a,a,Kind\n1,2,x\n2,3,y\n", "more than one column 'a'"),
        ("id,Kind\n1,x\n2,y\n", "--keep"),
        (CSV.replace("class_0", "rosé").encode("latin-1"), "--encoding cp1252"),
    ],
    ids=lambda value: value if len(value) < 40 else "",
)
def test_a_fault_gets_one_line_that_names_it(content, words, save, refusal):
    assert words in refusal("cover", save(content), "--label", "Kind")


@pytest.mark.parametrize(
    "content, options",
    [
        (CSV.replace("class_0", "5 €").encode("cp1252"), {"encoding": "cp1252"}),
        (SAME["tabs"].replace("\n", "\r\n").encode("utf-16"), {"encoding": "utf-16"}),
        (CSV.replace(",", ":"), {"separator": ":"}),
        (",".join("abcdefghijklmn") + '\n"\n' + CSV, {"skip": 2}),
        (TABLE.assign(day=ROWS % 7).to_csv(index=False), {"drop": ["day"]}),
    ],
    ids=range(5),
)
def test_the_options_that_errors_name_do_help(content, options, save):
    assert cc(save(content, "it's [1] a=b*.txt"), **options) == CLEAN


def test_options_say_what_a_cell_or_a_column_means(save):
    gap = WINE.data.assign(ash=WINE.data.ash.mask(ROWS == 6, WINE.data.ash.drop(6).median()))
    for mark in ("lost", "-999"):
        assert cc(save(spoiled("ash", mark)), missing=[mark]) == by_definition(gap)
    coded = save(TABLE.assign(region=ROWS % 3).to_csv(index=False))
    assert cc(coded, text=["region"]) == by_definition(np.c_[WINE.data, np.eye(3)[ROWS % 3]])
    unclear = save(TABLE.set_axis(range(400, 414), axis=1).to_csv(index=False))
    assert cc(unclear, label="413", header="yes") == CLEAN


def test_rows_have_the_numbers_of_a_spreadsheet(save):
    table = TABLE.assign(note=["two\nlines", *["fine"] * 177])
    text = "Wines\n\n" + table.to_csv(index=False).replace("class_0,fine\n", "class_0,fine\n\n", 1)
    x = read(str(save(text)), None, ReadOptions(label="Kind")).train.x
    assert x.index.tolist() == [4, 5, *range(7, 183)]
    assert x.alcohol.tolist() == pytest.approx(TABLE.alcohol.tolist())


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["About these wines"])
    sheet = book.create_sheet("Wines")
    for row in ([], ["Wines of 1991"], [], [None, *TABLE], *([None, *r] for r in TABLE.values)):
        sheet.append(row)
    book.save(file := tmp_path / "wine.xlsx")
    result = found(file, sheet="Wines")
    assert (result.cover.cover_complexity, result.point(False, 0).name) == (CLEAN, "row 5")
    with pytest.raises(InputError, match="--sheet"):
        found(file)
    book.remove(book.active)
    book.save(file)
    assert cc(file) == CLEAN
    file.write_bytes(file.read_bytes()[:900])
    with pytest.raises(InputError, match="cannot be read as a workbook"):
        found(file)


@pytest.mark.parametrize("select", ["*", "Kind, list_value(*COLUMNS(* EXCLUDE Kind)) AS embedding"])
def test_parquet_with_columns_or_with_lists(select, save, tmp_path):
    duckdb.read_csv(str(save(CSV))).project(select).write_parquet(str(tmp_path / "wine.parquet"))
    assert cc(tmp_path / "wine.parquet") == CLEAN


def test_a_test_file_is_matched_by_name_and_shares_the_rule(save):
    doors = np.where(
        ROWS % 6, np.where(ROWS % 5, "2", "4"), "more"
    )  # the test file has numbers only
    table = TABLE.assign(doors=doors, ash=TABLE.ash.mask(ROWS == 7))
    train, test = table[::2].assign(Id=ROWS[::2]), table[1::2].iloc[:, ::-1]
    files = save(train.to_csv(index=False)), save(test.to_csv(index=False).upper(), "test.csv")
    x = pd.get_dummies(table.drop(columns="Kind")).fillna(train.ash.median()).to_numpy(float)
    y = WINE.target.to_numpy()
    expected = cover_complexity(x[::2], y[::2], x[1::2], y[1::2], scale="columns").cover_complexity
    cover = found(*files, label_case="ignore").cover
    assert (cover.cover_complexity, cover.dimension) == (pytest.approx(expected), 16)


def test_a_common_scale_names_the_dominant_column(save, command):
    assert "'proline' holds" in command("cover", save(CSV), "--label", "Kind", "--scale", "common")


def test_a_very_long_cell_is_no_stray_quote(save):
    notes = [f"note {row}" if row != 40 else "long, " * 30_000 for row in ROWS]
    assert cc(save(TABLE.assign(note=notes).to_csv(index=False))) == CLEAN


FORMS = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y", "%d-%b-%y"]
FORMS += ["%m.%d.%Y", "%d%b%Y", "%A, %d %B %Y", "%Y-%m-%d %H:%M:%S EST"]


@pytest.mark.parametrize("form", [*FORMS, "%Y/%m/%d %H:%M", "%Y-%m-%dT%H:%M:%S+02:00"])
@pytest.mark.parametrize("days", [ROWS, ROWS * 37 % 50], ids=["daily", "repeating"])
def test_a_date_is_one_number(form, days, save):
    dates = pd.Series(pd.Timestamp("2019-12-20") + pd.to_timedelta(days, "D"))
    file = save(TABLE.assign(when=dates.dt.strftime(form)).to_csv(index=False))
    assert cc(file) == by_definition(WINE.data.assign(when=days))


def test_dates_as_a_type_and_with_gaps(tmp_path):
    dates = pd.Series(pd.date_range("2020-01-01", periods=178)).mask(ROWS == 0)
    expected = by_definition(WINE.data.assign(when=np.where(ROWS, ROWS, 89)))
    for column in (dates, dates.dt.tz_localize("Asia/Tokyo"), dates.dt.date):
        assert (
            cover_complexity(WINE.data.assign(when=column), WINE.target).cover_complexity
            == expected
        )
    TABLE.assign(when=dates).to_excel(file := tmp_path / "wine.xlsx", index=False)
    assert cc(file) == expected


@pytest.mark.parametrize(
    "cells, words",
    [
        (["01/02/2024", "03/02/2024"], "could be read in several ways"),
        (["13/02/2024"] * 20 + ["02/14/2024"], "'02/14/2024' where a date"),
        ([f"21-08-{day}" for day in range(10, 30)], "could be read in several ways"),
        ([*(f"2024-01-{day}" for day in range(10, 30)), "soon"], "--missing soon"),
    ],
)
def test_a_doubtful_date_is_named(cells, words, save, refusal):
    file = save(TABLE.assign(when=np.resize(cells, 178)).to_csv(index=False))
    assert words in refusal("cover", file, "--label", "Kind")


def workbook(path, rows, merged=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(list(row))
    for cells in merged:
        book.active.merge_cells(cells)
    book.create_sheet("Old", 0).append(["Kind", "a"])
    book["Old"].sheet_state = "hidden"
    book.save(path / "wine.xlsx")
    return path / "wine.xlsx"


def test_a_merged_cell_holds_for_its_range_unless_it_is_a_title(tmp_path):
    table = TABLE.assign(ash=np.where(ROWS < 30, 2.5, TABLE.ash))
    merged = ["A1:M1", "C3:C32", "N3:N61"]
    file = workbook(tmp_path, [["Wines", *[None] * 12, 1991], table, *table.values], merged)
    assert cc(file) == by_definition(table.drop(columns="Kind"))


@pytest.mark.parametrize("lower", [["alcohol", "acid"], ["ash", "ash 2"]])
def test_a_header_of_two_rows(lower, tmp_path):
    rows = [["Main", None, *TABLE.columns[2:]], lower, *TABLE.values]
    merged = ["A1:B1", *(f"{column}1:{column}2" for column in "CDEFGHIJKLMN")]
    assert cc(workbook(tmp_path, rows, merged)) == CLEAN


def test_a_workbook_with_decimal_commas_as_text(tmp_path):
    table = TABLE.assign(
        ash=TABLE.ash.astype(str)
        .str.replace(".", ",")
        .astype(object)
        .where(ROWS % 9 > 0, TABLE.ash)
    )
    assert cc(workbook(tmp_path, [table, *table.values])) == CLEAN


def test_labels_that_end_in_a_period_in_the_test_file_only(save, refusal):
    dotted = TABLE[1::2].assign(Kind=TABLE.Kind + ".").to_csv(index=False)
    train, test = save(TABLE[::2].to_csv(index=False)), save(dotted, "wine.test")
    assert "--label-case ignore" in refusal("cover", train, "--test", test, "--label", "Kind")
    assert found(train, test, label_case="ignore").cover.n_test == 89


def test_too_many_rows_are_refused_before_they_are_read(save, monkeypatch):
    monkeypatch.setattr("paperlib.audit.sheets.MAX_ROWS", 178)
    assert cc(save(CSV)) == CLEAN
    monkeypatch.delattr("paperlib.audit.sheets.Sheet.read")
    with pytest.raises(InputError, match="the limit is 178 rows"):
        found(save(CSV + CSV.splitlines(keepends=True)[1]))


def test_a_first_row_with_a_gap_is_data(save):
    rows = [f"c{row % 9},{row},ash" for row in range(30)]
    file = save("\n".join(["city,w,Kind", "d,-,fir", *rows]))
    assert len(read(str(file), None, ReadOptions(label="Kind", missing=["-"])).train.y) == 31


def test_months_are_dates_and_seasons_and_codes_are_not(save):
    months = pd.Series(pd.date_range("2010-01-01", periods=178, freq="MS"))
    for form in ("%m/%d/%Y", "%d/%m/%Y"):
        file = save(TABLE.assign(when=months.dt.strftime(form)).to_csv(index=False))
        assert cc(file) == by_definition(WINE.data.assign(when=(months - months[0]).dt.days))
    for cells in (
        [f"20{y:02}-{y + 1:02}" for y in range(2, 14)],
        ["15-15-15", "10-20-10", "20-20-20"],
    ):
        file = save(TABLE.assign(code=np.resize(cells, 178)).to_csv(index=False))
        assert found(file).cover.dimension == 13 + len(cells)
