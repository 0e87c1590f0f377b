"""Arrays and keywords, as the extension wants them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray


def option_texts(options: Mapping[str, object]) -> dict[str, str]:
    """The keywords that are set, as they would be typed."""
    return {
        name: str(value).lower() if isinstance(value, bool | np.bool_) else str(value)
        for name, value in options.items()
        if value is not None
    }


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
    if array[0].flags.c_contiguous and array.flags.aligned and array.dtype.isnative:
        return array
    return np.array(array, array.dtype.newbyteorder("="), order="C")


def as_bytes(image: ArrayLike, name: str) -> NDArray[np.uint8]:
    """`as_image`, from 0 to 255.

    uint16 runs to 65535. Other types run to 1, or to 255 if they are integers or go well past 1.
    """
    array = as_image(image, name)
    if array.dtype == np.uint8:
        return array
    least, most = float(array.min()), float(array.max())
    if not np.isfinite([least, most]).all():
        raise ValueError(f"{name} holds NaN or infinity")
    if array.dtype == np.uint16:
        white = 65535
    else:
        white = 1 if array.dtype.kind in "bf" and most <= 2 else 255
    # Resampling overshoots a little.
    if least < -white / 4 or most > max(2, white * 1.25):
        raise ValueError(f"{name} runs from {least:g} to {most:g}, not from 0 to 1 or to 255")
    scaled = np.multiply(array, 255 / white, dtype=np.float32)
    levels: NDArray[np.uint8] = np.rint(scaled, out=scaled).clip(0, 255).astype(np.uint8)
    return levels
