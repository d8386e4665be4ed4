"""Rows that are not independent. No table here has a signal that carries over to new rows."""

import numpy as np
import pandas as pd
import pytest
from tables import noise, visits

from paperlib import InputError, cover_complexity


def walks(seed=0, days=800):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(days, 5)).cumsum(0))
    return table, (rng.random(days) < 0.03).cumsum() % 2


@pytest.mark.parametrize("name", ["patient_id", "ID", "patient", "Subject No"])
@pytest.mark.parametrize("with_test", [False, True])
def test_a_repeated_identifier_keeps_its_rows_in_one_fold(name, with_test):
    table, y = visits(name=name)
    sets = (table[:400], y[:400], table[400:], y[400:]) if with_test else (table, y)
    cover = cover_complexity(*sets)
    error, low, high = cover.expected_error
    assert (
        low < 0.5 < high and min(error, cover.boosting_error, *cover.learning_curve().errors) > 0.35
    )
    assert cover.n_suspects == 0
    assert f"nearest neighbour has the same {name!r}" in cover.warnings[0]
    plain = [part.drop(columns=name) if part.ndim > 1 else part for part in sets]
    assert cover.cover_complexity == cover_complexity(*plain).cover_complexity


def test_a_patients_wrong_labels_do_not_vouch_for_each_other():
    table, _ = visits()
    y = table.groupby("patient_id").f0.transform("mean") > 0
    spoiled = table.patient_id == table.patient_id[table.f0.idxmax()]
    suspects = cover_complexity(table, y ^ spoiled).suspects()
    assert set(suspects.row[:6]) == set(np.flatnonzero(spoiled))


def test_the_range_is_as_wide_as_the_groups_are_few():
    def width(patients, each):
        _, low, high = cover_complexity(*visits(patients, each)).expected_error
        return high - low

    assert width(30, 20) > 2 * width(300, 2)


def test_another_column_can_be_named_and_a_number_of_the_visit_is_not_taken():
    table, y = visits(name="ward")
    assert cover_complexity(table, y).expected_error[0] < 0.1
    assert cover_complexity(table, y, group="ward").expected_error[0] > 0.35
    table, y = visits()
    numbered = table.assign(visit_id=table.groupby("patient_id").cumcount(), id=range(600))
    assert cover_complexity(numbered, y).to_dict()["group"] == "patient_id"
    for x, group in [(table, "absent"), (table.iloc[:, :3].to_numpy(), "patient_id")]:
        with pytest.raises(InputError, match="group"):
            cover_complexity(x, y, group=group)


def test_a_code_of_the_label_or_a_number_that_starts_afresh_makes_no_groups():
    table, y = noise()
    assert cover_complexity(table.assign(class_id=y), y).to_dict()["group"] is None
    numbered = table.assign(Id=range(len(y)))
    assert (
        cover_complexity(numbered, y, numbered + 0.5 * (numbered % 1), y).to_dict()["group"] is None
    )


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("order", ["rows", "dates", "classes"])
def test_a_time_series_gets_both_errors_and_the_worse_first(order, seed):
    table, y = walks(seed)
    rows = np.argsort(y, kind="stable") if order == "classes" else np.arange(len(y))
    if order == "dates":
        table["day"] = pd.date_range("2020-01-01", periods=len(y)).strftime("%d.%m.%Y")
        rows = np.random.default_rng(0).permutation(rows)
    cover = cover_complexity(table.iloc[rows], y[rows])
    shuffled, lines = cover.to_dict()["shuffled"], [heading for heading, _ in cover.lines()]
    error, _, high = cover.expected_error
    assert 2 * shuffled["expected_error"][0] < error and high > cover.majority_error
    assert shuffled["boosting_error"] < cover.boosting_error
    assert lines.index("Expected error") + 1 == lines.index("In shuffled folds")


@pytest.mark.parametrize("seed", range(3))
def test_independent_rows_get_one_error_even_if_sorted_by_class(seed):
    table, y = noise(seed=seed)
    assert cover_complexity(table.add(y, axis=0), y).to_dict()["shuffled"] is None


