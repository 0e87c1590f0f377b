"""Data sets of photos with masks: SET/images/<stem>.* and SET/masks/<stem>.*."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

ROOT = Path(__file__).resolve().parents[2]


def pairs(folder: Path) -> list[tuple[Path, Path]]:
    """Each photo and its mask, by name."""
    masks = {path.stem: path for path in (folder / "masks").iterdir()}
    return [(path, masks[path.stem]) for path in sorted((folder / "images").iterdir())]


def arrays(folder: Path) -> Iterator[tuple[NDArray[np.uint8], NDArray[np.bool_]]]:
    for photo, mask in pairs(folder):
        yield (
            np.array(Image.open(photo).convert("RGB")),
            np.array(Image.open(mask).convert("L")) > 128,
        )
