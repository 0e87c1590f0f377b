"""Arrays and keywords, as the extension wants them."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core

_FLAGS = (bool, np.bool_)
_SAMPLE_TYPES = {np.dtype(kind) for kind in (np.uint8, np.uint16, np.float32)}


def option_texts(options: Mapping[str, object]) -> dict[str, str]:
    """The keywords that are set, as they would be typed."""
    return {
        name: str(value).lower() if isinstance(value, _FLAGS) else str(value)
        for name, value in options.items()
        if value is not None
    }


def _is_viewable(array: NDArray[Any]) -> bool:
    flags = array.flags
    dense = flags.c_contiguous or array[0].flags.c_contiguous
    return dense and flags.aligned and array.dtype.isnative


def as_image(image: ArrayLike, name: str) -> NDArray[Any]:
    """Rows, columns and channels, with each row dense. It is a view where the layout allows."""
    array = np.asarray(image)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{name} must hold real numbers, not {array.dtype}")
    if array.ndim not in (2, 3) or array.size == 0:
        raise ValueError(
            f"{name} must have shape (height, width) or (height, width, channels), "
            f"not {array.shape}"
        )
    if array.ndim == 2:
        array = array[..., np.newaxis]
    if _is_viewable(array):
        return array
    return np.array(array, array.dtype.newbyteorder("="), order="C")


def as_bytes(image: ArrayLike, name: str) -> NDArray[np.uint8]:
    """`as_image`, from 0 to 255. White is judged as in files."""
    array = as_image(image, name)
    if array.dtype == np.uint8:
        return array
    least, most = float(array.min()), float(array.max())
    if not (math.isfinite(least) and math.isfinite(most)):
        raise ValueError(f"{name} holds NaN or infinity")
    samples = array.astype(np.float32, "C") if array.dtype.kind == "b" else array
    if samples.dtype not in _SAMPLE_TYPES:
        samples = _converted(samples, least, most, name)
    levels, white = _core.eight_bits(samples)
    # Resampling overshoots a little.
    if least < -white / 4:
        raise ValueError(f"{name} runs from {least:g} to {most:g}, not from 0 to 1 or to 255")
    return levels.reshape(array.shape)


def as_samples(image: ArrayLike, name: str) -> NDArray[Any]:
    """`as_image`, in uint8, uint16 or float32. Other integers become uint16 if they fit."""
    array = as_image(image, name)
    if array.dtype in _SAMPLE_TYPES:
        return array
    least, most = float(array.min()), float(array.max())
    if not (math.isfinite(least) and math.isfinite(most)):
        finite = array[np.isfinite(array)]
        least, most = float(finite.min(initial=0)), float(finite.max(initial=0))
    return _converted(array, least, most, name)


def _converted(array: NDArray[Any], least: float, most: float, name: str) -> NDArray[Any]:
    """In uint16 or float32. Its finite values run from `least` to `most`."""
    whole = array.dtype.kind != "f"
    if max(-least, most) > (2**24 if whole else float(np.finfo(np.float32).max)):
        raise ValueError(f"{name} reaches {max(least, most, key=abs):g}, too far for float32")
    return array.astype(np.uint16 if whole and least >= 0 and most <= 65535 else np.float32, "C")


class Destination:
    """Where a filter's result goes: straight to `out` if its layout allows, or else by a copy."""

    __slots__ = ("_is_view", "_out", "samples")

    def __init__(
        self,
        out: NDArray[Any] | None,
        shape: tuple[int, ...],
        dtype: np.dtype[Any],
        sample_type: np.dtype[Any],
    ) -> None:
        if out is None:
            out = np.empty(shape, dtype)
            self._is_view = dtype == sample_type
        else:
            _check_out(out, shape, dtype)
            self._is_view = out.dtype == sample_type and _is_viewable(out)
        self._out = out
        samples = out if self._is_view else np.empty(shape, sample_type)
        self.samples = samples if len(shape) == 3 else samples[..., np.newaxis]
        """What the extension writes to."""

    def finish(self) -> NDArray[Any]:
        if not self._is_view:
            result = self.samples.reshape(self._out.shape)
            rounds = result.dtype.kind == "f" and self._out.dtype.kind != "f"
            np.copyto(self._out, np.rint(result) if rounds else result, "unsafe")
        return self._out


def _check_out(out: object, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
    if not isinstance(out, np.ndarray):
        raise TypeError(f"out must be a NumPy array, not {type(out).__name__}")
    if out.shape != shape or out.dtype != dtype:
        raise ValueError(
            f"out must be {dtype} of shape {shape}, not {out.dtype} of shape {out.shape}"
        )
    if not out.flags.writeable:
        raise ValueError("out is read-only")
