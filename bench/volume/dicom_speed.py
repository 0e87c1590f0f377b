"""Reading a CT series in each encoding, beside dcm2niix: dicom_speed.py make|time SLICES WORK.

SLICES is a folder of uncompressed slices, which are repeated. Making needs DCMTK and GDCM's tools.
"""

import subprocess
import sys
import time
from pathlib import Path

import pydicom

BENCH = Path(__file__).parents[2] / "build" / "bin" / "bench-volume"
SLICES = 112
ENCODERS = {
    "uncompressed": "cp",
    "rle": "dcmcrle",
    "jpeg_lossless": "dcmcjpeg +e1",
    "jpeg_ls": "dcmcjpls",
    "jpeg_2000": "gdcmconv --j2k",
}


def make(slices: Path, work: Path) -> None:
    for name, command in ENCODERS.items():
        (work / name).mkdir(parents=True)
        images = []
        for path in sorted(slices.iterdir())[::4]:
            subprocess.run([*command.split(), path, work / "one.dcm"], check=True)
            images.append(pydicom.dcmread(work / "one.dcm"))
            (work / "one.dcm").unlink()
        for z in range(SLICES):
            image = images[z % len(images)]
            image.SOPInstanceUID = pydicom.uid.generate_uid()
            image.ImageOrientationPatient = [1, 0, 0, 0, 1, 0]
            image.ImagePositionPatient = [0, 0, z]
            image.GantryDetectorTilt, image.AcquisitionNumber, image.InstanceNumber = 0, 1, z + 1
            image.save_as(work / name / f"{z:03}.dcm")


def seconds(*command: str | Path) -> str:
    """The best of two runs of the whole process."""
    times = []
    for _ in range(2):
        start = time.perf_counter()
        if subprocess.run(command, capture_output=True, check=False).returncode != 0:
            return "fails"
        times.append(time.perf_counter() - start)
    return f"{min(times):.3f} s"


def measure(work: Path) -> None:
    print("| encoding | Smalti, 1 thread | 2 threads | dcm2niix |\n| --- | --- | --- | --- |")
    for name in ENCODERS:
        ours = [seconds(BENCH, threads, work / name) for threads in "12"]
        peer = seconds("dcm2niix", "-b", "n", "-w", "1", "-f", "peer", "-o", work, work / name)
        print(f"| {name} | {ours[0]} | {ours[1]} | {peer} |", flush=True)


if __name__ == "__main__":
    if sys.argv[1] == "make":
        make(Path(sys.argv[2]), Path(sys.argv[3]))
    else:
        measure(Path(sys.argv[3]))
