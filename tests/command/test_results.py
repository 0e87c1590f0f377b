"""What `smalti synth` makes of files as users have them."""

import shutil

import nibabel
import numpy as np
import pytest
from conftest import read, rewrite, smalti, summary
from nibabel.processing import resample_from_to
from scipy.spatial.transform import Rotation


def rigid(degrees, shift):
    turn = Rotation.from_euler("xyz", degrees, degrees=True).as_matrix()
    return nibabel.affines.from_matvec(turn, shift)


def onto_oblique_grid(path, air):
    image = nibabel.load(path)
    grid = (80, 84, 76), rigid([9, -7, 12], [-9, -14, -16]) @ image.affine
    nibabel.save(resample_from_to(image, grid, order=3, cval=air), path)


def test_the_demo(demo):
    folder, result = demo
    assert result["synth"]["mae"] < 45
    assert result["synth"]["bone_dice"] > 0.97
    assert result["saliency"]["mean_f_thesis"] > 0.95
    assert result["depth"]["coded"]["psnr_after"] > result["depth"]["coded"]["psnr_before"]
    assert result["nuclei"]["f1"] > 0.95
    for name in ("synthesis", "saliency", "depth", "nuclei"):
        assert (folder / f"{name}.png").read_bytes().startswith(b"\x89PNG")


def test_the_default_beats_the_paper_preset(study, original):
    study.run("--preset", "paper")
    assert study.summary["sigma"] > 0
    assert original.mae < 70
    assert original.mae < study.error() < 130


def test_air_is_the_atlases_background(original):
    assert original.summary["background"] == pytest.approx(-1000, abs=5)
    np.testing.assert_array_equal(original.result[:3, :3], original.summary["background"])


def test_threads_change_no_bit(study, original):
    np.testing.assert_array_equal(study.run("--threads", 1), original.result)


def test_storage_order_changes_nothing(study, original):
    orders = [[[0, -1], [1, -1], [2, 1]], [[2, 1], [0, -1], [1, 1]], [[1, -1], [2, -1], [0, -1]]]
    paths = [study.target, *sorted(study.atlas.glob("*/*.nii"))]
    for i, path in enumerate(paths):
        image = nibabel.load(path, mmap=False).as_reoriented(np.array(orders[(i + 1) % 3]))
        nibabel.save(image, path)
    study.run()
    result = nibabel.load(study.output)
    np.testing.assert_allclose(result.affine, nibabel.load(study.target).affine, atol=1e-4)
    difference = nibabel.as_closest_canonical(result).get_fdata() - original.result
    # The headers' floats round differently, which can move a registration by a hair.
    assert np.abs(difference).mean() < 1


def test_explicit_windows_follow_the_targets_axes(study):
    expected = study.run("--aligned", "--search", "7x3x1", "--patch", "1x3x3")
    order = np.array([[2, 1], [0, 1], [1, 1]])
    nibabel.save(nibabel.load(study.target, mmap=False).as_reoriented(order), study.target)
    result = study.run("--aligned", "--search", "3x1x7", "--patch", "3x3x1")
    assert study.summary["search"] == [3, 1, 7]
    np.testing.assert_array_equal(result.transpose(2, 0, 1), expected)


def test_intensity_scales_change_nothing(study, original):
    for subject, top in zip(study.subjects, (113, 550_985, 1), strict=True):
        rewrite(subject / "mr.nii", lambda mr, top=top: mr * top / mr.max())
    assert np.abs(study.run() - original.result).mean() < 1


def test_origins_that_differ_by_rounding_are_one_grid(study):
    expected = study.run("--aligned")
    for path in study.atlas.glob("*/ct.nii"):
        rewrite(path, move=rigid([0, 0, 0], [4e-5, -4e-5, 4e-5]))
    np.testing.assert_array_equal(study.run("--aligned"), expected)


