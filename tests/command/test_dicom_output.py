"""`smalti synth` from DICOM, to DICOM, and to a mu-map."""

import gzip
import os
import resource
import shutil
import subprocess

import nibabel
import numpy as np
import pydicom
import pytest
from conftest import read, rewrite, smalti, summary
from dicom_files import LPS, as_dicom, dcm2niix, error_between, save, slices
from scipy.ndimage import gaussian_filter
from scipy.spatial.transform import Rotation

QUICK = ("--aligned", "--search", "1", "--patch", "3")
PATIENT = {
    "PatientName": "Doe^Jane",
    "PatientID": "P-17",
    "PatientBirthDate": "19610203",
    "PatientSex": "F",
    "StudyDate": "20200102",
    "StudyTime": "101112",
    "StudyID": "4",
    "AccessionNumber": "A99",
    "PatientPosition": "HFS",
}


def write_series(study, *options):
    """The series that is written, which is free of errors by dciodvfy."""
    folder = study.folder / "new" / "ct"
    study.output = f"{folder}/"
    summary(*study.arguments(*QUICK, *options))
    paths = sorted(folder.glob("*.dcm"))
    for path in (paths[0], paths[-1]):
        done = subprocess.run(["dciodvfy", path], capture_output=True, check=False)
        assert b"CTImage" in done.stderr
        assert b"Error" not in done.stderr, done.stderr
    return folder, [pydicom.dcmread(path) for path in paths]


def use_dicom_target(study, **attributes):
    paths = as_dicom(study.target, study.folder / "mr", **attributes)
    study.target = study.folder / "mr"
    return [pydicom.dcmread(path) for path in paths]


def content(path):
    return gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()


def move_all(study, matrix):
    for path in study.folder.rglob("*.nii"):
        rewrite(path, move=nibabel.affines.from_matvec(np.array(matrix, float)))


def test_dicom_inputs_give_the_result_of_nifti_ones(study):
    for path in study.folder.rglob("*.nii"):
        rewrite(path, np.rint)
    mask = study.folder / "mask.nii"
    rewrite(study.truth, lambda ct: ct > -500, to=mask)
    expected = study.run(*QUICK, "--mask", mask)
    as_dicom(mask, study.folder / "mask")
    for subject in [*study.subjects, study.target.parent]:
        as_dicom(subject / "ct.nii", subject / "ct", "CT")
        as_dicom(subject / "ct.nii", subject / "mr", name="a{}", SeriesDescription="other")
        as_dicom(subject / "mr.nii", subject / "mr", SeriesDescription="T1", SeriesNumber=2)
    # The folders change nothing while the files are there.
    np.testing.assert_array_equal(study.run(*QUICK, "--mask", mask), expected)
    for path in study.folder.rglob("*.nii"):
        path.unlink()
    study.target = study.target.with_suffix("")
    study.refuses("--from", "mr#t1", saying=[study.target, "several DICOM series", "T1", "other"])
    study.refuses("--series", "2", saying=[study.subjects[0] / "mr", "#CHOICE"])
    chosen = ("--series", "2", "--from", "mr#t1", "--mask", study.folder / "mask")
    np.testing.assert_allclose(study.run(*QUICK, *chosen), expected, atol=0.01)
    rows = [f"{s.name},atlas/{s.name}/mr#2,atlas/{s.name}/ct/IM0007" for s in study.subjects]
    study.atlas = study.folder / "list.csv"
    study.atlas.write_text("\n".join(["subject,mr,ct", *rows]))
    np.testing.assert_allclose(study.run(*QUICK, *chosen[:2], *chosen[4:]), expected, atol=0.01)


def test_a_series_joins_the_target_and_reads_back(study, tmp_path):
    move_all(study, Rotation.from_euler("xyz", [80, 10, -15], degrees=True).as_matrix())
    mr = use_dicom_target(study, **PATIENT)
    expected = np.rint(study.run(*QUICK))
    affine = nibabel.load(study.output).affine
    folder, ct = write_series(study)

    assert len(ct) == len(mr) == len(list(folder.iterdir()))
    for made, source in zip(ct, mr, strict=True):
        for name in [*PATIENT, "StudyInstanceUID", "FrameOfReferenceUID"]:
            assert made[name].value == source[name].value
        for name in ("ImagePositionPatient", "ImageOrientationPatient", "PixelSpacing"):
            np.testing.assert_allclose(made[name].value, source[name].value, atol=1e-4)
        assert made.SeriesInstanceUID == ct[0].SeriesInstanceUID != source.SeriesInstanceUID
    assert len({image.SOPInstanceUID for image in ct + mr}) == 2 * len(ct)
    assert (ct[0].Modality, ct[0].RescaleType, ct[0].ImageType[0]) == ("CT", "HU", "DERIVED")
    assert "SYNTHETIC" in ct[0].ImageType

    assert expected.min() < -990
    np.testing.assert_array_equal(np.stack([image.pixel_array.T for image in ct], 2), expected)
    assert error_between(folder, expected, affine, tmp_path) == 0
    peer = dcm2niix(folder, tmp_path)
    assert error_between(folder, peer.get_fdata(), peer.affine, tmp_path) == 0


