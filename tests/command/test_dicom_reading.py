"""DICOM series as scanners and archives export them."""

import copy
import shutil

import nibabel
import numpy as np
import pydicom
import pytest
from conftest import REAL_DATA
from dicom_files import LPS, dcm2niix, decimals, error_between, item, refusal, save, slices
from pydicom import uid
from pydicom.fileset import FileSet
from scipy.interpolate import interp1d
from scipy.spatial.transform import Rotation

VOXELS = np.random.default_rng(0).integers(-900, 900, (11, 9, 10))
TURN = Rotation.from_euler("xyz", [10, -20, 30], degrees=True).as_matrix()
OBLIQUE = nibabel.affines.from_matvec(TURN @ np.diag([0.8, 1.1, 2.5]), [-40, 25, 7])
SAGITTAL = OBLIQUE[[2, 0, 1, 3]]


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "scan #1, été"


@pytest.fixture
def error(tmp_path):
    return lambda path, voxels=VOXELS, affine=OBLIQUE: error_between(path, voxels, affine, tmp_path)


def at_depths(depths):
    """A slice at each of these places along OBLIQUE's third axis."""
    images = slices(VOXELS[:, :, : len(depths)], OBLIQUE)
    for image, z in zip(images, depths, strict=True):
        image.ImagePositionPatient = decimals((LPS @ OBLIQUE @ [0, 0, z, 1])[:3])
    return images


def test_order_comes_from_positions_and_stray_files_are_ignored(folder, error):
    images = slices(VOXELS, OBLIQUE)
    np.random.default_rng(1).shuffle(images)
    for i, image in enumerate(images):
        image.InstanceNumber = i
    save(folder / "a" / "b", images[:4], "{}.DCM", uid.ImplicitVRLittleEndian)
    save(folder, images[4:])
    for name in ("README.txt", "._IM0001.dcm", "Thumbs.db"):
        (folder / name).write_text("not DICOM" * 50)
    (folder / "empty").touch()
    report = item(SOPClassUID=uid.BasicTextSRStorage, SOPInstanceUID="1.2.3")
    screenshot = slices(VOXELS, OBLIQUE, SOPClassUID=uid.SecondaryCaptureImageStorage)[0]
    del screenshot.ImagePositionPatient
    save(folder, [report, screenshot], "other{}.dcm")
    FileSet().write(folder)  # Its DICOMDIR.
    assert error(folder) == 0


def test_one_slice_or_a_link_to_it_stands_for_its_series(folder, error, tmp_path):
    first = save(folder, slices(VOXELS, OBLIQUE))[3]
    save(folder, slices(-VOXELS, OBLIQUE), "other{}")
    (tmp_path / "mr.dcm").symlink_to(first)
    assert error(first) == error(tmp_path / "mr.dcm") == 0


def test_each_slice_has_its_own_rescale(folder, error):
    images = slices(VOXELS, OBLIQUE, "PT")
    for z, image in enumerate(images):
        image.RescaleSlope, image.RescaleIntercept = 0.25 * (z + 1), -z
    save(folder, images)
    z = np.arange(10)
    assert error(folder, VOXELS * 0.25 * (z + 1) - z) == 0


@pytest.mark.parametrize("signed", [0, 1])
def test_bits_that_are_not_stored_are_ignored(folder, error, signed):
    values = VOXELS if signed else VOXELS + 3000
    stored = values & 0xFFF | 0x5000
    save(folder, slices(stored, OBLIQUE, BitsStored=12, HighBit=11, PixelRepresentation=signed))
    assert error(folder, values) == 0


@pytest.mark.parametrize("kind", ["<i4", "<u4", "<f4"])
def test_pixels_of_32_bits(folder, error, kind):
    values = {"<i4": VOXELS * 5000, "<u4": (VOXELS + 1000) << 21, "<f4": VOXELS / 8}[kind]
    bits = {"BitsAllocated": 32, "BitsStored": 32, "HighBit": 31}
    images = slices(VOXELS, OBLIQUE, PixelRepresentation=int(kind == "<i4"), **bits)
    for z, image in enumerate(images):
        del image.PixelData
        name = "FloatPixelData" if kind == "<f4" else "PixelData"
        image.update({name: values[:, :, z].T.astype(kind).tobytes()})
    save(folder, images)
    assert error(folder, values) == 0


