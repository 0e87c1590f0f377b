"""Depth maps, cleaned and enlarged under the guidance of a picture."""

from typing import Any, Literal, NamedTuple, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arrays import Destination, as_bytes, as_samples, option_texts


class DepthOptions(TypedDict, total=False):
    """The keywords of `filter_depth`, whose docstring describes them."""

    preset: Literal["default", "paper"]
    quality: Literal["fast", "high"]
    qp: float
    strength: float
    bits: int
    depth_scale: float
    fill: bool
    temporal: bool
    radius: int
    sigma_space: float
    sigma_colour: float
    truncation: float
    threads: int
    device: str
    device_memory: float


class DepthSummary(NamedTuple):
    """How a frame was filtered."""

    source: Literal["option", "stream", "estimate"]
    """Where the strength came from."""
    qp: float | None
    """The quantiser that coded depth was filtered for; 0 for a clean map."""
    noise: float | None
    """Sensor depth's noise at its median distance, in its own unit."""
    invalid: int
    """Pixels of the input that have no reading."""


class DepthFilter:
    """`filter_depth` for frames in order, which `temporal=True` also averages where nothing moved.

    It keeps its buffers, so with `out` and a uint8 guide no frame after the first allocates an
    image. Threads that share it take turns.
    """

    def __init__(self, **options: Unpack[DepthOptions]) -> None:
        self._filter = _core.DepthFilter(option_texts(options))
        self.summary: DepthSummary | None = None
        """Of the last frame."""
        self.device: str | None = None
        """What the last frame ran on."""

    def __call__(
        self,
        depth: ArrayLike,
        guide: ArrayLike,
        *,
        out: NDArray[Any] | None = None,
        stream_qp: float | None = None,
    ) -> NDArray[Any]:
        """`stream_qp` is the frame's quantiser as its stream gives it, which `qp` overrides."""
        array = np.asarray(depth)
        if array.dtype.kind == "b":
            raise TypeError("the depth must hold numbers, not bool")
        samples, picture = as_samples(array, "the depth"), as_bytes(guide, "the guide")
        shape = picture.shape[:2] + array.shape[2:]
        destination = Destination(out, shape, array.dtype, samples.dtype)
        report = self._filter.next(samples, picture, destination.samples, stream_qp)
        self.summary, self.device = DepthSummary(*report[:-1]), report[-1]
        return destination.finish()

    def reset(self) -> None:
        """Forgets the earlier frames, as after a seek."""
        self._filter.reset()


def filter_depth(
    depth: ArrayLike,
    guide: ArrayLike,
    *,
    out: NDArray[Any] | None = None,
    **options: Unpack[DepthOptions],
) -> NDArray[Any]:
    """Cleans a depth map, and enlarges it if it is smaller than `guide`, a picture of its view.

    uint8 is coded depth, in which 0 is a value. Other types are sensor depth unless `bits` is set:
    0, negative values, NaN and infinity mean "no reading". `guide` is as for `saliency`. The result
    has the guide's size and the depth's type, and goes to `out` if given, which may be either
    input. Options:
    """
    return DepthFilter(**options)(depth, guide, out=out)


filter_depth.__doc__ = f"{filter_depth.__doc__}\n{_core.depth_options}"
