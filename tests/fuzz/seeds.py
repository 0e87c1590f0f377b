"""Writes the fuzzer's seeds: the fault tests' samples, and more of each text.

Usage: seeds.py FOLDER
"""

import shutil
import struct
import sys
from pathlib import Path

TESTS = Path(__file__).parents[1]
sys.path.append(str(TESTS / "faults"))

import samples  # noqa: E402


def crc64(data):
    crc = 2**64 - 1
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0xC96C5795D7870F42 if crc & 1 else 0)
    return crc ^ 2**64 - 1


def resume_store():
    header = b"Smalti's finished tiles, format 1\nkey\0"
    records = [struct.pack("<2Q", tile, 4) + b"data" for tile in (2, 0)]
    return header + b"".join(one + struct.pack("<Q", crc64(header + one)) for one in records)


OPTIONS = ["9x9x3", "1920x1080", "30000/1001", "16:9", "-1.5e2", "paper", "a/b_%04d.png"]
MORE = {
    "description/aperio": samples.APERIO,
    "description/ome": samples.OME,
    "description/imagej": "ImageJ=1.53\nunit=\\u00B5m\n",
    "table/mpp.csv": 'A title\n\nname,mpp\n"a ""b""",0.25\n',
    "volume/text.nrrd": "NRRD0005\ntype: float\ndimension: 4\nsizes: 1 2 2 1\nencoding: ascii\n"
    'kinds: list domain domain domain\nspacings: nan 1 2 3\nunits: "" "mm" "cm" "m"\n'
    "line skip: 0\nbyte skip: 0\n\n1 2 3 4\n",
    "volume/raw.mha": "NDims = 2\nDimSize = 2 2\nElementSize = 1 2\nElementType = MET_UCHAR\n"
    "ElementNumberOfChannels = 1\nBinaryDataByteOrderMSB = True\nHeaderSize = -1\n"
    "ElementDataFile = LOCAL\nabcd",
    "volume/thin.mha": "NDims = 3\nDimSize = 1 1 1\nElementSpacing = 1 1 1e-310\n"
    "ElementType = MET_UCHAR\nElementDataFile = LOCAL\na",
    **{f"option/{i}": text for i, text in enumerate(OPTIONS)},
    "resume/two": resume_store(),
}

folder = Path(sys.argv[1])
samples.write_samples(folder)
for absurd in folder.glob("*/absurd-*"):
    absurd.unlink()
for name, content in MORE.items():
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
for encoded in TESTS.glob("io/dicom/*.dcm"):
    shutil.copy(encoded, folder / "volume")
