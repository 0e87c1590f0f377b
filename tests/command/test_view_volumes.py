import json
import os
import shutil
from pathlib import Path

import nibabel
import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from view_client import Viewer, run_shown
from view_scenes import AWKWARD, MARK, make_head

AXES = {
    "RAS": np.diag([2, 2, 3]),
    "LPS": np.diag([-2, -2, 3]),
    "LAS": np.diag([-2, 2, 3]),
    "sagittal": [[0, 0, -3], [2, 0, 0], [0, -2, 0]],
    "oblique": Rotation.from_euler("xz", [20, -35], degrees=True).as_matrix() * [-2, 2, 3],
}


@pytest.mark.parametrize("name", AXES)
def test_planes_follow_the_patient_whatever_the_files_axes(tmp_path, name):
    result = make_head(tmp_path / "a.nii", AXES[name])
    source = make_head(tmp_path / "b.nii", AXES["sagittal"])
    with Viewer(result, "--source", source) as viewer:
        info = viewer.ask("info")
        origin, spacing = np.array(info["origin"]), np.array(info["spacing"])
        # Indices run towards the left, the back and the feet.
        expected = (origin - MARK) / spacing
        for axis in range(3):
            plane = viewer.ask("plane", axis=axis, index=round(expected[axis]))
            for role in ("result", "source"):
                down, across = np.argwhere(plane[role] > 800).mean(0)
                np.testing.assert_allclose([across, down], np.delete(expected, axis), atol=0.5)
        assert np.isnan(plane["result"]).any() == (name == "oblique")
        assert "index" in viewer.refusal("plane", axis=0, index=info["size"][0])


def test_values_differences_and_scores(tmp_path):
    result = make_head(tmp_path / f"{AWKWARD}.nii", offset=25)
    truth = make_head(tmp_path / "truth.nii.gz")
    with Viewer(result, "--truth", truth) as viewer:
        info = viewer.ask("info")
        plane, shown = viewer.ask("plane", axis=2, index=8), viewer.ask("scores")
    assert [volume["hounsfield"] for volume in info["volumes"]] == [True, True]
    assert info["notices"] == []
    stored = nibabel.load(result).get_fdata()[::-1, ::-1, -9].T
    np.testing.assert_array_equal(plane["result"], stored)
    np.testing.assert_array_equal(plane["difference"], np.where(stored == 65, 25, 0))
    again = json.loads(run_shown(shown["command"] + " --json", tmp_path / "elsewhere"))
    assert shown["scores"].items() <= again.items()


def test_the_difference_from_a_truth_on_another_grid(tmp_path):
    """Interpolation keeps the slope that both hold. The truth is oblique and mirrored."""
    for name, shape, offset in (("sagittal", (21, 19, 15), 25), ("oblique", (13, 15, 9), 0)):
        axes = np.asarray(AXES[name], float)
        affine = nibabel.affines.from_matvec(axes, -axes @ (np.array(shape) // 2))
        world = nibabel.affines.apply_affine(affine, np.moveaxis(np.indices(shape), 0, -1))
        values = np.float32(world @ [7, -11, 13] + offset)
        nibabel.save(nibabel.Nifti1Image(values, affine), tmp_path / f"{name}.nii")
    with Viewer(tmp_path / "sagittal.nii", "--truth", tmp_path / "oblique.nii") as viewer:
        for axis, count in enumerate(viewer.ask("info")["size"]):
            difference = viewer.ask("plane", axis=axis, index=count // 2)["difference"]
            down, across = np.array(difference.shape) // 2
            middle = difference[down - 2 : down + 3, across - 2 : across + 3]
            np.testing.assert_allclose(middle, 25, atol=0.01)
            assert np.isnan(difference[0, 0])
        assert "grid" in viewer.refusal("scores")


def test_old_planes_never_get_the_scores_of_a_new_file(tmp_path):
    result, truth = make_head(tmp_path / "a.nii", offset=25), make_head(tmp_path / "b.nii")
    os.utime(result, (0, 0))
    with Viewer(result, "--truth", truth) as viewer:
        assert viewer.ask("scores")["scores"]["mae"] > 20
        make_head(result)
        for route in ("info", "plane", "scores"):
            assert "a.nii has changed" in viewer.refusal(route, axis=0, index=0)


def test_a_file_without_an_orientation_is_said_to_be_so(tmp_path):
    nibabel.save(nibabel.Nifti1Image(np.ones((4, 5, 1), np.float32), None), tmp_path / "a.nii")
    with Viewer(tmp_path / "a.nii") as viewer:
        assert "left and right may be swapped" in viewer.ask("info")["notices"][0]
        assert viewer.ask("plane", axis=1, index=0)["result"].shape == (1, 4)


def test_dicom_is_taken_for_a_volume(tmp_path):
    shutil.copy(Path(__file__).parents[1] / "io/dicom/implicit.dcm", tmp_path)
    for path in (tmp_path, tmp_path / "implicit.dcm"):
        with Viewer(path) as viewer:
            assert viewer.ask("info")["kind"] == "volume"
