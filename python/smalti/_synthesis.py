"""Patch-based synthesis on aligned arrays."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arrays import option_texts


class SynthesisOptions(TypedDict, total=False):
    """The keywords of `synthesize`, whose docstring describes them."""

    preset: Literal["default", "paper"]
    kind: Literal["ct", "mr", "labels"] | None
    search: int | Sequence[int]
    patch: int | Sequence[int]
    sigma: float | None
    beta: float
    threads: int
    device: str
    device_memory: float | None
    mask: ArrayLike | None
    background: float
    spacing: Sequence[float] | None


@dataclass(frozen=True)
class Synthesis:
    """What `synthesize_in_detail` returns."""

    volume: NDArray[Any]
    uncertainty: NDArray[np.float32]
    """The standard deviation of the votes; for labels, the share that went to other labels."""
    probabilities: dict[int, NDArray[np.float32]]
    """Each label's share of the votes, if asked for."""
    sigma: float | None
    """The paper preset's noise level, as given or estimated."""
    unmatched: int
    """How many voxels had no match, and were filled in from their neighbours."""
    device: str
    seconds: float


class _Layout:
    """Shows the library each array in the target's own memory order, so that none is copied."""

    def __init__(self, target: NDArray[Any]) -> None:
        if target.ndim not in (2, 3):
            raise ValueError(f"the target must have 2 or 3 dimensions, not {target.ndim}")
        self.shape = target.shape
        self.axes = sorted(range(target.ndim), key=lambda axis: -abs(target.strides[axis]))

    def inward(self, volume: ArrayLike, name: str, dtype: type) -> NDArray[Any]:
        array = np.asarray(volume)
        if array.dtype.kind not in "biuf":
            raise TypeError(f"{name} must hold real numbers, not {array.dtype}")
        if array.shape != self.shape:
            raise ValueError(f"{name} has shape {array.shape}, but the target has {self.shape}")
        dense = np.require(array.transpose(self.axes), dtype, ["C_CONTIGUOUS", "ALIGNED"])
        return dense if dense.ndim == 3 else dense[np.newaxis]

    def outward(self, volume: NDArray[Any]) -> NDArray[Any]:
        return (volume if len(self.axes) == 3 else volume[0]).transpose(np.argsort(self.axes))

    def as_xyz(self, values: Sequence[Any], name: str, flat: Any) -> list[Any]:
        """From a value for each of the array's axes; `flat` stands for a 2-D array's third."""
        if np.shape(values) != (len(self.axes),):
            raise ValueError(f"{name} needs {len(self.axes)} values, not {values!r}")
        return [*(values[axis] for axis in reversed(self.axes)), flat][:3]


def _run(
    target: ArrayLike,
    sources: Iterable[ArrayLike],
    outputs: Iterable[ArrayLike],
    options: SynthesisOptions,
    uncertainty: bool = False,
    probabilities: bool = False,
) -> tuple["_core._Synthesis", _Layout]:
    layout = _Layout(np.asarray(target))
    rest: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    if unknown := options.keys() - SynthesisOptions.__optional_keys__:
        raise TypeError(f"unexpected keyword argument '{min(unknown)}'")
    mask = rest.pop("mask", None)
    background = rest.pop("background", 0.0)
    spacing = rest.pop("spacing", [1.0] * len(layout.shape))
    for name in ("search", "patch"):
        if name in rest and np.ndim(rest[name]) == 1:
            rest[name] = "x".join(map(str, layout.as_xyz(rest[name], name, 1)))
    result = _core.synthesize(
        layout.inward(target, "the target", np.float32),
        [layout.inward(array, f"source {i}", np.float32) for i, array in enumerate(sources)],
        [layout.inward(array, f"output {i}", np.float32) for i, array in enumerate(outputs)],
        None if mask is None else layout.inward(mask, "the mask", bool).view(np.uint8),
        float(background),
        # One infinitely thick slice needs no patch across it.
        [float(step) for step in layout.as_xyz(spacing, "spacing", 1e300)],
        uncertainty,
        probabilities,
        option_texts(rest),
    )
    if result["labels"]:
        result["volume"] = result["volume"].astype(np.int32)
    return result, layout


def synthesize(
    target: ArrayLike,
    sources: Iterable[ArrayLike],
    outputs: Iterable[ArrayLike],
    **options: Unpack[SynthesisOptions],
) -> NDArray[Any]:
    """Makes the target's counterpart of the outputs, by matching its patches in the sources.

    The arrays have one shape, in 2 or 3 dimensions, and are aligned; the sources have the target's
    intensity scale. Nothing is masked, corrected, scaled or registered. Dense float32 arrays in the
    target's memory order are not copied. The result is float32, or int32 for `kind="labels"`.
    Bad input raises ValueError.

    A window is one size, or a size for each axis of the arrays. Keywords:

    mask: Only its non-zero voxels are synthesised.
    background (default 0): The result outside the mask.
    spacing: The voxel's size along each axis, which windows of one size follow.
    """
    result, layout = _run(target, sources, outputs, options)
    return layout.outward(result["volume"])


synthesize.__doc__ = (synthesize.__doc__ or "").rstrip(" ") + _core.synthesis_options


def synthesize_in_detail(
    target: ArrayLike,
    sources: Iterable[ArrayLike],
    outputs: Iterable[ArrayLike],
    *,
    probabilities: bool = False,
    **options: Unpack[SynthesisOptions],
) -> Synthesis:
    """As `synthesize`, with the uncertainty, a summary and, on request, label probabilities."""
    result, layout = _run(target, sources, outputs, options, True, probabilities)
    assert result["uncertainty"] is not None
    shares = zip(result["labels"], result["probabilities"], strict=False)
    return Synthesis(
        layout.outward(result["volume"]),
        layout.outward(result["uncertainty"]),
        {label: layout.outward(share) for label, share in shares},
        result["sigma"],
        result["unmatched"],
        result["device"],
        result["seconds"],
    )
