"""Times the bilateral filter beside cv2.bilateralFilter, on one thread unless it says otherwise.

Needs opencv-python, the built package and the target bench-bilateral. Each time is the least of
several runs. OpenCV's is the better of IPP on and off, over its disc; ours is over the square.
"""

import argparse
import ctypes
import os
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

import smalti

Array = NDArray[Any]

ROOT = Path(__file__).resolve().parents[2]
DATA = Path(os.environ.get("SMALTI_DATA", ROOT.parent / "shared" / "data"))
SIZES = ((480, 272), (1920, 1080))
RADII = (4, 7, 15)
PARTS = ("opencv", "histogram", "options", "python")

library = ctypes.CDLL(str(ROOT / "build" / "bin" / "libbench-bilateral.so"))
library.limit_instructions.restype = ctypes.c_char_p
library.time_bilateral.restype = ctypes.c_double


def seconds(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def least(timings: list[Callable[[], float]], budget: float = 0.1) -> list[float]:
    """In ms. They take turns, so that a change in the machine's speed touches them alike."""
    times: list[list[float]] = []
    while len(times) < 2 or np.sum(times) < budget * len(timings):
        times.append([timing() for timing in timings])
    return [1000 * min(column) for column in zip(*times, strict=True)]


def ours(image: Array, out: Array, options: str, threads: int = 1) -> float:
    shape = (ctypes.c_int * 4)(*np.atleast_3d(image).shape, image.itemsize)
    arrays = (ctypes.c_void_p(array.ctypes.data) for array in (image, out))
    taken: float = library.time_bilateral(*arrays, shape, options.encode(), threads)
    if taken < 0:
        raise ValueError(f"the filter refused '{options}'")
    return taken


def beside_opencv(images: dict[str, Array], sigma: float) -> None:
    import cv2  # It reads the environment as it loads.

    cv2.setNumThreads(1)

    def theirs(image: Array, out: Array, radius: int, ipp: bool) -> float:
        cv2.ipp.setUseIPP(ipp)
        return seconds(
            lambda: cv2.bilateralFilter(image, 2 * radius + 1, sigma, 0.75 * radius, out)
        )

    print(f"ours / OpenCV {cv2.__version__} in ms at radius {RADII}; most apart with the disc")
    for name, image in images.items():
        out, peer, cells, apart = image.copy(), image.copy(), [], 0.0
        for radius in RADII:
            options = f"radius {radius} sigma-range {sigma}"
            peers = [partial(theirs, image, peer, radius, ipp) for ipp in (True, False)]
            mine, *others = least([partial(ours, image, out, options), *peers])
            cells.append(f"{mine:7.2f} /{min(others):7.1f} ={min(others) / mine:5.1f}x")
            ours(image, out, f"{options} window disc")
            apart = max(apart, np.abs(out.astype(np.float32) - peer).max())
        print(f"  {name:10}", *cells, f"  {apart:.2g}")


def histogram(image: Array) -> None:
    radii, out = (4, 8, 16, 32, 64), image.copy()
    print(f"histograms, grey, in ms at radius {radii}; the longest over the shortest")
    for options in ("bins 256", "bins 64", "bins 16", "preset paper"):
        runs = [f"method histogram radius {radius} {options}" for radius in radii]
        times = least([partial(ours, image, out, run) for run in runs], 0.05)
        print(f"  {options:12}", *(f"{t:6.2f}" for t in times), f"{max(times) / min(times):.2f}")


def other_options(images: dict[str, Array]) -> None:
    print("radius 4, in ms on one thread and on every core")
    images = {**images, "grey 16": images["grey"] * np.uint16(257)}
    for name, options in (
        ("grey", ""),
        ("grey", "sigma-range 75"),
        ("grey", "method histogram"),
        ("grey 16", ""),
        ("grey float", ""),
        ("grey float", "range exponential"),
        ("RGB", ""),
        ("RGB", "sigma-range 75"),
        ("RGB", "weights luma"),
        ("RGB", "weights lab"),
    ):
        run = partial(ours, images[name], images[name].copy(), options)
        one, every = least([partial(run, 1), partial(run, 0)], 0.05)
        print(f"  {name:10} {options:18} {one:6.2f} {every:6.2f}")


def python_overhead(images: dict[str, Array]) -> None:
    print("radius 4, in ms from C++ and from Python")
    for name, image in images.items():
        call = partial(smalti.bilateral, image, radius=4, sigma_range=25.0, threads=1)
        direct = partial(ours, image, image.copy(), "radius 4 sigma-range 25")
        native, bound = least([direct, partial(seconds, call)])
        print(f"  {name:10} {native:6.3f} {bound:6.3f} {bound / native - 1:+.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--avx2", action="store_true", help="keep both from AVX-512")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--sigma-range", type=float, default=25, help="beside OpenCV")
    parser.add_argument("--picture", default=DATA / "depth/mpeg3dv/poznan_street/color.png")
    arguments = parser.parse_args()
    if arguments.avx2:
        os.environ.update(OPENCV_CPU_DISABLE="AVX512-SKX,AVX512-CLX", OPENCV_IPP="avx2")
    target = library.limit_instructions(b"AVX2" if arguments.avx2 else b"").decode()
    for size in SIZES:
        print(f"== {size[0]} x {size[1]}, {target}")
        picture = (
            Image.open(arguments.picture).convert("RGB").resize(size, Image.Resampling.NEAREST)
        )
        images = {"grey": np.array(picture.convert("L")), "RGB": np.array(picture)}
        images |= {f"{name} float": image.astype(np.float32) for name, image in images.items()}
        if "opencv" in arguments.parts:
            beside_opencv(images, arguments.sigma_range)
        if "histogram" in arguments.parts:
            histogram(images["grey"])
        if "options" in arguments.parts:
            other_options(images)
        # The package has its own choice of instructions, which --avx2 does not reach.
        if "python" in arguments.parts and size == SIZES[0] and not arguments.avx2:
            python_overhead(images)


if __name__ == "__main__":
    main()
