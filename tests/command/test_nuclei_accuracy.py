"""The default model on labelled tiles that it was not trained on."""

import csv

import pytest
from conftest import REAL_DATA, summary


@pytest.mark.slow
@pytest.mark.skipif(not REAL_DATA.is_dir(), reason="needs the real data")
@pytest.mark.parametrize(("name", "f1", "f1_iou"), [("monuseg", 0.855, 0.765), ("gbm", 0.92, 0.9)])
def test_scores_stay_near_those_in_the_docs(tmp_path, name, f1, f1_iou):
    folder = REAL_DATA / "nuclei" / name
    for tile in csv.DictReader((folder / "mpp.csv").read_text().splitlines()):
        picture = folder / "images" / f"{tile['name']}.png"
        summary("nuclei", picture, "--mpp", tile["mpp"], "-o", tmp_path / f"{tile['name']}.csv")
    scores = summary("score", "nuclei", tmp_path, folder / "labels")
    assert scores["f1"] >= f1
    assert scores["f1_iou"] >= f1_iou
    large = scores["recall_by_size"][-1]
    assert large["found"] >= 0.85 * large["truths"] > 0
