"""Compares `smalti score saliency` with PySODMetrics.

Usage: saliency_scores.py MAPS MASKS, two folders of grey PNGs with the same names and sizes.
Needs `pip install pysodmetrics`.
"""

import argparse
import json
import subprocess
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import py_sod_metrics as sod  # type: ignore[import-not-found, import-untyped, unused-ignore]
from PIL import Image

SMALTI = Path(__file__).parents[2] / "build" / "bin" / "smalti"


def their_scores(maps: Path, masks: Path) -> dict[str, Any]:
    """By the keys of our JSON. Their curves run from the highest threshold down."""
    with warnings.catch_warnings(action="ignore"):
        measures = [sod.Fmeasure(), sod.MAE(), sod.Smeasure(), sod.Emeasure()]
    measures.append(sod.WeightedFmeasure())
    dice = sod.DICEHandler(with_dynamic=False, with_adaptive=False, with_binary=True)
    measures.append(sod.FmeasureV2({"dice": dice}))
    for mask in sorted(masks.glob("*.png")):
        pair = [np.asarray(Image.open(path).convert("L")) for path in (maps / mask.name, mask)]
        for measure in measures:
            measure.step(*pair)
    found = {key: value for measure in measures for key, value in measure.get_results().items()}
    return {
        "precision": found["pr"]["p"][::-1],
        "recall": found["pr"]["r"][::-1],
        "f_per_image": found["fm"]["curve"][::-1],
        "e_measure": found["em"]["curve"][::-1],
        "mean_f_per_image": found["fm"]["curve"].mean(),
        "max_f_per_image": found["fm"]["curve"].max(),
        "adaptive_f": found["fm"]["adp"],
        "mean_e": found["em"]["curve"].mean(),
        "max_e": found["em"]["curve"].max(),
        "adaptive_e": found["em"]["adp"],
        "mae": found["mae"],
        "dice": found["dice"]["binary"],
        "s_measure": found["sm"],
        "weighted_f": found["wfm"],
    }


def our_scores(maps: Path, masks: Path) -> dict[str, Any]:
    command = [str(SMALTI), "score", "saliency", str(maps), str(masks), "--json"]
    scores = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    return {**scores, **scores["curves"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("maps", type=Path)
    parser.add_argument("masks", type=Path)
    arguments = parser.parse_args()
    ours = our_scores(arguments.maps, arguments.masks)
    theirs = their_scores(arguments.maps, arguments.masks)
    print(f"{'score':<20}largest difference")
    for key, value in theirs.items():
        print(f"{key:<20}{np.max(np.abs(value - ours[key])):.1e}")


if __name__ == "__main__":
    main()
