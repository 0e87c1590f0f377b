"""Saliency, superpixels, the bilateral and depth filters, and their scores."""

import json
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import opencv_peers
import samples
from cases import Array, Case, Feature, Size, dimensions, on_arrays, on_files, words
from fast_slic.avx2 import SlicAvx2
from saliency_scores import their_scores

import smalti

PHOTO, FRAME = (641, 479), (1919, 1081)
IPP = {"OpenCV, IPP": True, "OpenCV": False}


def opencv(name: str, radius: int, *pictures: Array) -> dict[str, Callable[[], object]]:
    return {
        peer: partial(opencv_peers.call, name, ipp, radius, *pictures) for peer, ipp in IPP.items()
    }


def opencv_programs(name: str, radius: int, output: str, *inputs: str) -> dict[str, list[str]]:
    program = [sys.executable, opencv_peers.__file__, name]
    return {peer: [*program, str(ipp), str(radius), output, *inputs] for peer, ipp in IPP.items()}


def saliency(size: Size, **options: Any) -> Case:
    photo = samples.scaled("photo", *samples.sides(size, PHOTO))
    path = samples.saved("photo.jpg", photo)
    return Case(
        dimensions(photo),
        photo.size,
        on_arrays("saliency", [photo], options),
        partial(smalti.saliency, photo, **options),
        ["saliency", path, "-o", "out/map.png", *words(options)],
        opencv("saliency", 0, photo),
        opencv_programs("saliency", 0, "out/map.png", path),
    )


def superpixels(size: Size, count: int) -> Case:
    photo = samples.scaled("photo", *samples.sides(size, PHOTO))
    return Case(
        dimensions(photo),
        photo.size,
        on_arrays("superpixels", [photo], {"count": count}),
        partial(smalti.superpixels, photo, count),
        peers={"fast-slic": lambda: SlicAvx2(count, compactness=10).iterate(photo, 10)},
    )


def filtering(function: str, pictures: list[Array], peer: str | None, **options: Any) -> Case:
    """The second picture, if any, is the guide."""
    suffix = ".tif" if pictures[0].dtype == np.float32 else ".png"
    output, paths = f"out/result{suffix}", [samples.saved(f"picture{suffix}", pictures[0])]
    guide = {"guide": pictures[1]} if len(pictures) > 1 else {}
    paths += [samples.saved("guide.png", picture) for picture in guide.values()]
    guides = [f"--guide={path}" for path in paths[1:]]
    case = Case(
        dimensions(pictures[-1]),
        pictures[-1].size,
        on_arrays(function, pictures, options),
        partial(getattr(smalti, function), pictures[0], **guide, **options),
        [function.removeprefix("filter_"), paths[0], *guides, "-o", output, *words(options)],
    )
    if peer:
        radius = options.get("radius", 4)
        case.peers = opencv(peer, radius, *pictures)
        case.programs = opencv_programs(peer, radius, output, *paths)
    return case


def bilateral(size: Size, form: str, peer: str | None = "bilateral", **options: object) -> Case:
    rgb = samples.mirrored("scene", *samples.sides(size, FRAME))
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    picture = rgb if "RGB" in form else grey
    if "float" in form:
        picture = picture.astype(np.float32)
    elif "16" in form:
        picture = picture * np.uint16(257)
    pictures = [picture, rgb] if "guided" in form else [picture]
    sigma = 25 * 257 if "16" in form else 25
    return filtering("bilateral", pictures, peer, sigma_range=sigma, **options)


def depth(size: Size, form: str = "coded", **options: object) -> Case:
    sides = samples.sides(size, FRAME)
    sensor = form == "sensor"
    guide = samples.mirrored("sensor's scene" if sensor else "scene", *sides)
    plane = samples.mirrored("sensor depth" if sensor else "coded depth", *sides)
    if form == "small":
        plane = plane[::4, ::4].copy()
    elif form == "random":
        plane = np.random.default_rng(0).integers(0, 256, plane.shape, np.uint8)
    return filtering("filter_depth", [plane, guide], "joint_bilateral", **options)


