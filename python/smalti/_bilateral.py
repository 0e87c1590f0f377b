"""The bilateral filter."""

from collections.abc import Callable
from typing import Any, Literal, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arrays import Destination, as_samples, option_texts


class BilateralOptions(TypedDict, total=False):
    """The keywords of `bilateral`, whose docstring describes them."""

    preset: Literal["default", "paper"]
    method: Literal["direct", "histogram"]
    radius: int
    sigma_space: float
    sigma_range: float
    window: Literal["square", "disc"]
    weights: Literal["rgb", "yuv", "lab", "luma"]
    bins: int
    white: float
    threads: int
    device: str
    device_memory: float


def _function(given: Any, name: str, texts: dict[str, str]) -> Any:
    """A callable or a table for the extension, or None after putting a name in `texts`."""
    if callable(given):
        return given
    if isinstance(given, str):
        texts[name] = given
        return None
    table = np.asarray(given, float)
    if name == "spatial":
        if table.ndim != 2 or table.shape[0] != table.shape[1]:
            raise ValueError(f"a spatial table must be square, not of shape {table.shape}")
        texts.setdefault("radius", str(len(table) // 2))
    elif table.ndim != 1:
        raise ValueError(f"a range table must have one dimension, not shape {table.shape}")
    return table.ravel().tolist()


def bilateral(
    image: ArrayLike,
    *,
    guide: ArrayLike | None = None,
    out: NDArray[Any] | None = None,
    spatial: ArrayLike | Callable[[int, int], float] | None = None,
    range: ArrayLike | Callable[[float], float] | None = None,
    **options: Unpack[BilateralOptions],
) -> NDArray[Any]:
    """Smooths an image but keeps its edges, or those of `guide`.

    Both have shape (height, width) or (height, width, channels): grey, grey and alpha, RGB or RGBA.
    The result has the image's shape and type, and goes to `out` if given, which may be the image.
    Types other than uint8, uint16 and float32 are filtered as one of the last two. Transparent
    pixels, NaN and infinity have no weight and stay as they are.

    `spatial` is a name, a function of (dx, dy), or a square table. `range` is a name, a function of
    the difference, or a table of the weights at differences of 0, 1, 2 and so on. Options:
    """
    array = np.asarray(image)
    if array.dtype.kind == "b":
        raise TypeError("the image must hold numbers, not bool")
    samples = as_samples(array, "the image")
    joint = None if guide is None or guide is image else as_samples(guide, "the guide")
    destination = Destination(out, array.shape, array.dtype, samples.dtype)
    texts = option_texts(options)
    f = None if spatial is None else _function(spatial, "spatial", texts)
    g = None if range is None else _function(range, "range", texts)
    _core.bilateral(samples, joint, destination.samples, f, g, texts)
    return destination.finish()


bilateral.__doc__ = f"{bilateral.__doc__}\n{_core.bilateral_options}"
