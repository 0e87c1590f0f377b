"""DICOM files written by pydicom, and read by dcm2niix, neither of which shares Smalti's code."""

import subprocess

import nibabel
import numpy as np
import pydicom
from conftest import smalti, summary
from pydicom import uid

LPS = np.diag([-1.0, -1, 1, 1])


def decimals(values):
    return [f"{value:.8g}" for value in values]


def item(**attributes):
    one = pydicom.Dataset()
    one.update(attributes)
    return one


def slices(voxels, affine, modality="MR", **attributes):
    """A data set for each slice of an x, y, z array."""
    lps = LPS @ affine
    spacing = np.linalg.norm(lps[:3, :3], axis=0)
    common = {
        "SOPClassUID": getattr(uid, f"{modality}ImageStorage", None)
        or uid.PositronEmissionTomographyImageStorage,
        "Modality": modality,
        "ImageType": ["ORIGINAL", "PRIMARY", "AXIAL"],
        "StudyInstanceUID": "1.2.3.4.5.6.7.8",
        "FrameOfReferenceUID": "1.2.3.4.5.6.7.9",
        "SeriesInstanceUID": uid.generate_uid(),
        "SeriesNumber": 1,
        "ImageOrientationPatient": decimals((lps[:3, :2] / spacing[:2]).T.ravel()),
        "PixelSpacing": decimals(spacing[1::-1]),
        "Columns": voxels.shape[0],
        "Rows": voxels.shape[1],
        "SamplesPerPixel": 1,
        "PhotometricInterpretation": "MONOCHROME2",
        "BitsAllocated": 16,
        "BitsStored": 16,
        "HighBit": 15,
        "PixelRepresentation": 1,
    }
    return [
        item(
            **common | attributes,
            SOPInstanceUID=uid.generate_uid(),
            InstanceNumber=z + 1,
            ImagePositionPatient=decimals((lps @ [0, 0, z, 1])[:3]),
            PixelData=np.rint(voxels[:, :, z].T).astype("<i2").tobytes(),
        )
        for z in range(voxels.shape[2])
    ]


def save(folder, images, name="IM{:04}", syntax=uid.ExplicitVRLittleEndian):
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / name.format(i + 1) for i in range(len(images))]
    for image, path in zip(images, paths, strict=True):
        image.file_meta = pydicom.dataset.FileMetaDataset()
        image.file_meta.TransferSyntaxUID = syntax
        image.save_as(path, enforce_file_format=True)
    return paths


def as_dicom(nifti, folder, modality="MR", name="IM{:04}", **attributes):
    image = nibabel.load(nifti)
    return save(folder, slices(image.get_fdata(), image.affine, modality, **attributes), name)


def dcm2niix(folder, into):
    """The volume as it is stored, before any correction for tilt or gaps."""
    command = ["dcm2niix", "-b", "n", "-p", "n", "-f", "dcm2niix", "-w", "1", "-o", into, folder]
    subprocess.run(command, capture_output=True, check=True)
    return nibabel.load(into / "dcm2niix.nii", mmap=False)


def error_between(path, voxels, affine, scratch):
    """The mean absolute error. `smalti score synth` fails unless the two lie on one grid."""
    truth, mask = scratch / "truth.nii", scratch / "everywhere.nii"
    nibabel.save(nibabel.Nifti1Image(np.asarray(voxels, np.float32), affine), truth)
    nibabel.save(nibabel.Nifti1Image(np.ones(voxels.shape, np.uint8), affine), mask)
    return summary("score", "synth", path, truth, "--mask", mask, "--kind", "ct")["mae"]


def refusal(path):
    done = smalti("score", "synth", path, path)
    assert done.returncode == 2, done.stderr
    assert str(path) in done.stderr
    return done.stderr