@pytest.mark.parametrize("tilt", [0, 0.3])
def test_a_nifti_target_gives_axial_slices_of_a_new_patient(study, tmp_path, tilt):
    move_all(study, [[1, 0, 0], [0, 1, tilt], [0, 0, 1]])
    expected = np.rint(study.run(*QUICK))
    folder, first = write_series(study)
    np.testing.assert_allclose(first[0].ImageOrientationPatient, [1, 0, 0, 0, 1, 0])
    assert error_between(folder, expected, nibabel.load(study.target).affine, tmp_path) == 0
    second = write_series(study, "--force")[1]
    for name in ("PatientID", "StudyInstanceUID", "FrameOfReferenceUID"):
        assert first[0][name].value == first[-1][name].value != second[0][name].value


def test_slices_that_are_not_square_are_resampled(study):
    move_all(study, [[1, 0.2, 0], [0, 1, 0], [0, 0, 1]])
    expected = study.run(*QUICK) > -500
    affine = nibabel.load(study.output).affine
    ct = write_series(study)[1]
    head = np.stack([image.pixel_array.T for image in ct], 2) > -500
    spacing = [*ct[0].PixelSpacing[::-1], ct[0].SliceThickness]
    written = LPS @ nibabel.affines.from_matvec(np.diag(spacing), ct[0].ImagePositionPatient)
    centre = nibabel.affines.apply_affine(written, np.argwhere(head)).mean(0)
    true_centre = nibabel.affines.apply_affine(affine, np.argwhere(expected)).mean(0)
    np.testing.assert_allclose(centre, true_centre, atol=0.5)
    assert head.sum() == pytest.approx(expected.sum(), rel=0.01)


@pytest.mark.parametrize(
    ("character_set", "name"),
    [
        ("ISO_IR 100", "Müller^Zoë"),
        ("ISO_IR 192", "Wang^XiaoDong=王^小東"),
        (["", "ISO 2022 IR 87"], "Yamada^Tarou=山田^太郎"),
    ],
)
def test_names_survive_and_invalid_dates_do_not(study, character_set, name):
    with pytest.warns(UserWarning, match="anonymous"):
        use_dicom_target(
            study, SpecificCharacterSet=character_set, PatientName=name, StudyDate="anonymous"
        )
    made = write_series(study)[1][0]
    assert (made.PatientName, made.StudyDate) == (name, "")


def test_an_atlas_in_other_units_is_written_as_it_is_and_gives_no_mu_map(study):
    for path in study.atlas.glob("*/ct.nii"):
        rewrite(path, lambda ct: np.clip(ct + 1000, 0, 2500) / 2500)
    study.refuses(*QUICK, "--mu-map", study.folder / "mu.nii", saying=["Hounsfield"])
    expected = study.run(*QUICK)[::-1, ::-1]
    ct = write_series(study)[1]
    assert ct[0].RescaleType == "US"
    values = np.stack([image.pixel_array.T * image.RescaleSlope for image in ct], 2)
    np.testing.assert_allclose(values, expected, atol=1e-4)


def test_one_subject_in_other_units_gives_no_mu_map(study):
    rewrite(study.subjects[1] / "ct.nii", lambda ct: ct + 1024)
    study.refuses(*QUICK, "--mu-map", study.folder / "mu.nii", saying=["Hounsfield", "head2"])