LEAKS = {
    "a rising number": lambda y: 1000 + 7 * np.arange(len(y)),
    "the label in words": lambda y: np.where(y, "yes", "no"),
    "the label with a few slips": lambda y: y ^ (np.arange(len(y)) % 70 == 0),
    "finer classes": lambda y: (2 * (np.arange(len(y)) % 4) + y).astype(str).astype(object) + "x",
}


@pytest.mark.parametrize("leak", LEAKS)
def test_the_summary_opens_with_a_column_that_gives_the_label_away(leak):
    table, y = noise()
    table.insert(1, "leak", LEAKS[leak](y))
    cover = cover_complexity(table, y)
    found = cover.to_dict()["giveaway"]
    assert found["columns"] == ["leak"] and found["error"] == pytest.approx(0.5, abs=0.08)
    assert "'leak' alone" in cover.lines()[0][1] and f"{found['error']:.1%}" in cover.lines()[0][1]


def test_neither_a_good_feature_nor_a_patients_height_gives_the_label_away():
    table, y = noise()
    assert cover_complexity(table.assign(a=table.a + 3 * y), y).to_dict()["giveaway"] is None
    table, y = visits()
    height = table.groupby("patient_id").f0.transform("mean")
    assert cover_complexity(table.assign(height=height), y).to_dict()["giveaway"] is None


def test_people_make_the_groups_and_a_code_with_few_values_makes_none():
    table, y = visits(15, 40, "subject_id")
    cover = cover_complexity(table.assign(trial_id=table.groupby("subject_id").cumcount()), y)
    assert cover.to_dict()["group"] == "subject_id" and "'trial_id' instead" in " ".join(
        cover.notes
    )
    table, y = noise()
    assert (
        cover_complexity(table.assign(region_id=np.arange(400) % 3), y).to_dict()["group"] is None
    )


def test_an_identifier_in_the_index_or_on_first_rows_alone_makes_groups():
    table, y = visits()
    order = table.patient_id.argsort().to_numpy()
    sparse = table.iloc[order].assign(
        patient_id=lambda t: t.patient_id.mask(t.patient_id.duplicated())
    )
    indexed = table.set_index("patient_id")
    for x, labels in [(indexed, y), (indexed.rename_axis("patient"), y), (sparse, y[order])]:
        assert "100 in the training set" in " ".join(cover_complexity(x, labels).notes)


def test_one_large_group_does_not_decide_the_error():
    table, y = visits(60, 2)
    rows = np.r_[np.arange(120), np.zeros(600, int)]
    _, low, high = cover_complexity(table.iloc[rows], y[rows]).expected_error
    assert low < 0.5 < high


def test_sorting_by_a_measurement_is_no_dependence_but_a_clock_hides_none():
    rng = np.random.default_rng(0)
    size, y = np.sort(rng.uniform(1, 9, 400)), rng.integers(2, size=400)
    table = pd.DataFrame({"size": size, "tail": size * (1 + 0.1 * y) + rng.normal(0, 0.05, 400)})
    for labels in (y, size > 5):
        assert cover_complexity(table, labels).to_dict()["shuffled"] is None
    table, y = walks()
    assert cover_complexity(table.assign(seconds=0.5 * np.arange(800)), y).to_dict()["shuffled"]


def test_a_series_too_short_for_an_estimate_still_gets_both_of_boostings_errors():
    table, _ = walks(days=110)
    cover = cover_complexity(table, np.arange(110) // 11 % 2)
    assert cover.expected_error is None
    assert cover.boosting_error > 2 * cover.to_dict()["shuffled"]["boosting_error"]
    assert "in folds of consecutive rows, and" in dict(cover.lines())["Boosting's error"]


def test_the_error_without_the_date_is_no_more_hopeful_than_the_series_allows():
    table, _ = walks()
    dated = table.assign(day=pd.date_range("2020-01-01", periods=800))
    giveaway = cover_complexity(dated, np.arange(800) // 50 % 2).to_dict()["giveaway"]
    assert giveaway["columns"] == ["day"] and giveaway["error"] > 0.3
