"""Writes one generated slice in each encoding, with pydicom, DCMTK and GDCM's tools."""

import subprocess
from pathlib import Path

import numpy as np
import pydicom

HERE = Path(__file__).parent
ENCODERS = {
    "implicit": "dcmconv +ti",
    "no_preamble": "dcmconv -F +ti",
    "big_endian": "dcmconv +tb",
    "deflated": "dcmconv +td",
    "rle": "dcmcrle",
    "jpeg_lossless": "dcmcjpeg +e1",
    "jpeg_predictor_6": "dcmcjpeg +el +sv 6",
    "jpeg_ls": "dcmcjpls",
    "jpeg_2000": "gdcmconv --j2k",
}


def write(name, pixels, bits):
    image = pydicom.Dataset()
    image.file_meta = pydicom.dataset.FileMetaDataset()
    image.file_meta.TransferSyntaxUID = pydicom.uid.ExplicitVRLittleEndian
    image.SOPClassUID = pydicom.uid.MRImageStorage
    image.SOPInstanceUID = image.StudyInstanceUID = image.SeriesInstanceUID = "1.2.3"
    image.ImagePositionPatient = [1, 2, 3]
    image.ImageOrientationPatient = [0, 1, 0, 0, 0, -1]
    image.PixelSpacing = [0.5, 2]
    image.set_pixel_data(pixels, "MONOCHROME2", bits, generate_instance_uid=False)
    image.save_as(HERE / f"{name}.dcm", enforce_file_format=True)
    return HERE / f"{name}.dcm"


def encode(command, source, name):
    subprocess.run([*command.split(), source, HERE / f"{name}.dcm"], check=True)


y, x = np.mgrid[:34, :33]
ramp = x * x // 8 + 3 * y
signed = write("explicit", (ramp * 100 - 9000).astype(np.int16), 16)
for name, command in ENCODERS.items():
    encode(command, signed, name)
encode("dcmcjpeg +eb +q 100", write("bytes", ramp.astype(np.uint8), 8), "jpeg_8_bits")
twelve = write("jpeg_12_bits", (ramp * 10).astype(np.uint16), 12)
encode("dcmcjpeg +ee +q 100", twelve, "jpeg_12_bits")
