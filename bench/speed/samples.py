"""The inputs, as arrays and as files in the working folder. Sides are odd where formats allow."""

import math
import subprocess
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import nibabel
import numpy as np
import pydicom
from cases import PROGRAMS, Array, Size

# Each picture in the output of `smalti demo`, and among the real data.
PICTURES = {
    "photo": ("saliency/photo.jpg", "saliency/iCoseg/images/1242594495_3f2ee2a026.jpg"),
    "object": ("saliency/true_mask.png", "saliency/iCoseg/masks/1242594495_3f2ee2a026.png"),
    "scene": ("depth/colour.png", "depth/middlebury2014/motorcycle/color.png"),
    "coded depth": ("depth/coded.png", "depth/middlebury2014/motorcycle/depth_qp40.png"),
    "sensor's scene": ("depth/colour.png", "depth/sensor16/nyu_dining/color.png"),
    "sensor depth": ("depth/sensor.png", "depth/sensor16/nyu_dining/depth.png"),
    "tissue": ("nuclei/section.png", "nuclei/monuseg/images/TCGA-E2-A1B5-01Z-00-DX1.png"),
}
SUBJECTS = 4

_folders: dict[str, Path] = {}


def use_real_data(folder: Path) -> None:
    _folders["real"] = folder.resolve()


def run(*command: object) -> None:
    subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)


@cache
def _original(name: str) -> Array:
    generated, real = PICTURES[name]
    if not _folders and not Path("demo").exists():
        run(PROGRAMS / "smalti", "demo", "-o", "demo", "--quiet")
    path = _folders["real"] / real if _folders else Path("demo", generated)
    picture = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)
    return np.asarray(picture if picture.ndim == 2 else picture[..., 2::-1])


def sides(size: Size, usual: tuple[int, int], tiny: tuple[int, int] = (63, 47)) -> tuple[int, int]:
    """A width and a height. The large picture has ten times the usual one's pixels."""
    width, height = (round(side * math.sqrt(10)) | 1 for side in usual)
    return {"tiny": tiny, "usual": usual, "large": (width, height)}[size]


def mirrored(name: str, width: int, height: int) -> Array:
    """The picture's middle, or its mirror images: unlike scaling, that keeps edges as dense."""
    picture = _original(name)
    top, left = max(len(picture) - height, 0) // 2, max(picture.shape[1] - width, 0) // 2
    picture = picture[top:, left:]
    more = [(0, max(height - len(picture), 0)), (0, max(width - picture.shape[1], 0)), (0, 0)]
    return np.pad(picture, more[: picture.ndim], "symmetric")[:height, :width].copy()


def scaled(name: str, width: int, height: int) -> Array:
    return np.asarray(cv2.resize(_original(name), (width, height)))


def saved(path: str, picture: Array) -> str:
    Path(path).parent.mkdir(exist_ok=True)
    cv2.imwrite(path, picture if picture.ndim == 2 else picture[..., ::-1])
    return path


@cache
def video(name: str, size: Size, qp: int) -> tuple[str, int, int, int]:
    """A pan over a picture, in H.264. Returns its path, width, height and number of frames."""
    width, height, frames = {
        "tiny": (66, 46, 2),
        "usual": (642, 362, 25),
        "large": (642, 362, 250),
    }[size]
    still = saved("pan.png", mirrored(name, width + 2 * frames, height))
    path = f"{name}-{size}.mp4"
    pan = ("-loop", 1, "-i", still, "-vf", f"crop={width}:{height}:2*n:0", "-frames:v", frames)
    coding = ("-pix_fmt", "yuvj420p", "-c:v", "libx264", "-preset", "veryfast", "-qp", qp)
    run("ffmpeg", "-v", "error", "-nostdin", *pan, *coding, path)
    return path, width, height, frames


@cache
def slide(size: Size, colours: str) -> tuple[str, int, int]:
    """A JPEG-tiled 40x slide that is all tissue. Returns its path, width and height."""
    width, height = sides(size, (6001, 5003), tiny=(1021, 767))
    tissue = saved("tissue.png", mirrored("tissue", 1024, 1024))
    path, quality = f"{colours}-{size}.svs", 70 if colours == "rgb" else 80
    run(PROGRAMS / "bench-make-slide", path, width, height, colours, quality, tissue)
    return path, width, height


def voxels(path: str | Path) -> Array:
    """Indexed by slice, row and column."""
    image: Any = nibabel.load(path)
    return np.ascontiguousarray(image.get_fdata(dtype=np.float32).T)


@cache
def heads(size: Size) -> Path:
    """A folder with `atlas` and `target`: generated heads, each with mr, ct and labels."""
    folder = Path(f"heads-{size}")
    millimetres = {"tiny": 7, "usual": 2.15, "large": 0.995}[size]
    run(PROGRAMS / "bench-heads", folder / "atlas", SUBJECTS + 1, millimetres)
    for head in (folder / "atlas").iterdir():
        ct: Any = nibabel.load(head / "ct.nii.gz")
        labels = np.digitize(ct.get_fdata(), [-500, -30, 300]).astype(np.uint8)
        nibabel.save(type(ct)(labels, ct.affine), head / "labels.nii.gz")
    max((folder / "atlas").iterdir()).rename(folder / "target")
    return folder


def ct_series(folder: str, side: int, slices: int, encoding: str) -> str:
    """Slices of a generated head, with noise. `encoding` is an option of gdcmconv."""
    head = voxels(heads("usual") / "target" / "ct.nii.gz")
    noise = np.random.default_rng(0)
    images = []
    for plane in head[20:70:10]:
        pixels = cv2.resize(plane, (side, side)) + noise.normal(0, 5, (side, side))
        image = pydicom.Dataset()
        image.file_meta = pydicom.FileMetaDataset()
        image.file_meta.TransferSyntaxUID = pydicom.uid.ExplicitVRLittleEndian
        image.set_pixel_data((pixels + 1024).clip(0, 4095).astype(np.uint16), "MONOCHROME2", 16)
        image.SOPClassUID, image.Modality = pydicom.uid.CTImageStorage, "CT"
        image.StudyInstanceUID, image.SeriesInstanceUID, image.SeriesNumber = "2.25.1", "2.25.2", 1
        image.ImageOrientationPatient, image.PixelSpacing = [1, 0, 0, 0, 1, 0], [0.5, 0.5]
        image.RescaleIntercept, image.RescaleSlope, image.SliceThickness = -1024, 1, 1
        image.save_as("plain.dcm", enforce_file_format=True)
        run("gdcmconv", encoding, "plain.dcm", "coded.dcm")
        images.append(pydicom.dcmread("coded.dcm"))
    Path(folder).mkdir()
    for z in range(slices):
        image = images[z % len(images)]
        image.SOPInstanceUID = pydicom.uid.generate_uid()
        image.ImagePositionPatient, image.InstanceNumber = [0, 0, z], z + 1
        image.save_as(Path(folder, f"{z:04}.dcm"))
    return folder