def test_subjects_on_oblique_grids_in_other_poses(study):
    # Any resampling blurs a thin skull, so the control is the same subjects, resampled back.
    paths = sorted(study.atlas.glob("*/*.nii"))
    for path in paths:
        onto_oblique_grid(path, air=-1000 if path.stem == "ct" else 0)
    oblique = [nibabel.load(path, mmap=False) for path in paths]
    oblique = [nibabel.Nifti1Image(image.get_fdata(), image.affine) for image in oblique]
    for path, image in zip(paths, oblique, strict=True):
        nibabel.save(resample_from_to(image, nibabel.load(study.target), mode="nearest"), path)
    study.run()
    on_one_grid = study.error()

    for i, (path, image) in enumerate(zip(paths, oblique, strict=True)):
        nibabel.save(image, path)
        rewrite(path, move=rigid([15 - 12 * (i // 2), 8, 10], [200, -90 * (i // 2), 40]))
    study.run()
    assert study.summary["atlases"] == 3
    assert study.error() < 1.1 * on_one_grid


def test_each_ct_is_aligned_to_its_own_mr(study, original):
    for i, subject in enumerate(study.subjects):
        rewrite(subject / "ct.nii", move=rigid([6, -4 * i, 5], [8, 60 * i, -7]))
    study.run()
    assert study.summary["atlases"] == 3
    assert study.error() < 1.2 * original.mae


def test_a_subject_does_not_vote_where_it_has_no_ct(study, original):
    short = study.subjects[0] / "ct.nii"
    nibabel.save(nibabel.load(short, mmap=False).slicer[:, :, :40], short)
    result = study.run()
    assert study.summary["subjects"][0]["coverage"] < 0.9
    assert "head1 votes only where" in study.summary["warnings"][0]
    truth = read(study.truth)[:, :, 42:]
    errors = [np.abs(ct[:, :, 42:] - truth).mean() for ct in (result, original.result)]
    assert errors[0] < 1.25 * errors[1]


def test_thin_labels_that_all_subjects_agree_on_survive(study):
    labels = (read(study.truth) > 300).astype(float)
    labels[36, 36, 40] = 2
    labels[30, 25:45, 35] = 3
    for subject in study.subjects:
        shutil.copy(study.target, subject / "mr.nii")
        rewrite(study.target, lambda _: labels, to=subject / "seg.nii")
    np.testing.assert_array_equal(study.run("--to", "seg", "--kind", "labels"), labels)


def test_ct_padding_is_air(study, original):
    for path in study.atlas.glob("*/ct.nii"):
        rewrite(path, lambda ct: np.where(ct < -950, -2000, ct))
    assert study.run().min() == pytest.approx(-1024, abs=0.5)


def test_thick_slices_get_thin_windows(study):
    for path in study.folder.rglob("*.nii"):
        nibabel.save(nibabel.load(path, mmap=False).slicer[:, :, ::3], path)
    study.run()
    assert (study.summary["search"], study.summary["patch"]) == ([9, 9, 3], [3, 3, 1])
    assert study.error() < 130


def test_a_failed_registration_is_reported_and_does_not_vote(study, original):
    broken = shutil.copytree(study.subjects[0], study.atlas / "noise")
    rewrite(broken / "mr.nii", lambda mr: np.random.default_rng(1).uniform(0, 900, mr.shape))
    done = smalti(*study.arguments())
    assert done.returncode == 0
    assert "noise does not vote" in done.stderr
    np.testing.assert_array_equal(read(study.output), original.result)


def test_mr_outputs_are_brought_to_one_scale(study):
    for subject, scale in zip(study.subjects, (0.01, 1, 300), strict=True):
        rewrite(subject / "mr.nii", lambda mr, scale=scale: mr * scale, to=subject / "t1.nii")
    result = study.run("--to", "t1", "--kind", "mr")
    assert summary("score", "synth", study.output, study.target)["ncc_masked"] > 0.9
    assert result.sum() == pytest.approx(read(study.target).sum(), rel=0.2)


def test_labels_with_probabilities_and_uncertainty(study):
    for path in study.folder.rglob("ct.nii"):
        rewrite(
            path,
            lambda ct: np.array([0, 10, 300])[np.digitize(ct, [-400, 300])],
            to=path.with_name("seg.nii"),
        )
    shares, doubt = study.folder / "p.nii.gz", study.folder / "u.nii.gz"
    result = study.run(
        "--to", "seg", "--kind", "labels", "--probabilities", shares, "--uncertainty", doubt
    )
    assert study.summary["labels"] == [0, 10, 300]
    assert nibabel.load(study.output).get_data_dtype() == np.int16
    np.testing.assert_allclose(read(shares).sum(3), 1, atol=1e-4)
    np.testing.assert_array_equal(np.array([0, 10, 300])[read(shares).argmax(3)], result)
    np.testing.assert_allclose(read(doubt), 1 - read(shares).max(3), atol=1e-4)
    scores = summary("score", "synth", study.output, study.truth.with_name("seg.nii"))
    assert list(scores["dice_by_label"]) == ["10", "300"]
    assert scores["dice"] > 0.9


def test_a_label_file_cropped_to_its_labels(study):
    for subject in study.subjects:
        rewrite(subject / "ct.nii", lambda ct: ct > -400, to=subject / "seg.nii")
        nibabel.save(
            nibabel.load(subject / "seg.nii", mmap=False).slicer[:, :, 40:], subject / "seg.nii"
        )
    result = study.run("--to", "seg", "--kind", "labels")
    assert result[36, 36, 48] == 1
    assert not result[:, :, :28].any()


def test_a_given_mask(study, original):
    mask = study.folder / "mask.nii"
    inside = np.zeros(original.result.shape, bool)
    inside[10:30, 20:50, 30:40] = True
    rewrite(study.target, lambda _: inside, to=mask)
    result = study.run("--mask", mask)
    assert study.summary["voxels"] == inside.sum()
    np.testing.assert_array_equal(result[~inside], study.summary["background"])
    assert np.abs(result - original.result)[inside].mean() < 10


@pytest.mark.parametrize("extension", ["nrrd", "mha", "nii.gz"])
def test_other_formats_hold_the_same_volume(study, original, extension):
    expected = study.folder / "expected.nii"
    rewrite(study.target, lambda _: original.result, to=expected)
    study.output = study.folder / f"out.{extension}"
    summary(*study.arguments())
    assert summary("score", "synth", study.output, expected)["mae"] == 0


def test_more_than_256_subjects(study):
    for path in study.folder.rglob("*.nii"):
        nibabel.save(nibabel.load(path, mmap=False).slicer[30:38, 30:38, 50:56], path)
    expected = study.run("--aligned", "--patch", 3)
    for i in range(3, 300):
        (study.atlas / f"copy{i}").symlink_to(study.subjects[i % 3])
    np.testing.assert_allclose(study.run("--aligned", "--patch", 3), expected, atol=0.5)
    assert study.summary["atlases"] == 300


def test_scores_of_a_known_error(study):
    rewrite(study.truth, lambda ct: np.clip(ct, -1024, None), to=study.truth)
    rewrite(study.truth, lambda ct: ct + 40, to=study.output)
    scores = summary("score", "synth", study.output, study.truth)
    assert scores["kind"] == "ct"
    assert scores["mae"] == pytest.approx(40)
    assert scores["psnr"] == pytest.approx(20 * np.log10(4024 / 40))
    assert scores["ncc_masked"] == pytest.approx(1)