def on_video(size: Size, command: str, function: str, peer: str) -> Case:
    colour, width, height, frames = samples.video("scene", size, 28)
    inputs, options = [colour], {"output": "out/result.mkv"}
    if command == "depth":
        inputs.insert(0, samples.video("coded depth", size, 40)[0])
        options["guide"] = colour
    amount = width * height * frames
    case = on_files(f"{width}x{height}x{frames}", amount, function, command, inputs[:1], options)
    case.programs = opencv_programs(peer, 4, options["output"], *inputs)
    return case


def score_saliency(size: Size) -> Case:
    sides = samples.sides(size, PHOTO)
    salient = smalti.saliency(samples.scaled("photo", *sides))
    samples.saved("maps/a.png", np.rint(255 * salient).astype(np.uint8))
    samples.saved("masks/a.png", np.uint8(255) * (samples.scaled("object", *sides) > 127))
    folders = ["maps", "masks"]
    case = on_files(
        dimensions(salient), salient.size, "score_saliency_files", "score saliency", folders, {}
    )
    case.peers = {"PySODMetrics": partial(their_scores, *map(Path, folders))}
    return case


def score_depth(size: Size) -> Case:
    coded = samples.mirrored("coded depth", *samples.sides(size, FRAME))
    paths = [samples.saved("a.png", coded), samples.saved("b.png", cv2.medianBlur(coded, 5))]
    return on_files(dimensions(coded), coded.size, "score_depth_files", "score depth", paths, {})


def batch(size: Size) -> Case:
    """A sweep of small jobs, so that the batch's own work shows."""
    jobs = {"tiny": 1, "usual": 11, "large": 110}[size]
    job = {
        "command": "bilateral",
        "input": samples.saved("small.png", samples.mirrored("scene", 63, 47)),
        "sigma_range": list(range(1, jobs + 1)),
        "output": "out/{sigma_range}.png",
    }
    lines = [f"{key} = {json.dumps(value)}" for key, value in job.items()]
    Path("jobs.toml").write_text("\n".join(['results = "out/jobs.csv"', "[[job]]", *lines]))
    return Case(f"{jobs} jobs", jobs, command=["batch", "jobs.toml"])


FEATURES: dict[str, Feature] = {
    "saliency": saliency,
    "saliency, paper": partial(saliency, preset="paper"),
    "saliency, nltv, 600 superpixels": partial(saliency, model="nltv", superpixels=600),
    "saliency, video": partial(
        on_video, command="saliency", function="saliency_files", peer="saliency"
    ),
    "superpixels, 300": partial(superpixels, count=300),
    "superpixels, 1500": partial(superpixels, count=1500),
    "bilateral, grey": partial(bilateral, form="grey"),
    "bilateral, grey, radius 1": partial(bilateral, form="grey", radius=1),
    "bilateral, grey, radius 15": partial(bilateral, form="grey", radius=15),
    "bilateral, RGB": partial(bilateral, form="RGB"),
    "bilateral, RGB, disc of radius 7": partial(bilateral, form="RGB", radius=7, window="disc"),
    "bilateral, RGB, Lab weights": partial(bilateral, form="RGB", peer=None, weights="lab"),
    "bilateral, 16-bit grey": partial(bilateral, form="grey 16"),
    "bilateral, float grey": partial(bilateral, form="grey float"),
    "bilateral, float grey, disc": partial(bilateral, form="grey float", window="disc"),
    "bilateral, float RGB": partial(bilateral, form="RGB float"),
    "bilateral, guided": partial(bilateral, form="grey guided", peer="joint_bilateral"),
    "bilateral, histogram, radius 15": partial(
        bilateral, form="grey", method="histogram", radius=15
    ),
    "bilateral, video": partial(
        on_video, command="bilateral", function="bilateral_files", peer="bilateral"
    ),
    "depth": depth,
    "depth, quality high": partial(depth, qp=40, quality="high"),
    "depth, paper": partial(depth, qp=40, preset="paper"),
    "depth, paper, random depth": partial(depth, form="random", qp=40, preset="paper"),
    "depth, enlarged 4 times": partial(depth, form="small"),
    "depth, sensor": partial(depth, form="sensor"),
    "depth, sensor, fill": partial(depth, form="sensor", fill=True),
    "depth, video": partial(
        on_video, command="depth", function="filter_depth_files", peer="joint_bilateral"
    ),
    "score saliency": score_saliency,
    "score depth": score_depth,
    "batch": batch,
}
