"""Synthesis from files, and atlases. The extension behind them is imported on first use."""

import importlib
import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._arrays import option_texts

StrPath = str | os.PathLike[str]
Window = int | str | tuple[int, int, int]


class Volume(NamedTuple):
    """What `read_volume` returns."""

    voxels: NDArray[np.float32]
    """Indexed i, j, k in the file's own order, as nibabel has it."""
    affine: NDArray[np.float64]
    """From (i, j, k, 1) to millimetres towards right, anterior and superior."""


class Voter(NamedTuple):
    """An atlas subject, as one synthesis found it."""

    name: str
    similarity: float
    resemblance: float
    coverage: float
    failure: str | None
    """Why it did not vote."""


@dataclass(frozen=True)
class SynthesisReport:
    """What `synthesize_files` returns."""

    subjects: list[Voter]
    registrations: int
    search: list[int]
    patch: list[int]
    labels: list[int]
    """The order of the volumes in the file of probabilities."""
    device: str
    seconds: float


class PreparedSubject(NamedTuple):
    """A subject of a prepared atlas."""

    name: str
    added: bool
    """By this call."""
    moved_mm: float
    coverage: float
    similarity: float | None
    """With the template; None if it does not fit there."""


class Score(NamedTuple):
    """One score of one cell. It is None where it is not defined."""

    mean: float | None
    sd: float | None
    values: list[float | None]
    """For each target."""


@dataclass(frozen=True)
class AtlasStudy:
    """What `evaluate_atlas` returns. Printing it shows the table."""

    targets: list[str]
    cells: dict[tuple[int, str], dict[str, Score]]
    """By the count and the search, as in (4, "9"); the plain atlas mean is (4, "mean")."""
    table: str

    def __str__(self) -> str:
        return self.table


def _extension() -> ModuleType:
    try:
        return importlib.import_module("._files", __package__)
    except ImportError as error:
        note = Path(__file__).with_name("_files_missing.txt")
        cause = note.read_text().strip() if note.exists() else str(error)
        raise ImportError(
            "this needs Smalti's file libraries: install them (`./run build` does on Debian), "
            f"then install the package again. The cause: {cause}"
        ) from error


def _text(name: str, value: object) -> object:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, tuple | list | range | np.ndarray):
        separator = "x" if name in ("search", "patch") else ","
        return separator.join(map(str, value))
    return value


def _call(function: str, operand: object, options: Mapping[str, object]) -> dict[str, Any]:
    texts = option_texts({name.rstrip("_"): _text(name, value) for name, value in options.items()})
    fields: dict[str, Any] = getattr(_extension(), function)(operand, texts)
    for warning in fields.pop("warnings"):
        warnings.warn(warning, stacklevel=3)
    return fields


def file_options(function: Literal["synthesize_files", "build_atlas", "evaluate_atlas"]) -> str:
    """A line of help for each keyword of that function."""
    return str(_extension().options[function]).replace("    from (", "    from_ (")


def read_volume(path: StrPath) -> Volume:
    """Reads any volume that `smalti synth` takes. A bad file raises ValueError."""
    voxels, rows = _extension().read(os.fspath(path))
    return Volume(voxels.T, np.array([*rows, [0, 0, 0, 1]]))


def synthesize_files(
    target: StrPath | Sequence[StrPath], atlas: StrPath, output: StrPath, **options: object
) -> SynthesisReport:
    """Does what `smalti synth` does. Several targets are the contrasts that `from_` names.

    The keywords are the command's options, which `file_options("synthesize_files")` lists. Bad
    input raises ValueError, and what the command warns of is a UserWarning.
    """
    targets = [target] if isinstance(target, str | os.PathLike) else target
    keywords = {**options, "atlas": atlas, "output": output}
    fields = _call("synthesize", [os.fspath(path) for path in targets], keywords)
    fields["subjects"] = [Voter(*subject) for subject in fields["subjects"]]
    return SynthesisReport(**fields)


def build_atlas(subjects: StrPath, output: StrPath, **options: object) -> list[PreparedSubject]:
    """Does what `smalti atlas build` does, and returns all that the atlas then holds.

    `file_options("build_atlas")` lists the keywords. Subjects that cannot be added raise
    ValueError, once the others have been added.
    """
    fields = _call("build", os.fspath(subjects), {**options, "output": output})
    if fields["failures"]:
        raise ValueError("\n".join(fields["failures"]))
    return [PreparedSubject(*subject) for subject in fields["subjects"]]


def evaluate_atlas(
    atlas: StrPath, *, search: int | str | Sequence[Window] | None = None, **options: object
) -> AtlasStudy:
    """Does what `smalti atlas evaluate` does. `search` and `counts` list the cases to compare.

    `file_options("evaluate_atlas")` lists the keywords.
    """
    if search is not None and np.iterable(search) and not isinstance(search, str):
        search = ",".join(str(_text("search", window)) for window in search)
    fields = _call("evaluate", os.fspath(atlas), {**options, "search": search})
    fields["cells"] = {
        (count, window or "mean"): {name: Score(*score) for name, score in scores.items()}
        for count, window, scores in fields["cells"]
    }
    return AtlasStudy(**fields)
