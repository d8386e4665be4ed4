import pandas as pd
import pytest

from booklib.experiments import published
from booklib.experiments.table1 import covers_beside_printed
from booklib.experiments.table_k3 import cells_beside_printed, least_errors

COVERS = ["total_cover", "cover_difference", "cover_complexity"]


@pytest.mark.parametrize(
    "name, column, value, units",
    [
        ("MNIST", "total_cover", 0.8483, 3),
        ("MNIST", "cover_difference", 0.1051, 2),
        ("MNIST", "cover_complexity", 1.447, 5),
        ("CIFAR-10", "cover_complexity", 10.19, 4),
        ("COIL-20", "cover_complexity", 0.3459, 6),
    ],
)
def test_a_miss_is_counted_in_the_last_printed_digit(name, column, value, units):
    printed = published.table1()
    row = printed[published.row_names(printed) == name].assign(**{column: value})
    measured = row.set_index(published.ROW)[COVERS].add_suffix("_by_sum").reset_index()
    rows = covers_beside_printed(measured).set_index("name")
    assert len(rows) == 15
    assert rows.units.dropna().to_dict() == {name: pytest.approx(units)}


def test_cells_meet_their_printed_errors_and_the_least_is_counted():
    trained = pd.DataFrame(
        [
            ["cifar100", "grey", 20, 2, 256, 1e-3, 0.76],  # setting i, printed .74
            ["cifar100", "grey", 20, 3, 512, 1e-5, 0.75],  # setting xii, printed .77
        ],
        columns=[*published.ROW, *published.SETTING, "best_error"],
    )
    cells = cells_beside_printed(trained)
    assert len(cells) == 180
    assert cells.set_index("setting").miss.dropna().to_dict() == {"i": 0.02, "xii": -0.02}
    least = least_errors(trained)
    assert len(least) == 15 and least.cells.sum() == 2
    assert least.dropna().to_numpy().tolist() == [["cifar100", "grey", 20, 0.75, 2]]


def test_table_1_prints_the_least_error_of_table_k3():
    as_if_ours = published.table_k3().rename(columns={"error": "best_error"})
    least = least_errors(as_if_ours.drop(columns="setting"))
    assert least.error.tolist() == published.table1().error.tolist()
    assert (least.cells == 12).all()
