"""Scores superpixels against a set's masks, beside fast-slic, which it needs.

The scores are the share of the outline within 2 pixels of a superpixel's, and the share of pixels
that are right when each superpixel takes the side of most of its pixels.
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
from fast_slic.avx2 import SlicAvx2
from numpy.typing import NDArray
from saliency_sets import arrays
from scipy.ndimage import maximum_filter

import smalti

Array = NDArray[Any]


def fast_slic(rgb: Array) -> Array:
    return np.asarray(SlicAvx2(num_components=300, compactness=10).iterate(rgb, 10))


def outline(labels: Array) -> Array:
    edges = np.zeros(labels.shape, bool)
    edges[1:] = labels[1:] != labels[:-1]
    edges[:, 1:] |= labels[:, 1:] != labels[:, :-1]
    return edges


def fit(labels: Array, mask: Array) -> tuple[float, float, int]:
    inside, size = np.bincount(labels.ravel(), mask.ravel()), np.bincount(labels.ravel())
    recall = maximum_filter(outline(labels), 5)[outline(mask)].mean()
    return recall, np.maximum(inside, size - inside).sum() / mask.size, int((size > 0).sum())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path, help="a folder with images/ and masks/")
    data = list(arrays(parser.parse_args().set))
    print("| superpixels | outline recall | accuracy | count |")
    for name, segment in (("smalti", smalti.superpixels), ("fast-slic", fast_slic)):
        recall, accuracy, count = np.mean([fit(segment(rgb), mask) for rgb, mask in data], axis=0)
        print(f"| {name} | {recall:.3f} | {accuracy:.4f} | {count:.0f} |")


if __name__ == "__main__":
    main()