def test_a_folder_never_mixes_with_other_files(study):
    mu_map = ("--mu-map", study.folder / "new" / "ct" / "mu.nii")
    folder, first = write_series(study, *mu_map)
    study.refuses(*QUICK, *mu_map, saying=["--force"])
    study.refuses(*QUICK, "--force", saying=["mu.nii", "empty folder"])
    (folder / ".DS_Store").write_text("kept")

    # A shorter series leaves no slice of the earlier one.
    nibabel.save(nibabel.load(study.target, mmap=False).slicer[:, :, 5:], study.target)
    second = write_series(study, "--force", *mu_map)[1]
    assert len(second) == len(first) - 5
    assert len({image.SeriesInstanceUID for image in second}) == 1
    assert (folder / ".DS_Store").read_text() == "kept"

    study.refuses("--force", *mu_map, "--mask", folder, saying=["it is the input"])
    theirs = as_dicom(study.truth, study.folder / "theirs", "CT", "ct_{:05}.dcm")
    study.output = f"{theirs[0].parent}/"
    study.refuses("--force", saying=["ct_000", "empty folder"])


def test_a_series_is_whole_or_absent(study):
    folder = write_series(study)[0]
    before = {path: path.read_bytes() for path in folder.iterdir()}
    for output in (folder, study.folder / "other"):
        study.output = f"{output}/"
        # Each slice fits within the limit, and the uncertainty, which comes last, does not.
        done = smalti(
            *study.arguments(*QUICK, "--force", "--uncertainty", study.folder / "u.nii"),
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000,) * 2),
        )
        assert done.returncode == 1
    assert {path: path.read_bytes() for path in folder.iterdir()} == before
    assert not (study.folder / "other").exists()


def test_a_series_takes_its_folders_place_in_one_step(study):
    folder = study.folder / "new" / "ct"
    folder.mkdir(parents=True)
    folder.chmod(0o710)
    options = ("--mu-map", folder / "mu.mha", "--record")
    for force in ((), ("--force",)):
        before = folder.stat()
        ct = write_series(study, *options, *force)[1]
        assert folder.stat().st_ino != before.st_ino
        assert folder.stat().st_mode == before.st_mode
        assert list(folder.parent.iterdir()) == [folder]
        assert len(ct) == nibabel.load(study.target).shape[2]
        others = {path.name for path in folder.iterdir() if path.suffix != ".dcm"}
        assert others == {"mu.mha", "mu.mha.smalti.json"}
        nibabel.save(nibabel.load(study.target, mmap=False).slicer[:, :, 2:], study.target)


def test_the_working_directory_and_a_folders_attributes_stay(study):
    folder = study.folder / "ct"
    folder.mkdir()
    before = folder.stat().st_ino
    study.output = "./"
    assert smalti(*study.arguments(*QUICK), cwd=folder).returncode == 0
    assert folder.stat().st_ino == before
    try:
        os.setxattr(folder, "user.note", b"kept")
    except OSError:
        pytest.skip("the file system has no extended attributes")
    study.output = folder
    summary(*study.arguments(*QUICK, "--force"))
    assert os.getxattr(folder, "user.note") == b"kept"


def test_a_new_folder_needs_a_slash_and_any_needs_a_ct(study):
    study.output = study.folder / "ct"
    study.refuses(saying=[".nii.gz", "in / for a folder of DICOM"])
    study.output.mkdir()
    study.refuses("--kind", "mr", saying=["--kind ct"])


@pytest.mark.parametrize("prepared", [False, True])
def test_nothing_of_an_atlas_subject_reaches_an_output(study, prepared):
    secrets = {
        "PatientName": "Secret^Person",
        "PatientID": "Secret-1",
        "InstitutionName": "Secret Clinic",
        "PatientBirthDate": "19370419",
        "StudyInstanceUID": "1.2.3.19370419.1",
        "FrameOfReferenceUID": "1.2.3.19370419.2",
    }
    for i, subject in enumerate(study.subjects):
        for name in ("mr", "ct"):
            as_dicom(subject / f"{name}.nii", study.atlas / f"Secret{i}" / name, **secrets)
        shutil.rmtree(subject)
    if prepared:
        pairs, study.atlas = study.atlas, study.folder / "prepared"
        summary("atlas", "build", pairs, "-o", study.atlas, "--aligned", "--from", "mr#axial")
        # It names the subjects' folders, and holds nothing from their headers.
        for path in study.atlas.rglob("*.*"):
            assert not any(value.encode() in content(path) for value in secrets.values())
    others = [study.folder / name for name in ("u.nrrd", "mu.mha", "ct.nii.gz")]
    folder = write_series(study, "--uncertainty", others[0], "--mu-map", others[1])[0]
    study.output = others[2]
    study.run(*QUICK)
    for path in [*others, *folder.iterdir()]:
        assert not any(text in content(path) for text in (b"Secret", b"19370419", b"a study"))


