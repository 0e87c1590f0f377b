"""The accuracy that the docs quote, where the real data sets are at hand."""

from pathlib import Path

import numpy as np
import pytest
from conftest import REAL_DATA
from datasets import DATA_SETS, read, run_smalti

DATA = REAL_DATA / "synthesis"


@pytest.mark.slow
@pytest.mark.skipif(not DATA.exists(), reason="the real data are not part of the project")
@pytest.mark.parametrize(
    ("name", "least"), [("hippocampus", 0.87), ("harvard", 0.75), ("lgg", 0.87), ("ms", 0.88)]
)
def test_accuracy(name, least, tmp_path_factory):
    data_set = DATA_SETS[name]
    scores = []
    for case in data_set.cases(DATA):
        summary = run_smalti(data_set, case, tmp_path_factory.mktemp(name), [])
        assert summary["warnings"] == []
        scores.append(data_set.score(read(Path(summary["output"])), case.target))
    assert np.mean(scores) >= least
