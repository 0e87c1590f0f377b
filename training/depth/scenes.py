"""Variations on the Middlebury scenes, and their coding."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from native import Array
from PIL import Image

X264 = ["-pix_fmt", "yuvj420p", "-c:v", "libx264", "-x264-params"]
INTRA = "qp={qp}:ipratio=1:keyint=1"
CODECS = {
    "x264": [*X264, INTRA, "-f", "h264"],
    "x264 ultrafast": [*X264, INTRA, "-preset", "ultrafast", "-f", "h264"],
    "x265": [
        "-c:v",
        "libx265",
        "-x265-params",
        INTRA + ":log-level=none:pools=none",
        "-preset",
        "fast",
        "-f",
        "hevc",
    ],
}


@dataclass
class Scene:
    number: int  # Of the real scene that it comes from.
    colour: Array
    truth: Array
    valid: Array
    estimated: bool = False


def read(path: Path, mode: str = "L") -> Array:
    return np.asarray(Image.open(path).convert(mode))


def load(folder: Path, number: int) -> Scene:
    valid = read(folder / "valid.png") == 255
    return Scene(number, read(folder / "color.png", "RGB"), read(folder / "depth.png"), valid)


def resize(image: Array, size: int, method: Image.Resampling) -> Array:
    return np.asarray(Image.fromarray(image).resize((size, size), method))


def as_if_estimated(depth: Array, rng: np.random.Generator) -> Array:
    """Stereo matching leaves ragged edges that miss the colour's, and few levels."""
    size = len(depth)
    knots = rng.integers(size // 24, size // 5)
    spread = rng.uniform(1, 4)
    block = rng.choice([1, 1, 2, 4])
    snapped = np.arange(size) // block * block
    places = []
    for straight in np.indices(depth.shape):
        shifts = rng.normal(0, spread, (knots, knots)).astype(np.float32)
        moved = np.rint(straight + resize(shifts, size, Image.Resampling.BILINEAR))
        places.append(moved.clip(0, size - 1).astype(int)[np.ix_(snapped, snapped)])
    step = rng.uniform(1, 4)
    return np.asarray(np.rint(depth[tuple(places)] / step) * step)


def vary(scene: Scene, size: int, rng: np.random.Generator, estimated: float) -> Scene:
    """A square from the scene, scaled, turned and recoloured. `estimated` is a probability."""
    zoom = 1 if rng.random() < 0.55 else 2 ** rng.uniform(-0.7, 0.7)
    side = min(round(size / zoom), *scene.truth.shape)
    y, x = (rng.integers(length - side + 1) for length in scene.truth.shape)
    part = np.s_[y : y + side, x : x + side]
    colour = resize(scene.colour[part], size, Image.Resampling.BICUBIC)
    valid = resize(scene.valid[part], size, Image.Resampling.NEAREST)
    nearest, linear = (
        resize(scene.truth[part].astype(np.float32), size, method)
        for method in (Image.Resampling.NEAREST, Image.Resampling.BILINEAR)
    )
    depth = np.where(abs(linear - nearest) < 1.5, linear, nearest)
    ragged = rng.random() < estimated
    if ragged:
        depth = as_if_estimated(depth, rng)

    depth -= depth.min()
    depth *= min(1 if rng.random() < 0.4 else 2 ** rng.uniform(-1, 1), 255 / max(depth.max(), 1))
    depth = np.rint(depth + rng.integers(int(255.01 - depth.max()) + 1)).astype(np.uint8)
    if rng.random() < 0.5:
        colour = colour[..., rng.permutation(3)]
    if rng.random() < 0.1:
        colour = colour.mean(2, keepdims=True).repeat(3, 2)
    if rng.random() < 0.03:  # A guide that says nothing, or the wrong thing.
        colour = colour * 0 + 128 if rng.random() < 0.5 else np.roll(colour, rng.integers(3, 20), 1)
    colour = (colour * 2 ** rng.uniform(-0.5, 0.3)).clip(0, 255).astype(np.uint8)
    turns, flip = int(rng.integers(4)), rng.choice([1, -1])
    colour, depth, valid = (np.rot90(a, turns)[::flip].copy() for a in (colour, depth, valid))
    return Scene(scene.number, colour, depth, valid, ragged)


def code(maps: list[Array], qp: int, codec: str) -> Array:
    """Square maps of one size, after coding each as an intra frame."""
    size = len(maps[0])
    ffmpeg = ["ffmpeg", "-v", "error", "-threads", "1"]
    raw = ["-f", "rawvideo", "-pix_fmt", "gray"]
    options = [word.format(qp=qp) for word in CODECS[codec]]
    data = np.array(maps).tobytes()
    for command in (
        [*ffmpeg, *raw, "-s", f"{size}x{size}", "-i", "-", "-threads", "1", *options, "-"],
        [*ffmpeg, *options[-2:], "-i", "-", *raw, "-"],
    ):
        data = subprocess.run(command, input=data, stdout=subprocess.PIPE, check=True).stdout
    return np.frombuffer(data, np.uint8).reshape(-1, size, size)
