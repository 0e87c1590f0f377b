"""Saliency on real photos, where they are at hand."""

import pytest
from conftest import REAL_DATA
from saliency_quality import score
from saliency_sets import pairs


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "published", "least_f", "most_mae"),
    [("ECSSD", 0.627, 0.82, 0.117), ("iCoseg", 0.811, 0.86, 0.068), ("DUTS-TE", None, 0.63, 0.132)],
)
def test_mean_f(name, published, least_f, most_mae):
    folder = REAL_DATA / "saliency" / name
    if not folder.exists():
        pytest.skip(f"{folder} is absent")
    default = score(pairs(folder))
    assert default["mean_f_thesis"] >= least_f
    assert default["mae"] <= most_mae
    if published:
        paper = score(pairs(folder), "--preset=paper")
        assert paper["mean_f_thesis"] == pytest.approx(published, abs=0.02)