@pytest.mark.parametrize(("modality", "air"), [("CT", -1024), ("MR", 0)])
def test_padding_is_air(folder, error, modality, air):
    stored = np.where(VOXELS < -500, VOXELS - 1000, VOXELS)
    images = slices(stored, OBLIQUE, modality, RescaleIntercept=5, RescaleSlope=1)
    for image in images:
        image.add_new("PixelPaddingValue", "SS", -2000)
        image.add_new("PixelPaddingRangeLimit", "SS", -1500)
    save(folder, images)
    assert error(folder, np.where(VOXELS < -500, air, VOXELS + 5)) == 0


def test_water_is_not_taken_for_padding_of_its_value(folder, error):
    outside = np.zeros(VOXELS.shape, bool)
    outside[:2] = outside[-1] = outside[:, 0] = True
    stored = np.where(outside, 0, VOXELS | 1)
    stored[4:7, 3:6] = 0
    images = slices(stored, OBLIQUE, "CT")
    for image in images:
        image.add_new("PixelPaddingValue", "SS", 0)
    save(folder, images)
    assert error(folder, np.where(outside, -1024, stored)) == 0


@pytest.mark.parametrize("tag", [20, -20, 0])
def test_tilt_comes_from_the_positions_whatever_the_tag_says(folder, error, tag):
    tilted = np.eye(4)
    tilted[:3, :3] = Rotation.from_euler("x", 20, degrees=True).as_matrix()
    tilted[:3, 2] = [0, 0, 3]
    save(folder, slices(VOXELS, tilted, "CT", GantryDetectorTilt=tag))
    assert error(folder, VOXELS, tilted) == 0


@pytest.mark.parametrize(
    "depths", [[0, 1, 2, 3, 4, 6, 8, 10, 12], [0, 3, 6, 9, 9.5, 10.5, 11.5, 12.5, 14]]
)
def test_uneven_slices_are_interpolated(folder, error, depths):
    save(folder, at_depths(depths))
    expected = interp1d(depths, VOXELS[:, :, :9])(np.arange(depths[-1] + 1))
    assert error(folder, expected) < 0.01


def test_rounded_positions_are_even(folder, error):
    thin = np.diag([1, 1, 1.25, 1])
    images = slices(VOXELS[:, :, :9], thin)
    for image in images:
        image.ImagePositionPatient = [f"{v:.1f}" for v in image.ImagePositionPatient]
    save(folder, images)
    assert error(folder, VOXELS[:, :, :9], thin) == 0


@pytest.mark.parametrize(
    ("gone", "renumbered"),
    [([1], True), ([4], True), ([8], True), ([4, 5], True), ([2, 4], True), ([4, 6, 8], False)],
)
def test_a_missing_slice_is_refused(folder, gone, renumbered):
    images = [image for z, image in enumerate(slices(VOXELS, OBLIQUE)) if z not in gone]
    for i, image in enumerate(images if renumbered else []):
        image.InstanceNumber = i + 1
    paths = save(folder, images)
    assert f"missing between {paths[gone[0] - 1].name} and {paths[gone[0]].name}" in refusal(folder)


def test_copies_are_dropped_but_a_different_image_is_refused(folder, error):
    images = slices(VOXELS, OBLIQUE)
    paths = save(folder, images)
    shutil.copy(paths[2], folder / "IM0003 (copy)")
    images[5].SOPInstanceUID = "1.2.3"
    save(folder, [images[5]], "again")
    assert error(folder) == 0
    images[5].PixelData = images[6].PixelData
    save(folder, [images[5]], "again")
    assert "IM0006 and again are different images at one position" in refusal(folder)


def test_a_slice_out_of_line_is_refused(folder):
    images = slices(VOXELS, OBLIQUE)
    images[4].ImagePositionPatient = decimals((LPS @ OBLIQUE @ [3, 0, 4, 1])[:3])
    save(folder, images)
    assert "IM0005 lies 2.4 mm to the side" in refusal(folder)


def test_a_localiser_is_left_out_and_other_orientations_are_listed(folder, error):
    series = {"SeriesInstanceUID": "1.2.3", "SeriesNumber": 4}
    save(folder, slices(VOXELS, OBLIQUE, **series))
    scout = slices(VOXELS, SAGITTAL, ImageType=["ORIGINAL", "PRIMARY", "LOCALIZER"], **series)
    save(folder, scout[:1], "scout")
    assert error(folder) == 0
    save(folder, slices(-VOXELS, SAGITTAL, **series), "side{}")
    message = refusal(folder)
    assert all(text in message for text in ("mixed orientations", "4.1", "4.3", "localiser"))
    assert error(f"{folder}#axial") == error(f"{folder}#4.3", -VOXELS, SAGITTAL) == 0


