"""Labelled tiles, and the ellipses that have their nuclei's moments."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

Array = NDArray[Any]

# The network's pixels, in micrometres.
NETWORK_MPP = 0.5


@dataclass
class Tile:
    """RGB pixels and instance labels. Row i of `centres` and `shapes` belongs to label i."""

    name: str
    pixels: Array
    labels: Array
    mpp: float

    def __post_init__(self) -> None:
        self.areas, self.centres, self.shapes = moments(self.labels)

    def grown_labels(self, reach: float) -> Array:
        """The labels, spread into the background by `reach` pixels."""
        distance, nearest = ndimage.distance_transform_edt(self.labels == 0, return_indices=True)
        return np.where(distance <= reach, self.labels[tuple(nearest)], 0).astype(np.uint16)


def moments(labels: Array) -> tuple[Array, Array, Array]:
    """Each label's area, centre (x, y) and shape: the matrix whose eigenvalues are the squared
    semi-axes of the ellipse with its area, elongation and direction."""
    y, x = np.nonzero(labels)
    ids = labels[y, x]
    count = int(labels.max()) + 1
    areas = np.bincount(ids, minlength=count)

    def mean(values: Array) -> Array:
        return np.asarray(np.bincount(ids, values, count) / np.maximum(areas, 1))

    centres = np.stack([mean(x), mean(y)], axis=1)
    dx, dy = x - centres[ids, 0], y - centres[ids, 1]
    xx, xy, yy = mean(dx * dx) + 1 / 12, mean(dx * dy), mean(dy * dy) + 1 / 12
    scale = np.maximum(areas, 1) / np.pi / np.sqrt(xx * yy - xy * xy)
    shapes = np.stack([xx, xy, xy, yy], axis=1) * scale[:, None]
    return areas, centres, shapes.reshape(-1, 2, 2)


def read_set(folder: Path) -> list[Tile]:
    """Reads images/NAME.png and labels/NAME.png for each row `NAME,MPP,...` of mpp.csv."""
    tiles = []
    for row in sorted((folder / "mpp.csv").read_text().splitlines()[1:]):
        name, mpp = row.split(",")[:2]
        pixels = cv2.imread(str(folder / "images" / f"{name}.png"), cv2.IMREAD_COLOR_RGB)
        labels = cv2.imread(str(folder / "labels" / f"{name}.png"), cv2.IMREAD_UNCHANGED)
        if pixels is None or labels is None:
            raise FileNotFoundError(f"{folder} lacks the image or the labels of {name}")
        tiles.append(Tile(name, pixels, labels, float(mpp)))
    return tiles
