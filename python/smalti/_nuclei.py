"""The nuclei of a stained tissue section."""

import warnings
from dataclasses import dataclass
from typing import Literal, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arrays import as_bytes, option_texts

_ELLIPSE = ("x", "y", "semi_major", "semi_minor", "angle")
_NUCLEUS = np.dtype(
    [(name, np.float64) for name in (*_ELLIPSE, "area", "eccentricity", "haematoxylin", "score")]
)


class NucleiOptions(TypedDict, total=False):
    """The keywords of `detect_nuclei`, whose docstring describes them."""

    preset: Literal["default", "paper"]
    min_score: float
    overlap: float
    iterations: int
    seed: int
    tile_size: int
    threads: int
    device: str
    device_memory: float | None


@dataclass(frozen=True)
class Nuclei:
    """The nuclei, and how the process that found them went."""

    nuclei: NDArray[np.void]
    births: int
    """Those that were good enough to compete."""
    iterations: int
    last_change: float
    """The ellipses that the last iteration added or removed, over those that are left."""
    device: str
    """Where the births were found: "cpu", or such as "cuda:0 (its name)"."""


def _detect(rgb: ArrayLike, mpp: float | tuple[float, float], options: NucleiOptions) -> Nuclei:
    sizes = np.asarray(mpp)
    if sizes.dtype.kind not in "iuf" or sizes.shape not in ((), (2,)):
        raise ValueError(f"mpp must be a pixel's size in micrometres, or (x, y), not {mpp!r}")
    mpp_x, mpp_y = float(sizes.flat[0]), float(sizes.flat[-1])
    records, births, iterations, last_change, device, doubts = _core.detect_nuclei(
        as_bytes(rgb, "the picture"), mpp_x, mpp_y, option_texts(options)
    )
    for doubt in doubts:
        warnings.warn(doubt, stacklevel=3)
    return Nuclei(np.frombuffer(records, _NUCLEUS), births, iterations, last_change, device)


def detect_nuclei_in_detail(
    rgb: ArrayLike, mpp: float | tuple[float, float], **options: Unpack[NucleiOptions]
) -> Nuclei:
    """`detect_nuclei`, with the measure of convergence and the device."""
    return _detect(rgb, mpp, options)


def detect_nuclei(
    rgb: ArrayLike, mpp: float | tuple[float, float], **options: Unpack[NucleiOptions]
) -> NDArray[np.void]:
    """The nuclei of a brightfield picture with a haematoxylin stain, from top to bottom.

    `rgb` is as for `saliency`, and `mpp` is a pixel's size in micrometres, or its (x, y) sizes. The
    result is a structured array with the fields of the command's CSV files: the ellipse, in pixels
    from the first pixel's corner and in radians from x toward y; its area in square micrometres and
    its eccentricity; the mean optical density of haematoxylin; and a score from 0 to 1. Options:
    """
    return _detect(rgb, mpp, options).nuclei


detect_nuclei.__doc__ = f"{detect_nuclei.__doc__}\n{_core.nuclei_options}"
