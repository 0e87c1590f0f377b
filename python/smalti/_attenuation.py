"""From a CT to attenuation at 511 keV."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arrays import option_texts


def attenuation(
    ct: ArrayLike, *, kvp: int | None = None, threads: int | None = None
) -> NDArray[np.float32]:
    """The linear attenuation coefficient at 511 keV, per cm, of each value in Hounsfield units.

    It is the bilinear scaling of Carney et al. 2006, for an array of any shape. `kvp` is the CT's
    tube voltage: 80, 100, 110, 120 (the default), 130 or 140. NaN stays NaN.
    """
    array = np.asarray(ct)
    if array.dtype.kind not in "iuf":
        raise TypeError(f"the CT must hold real numbers, not {array.dtype}")
    if array.size == 0:
        raise ValueError("the CT is empty")
    order: Literal["C", "F"] = "F" if array.flags.f_contiguous else "C"
    row = np.require(array.ravel(order), np.float32, ["C_CONTIGUOUS", "ALIGNED"])
    options = option_texts({"kvp": kvp, "threads": threads})
    return _core.attenuation(row.reshape(1, 1, -1), options).reshape(array.shape, order=order)
