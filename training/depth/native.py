"""The C++ side of the fitting: `ninja -C build smalti_depth_training` builds it."""

import ctypes
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

ROOT = Path(__file__).resolve().parents[2]
_library = ctypes.CDLL(str(ROOT / "build" / "libsmalti_depth_training.so"))
_library.gradient.restype = ctypes.c_float


def call(name: str, *arguments: Array | int) -> Any:
    """Arrays must be dense, and of the type that the function takes."""
    return getattr(_library, name)(
        *(ctypes.c_void_p(a.ctypes.data) if isinstance(a, np.ndarray) else a for a in arguments)
    )


_constants = np.zeros(8, np.int32)
call("constants", _constants)
PAIRS, CANDIDATES, MIXES, STATE, INPUTS, HIDDEN, FEATURES, DAMAGE_HIDDEN = map(int, _constants)


def setting(qp: int = 0, factor: int = 1) -> tuple[np.float32, float]:
    """The network's unit and condition."""
    out = np.zeros(2, np.float32)
    call("setting", qp, factor, out)
    return out[0], float(out[1])


def pack_guide(rgb: Array) -> Array:
    pixels = rgb.size // 3
    out = np.zeros(pixels + 16, np.uint32)
    call("pack_guide", rgb, pixels, out)
    return out[:pixels].reshape(rgb.shape[:2])


def guess(small: Array, rgb: Array, factor: int, halves: int) -> tuple[Array, Array]:
    """The guided and the bilinear enlargement."""
    height, width = rgb.shape[:2]
    guided, bilinear = np.zeros((2, height, width), np.float32)
    samples = np.ascontiguousarray(small, np.float32)
    call("guess", samples, *small.shape[::-1], rgb, width, height, factor, halves, guided, bilinear)
    return guided, bilinear


def evidence(depth: Array) -> Array:
    out = np.zeros(FEATURES + 1, np.float32)
    call("evidence", np.ascontiguousarray(depth, np.uint8), *depth.shape[::-1], out)
    return out
