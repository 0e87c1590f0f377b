"""The real data sets, their splits, and how a result on them is scored."""

import json
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nibabel
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

SMALTI = Path(__file__).resolve().parent.parent / "build" / "bin" / "smalti"


@dataclass(frozen=True)
class Case:
    target: Path
    atlas: list[Path]


@dataclass(frozen=True)
class DataSet:
    folder: str
    source: str
    output: str
    kind: str
    # The atlas and the targets; leave-one-out if not given.
    split: tuple[slice, slice] | None = None

    def cases(self, data: Path) -> Iterator[Case]:
        subjects = sorted(path for path in (data / self.folder).iterdir() if path.is_dir())
        atlas, targets = self.split or (slice(None), slice(None))
        for target in subjects[targets]:
            yield Case(target, [subject for subject in subjects[atlas] if subject != target])

    def source_of(self, subject: Path) -> Path:
        return subject / f"{self.source}.nii.gz"

    def output_of(self, subject: Path) -> Path:
        return subject / f"{self.output}.nii.gz"

    def score(self, result: NDArray[Any], subject: Path) -> float:
        """The mean Dice of the labels, or else NCC in a mask that owes nothing to Smalti."""
        truth = read(self.output_of(subject))
        if self.kind == "labels":
            overlaps = [(result == label, truth == label) for label in np.unique(truth)[1:]]
            return float(np.mean([2 * (a & b).sum() / (a.sum() + b.sum()) for a, b in overlaps]))
        mask = head(read(self.source_of(subject)))
        return float(np.corrcoef(result[mask], truth[mask])[0, 1])


DATA_SETS = {
    "hippocampus": DataSet("hippocampus", "mr", "label", "labels", (slice(10), slice(-8, None))),
    "hippocampus-other": DataSet(
        "hippocampus", "mr", "label", "labels", (slice(-10, None), slice(10, 22))
    ),
    "harvard": DataSet("harvard_mr_ct", "mr", "ct", "ct"),
    "lgg": DataSet("lgg_flair_t1", "flair", "t1", "mr"),
    "ms": DataSet("ms_mni_t2_t1", "t2", "t1", "mr"),
}


def read(path: Path) -> NDArray[np.float32]:
    return np.asarray(nibabel.Nifti1Image.from_filename(path).dataobj, dtype=np.float32)


def head(scan: NDArray[np.float32]) -> NDArray[np.bool_]:
    """In each slice, what lies above a tenth of the 99th percentile, closed and filled."""
    in_plane = ndimage.generate_binary_structure(2, 1)[:, :, None]
    mask = ndimage.binary_opening(scan > 0.1 * np.percentile(scan, 99), in_plane)
    mask = ndimage.binary_closing(mask, in_plane, iterations=4)
    return np.stack([ndimage.binary_fill_holes(plane) for plane in np.moveaxis(mask, 2, 0)], 2)


def run_smalti(
    data_set: DataSet, case: Case, scratch: Path, options: Sequence[str], prepare: bool = False
) -> dict[str, Any]:
    """Runs `smalti synth` in an empty folder, after `atlas build` if asked, for its summary."""
    atlas = scratch / "atlas"
    atlas.mkdir()
    for subject in case.atlas:
        (atlas / subject.name).symlink_to(subject.resolve())
    names = ("--from", data_set.source, "--to", data_set.output, "--kind", data_set.kind)
    if prepare:
        subjects, atlas = atlas, scratch / "prepared"
        subprocess.check_call([SMALTI, "atlas", "build", subjects, "-o", atlas, "--quiet", *names])
    command = [
        *(str(SMALTI), "synth", str(data_set.source_of(case.target))),
        *("--atlas", str(atlas), "-o", str(scratch / "result.nii")),
        *("--json", *names, *options),
    ]
    summary: dict[str, Any] = json.loads(subprocess.check_output(command))
    return summary
