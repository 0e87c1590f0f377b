"""Times the depth filters beside OpenCV's 9x9 joint bilateral filter, on one thread.

Needs opencv-contrib-python and the real data. Each time is the least of several runs, and includes
setting the filter up. OpenCV's is the better of IPP on and off.
"""

import argparse
import importlib
import os
import time
from collections.abc import Callable
from functools import partial

import numpy as np
from depth_bridge import DATA, POZNAN, Array, library, read, run

SIZES = ((480, 272), (1920, 1080))
CODED = {
    "default": "qp 40",
    "default, QP estimated": "",
    "quality high": "qp 40 quality high",
    "paper, QP 30": "qp 30 preset paper",
    "paper, QP 50": "qp 50 preset paper",
}


def milliseconds(job: Callable[[], object], seconds: float) -> float:
    times: list[float] = []
    while len(times) < 2 or sum(times) < seconds:
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return 1000 * min(times)


def tiled(image: Array, width: int, height: int) -> Array:
    """Mirrored rather than scaled, so that a large frame has as many edges a pixel."""
    more = [(0, max(height - len(image), 0)), (0, max(width - image.shape[1], 0)), (0, 0)]
    return np.ascontiguousarray(np.pad(image, more[: image.ndim], "symmetric")[:height, :width])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--avx2", action="store_true", help="keep both from AVX-512")
    parser.add_argument("--seconds", type=float, default=0.15, help="for each timing")
    arguments = parser.parse_args()
    if arguments.avx2:
        os.environ.update(OPENCV_CPU_DISABLE="AVX512-SKX", OPENCV_IPP="avx2")
        library.keep_to_avx2()
    cv2 = importlib.import_module("cv2")  # It reads the environment as it loads.
    cv2.setNumThreads(1)
    print(f"OpenCV {cv2.__version__}; ms, and how many times faster than it")
    time_of = partial(milliseconds, seconds=arguments.seconds)
    art, desk = DATA / "middlebury2005" / "art", DATA / "sensor16" / "tum_desk"
    for width, height in SIZES:
        fit = partial(tiled, width=width, height=height)
        guide, depth = fit(read(art / "color.png")), fit(read(art / "depth_qp40.png"))
        peers = []
        for ipp in (False, True):
            cv2.ipp.setUseIPP(ipp)
            peers.append(
                time_of(partial(cv2.ximgproc.jointBilateralFilter, guide, depth, 9, 25, 3))
            )
        noise = np.random.default_rng(0).integers(0, 256, depth.shape, np.uint8)
        street = [fit(read(POZNAN / name)[-height:]) for name in ("depth_qp40.png", "color.png")]
        sensor = [fit(read(desk / name)) for name in ("depth.png", "color.png")]
        jobs = {name: partial(run, depth, guide, options) for name, options in CODED.items()}
        jobs |= {
            "paper, Poznan Street": partial(run, street[0], street[1], "qp 40 preset paper"),
            "paper, random depth": partial(run, noise, guide, "qp 40 preset paper"),
            "enlarging 4 times": partial(run, depth[2::4, 2::4].copy(), guide, "qp 0"),
            "sensor": partial(run, sensor[0], sensor[1]),
            "sensor, fill": partial(run, sensor[0], sensor[1], "fill true"),
        }
        print(f"{width}x{height}\n  {'OpenCV':24}{min(peers):8.2f}")
        for name, job in jobs.items():
            ours = time_of(job)
            print(f"  {name:24}{ours:8.2f}{min(peers) / ours:7.1f}x", flush=True)


if __name__ == "__main__":
    main()