def test_orientations_that_differ_by_rounding_are_one_among_many(folder, error):
    series = {"SeriesInstanceUID": "1.2.3", "SeriesNumber": 4}
    scan = slices(VOXELS, OBLIQUE, **series)
    for i, image in enumerate(scan[1:]):
        cosines = np.array(image.ImageOrientationPatient, float) + (-1) ** i * 4e-5
        image.ImageOrientationPatient = [f"{value:.8f}" for value in cosines]
    save(folder, scan)
    spokes = slices(np.ones((11, 9, 30)), OBLIQUE, **series)
    for i, image in enumerate(spokes):
        turn = i * 0.002
        image.ImageOrientationPatient = [f"{np.cos(turn):.8f}", f"{np.sin(turn):.8f}", 0, 0, 0, -1]
    save(folder, spokes, "spoke{}")
    message = refusal(folder)
    assert message.count("(11 x 9 x 1;") == 30 and message.count("(11 x 9 x 10") == 1


def test_several_series_are_listed_and_chosen(folder, error):
    names = {3: "T1 Schädel", 12: "T1 Schädel / KM", 13: "t2_tse"}
    for number, name in names.items():
        series = {"SeriesNumber": number, "SeriesInstanceUID": f"1.2.{number}"}
        text = {"SpecificCharacterSet": "ISO_IR 100", "SeriesDescription": name}
        save(folder, slices(VOXELS + number, OBLIQUE, **series, **text), f"{number}_{{}}")
    message = refusal(folder)
    assert all(f"{n:<6} MR {name} axial  (11 x 9 x 10)" in message for n, name in names.items())
    assert "--series" in message
    for choice, number in {"3": 3, "1.2.12": 12, "t1 schädel": 3, "/ km": 12, "T2": 13}.items():
        assert error(f"{folder}#{choice}", VOXELS + number) == 0
    assert "several of its DICOM series are 't1'" in refusal(f"{folder}#t1")
    assert "none of its DICOM series is '1'" in refusal(f"{folder}#1")


def test_visits_are_told_apart_by_their_dates(folder, error):
    for visit, date in enumerate(["20230102", "20240131", "UNKNOWN"]):
        images = slices(VOXELS + visit, OBLIQUE, SeriesDescription="t1")
        for image in images:
            image.add(pydicom.DataElement("StudyDate", "DA", date, validation_mode=0))
        save(folder, images, f"{visit}_{{}}")
    message = refusal(folder)
    assert all(f"MR t1 axial{day}  (" in message for day in (" 2023-01-02", " 2024-01-31", ""))
    assert error(f"{folder}#2023-01-02") == error(f"{folder}#t1 2024-", VOXELS + 1) == 0
    assert "none of its DICOM series" in refusal(f"{folder}#t1 31")


@pytest.mark.parametrize(
    ("first", "second", "choice"),
    [
        ({"EchoNumbers": 1, "EchoTime": 1.2}, {"EchoNumbers": 2, "EchoTime": 2.4}, "echo 2"),
        ({"ImageType": r"DERIVED\PRIMARY\FAT"}, {"ImageType": r"DERIVED\PRIMARY\WATER"}, "water"),
        ({"TemporalPositionIdentifier": 1}, {"TemporalPositionIdentifier": 2}, "time 2"),
        ({"AcquisitionNumber": 1}, {"AcquisitionNumber": 2}, "acquisition 2"),
        ({}, {}, "repeat 2"),
    ],
)
def test_volumes_within_one_series_are_told_apart(folder, error, first, second, choice):
    save(folder, slices(-VOXELS, OBLIQUE, SeriesInstanceUID="1.2.3", **first), "a{}")
    save(folder, slices(VOXELS, OBLIQUE, SeriesInstanceUID="1.2.3", **second), "b{}")
    assert "several volumes" in refusal(folder)
    assert error(f"{folder}#{choice}") == error(f"{folder}#1.2") == 0


