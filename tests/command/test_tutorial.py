"""The commands of docs/tutorial.md, as they are written there, on generated heads."""

import nibabel
import numpy as np
import pytest
from conftest import read, rewrite, summary
from dicom_files import as_dicom, save, slices
from doc_blocks import TUTORIAL, blocks, shell
from nibabel.processing import resample_from_to


def test_the_tutorial(study, original):
    for i, subject in enumerate(study.subjects):
        for name in ("mr", "ct"):
            as_dicom(
                subject / f"{name}.nii", study.folder / f"pairs/s0{i + 1}/{name}", name.upper()
            )
    mr = nibabel.load(study.target)
    pet_grid = mr.affine @ np.diag([1.5, 1.5, 1.6, 1])
    scout = {"ImageType": r"ORIGINAL\PRIMARY\LOCALIZER", "SeriesDescription": "scout"}
    export = [
        *slices(mr.get_fdata()[:, :, ::30], mr.affine, **scout),
        *slices(mr.get_fdata(), mr.affine, SeriesNumber=2, SeriesDescription="t1_mprage"),
        *slices(np.ones((48, 48, 40)), pet_grid, "PT", SeriesNumber=3, SeriesDescription="pet_nac"),
    ]
    save(study.folder / "patient" / "DICOM", export)
    rewrite(study.truth, to=study.folder / "real_ct.nii.gz")

    for block in blocks("sh", "console", pages=[TUTORIAL]):
        if block.kind == "sh":
            done = shell(block.text, study.folder)
            assert done.returncode == 0, done.stderr
        else:
            command, printed = block.text.removeprefix("$ ").split("\n", 1)
            assert shell(command, study.folder).stderr == printed

    assert summary("score", "synth", study.folder / "ct", study.truth)["mae"] < 1.2 * original.mae
    mu_map = nibabel.load(study.folder / "mu.nii.gz")
    np.testing.assert_allclose(mu_map.affine, pet_grid, atol=1e-4)
    truth = resample_from_to(nibabel.load(study.truth), mu_map, order=1, cval=-1000).get_fdata()
    values = read(study.folder / "mu.nii.gz")
    assert np.median(values[truth < -950]) == pytest.approx(0, abs=0.001)
    assert np.median(values[abs(truth) < 100]) == pytest.approx(0.10, abs=0.003)
    assert 0.12 < np.median(values[truth > 700]) < 0.17
