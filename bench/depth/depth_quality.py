"""Measures the depth filters on the real data: gains in PSNR, enlargement, and sensor depth.

Needs ffmpeg with libx264. The shipped weights were fitted to these Middlebury scenes; for figures
on scenes that were held out, see training/depth/fit.py.
"""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

from smalti import DepthFilter, filter_depth

Array = NDArray[Any]

ROOT = Path(__file__).resolve().parents[2]
DATA = Path(os.environ.get("SMALTI_DATA", ROOT.parent / "shared" / "data")) / "depth"
POZNAN = DATA / "mpeg3dv" / "poznan_street"
QPS = (30, 40, 50)
SETTINGS: dict[str, dict[str, Any]] = {
    "default": {},
    "quality high": {"quality": "high"},
    "QP estimated": {"qp": None},
    "paper": {"preset": "paper"},
}


def read(path: Path) -> Array:
    image = Image.open(path)
    if image.mode.startswith("I"):
        return np.asarray(image).astype(np.uint16)
    return np.asarray(image.convert("RGB" if path.name.startswith("color") else "L"))


@dataclass
class Scene:
    colour: Array
    truth: Array
    valid: Array
    coded: dict[int, Array]

    def error(self, depth: Array) -> float:
        return float(np.mean((depth.astype(np.float32) - self.truth)[self.valid] ** 2))

    def gain(self, before: Array, after: Array) -> float:
        return float(10 * np.log10(self.error(before) / self.error(after)))

    def filtered_gain(self, qp: int, options: dict[str, Any]) -> float:
        if qp not in self.coded:
            self.coded[qp] = code(self.truth, qp)
        known: dict[str, Any] = {"qp": qp, **options}
        return self.gain(self.coded[qp], filter_depth(self.coded[qp], self.colour, **known))

    def enlarged_gain(self, factor: int, first: int) -> float:
        height, width = self.truth.shape
        rows, columns = (
            np.minimum(np.arange(0, n, factor) + first, n - 1) for n in (height, width)
        )
        small = self.truth[np.ix_(rows, columns)]
        places = (np.indices(self.truth.shape) - first) / factor
        bilinear = ndimage.map_coordinates(small, places, np.float32, order=1, mode="nearest")
        return self.gain(np.rint(bilinear), filter_depth(small, self.colour))


def load(folder: Path) -> Scene:
    coded = {qp: read(folder / f"depth_qp{qp}.png") for qp in QPS}
    valid = read(folder / "valid.png") == 255
    return Scene(read(folder / "color.png"), read(folder / "depth.png"), valid, coded)


def nearest_reading(depth: Array) -> Array:
    places = ndimage.distance_transform_edt(depth == 0, return_distances=False, return_indices=True)
    return np.asarray(depth[tuple(places)])


def rendered_room() -> Scene:
    """As 8-bit disparity. Nothing was fitted to it."""
    folder = DATA / "video16" / "livingroom_synthetic"
    depth = read(folder / "depth_000.png")
    disparity = 1 / nearest_reading(depth)
    levels = np.rint(255 * (disparity - disparity.min()) / np.ptp(disparity)).astype(np.uint8)
    return Scene(read(folder / "color_000.png"), levels, depth > 0, {})


def code(depth: Array, qp: int) -> Array:
    """One x264 intra frame, of even size."""
    even = np.pad(depth, [(0, n % 2) for n in depth.shape], "edge")
    ffmpeg, raw = ["ffmpeg", "-v", "error"], ["-f", "rawvideo", "-pix_fmt", "gray"]
    x264 = ["-pix_fmt", "yuvj420p", "-c:v", "libx264", "-x264-params", f"qp={qp}:ipratio=1"]
    data = even.tobytes()
    for command in (
        [*ffmpeg, *raw, "-s", f"{even.shape[1]}x{len(even)}", "-i", "-", *x264, "-f", "h264", "-"],
        [*ffmpeg, "-f", "h264", "-i", "-", *raw, "-"],
    ):
        data = subprocess.run(command, input=data, stdout=subprocess.PIPE, check=True).stdout
    return np.frombuffer(data, np.uint8).reshape(even.shape)[: len(depth), : depth.shape[1]]


def report(name: str, gains: list[list[float]]) -> None:
    least = f"  least {np.min(gains, 0).round(2)}" if len(gains) > 1 else ""
    print(f"  {name:22}{np.mean(gains, 0).round(2)}{least}", flush=True)


