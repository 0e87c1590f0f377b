import json
import os
import shutil
import subprocess
from pathlib import Path

import nibabel
import numpy as np
import pytest

SMALTI = Path(__file__).parents[2] / "build" / "bin" / "smalti"
REAL_DATA = Path(os.environ.get("SMALTI_DATA", Path(__file__).parents[3] / "shared/data"))


def smalti(*arguments, **keywords):
    command = [SMALTI, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False, **keywords)


def summary(*arguments):
    done = smalti(*arguments, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def read(path):
    return nibabel.load(path).get_fdata()


def rewrite(path, voxels=lambda values: values, move=None, to=None):
    image = nibabel.load(path)
    affine = image.affine if move is None else move @ image.affine
    changed = nibabel.Nifti1Image(np.asarray(voxels(image.get_fdata()), np.float32), affine)
    nibabel.save(changed, to or path)


def shrink(path, factor, to):
    image = nibabel.load(path)
    x, y, z = (n // factor for n in image.shape)
    voxels = image.get_fdata().reshape(x, factor, y, factor, z, factor).mean((1, 3, 5))
    affine = image.affine @ np.diag([factor, factor, factor, 1])
    nibabel.save(nibabel.Nifti1Image(voxels.astype(np.float32), affine), to)


class Study:
    """A target with its true CT, and an atlas of three other generated heads."""

    def __init__(self, folder):
        self.folder = folder
        self.target = folder / "target" / "mr.nii"
        self.truth = folder / "target" / "ct.nii"
        self.atlas = folder / "atlas"
        self.subjects = [self.atlas / f"head{i}" for i in (1, 2, 3)]
        self.output = folder / "out.nii"

    def arguments(self, *options):
        return ["synth", self.target, "--atlas", self.atlas, "-o", self.output, *options]

    def run(self, *options):
        self.summary = summary(*self.arguments("--force", *options))
        return read(self.output)

    def error(self):
        return summary("score", "synth", self.output, self.truth)["mae"]

    def refuses(self, *options, saying):
        before = sorted(self.folder.rglob("*"))
        done = smalti(*self.arguments(*options))
        assert done.returncode == 2, done.stderr
        for text in saying:
            assert str(text) in done.stderr
        assert sorted(self.folder.rglob("*")) == before


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    return folder, summary("demo", "-o", folder)


@pytest.fixture(scope="session")
def original(demo, tmp_path_factory):
    """The demo's heads at half their resolution, and the default result for them."""
    study = Study(tmp_path_factory.mktemp("study"))
    for folder in [study.target.parent, *study.subjects]:
        folder.mkdir(parents=True)
        for name in ("mr", "ct"):
            whole = demo[0] / folder.relative_to(study.folder) / f"{name}.nii.gz"
            shrink(whole, 2, folder / f"{name}.nii")
    study.result = study.run()
    study.mae = study.error()
    study.output.unlink()
    return study


@pytest.fixture
def study(original, tmp_path):
    folder = tmp_path / "a study, été"
    shutil.copytree(original.folder, folder)
    return Study(folder)
