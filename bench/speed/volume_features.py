"""Synthesis, atlases, mu-maps, volume files and their scores."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import ants
import numpy as np
import samples
import SimpleITK as sitk
from cases import PROGRAMS, Array, Case, Feature, Size, dimensions, on_arrays, on_files, words
from skimage.metrics import structural_similarity

import smalti


def joint_fusion(arrays: list[Array], labels: bool, search: int, patch: int) -> Callable[[], None]:
    """ANTs' antsJointFusion, with the same windows and mask. It reads the arrays from files."""
    target, mask, *pairs = paths = [f"fused{i}.nii" for i in range(len(arrays))]
    for path, array in zip(paths, arrays, strict=True):
        sitk.WriteImage(sitk.GetImageFromArray(array), path)
    arguments = ["-d", "3", "-t", target, "-x", mask, "-p", str(patch // 2), "-s", str(search // 2)]
    for source, output in zip(pairs[::2], pairs[1::2], strict=True):
        arguments += ["-g", source, "-l", output] if labels else ["-g", f"[{source},{output}]"]
    arguments += ["-o", "out/labels.nii" if labels else "out/fused%d.nii"]

    def fuse() -> None:
        if ants.internal.get_lib_fn("antsJointFusion")(arguments) != 0:
            raise RuntimeError("antsJointFusion failed")

    return fuse


def synthesize(size: Size, to: str = "ct", search: int = 9, patch: int = 3, **more: Any) -> Case:
    folder = samples.heads(size)
    subjects = sorted((folder / "atlas").iterdir())
    target = samples.voxels(folder / "target" / "mr.nii.gz")
    mask = (samples.voxels(folder / "target" / "labels.nii.gz") > 0).astype(np.uint8)
    pairs = [samples.voxels(head / f"{name}.nii.gz") for head in subjects for name in ("mr", to)]
    arrays = [target, mask, *pairs]
    options = {"kind": to, "search": search, "patch": patch, **more}
    files = {"atlas": folder / "atlas", "to": to, "aligned": True, "output": "out/result.nii.gz"}
    return Case(
        dimensions(target, 3),
        target.size,
        on_arrays("synthesize", arrays, options),
        partial(smalti.synthesize, target, pairs[::2], pairs[1::2], mask=mask > 0, **options),
        ["synth", str(folder / "target" / "mr.nii.gz"), *words(files | options)],
        {"ANTs": joint_fusion(arrays, to == "labels", search, patch)},
    )


def on_heads(size: Size, function: str, command: str, *paths: object, **options: object) -> Case:
    target = samples.voxels(samples.heads(size) / "target" / "mr.nii.gz")
    operands = list(map(str, paths))
    case = on_files(dimensions(target, 3), target.size, function, command, operands, options)
    if hasattr(smalti, function):
        case.python = partial(getattr(smalti, function), *operands, **options)
    return case


@cache
def prepared(size: Size) -> str:
    path = f"prepared-{size}"
    samples.run(PROGRAMS / "smalti", "atlas", "build", samples.heads(size) / "atlas", "-o", path)
    return path


def synthesize_files(size: Size, prepare: bool, **options: object) -> Case:
    atlas = prepared(size) if prepare else samples.heads(size) / "atlas"
    target = samples.heads(size) / "target" / "mr.nii.gz"
    return on_heads(size, "synthesize_files", "synth", target, atlas=atlas, **options)


def build_atlas(size: Size) -> Case:
    subjects = samples.heads(size) / "atlas"
    return on_heads(size, "build_atlas", "atlas build", subjects, output="out/atlas")


def evaluate_atlas(size: Size) -> Case:
    options = {"targets": 1, "search": 5, "counts": "1,3"}
    return on_heads(size, "evaluate_atlas", "atlas evaluate", prepared(size), **options)


def score_synth(size: Size) -> Case:
    def with_scikit_image() -> tuple[float, float, float]:
        result, truth = map(samples.voxels, paths)
        head = truth > -500
        a, b = result[head], truth[head]
        _, similarity = structural_similarity(result, truth, data_range=4024, full=True)
        return np.abs(a - b).mean(), np.corrcoef(a, b)[0, 1], similarity[head].mean()

    paths = [samples.heads(size) / head / "ct.nii.gz" for head in ("atlas/head01", "target")]
    case = on_heads(size, "score_files", "score synth", *paths)
    case.peers = {"scikit-image": with_scikit_image}
    return case


def attenuation(size: Size) -> Case:
    def with_numpy() -> Array:
        above_air = ct + 1000
        soft = np.maximum(9.6e-5 * above_air, 0)
        return np.where(ct <= 50, soft, 3.64e-5 * above_air + 6.26e-2)

    ct = samples.voxels(samples.heads(size) / "target" / "ct.nii.gz")
    return Case(
        dimensions(ct, 3),
        ct.size,
        on_arrays("attenuation", [ct], {"kvp": 80}),
        partial(smalti.attenuation, ct, kvp=80),
        peers={"NumPy": with_numpy},
    )


def reading(path: str, peers: dict[str, Callable[[], object]]) -> Case:
    read = smalti.read_volume(path).voxels.T
    return Case(
        dimensions(read, 3),
        read.size,
        ["read_volume", path],
        lambda threads: smalti.read_volume(path),
        peers=peers,
    )


def read_file(size: Size, suffix: str) -> Case:
    """16-bit integers, which everybody reads as floats."""
    # Asked for a.nii.gz, SimpleITK takes its voxels from a.nii if there is one.
    path = f"head{len(suffix)}{suffix}"
    head = sitk.ReadImage(samples.heads(size) / "target" / "mr.nii.gz", sitk.sitkInt16)
    sitk.WriteImage(head, path, useCompression=suffix != ".nii")
    peers: dict[str, Callable[[], object]] = {
        "SimpleITK": partial(sitk.ReadImage, path, sitk.sitkFloat32)
    }
    if ".nii" in suffix:
        peers["nibabel"] = partial(samples.voxels, path)
    return reading(path, peers)


def read_series(size: Size, encoding: str) -> Case:
    def with_simple_itk() -> object:
        return sitk.ReadImage(sitk.ImageSeriesReader.GetGDCMSeriesFileNames(path), sitk.sitkFloat32)

    side, slices = {"tiny": (63, 3), "usual": (511, 21), "large": (511, 210)}[size]
    path = samples.ct_series(f"series{encoding}-{size}", side, slices, encoding)
    peers: dict[str, Callable[[], object]] = {"SimpleITK": with_simple_itk}
    if encoding != "--jpegls":  # Debian's dcm2niix cannot read it.
        peers["dcm2niix"] = partial(samples.run, "dcm2niix", "-b", "n", "-o", "out", path)
    return reading(path, peers)


def write_file(size: Size) -> Case:
    source, output = str(samples.heads(size) / "target" / "mr.nii.gz"), "out/head.nii.gz"
    head = sitk.ReadImage(source, sitk.sitkFloat32)
    return Case(
        "x".join(map(str, head.GetSize())),
        head.GetNumberOfPixels(),
        ["write_volume", source, output],
        peers={"SimpleITK": partial(sitk.WriteImage, head, output)},
    )


FEATURES: dict[str, Feature] = {
    "synth": synthesize,
    "synth, paper": partial(synthesize, preset="paper"),
    "synth, labels, search 5, patch 5": partial(synthesize, to="labels", search=5, patch=5),
    "synth, unregistered files": partial(synthesize_files, prepare=False, output="out/ct.nii.gz"),
    "synth, prepared atlas, to DICOM": partial(
        synthesize_files, prepare=True, output="out/ct/", mu_map="out/mu.nii.gz", search=5
    ),
    "atlas build": build_atlas,
    "atlas evaluate": evaluate_atlas,
    "score synth": score_synth,
    "attenuation": attenuation,
    "read .nii": partial(read_file, suffix=".nii"),
    "read .nii.gz": partial(read_file, suffix=".nii.gz"),
    "read .nrrd, gzip": partial(read_file, suffix=".nrrd"),
    "read DICOM": partial(read_series, encoding="--raw"),
    "read DICOM, RLE": partial(read_series, encoding="--rle"),
    "read DICOM, lossless JPEG": partial(read_series, encoding="--jpeg"),
    "read DICOM, JPEG-LS": partial(read_series, encoding="--jpegls"),
    "read DICOM, JPEG 2000": partial(read_series, encoding="--j2k"),
    "write .nii.gz": write_file,
}
