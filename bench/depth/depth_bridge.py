"""The depth filter and the real data, for the benchmarks in this folder."""

import ctypes
import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Array = NDArray[Any]

ROOT = Path(__file__).resolve().parents[2]
DATA = Path(os.environ.get("SMALTI_DATA", ROOT.parent / "shared" / "data")) / "depth"
POZNAN = DATA / "mpeg3dv" / "poznan_street"

library = ctypes.CDLL(str(ROOT / "build" / "libsmalti_depth_bench.so"))
library.filter.restype = ctypes.c_bool


def read(path: Path) -> Array:
    image = Image.open(path)
    if image.mode.startswith("I"):
        return np.asarray(image).astype(np.uint16)
    return np.asarray(image.convert("RGB" if path.name.startswith("color") else "L"))


def run(depth: Array, guide: Array, options: str = "") -> tuple[Array, float]:
    """Filters a frame, or a stack of them, on one thread. Also gives the quantiser or the noise."""
    depth, guide = np.ascontiguousarray(depth), np.ascontiguousarray(guide)
    out = np.empty(guide.shape[:-1], depth.dtype)
    frames = len(depth) if depth.ndim == 3 else 1
    shape = np.array([frames, *depth.shape[-2:], *out.shape[-2:]], np.int32)
    summary = np.zeros(1)
    arrays = (ctypes.c_void_p(a.ctypes.data) for a in (shape, depth, guide, out, summary))
    if not library.filter(f"threads 1 {options}".encode(), depth.itemsize, *arrays):
        raise ValueError(f"the filter refused '{options}'")
    return out, float(summary[0])
