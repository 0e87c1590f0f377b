from collections.abc import Sequence
from typing import TypedDict

import numpy as np
from numpy.typing import NDArray

version: str
synthesis_options: str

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