@pytest.mark.parametrize("compressed", [False, True])
def test_an_enhanced_file_with_two_echoes(folder, error, compressed):
    frames = slices(VOXELS, OBLIQUE)[::-1] * 2
    image = copy.deepcopy(frames[0])
    image.SOPClassUID = uid.EnhancedMRImageStorage
    image.NumberOfFrames = len(frames)
    image.PixelData = b"".join(frame.PixelData for frame in frames)
    image.SharedFunctionalGroupsSequence = [
        item(
            PlaneOrientationSequence=[item(ImageOrientationPatient=image.ImageOrientationPatient)],
            PixelMeasuresSequence=[item(PixelSpacing=image.PixelSpacing)],
        )
    ]
    del image.ImageOrientationPatient, image.PixelSpacing, image.ImagePositionPatient
    image.PerFrameFunctionalGroupsSequence = [
        item(
            PlanePositionSequence=[item(ImagePositionPatient=frame.ImagePositionPatient)],
            MREchoSequence=[item(EffectiveEchoTime=5.0 * (1 + i // 10))],
            PixelValueTransformationSequence=[item(RescaleSlope=1 + i // 10, RescaleIntercept=0)],
        )
        for i, frame in enumerate(frames)
    ]
    for group in image.PerFrameFunctionalGroupsSequence:
        # Philips repeats the position, half a voxel off, in a sequence of its own.
        group.add_new(0x2005140F, "SQ", [item(ImagePositionPatient=[0, 0, 0])])
        group[0x2005140F].is_undefined_length = True
        group[0x2005140F][0].is_undefined_length_sequence_item = True
    (path,) = save(folder, [image], "both.dcm", uid.ImplicitVRLittleEndian)
    if compressed:
        image.compress(uid.RLELossless)
        image.save_as(path)
    assert "TE=10" in refusal(path)
    assert error(f"{path}#TE=5") == error(f"{folder}#TE=10", 2 * VOXELS) == 0
    image.SOPInstanceUID = uid.generate_uid()
    image.save_as(folder / "again.dcm")
    assert error(f"{folder}#TE=5") == 0


@pytest.mark.parametrize("size", [0, 100, 140, 400, -1])
def test_a_truncated_last_slice_is_named(folder, size):
    last = save(folder, slices(VOXELS, OBLIQUE))[-1]
    last.write_bytes(last.read_bytes()[:size])
    assert f"{last.name}: " in refusal(folder)


@pytest.mark.parametrize(
    ("attributes", "cause"),
    [
        ({"ImageType": r"ORIGINAL\PRIMARY\M\MOSAIC"}, "mosaic"),
        ({"SamplesPerPixel": 3}, "in colour"),
        ({"PixelSpacing": [0, 1]}, "pixel spacing"),
        ({"Rows": 8000}, "bytes of pixels"),
        ({"ModalityLUTSequence": [item(ModalityLUTType="HU")]}, "look-up table"),
    ],
)
def test_a_slice_that_cannot_be_read_is_named(folder, attributes, cause):
    images = slices(VOXELS, OBLIQUE)
    images[-1].update(attributes)
    save(folder, images)
    message = refusal(folder)
    assert "IM0010: " in message
    assert cause in message


REAL = REAL_DATA / "synthesis" / "dicom"
real = pytest.mark.skipif(not REAL.exists(), reason=f"{REAL} is absent")


@real
@pytest.mark.parametrize(
    "name",
    [
        "mr_hitachi_oblique_implicit",
        "mr_philips_enhanced",
        "mr_siemens_jpeg_lossless",
        "mr_siemens_rle",
        "mr_siemens_sagittal",
    ],
)
def test_real_series_agree_with_dcm2niix(name, error, tmp_path):
    peer = dcm2niix(REAL / name, tmp_path)
    assert error(REAL / name, peer.get_fdata(), peer.affine) < 1e-4


@real
def test_the_real_tilted_and_uneven_ct(error, tmp_path):
    """dcm2niix's own correction keeps neither end in place, so pydicom gives the positions."""
    folder = REAL / "ct_ge_tilt_uneven_spacing"
    images = [pydicom.dcmread(path) for path in sorted(folder.iterdir())]
    positions = np.array([image.ImagePositionPatient for image in images], float)
    stored = np.stack([image.pixel_array.T for image in images], axis=2).astype(np.float32)
    stored[stored == -1500] = -1024
    expected = interp1d(positions[:, 2], stored)(np.linspace(*positions[[0, -1], 2], 37))
    axes = np.reshape(images[0].ImageOrientationPatient, (2, 3)) * images[0].PixelSpacing[0]
    matrix = np.column_stack([*axes, (positions[-1] - positions[0]) / 36])
    assert error(folder, expected, LPS @ nibabel.affines.from_matvec(matrix, positions[0])) < 1e-3


@real
def test_real_folders_that_are_no_volume(error, tmp_path):
    assert "missing between IM-0001-0009-0001.dcm and" in refusal(REAL / "ct_missing_slice")
    assert "mixed orientations" in refusal(REAL / "mr_mixed_orientation")
    one = tmp_path / "one"
    shutil.copytree(REAL / "mr_mixed_orientation", one, ignore=shutil.ignore_patterns("*1.dcm"))
    one.chmod(0o700)
    peer = dcm2niix(one, tmp_path)
    assert error(f"{REAL}/mr_mixed_orientation#202", peer.get_fdata(), peer.affine) == 0
