"""What the chapters say once `make paper` has filled both tables. The rows here are mock-ups."""

import nbformat
import pytest

from booklib.build import notebooks
from booklib.experiments import published

pytestmark = pytest.mark.slow


def judged(chapter, folder, excess):
    """The verdicts, if every cover is the printed one and every error is `excess` above it."""
    covers = published.table1()
    for name in ("total_cover", "cover_difference", "cover_complexity"):
        covers[f"{name}_by_sum"] = covers[name]
    covers = covers.assign(
        interval_low=0.99 * covers.cover_complexity,
        interval_high=1.01 * covers.cover_complexity,
        nearest_neighbor_error=covers.pop("error"),
        mean_distance=1.0,
        task="mock",
    )
    covers.to_csv(folder / "table1.csv", index=False)
    cells = published.table_k3().drop(columns="setting")
    error = cells.pop("error") + excess
    cells = cells.assign(best_error=error, final_error=error, task="mock")
    cells.to_csv(folder / "table_k3.csv", index=False)

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PAPERLIB_RESULTS", str(folder))
        notebooks.execute(notebooks.source(chapter), folder / "out.ipynb", {}, folder)
    page = nbformat.read(folder / "out.ipynb", 4)
    outputs = [output for cell in page.cells for output in cell.get("outputs", [])]
    said = " ".join(output.get("data", {}).get("text/markdown", "") for output in outputs)
    assert "not run" not in said.lower()
    claims = (claim for output in outputs for claim in output.get("metadata", {}).get("claims", []))
    return {claim["item"]: claim["verdict"] for claim in claims}


@pytest.mark.parametrize(
    "chapter, item, excess, verdict",
    [
        ("table1", "Table 1", 0, "reproduced"),
        ("table_k3", "Table K.3", 0, "reproduced"),
        ("table_k3", "Table K.3", 0.03, "not reproduced"),
        ("table_k3", "Table 1: CNN features", 0, "reproduced"),
        ("table_k3", "Table 1: CNN features", 0.03, "inconclusive"),
        ("dense_networks", "Section 4.1: features against pixels", 0, "reproduced"),
        ("law", "Figure 3", 0, "reproduced"),
    ],
)
def test_the_verdicts_follow_a_complete_run(chapter, item, excess, verdict, tmp_path):
    assert judged(chapter, tmp_path, excess)[item] == verdict