def test_a_mu_map_is_converted_then_smoothed_then_averaged(study):
    mu_map = study.folder / "mu.nii"
    ct = study.run(*QUICK, "--mu-map", mu_map, "--kvp", "100")
    plain = np.where(ct > 52, 4.43e-5 * (ct + 1000) + 5.44e-2, 9.6e-5 * (ct + 1000)).clip(0)
    np.testing.assert_allclose(read(mu_map), plain, atol=1e-7)

    # Blocks of 3 x 3 x 2 voxels, stored back to front, with a margin beyond the target.
    image = nibabel.load(study.target)
    blocks = nibabel.affines.from_matvec(np.diag([-3.0, 3, 2]), [73, -2, -1.5])
    pet = study.folder / "pet"
    save(pet, slices(np.zeros((26, 26, 34)), image.affine @ blocks, "PT"))
    study.run(*QUICK, "--mu-map", mu_map, "--kvp", "100", "--mu-fwhm", 9, "--mu-reference", pet)
    smooth = gaussian_filter(plain, 9 / 2.3548 / image.header.get_zooms()[0], mode="nearest")
    expected = np.pad(smooth.reshape(24, 3, 24, 3, 32, 2).mean((1, 3, 5)), 1)[::-1]
    written = nibabel.as_closest_canonical(nibabel.load(mu_map))
    wanted = nibabel.as_closest_canonical(nibabel.Nifti1Image(expected, image.affine @ blocks))
    np.testing.assert_allclose(written.affine, wanted.affine, atol=1e-4)
    np.testing.assert_allclose(written.get_fdata(), wanted.get_fdata(), atol=5e-4)


def test_a_blur_narrower_than_a_voxel_keeps_its_width(study):
    mu_map = study.folder / "mu.nii"
    study.run(*QUICK, "--mu-map", mu_map)
    plain, spacing = read(mu_map), np.array(nibabel.load(mu_map).header.get_zooms())
    sigma = 0.7 * spacing[0]
    study.run(*QUICK, "--mu-map", mu_map, "--mu-fwhm", 2.35482 * sigma)
    expected = gaussian_filter(plain, sigma / spacing, mode="nearest")
    np.testing.assert_allclose(read(mu_map), expected, atol=2e-5)


@pytest.mark.parametrize("spacing", [2.1, 7.5])
def test_an_oblique_reference_keeps_the_total_attenuation(study, spacing):
    mu_map, reference = study.folder / "mu.nii", study.folder / "pet.nii"
    study.run(*QUICK, "--mu-map", mu_map)
    total = read(mu_map).sum() * np.prod(nibabel.load(mu_map).header.get_zooms())
    axes = spacing * Rotation.from_euler("xyz", [9, -7, 30], degrees=True).as_matrix()
    size = np.full(3, int(300 / spacing))
    grid = nibabel.affines.from_matvec(axes, -axes @ size / 2)
    nibabel.save(nibabel.Nifti1Image(np.zeros(size, np.uint8), grid), reference)
    study.run(*QUICK, "--mu-map", mu_map, "--mu-reference", reference)
    assert read(mu_map).sum() * spacing**3 == pytest.approx(total, rel=2e-3)


def test_a_bad_mu_map_is_refused_before_any_voxel_is_read(study):
    mu_map = ("--mu-map", study.folder / "mu.nii")
    far = study.folder / "far.nii"
    rewrite(study.truth, move=nibabel.affines.from_matvec(np.eye(3), [900, 0, 0]), to=far)
    as_dicom(study.truth, study.folder / "pet", "PT", FrameOfReferenceUID="1.2.3")
    rewrite(study.target, np.zeros_like)  # Which reading it would refuse.
    use_dicom_target(study)
    study.refuses(*mu_map, "--kvp", "90", saying=["kvp", "120"])
    study.refuses(*mu_map, "--mu-fwhm", "-1", saying=["mu-fwhm"])
    study.refuses(*mu_map, "--kind", "mr", saying=["--kind ct"])
    study.refuses("--mu-fwhm", "4", saying=["need --mu-map"])
    study.refuses("--mu-map", study.folder / "mu.png", saying=["mu.png", ".nii.gz"])
    study.refuses("--mu-map", study.output, saying=["two outputs"])
    study.refuses(*mu_map, "--mu-reference", "none.nii", saying=["none.nii"])
    study.refuses(*mu_map, "--mu-reference", far, saying=["outside the target"])
    study.refuses(*mu_map, "--mu-reference", study.folder / "pet", saying=["frame of reference"])
    study.refuses("--force", "--mu-map", far, "--mu-reference", far, saying=["it is the input"])
