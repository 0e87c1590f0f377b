"""Scores both models of nuclei beside a scikit-image watershed.

Needs scikit-image, the real data, the Python package and the command, which does the scoring.
"""

import argparse
import csv
import json
import os
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np
import skimage  # type: ignore[import-not-found, unused-ignore]
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

import smalti

ROOT = Path(__file__).resolve().parents[2]
DATA = Path(os.environ.get("SMALTI_DATA", ROOT.parent / "shared" / "data")) / "nuclei"
ELLIPSE = ["x", "y", "semi_major", "semi_minor", "angle"]
# The TNBC patients to leave out of a training run. The shipped birth map has seen them.
LEFT_OUT = ("03", "09")

Picture = NDArray[np.uint8]
Ellipses = NDArray[np.float64]
Method = Callable[[Picture, float], Ellipses]


@dataclass(frozen=True)
class Tile:
    folder: Path
    name: str
    mpp: float

    def read(self) -> Picture:
        return np.asarray(Image.open(self.folder / "images" / f"{self.name}.png").convert("RGB"))


def tiles_of(name: str) -> list[Tile]:
    with (DATA / name / "mpp.csv").open() as table:
        return [Tile(DATA / name, row["name"], float(row["mpp"])) for row in csv.DictReader(table)]


def ours(preset: Literal["default", "paper"], rgb: Picture, mpp: float) -> Ellipses:
    nuclei = smalti.detect_nuclei(rgb, mpp, preset=preset)
    return np.column_stack([nuclei[field] for field in ELLIPSE])


def watershed_labels(rgb: Picture, mpp: float) -> NDArray[np.int32]:
    """Otsu's threshold on haematoxylin, split at the peaks of the distance to the background."""
    stain = ndimage.gaussian_filter(skimage.color.rgb2hed(rgb)[..., 0], 0.75 / mpp)
    mask = ndimage.binary_fill_holes(stain > skimage.filters.threshold_otsu(stain))
    distance = ndimage.distance_transform_edt(mask)
    peaks = skimage.feature.peak_local_max(
        distance, min_distance=round(2.5 / mpp), threshold_abs=1.25 / mpp, exclude_border=False
    )
    markers = np.zeros(mask.shape, np.int32)
    markers[tuple(peaks.T)] = np.arange(1, len(peaks) + 1)
    labels: NDArray[np.int32] = skimage.segmentation.watershed(-distance, markers, mask=mask)
    return labels


def watershed(rgb: Picture, mpp: float) -> Ellipses:
    """The regions of at least 10 um^2, as the ellipses with their moments."""
    regions = skimage.measure.regionprops(watershed_labels(rgb, mpp))
    ellipses = [
        (
            region.centroid[1] + 0.5,
            region.centroid[0] + 0.5,
            region.axis_major_length / 2,
            region.axis_minor_length / 2,
            np.pi / 2 - region.orientation,
        )
        for region in regions
        if region.area * mpp**2 >= 10
    ]
    return np.reshape(ellipses, (-1, 5))


def score(method: Method, tiles: list[Tile], command: Path) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as scratch:
        found, labels = Path(scratch, "found"), Path(scratch, "labels")
        found.mkdir()
        labels.mkdir()
        Path(scratch, "mpp.csv").symlink_to(tiles[0].folder.resolve() / "mpp.csv")
        for tile in tiles:
            ellipses, header = method(tile.read(), tile.mpp), ",".join(ELLIPSE)
            np.savetxt(
                found / f"{tile.name}.csv", ellipses, "%.4f", ",", header=header, comments=""
            )
            truth = tile.folder.resolve() / "labels" / f"{tile.name}.png"
            (labels / truth.name).symlink_to(truth)
        output = subprocess.check_output([command, "score", "nuclei", found, labels, "--json"])
    scores: dict[str, Any] = json.loads(output)
    return scores


def print_accuracy(command: Path) -> None:
    monuseg = tiles_of("monuseg")
    sets = {
        "MoNuSeg": monuseg,
        "MoNuSeg, every second": monuseg[1::2],
        "TNBC 03 and 09": [tile for tile in tiles_of("tnbc") if tile.name.startswith(LEFT_OUT)],
        "GBM": tiles_of("gbm"),
    }
    methods: dict[str, Method] = {
        "default": partial(ours, "default"),
        "paper": partial(ours, "paper"),
        "watershed": watershed,
    }
    print("F1, F1 at IoU 0.5, panoptic quality, ratio of median areas, recall over 80 um^2")
    for title, tiles in sets.items():
        for name, method in methods.items():
            scores = score(method, tiles, command)
            large = scores["recall_by_size"][-1]
            keys = ("f1", "f1_iou", "panoptic_quality", "median_area_ratio")
            figures = "  ".join(f"{scores[key]:.3f}" for key in keys)
            print(f"{title:22}{name:10}{figures}  {large['found']} of {large['truths']}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--command", type=Path, default=ROOT / "build" / "bin" / "smalti")
    print_accuracy(parser.parse_args().command)


if __name__ == "__main__":
    main()
