"""Superpixels, and the object in a picture or a video."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arrays import as_bytes, option_texts


class SuperpixelOptions(TypedDict, total=False):
    """The keywords of `superpixels`, whose docstring describes them."""

    compactness: float
    iterations: int
    threads: int
    device: str
    device_memory: float


class SaliencyOptions(SuperpixelOptions, total=False):
    """The keywords of `saliency`, whose docstring describes them."""

    preset: Literal["default", "paper"]
    model: Literal["salterm", "nltv", "nll0"]
    superpixels: int
    neighbours: int
    lambda_: float
    alpha: float
    delta: float
    tolerance: float


class Box(NamedTuple):
    """Whole pixels: `image[box.slices]` is what it holds."""

    x: int
    y: int
    width: int
    height: int

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.y, self.y + self.height), slice(self.x, self.x + self.width)


@dataclass(frozen=True)
class SaliencySteps:
    """The steps on the way to a map. `solution[labels]` is a picture of the solution."""

    region: Box
    """The part of the picture that `labels` covers: all but a frame."""
    labels: NDArray[np.int32]
    """The superpixels, at the size that the method worked at."""
    neighbours: NDArray[np.int32]
    control: NDArray[np.float32]
    solution: NDArray[np.float32]
    energy: NDArray[np.float64]
    """At the start, and after each iteration."""


class Saliency:
    """The object in one picture."""

    def __init__(self, result: _core.SaliencyResult, picture: NDArray[np.uint8]) -> None:
        self._result = result
        self._picture = picture
        box, steps = result.box(), result.take_details()
        self.box = Box(*box) if box else None
        """Round the object; None if there is none."""
        self.confidence = result.confidence
        """That there is an object at all, from 0 to 1."""
        self.cut = result.cut
        """In a video, whether the frame began a new shot."""
        self.steps = (
            SaliencySteps(
                Box(*steps["region"]),
                steps["labels"],
                np.array(steps["neighbours"], np.int32),
                np.array(steps["control"], np.float32),
                np.array(steps["solution"], np.float32),
                np.array(steps["energy"]),
            )
            if steps
            else None
        )
        """If they were asked for."""

    @cached_property
    def map(self) -> NDArray[np.float32]:
        """From 0 to 1, at the picture's size."""
        return self._result.map()

    @cached_property
    def mask(self) -> NDArray[np.bool_]:
        """Where the map is over a half."""
        return self._result.mask().astype(np.bool_)

    def crop(self, aspect: float) -> Box | None:
        """The largest part with this width / height, placed to hold the most of the object."""
        box = self._result.crop(aspect)
        return Box(*box) if box else None

    def cut_out(self, threads: int = 0) -> NDArray[np.uint8]:
        """RGBA, transparent but for the object. The picture must not have been changed since."""
        return self._result.cut_out(self._picture, option_texts({"threads": threads}))


def _texts(options: SaliencyOptions) -> dict[str, str]:
    return option_texts({name.removesuffix("_"): value for name, value in options.items()})


def _prior(prior: ArrayLike | None) -> NDArray[np.uint8] | None:
    if prior is None:
        return None
    array = np.asarray(prior)
    # A mask of zeros and ones, whatever its type.
    if array.dtype.kind in "iu" and array.size and array.min() >= 0 and array.max() == 1:
        array = array != 0
    return as_bytes(array, "the prior")


def superpixels(
    rgb: ArrayLike, count: int | None = None, **options: Unpack[SuperpixelOptions]
) -> NDArray[np.int32]:
    """Labels each pixel with its SLIC superpixel, from 0 up. Every superpixel is connected.

    `rgb` is as for `saliency`. Options:
    """
    return _core.superpixels(
        as_bytes(rgb, "the picture"), option_texts({"count": count, **options})
    )


def saliency(
    rgb: ArrayLike, *, prior: ArrayLike | None = None, **options: Unpack[SaliencyOptions]
) -> NDArray[np.float32]:
    """How much each pixel belongs to the picture's object, from 0 to 1.

    `rgb` is sRGB, of shape (height, width) or (height, width, channels): grey, grey and alpha, RGB
    or RGBA. It is uint8, uint16, or floats from 0 to 1 (or to 255). `prior`, a map of any size from
    elsewhere, replaces the control map. `lambda` is spelt `lambda_`. Options:
    """
    return _core.saliency(as_bytes(rgb, "the picture"), _prior(prior), False, _texts(options)).map()


def find_object(
    rgb: ArrayLike,
    *,
    prior: ArrayLike | None = None,
    steps: bool = False,
    **options: Unpack[SaliencyOptions],
) -> Saliency:
    """`saliency`, with the mask, box, crop, cut-out and confidence, and the steps if asked for."""
    picture = as_bytes(rgb, "the picture")
    return Saliency(_core.saliency(picture, _prior(prior), steps, _texts(options)), picture)


class VideoSaliency:
    """`find_object` for frames in order. Each starts from the one before, until there is a cut."""

    def __init__(self, **options: Unpack[SaliencyOptions]) -> None:
        self._video = _core.VideoSaliency(_texts(options))

    def __call__(
        self, rgb: ArrayLike, *, prior: ArrayLike | None = None, steps: bool = False
    ) -> Saliency:
        picture = as_bytes(rgb, "the frame")
        return Saliency(self._video.next(picture, _prior(prior), steps), picture)


superpixels.__doc__ = f"{superpixels.__doc__}\n{_core.superpixel_options}"
saliency.__doc__ = f"{saliency.__doc__}\n{_core.saliency_options}"
