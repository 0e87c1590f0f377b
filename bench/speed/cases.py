"""What a benchmark is made of: a feature gives a case for each size."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Size = Literal["tiny", "usual", "large"]
SIZES: tuple[Size, ...] = ("tiny", "usual", "large")
Options = Mapping[str, Any]
"""As Python's keywords."""

PROGRAMS = Path(__file__).resolve().parents[2] / "build" / "bin"


@dataclass
class Case:
    """One job, in each way that there is to run it. Outputs go into the folder `out`."""

    input: str
    amount: float
    """How much input there is, in any unit."""
    native: list[str] | None = None
    """The arguments of bench-call."""
    python: Callable[..., object] | None = None
    """Takes `threads`."""
    command: list[str] | None = None
    """The arguments of smalti."""
    peers: dict[str, Callable[[], object]] = field(default_factory=dict)
    """Calls that do what `native` does. Text after a comma tells two settings of one peer apart."""
    programs: dict[str, list[str]] = field(default_factory=dict)
    """Whole programs that do what `command` does."""


Feature = Callable[[Size], Case]


def words(options: Options) -> list[str]:
    return [
        f"--{name.replace('_', '-')}={'true' if value is True else value}"
        for name, value in options.items()
    ]


def on_arrays(function: str, arrays: list[Array], options: Options) -> list[str]:
    """The arguments that make bench-call pass these arrays to a function."""
    paths = [f"array{i}" for i in range(len(arrays))]
    for path, array in zip(paths, arrays, strict=True):
        header = np.array([array.itemsize, *np.atleast_3d(array).shape], np.int32)
        Path(path).write_bytes(header.tobytes() + array.tobytes())
    return [function, *paths, *words(options)]


def on_files(
    described: str, amount: float, function: str, command: str, paths: list[str], options: Options
) -> Case:
    """For a function that does what a command does."""
    arguments = [*paths, *words(options)]
    return Case(described, amount, [function, *arguments], command=[*command.split(), *arguments])


def dimensions(array: Array, axes: int = 2) -> str:
    return "x".join(map(str, array.shape[:axes][::-1]))
