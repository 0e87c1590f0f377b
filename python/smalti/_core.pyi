from collections.abc import Callable, Sequence
from typing import Any, Literal, TypedDict

import numpy as np
from numpy.typing import NDArray

version: str
bilateral_options: str
depth_options: str
saliency_options: str
superpixel_options: str
synthesis_options: str

_Bytes = NDArray[np.uint8]
_Box = tuple[int, int, int, int]

def eight_bits(picture: NDArray[Any]) -> tuple[_Bytes, float]: ...
def bilateral(
    image: NDArray[Any],
    guide: NDArray[Any] | None,
    out: NDArray[Any],
    spatial: Callable[[int, int], float] | list[float] | None,
    range: Callable[[float], float] | list[float] | None,
    options: dict[str, str],
) -> None: ...

class DepthFilter:
    def __init__(self, options: dict[str, str]) -> None: ...
    def next(
        self, depth: NDArray[Any], guide: _Bytes, out: NDArray[Any], stream_qp: float | None
    ) -> tuple[Literal["option", "stream", "estimate"], float | None, float | None, int, str]: ...
    def reset(self) -> None: ...

class _SaliencyDetails(TypedDict, total=False):
    region: _Box
    labels: NDArray[np.int32]
    neighbours: list[list[int]]
    control: list[float]
    solution: list[float]
    energy: list[float]

class SaliencyResult:
    confidence: float
    cut: bool
    def map(self) -> NDArray[np.float32]: ...
    def mask(self) -> _Bytes: ...
    def box(self) -> _Box | None: ...
    def crop(self, aspect: float) -> _Box | None: ...
    def cut_out(self, picture: _Bytes, options: dict[str, str]) -> _Bytes: ...
    def take_details(self) -> _SaliencyDetails: ...

class VideoSaliency:
    def __init__(self, options: dict[str, str]) -> None: ...
    def next(self, picture: _Bytes, prior: _Bytes | None, details: bool) -> SaliencyResult: ...

def superpixels(picture: _Bytes, options: dict[str, str]) -> NDArray[np.int32]: ...
def saliency(
    picture: _Bytes, prior: _Bytes | None, details: bool, options: dict[str, str]
) -> SaliencyResult: ...

class _Synthesis(TypedDict):
    volume: NDArray[np.float32]
    uncertainty: NDArray[np.float32] | None
    labels: list[int]
    probabilities: list[NDArray[np.float32]]
    sigma: float | None
    unmatched: int
    device: str
    seconds: float

def devices() -> list[tuple[str, str, bool]]: ...
def attenuation(ct: NDArray[np.float32], options: dict[str, str], /) -> NDArray[np.float32]: ...
def synthesize(
    target: NDArray[np.float32],
    sources: Sequence[NDArray[np.float32]],
    outputs: Sequence[NDArray[np.float32]],
    mask: NDArray[np.uint8] | None,
    background: float,
    spacing: Sequence[float],
    uncertainty: bool,
    probabilities: bool,
    options: dict[str, str],
) -> _Synthesis: ...

nuclei_options: str

def detect_nuclei(
    picture: _Bytes, mpp_x: float, mpp_y: float, options: dict[str, str]
) -> tuple[bytearray, int, int, float, str, list[str]]: ...
