"""Times saliency and superpixels on one thread, beside OpenCV and fast-slic, on a set's photos.

It needs opencv-contrib-python-headless and fast-slic. The superpixels are also scored against the
masks: the share of the outline within 2 pixels of a superpixel's, and the share of pixels that are
right when each superpixel takes the side of most of its pixels.
"""

import argparse
import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from fast_slic.avx2 import SlicAvx2
from numpy.typing import NDArray
from saliency_sets import ROOT, arrays
from scipy.ndimage import maximum_filter

import smalti

Array = NDArray[Any]


def fast_slic(rgb: Array) -> Array:
    return np.asarray(SlicAvx2(num_components=300, compactness=10, num_threads=1).iterate(rgb, 10))


def milliseconds(job: Callable[[Array], object], photos: list[Array]) -> float:
    rounds = []
    for _ in range(3):
        start = time.perf_counter()
        for photo in photos:
            job(photo)
        rounds.append(time.perf_counter() - start)
    return 1000 * min(rounds) / len(photos)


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
    parser.add_argument("--size", type=int, nargs=2, default=(400, 300), metavar=("W", "H"))
    parser.add_argument("--photos", type=int, default=40, help="how many to time")
    parser.add_argument("--avx2", action="store_true", help="keep the C++ column off AVX-512")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    data = list(arrays(arguments.set))
    photos = [cv2.resize(rgb, arguments.size) for rgb, _ in data[: arguments.photos]]

    timer = [
        str(ROOT / "build/bin/bench-saliency"),
        *map(str, arguments.size),
        *["avx2"] * arguments.avx2,
    ]
    lines = subprocess.check_output(timer, input=np.stack(photos).tobytes()).decode().splitlines()
    native = {name: float(value) for name, value in map(str.split, lines)}
    fine = milliseconds(cv2.saliency.StaticSaliencyFineGrained_create().computeSaliency, photos)
    slic = partial(smalti.superpixels, threads=1)
    rows: list[tuple[str, Callable[[Array], object], float]] = [
        ("default", partial(smalti.saliency, threads=1), fine),
        ("paper", partial(smalti.saliency, preset="paper", threads=1), fine),
        ("superpixels", slic, milliseconds(fast_slic, photos)),
    ]
    print(f"OpenCV {cv2.__version__}, in ms\n| job | C++ | Python | peer | peer / C++ |")
    for name, job, peer in rows:
        cells = native[name], milliseconds(job, photos), peer, peer / native[name]
        print(f"| {name} |", " | ".join(f"{cell:.2f}" for cell in cells), "|")

    print("| superpixels | outline recall | accuracy | count |")
    for name, segment in (("smalti", slic), ("fast-slic", fast_slic)):
        recall, accuracy, count = np.mean([fit(segment(rgb), mask) for rgb, mask in data], axis=0)
        print(f"| {name} | {recall:.3f} | {accuracy:.4f} | {count:.0f} |")


if __name__ == "__main__":
    main()
