"""Measures the depth filters on the real data: gains in PSNR, enlargement, and sensor depth.

Needs ffmpeg with libx264. The shipped weights were fitted to these Middlebury scenes; for figures
on scenes that were held out, see training/depth/fit.py.
"""

import subprocess
from pathlib import Path

import numpy as np
from depth_bridge import DATA, POZNAN, Array, read, run
from scipy import ndimage

QPS = (30, 40, 50)
SETTINGS = {
    "default": "qp {}",
    "quality high": "qp {} quality high",
    "QP estimated": "",
    "paper": "qp {} preset paper",
}


class Scene:
    def __init__(self, folder: Path) -> None:
        self.colour, self.truth = read(folder / "color.png"), read(folder / "depth.png")
        self.valid = read(folder / "valid.png") == 255
        self.coded = {qp: read(folder / f"depth_qp{qp}.png") for qp in QPS}

    def error(self, depth: Array) -> float:
        return float(np.mean((depth.astype(np.float32) - self.truth)[self.valid] ** 2))

    def gain(self, before: Array, after: Array) -> float:
        return float(10 * np.log10(self.error(before) / self.error(after)))

    def filtered_gain(self, qp: int, options: str) -> float:
        if qp not in self.coded:
            self.coded[qp] = code(self.truth, qp)
        return self.gain(self.coded[qp], run(self.coded[qp], self.colour, options.format(qp))[0])

    def enlarged_gain(self, factor: int, first: int) -> float:
        height, width = self.truth.shape
        rows, columns = (
            np.minimum(np.arange(0, n, factor) + first, n - 1) for n in (height, width)
        )
        small = self.truth[np.ix_(rows, columns)]
        places = (np.indices(self.truth.shape) - first) / factor
        bilinear = ndimage.map_coordinates(small, places, np.float32, order=1, mode="nearest")
        return self.gain(np.rint(bilinear), run(small, self.colour)[0])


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
    scenes = [Scene(folder) for folder in sorted(DATA.glob("middlebury*/*"))]
    street = Scene(POZNAN)
    for title, group, qps in (
        ("Middlebury", scenes, QPS),
        ("Poznan Street", [street], (10, 15, 20, 25, 30, 35, 40, 45, 50, 51)),
    ):
        print(f"{title}: gain in dB at QP {qps}")
        for name, options in SETTINGS.items():
            report(name, [[scene.filtered_gain(qp, options) for qp in qps] for scene in group])
    changed = sum(scene.error(run(scene.truth, scene.colour)[0]) > 0 for scene in [*scenes, street])
    print(f"Clean maps changed with no QP given: {changed} of {len(scenes) + 1}")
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
        result, noise = run(depth, guide)
        filled = run(depth, guide, "fill true")[0]
        print(
            f"  {folder.name:22}noise {noise:.1f}, roughness {roughness(depth):.1f} to {roughness(result):.1f},"
            f" flying {flying(depth)} to {flying(result)}, holes {np.sum(depth == 0)} to {np.sum(result == 0)}"
            f" ({np.sum(filled == 0)} with fill)"
        )
    print("Middlebury at 0.8 to 4 m with noise of 1.5 mm z^2: gain in dB, one frame and the eighth")
    rng = np.random.default_rng(0)
    gains = []
    for folder in sorted(DATA.glob("middlebury2005/*")):
        scene = Scene(folder)
        truth = 1 / (0.25 + scene.truth.astype(np.float32) / 255)
        noisy = (truth + 0.0015 * truth**2 * rng.normal(size=(8, *truth.shape))).astype(np.float32)
        guides = np.array([scene.colour] * 8)
        results = [run(noisy, guides, options)[0][-1] for options in ("", "temporal true")]
        gains.append(
            [
                10 * np.log10(np.mean((noisy[-1] - truth) ** 2) / np.mean((r - truth) ** 2))
                for r in results
            ]
        )
    report("art, books and dolls", gains)


if __name__ == "__main__":
    coded_depth()
    sensor_depth()