def coded_depth() -> None:
    scenes = [load(folder) for folder in sorted(DATA.glob("middlebury*/*"))]
    street = load(POZNAN)
    for title, group, qps in (
        ("Middlebury", scenes, QPS),
        ("Poznan Street", [street], (10, 15, 20, 25, 30, 35, 40, 45, 50, 51)),
    ):
        print(f"{title}: gain in dB at QP {qps}")
        for name, options in SETTINGS.items():
            report(name, [[scene.filtered_gain(qp, options) for qp in qps] for scene in group])
    room = rendered_room()
    print(f"A rendered room: gain in dB at QP {QPS}")
    for name, options in SETTINGS.items():
        report(name, [[room.filtered_gain(qp, options) for qp in QPS]])
    clean = [*scenes, street, room]
    changed = sum(scene.error(filter_depth(scene.truth, scene.colour)) > 0 for scene in clean)
    print(f"Clean maps changed with no QP given: {changed} of {len(clean)}")
    factors = (2, 4, 8, 16)
    print(f"Enlarging: gain in dB over bilinear at factors {factors}")
    report("blocks' middle pixels", [[s.enlarged_gain(f, f // 2) for f in factors] for s in scenes])
    report("blocks' first pixels", [[s.enlarged_gain(f, 0) for f in factors] for s in scenes])
    report("Poznan Street", [[street.enlarged_gain(f, f // 2) for f in factors]])


def flying(depth: Array) -> int:
    """Pixels more than 5% from both their neighbours in a row, and between them."""
    left, centre, right = (
        depth[:, i : depth.shape[1] - 2 + i].astype(np.float32) for i in range(3)
    )
    gap = np.minimum(centre - np.minimum(left, right), np.maximum(left, right) - centre)
    return int(np.sum((gap > 0.05 * centre) & (np.minimum(left, right) > 0)))


def roughness(depth: Array) -> float:
    """The mean distance of a pixel from the line between those 3 to each side, within surfaces."""
    left, centre, right = (
        depth[:, i : depth.shape[1] - 6 + i].astype(np.float32) for i in (0, 3, 6)
    )
    bend = abs((left + right) / 2 - centre)
    return float(bend[bend < 0.02 * centre].mean())


def sensor_depth() -> None:
    print("Sensors, before and after, in the file's unit")
    for folder in sorted((DATA / "sensor16").iterdir()):
        depth, guide = read(folder / "depth.png"), read(folder / "color.png")
        clean = DepthFilter()
        result = clean(depth, guide)
        assert clean.summary is not None
        filled = filter_depth(depth, guide, fill=True)
        print(
            f"  {folder.name:22}noise {clean.summary.noise:.1f},",
            f"roughness {roughness(depth):.1f} to {roughness(result):.1f},",
            f"flying {flying(depth)} to {flying(result)},",
            f"holes {np.sum(depth == 0)} to {np.sum(result == 0)} ({np.sum(filled == 0)} filled)",
        )
    print("Middlebury at 0.8 to 4 m: gain in dB with noise of 1.5, 3 and 6 mm times z^2")
    rng = np.random.default_rng(0)
    gains = []
    for folder in sorted(DATA.glob("middlebury*/*")):
        scene = load(folder)
        scene.truth = 1 / (0.25 + scene.truth.astype(np.float32) / 255)
        unit = scene.truth**2 * rng.standard_normal(scene.truth.shape, np.float32) / 1000
        inputs = [(scene.truth + size * unit) * scene.valid for size in (1.5, 3, 6)]
        gains.append([scene.gain(noisy, filter_depth(noisy, scene.colour)) for noisy in inputs])
    report("default", gains)

    print("Art, still, with noise of 3 mm times z^2 in blobs: mean change a frame in mm")
    scene = load(DATA / "middlebury2005" / "art")
    truth = 1 / (0.25 + scene.truth.astype(np.float32) / 255)
    blobs = ndimage.gaussian_filter(rng.standard_normal((12, *truth.shape), np.float32), (0, 1, 1))
    depths = truth + 0.003 * truth**2 * blobs / blobs.std()
    for name, clean in (
        ("input", DepthFilter(strength=0)),
        ("default", DepthFilter()),
        ("temporal", DepthFilter(temporal=True)),
    ):
        frames = [clean(depth, scene.colour) for depth in depths]
        report(name, [[1000 * float(abs(frames[-1] - frames[-2]).mean())]])


def removals(depth: Array) -> dict[str, Array]:
    """Kinds of hole. The shadows are those of a projector to one side of the camera."""
    y, x = np.indices(depth.shape)
    rng = np.random.default_rng(0)
    seen_at = np.where(depth > 0, x - 20 * np.median(depth) / np.maximum(depth, 1), np.inf)
    return {
        "border bands": (x < 64) | (y >= len(depth) - 30),
        "discs": ndimage.distance_transform_edt(rng.random(depth.shape) > 3e-4) <= 15,
        "scan lines": (y % 8 > 0) | (x % 2 > 0),
        "2% kept": rng.random(depth.shape) > 0.02,
        "shadows": seen_at > np.minimum.accumulate(seen_at[:, ::-1], axis=1)[:, ::-1] + 1,
    }


def filling() -> None:
    print("Readings removed: mean error in % of the depth, filled and by the nearest reading")
    for folder in sorted((DATA / "sensor16").iterdir()):
        depth, guide = read(folder / "depth.png"), read(folder / "color.png")
        print(folder.name)
        for name, removed in removals(depth).items():
            holed, scored = depth * ~removed, removed & (depth > 0)
            results = filter_depth(holed, guide, fill=True), nearest_reading(holed)
            errors = (abs(z[scored] / depth[scored] - 1) for z in results)
            report(name, [[100 * float(error.mean()) for error in errors]])


if __name__ == "__main__":
    coded_depth()
    sensor_depth()
    filling()
