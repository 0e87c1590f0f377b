"""Fits the depth filters' weights to the Middlebury scenes, and writes weights.cc.

    ninja -C build smalti_depth_training
    python training/depth/fit.py DATA/depth [--cross-validate] [--effort SHARE]

It needs ffmpeg with libx264 and libx265. With --cross-validate it writes nothing: it fits to every
other scene, measures the rest, and then exchanges the two halves.
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import damage
import network
import numpy as np
from native import ROOT, Array, evidence, guess, setting
from network import Example
from scenes import Scene, code, load, read, vary

SIZE = 192
QPS = (30, 40, 50)
FACTORS = (2, 4, 8, 16)
# Variations of each scene, by quantiser.
CODINGS = {
    "x264": {
        12: 2,
        16: 3,
        20: 4,
        24: 6,
        27: 9,
        30: 14,
        33: 10,
        36: 10,
        39: 12,
        41: 12,
        44: 10,
        47: 12,
        50: 18,
        51: 4,
    },
    "x265": {25: 3, 35: 3, 42: 3, 49: 3},
    "x264 ultrafast": {32: 1, 45: 1},
}

NEAR = np.array([(1, 0), (0, 1), (1, 1), (1, -1), (3, 0), (0, 3)])
WIDE = np.array([(1, 0), (0, 1), (2, 2), (2, -2), (4, 0), (0, 4)])
TIGHT = np.array([(1, 0), (0, 1), (1, 1), (1, -1), (2, 0), (0, 2)])
SKEW = np.array([(1, 1), (1, -1), (2, 1), (1, -2), (1, 3), (3, -1)])
# The taps of each pass, the steps and the rate.
NETWORKS = {
    "Fast": ([3 * WIDE, NEAR, 2 * SKEW, TIGHT], 24000, 0.006),
    "High": ([NEAR, 3 * WIDE, 3 * SKEW, NEAR, 2 * WIDE, SKEW, WIDE, TIGHT], 20000, 0.004),
    "Enlarging": ([WIDE, 2 * WIDE, SKEW, TIGHT], 10000, 0.006),
}


def coded(scene: Scene, depth: Array, qp: int) -> Example:
    return Example(scene, depth, depth, *setting(qp=qp))


def shrunk(scene: Scene, factor: int, averaged: bool = False) -> Example:
    if averaged:
        blocks = len(scene.truth) // factor
        small = np.rint(scene.truth.reshape(blocks, factor, blocks, factor).mean((1, 3)))
    else:
        small = scene.truth[factor // 2 :: factor, factor // 2 :: factor]
    halves = factor - 1 if averaged else factor // 2 * 2
    return Example(scene, *guess(small, scene.colour, factor, halves), *setting(factor=factor))


def coded_examples(scenes: list[Scene]) -> list[Example]:
    rng = np.random.default_rng(1)
    examples = []
    for codec, counts in CODINGS.items():
        for qp, count in counts.items():
            varied = [vary(scene, SIZE, rng, 0.12) for scene in scenes * count]
            maps = code([scene.truth for scene in varied], qp, codec)
            examples += [coded(*pair, qp) for pair in zip(varied, maps, strict=True)]
    # A predicted frame may be far better than its quantiser says.
    for qp in (4, 16, 24, 32):
        varied = [vary(scene, SIZE, rng, 0.12) for scene in scenes * 2]
        maps = code([scene.truth for scene in varied], qp, "x264")
        told = rng.integers(qp + 6, 52, len(maps)).tolist()
        examples += [coded(*triple) for triple in zip(varied, maps, told, strict=True)]
    return examples


def shrunk_examples(scenes: list[Scene]) -> list[Example]:
    rng = np.random.default_rng(2)
    return [
        shrunk(vary(scene, SIZE, rng, 0.12), factor, rng.random() < 0.2)
        for factor in (2, 3, 4, 4, 4, 6, 8, 8, 8, 12, 16)
        for scene in scenes * 7
    ]


def gain(example: Example, result: Array) -> float:
    before, after = (
        np.mean((np.rint(a.astype(np.float32)) - example.scene.truth)[example.scene.valid] ** 2)
        for a in (example.input, result)
    )
    return float(10 * np.log10(before / after))


def cross_validate(
    name: str, examples: list[Example], tests: Callable[[int], list[Example]], count: int
) -> None:
    taps, steps, rate = NETWORKS[name]
    gains = []
    for half in (0, 1):
        others = [example for example in examples if example.scene.number % 2 != half]
        fitted = network.fit(np.array(taps), others, steps, rate)
        gains += [
            [gain(test, fitted.apply(test)) for test in tests(i)] for i in range(half, count, 2)
        ]
    print(
        f"{name}: mean gain {np.mean(gains, 0).round(2)}, least {np.min(gains, 0).round(2)} dB",
        flush=True,
    )


def cross_validate_damage(rows: Array, folders: list[Path]) -> None:
    names = ["depth.png", *(f"depth_qp{qp}.png" for qp in QPS)]
    found = []
    for half in (0, 1):
        layers = damage.fit(rows[rows[:, 0] % 2 != half])
        for folder in folders[half::2]:
            tests = np.array([[0, 0, *evidence(read(folder / name))] for name in names])
            found.append(damage.predict(layers, tests)[1])
    qps, odds = np.moveaxis(np.array(found), 2, 0)
    print(f"Damage, clean and at QP {QPS}: estimate {(30 + 10 * qps.mean(0)).round(1)}")
    print(f"  deviation {(10 * qps.std(0)).round(1)}")
    print(f"  log odds of coding from {odds.min(0).round(1)} to {odds.max(0).round(1)}")


def floats(name: str, values: Array) -> str:
    numbers = [f"{value:.4f}F," for value in values]
    lines = ("    " + " ".join(numbers[i : i + 9]) for i in range(0, len(numbers), 9))
    return "\n".join([f"constexpr float {name}[] = {{", *lines, "};\n"])


def write(networks: dict[str, network.Network], layers: list[Array]) -> None:
    tables, names = [], []
    for name, fitted in networks.items():
        taps = "".join(
            f"    {{{{{str(row).replace('[', '{').replace(']', '}')[1:-1]}}}}},\n"
            for row in fitted.taps.tolist()
        )
        base, slope = fitted.flat()
        tables += [
            f"constexpr Taps k{name}Taps[] = {{\n{taps}}};\n",
            floats(f"k{name}Base", base),
            floats(f"k{name}Slope", slope),
        ]
        names.append(
            f"constinit const Network k{name}Network{{k{name}Taps, k{name}Base, k{name}Slope}};"
        )
    tables.append(floats("kDamage", np.append(*layers)))
    lines = [
        "// Written by training/depth/fit.py, from the Middlebury stereo scenes of Scharstein,",
        "// Szeliski, Pal, Hirschmueller and others.",
        '#include "methods/depth/weights.h"\n',
        "namespace smalti::depth {\nnamespace {\n\n// clang-format off",
        *tables,
        "// clang-format on\n\n}  // namespace\n",
        *names,
        "constinit const std::span<const float> kDamageWeights = kDamage;\n",
        "}  // namespace smalti::depth\n",
    ]
    (ROOT / "src/methods/depth/weights.cc").write_text("\n".join(lines))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, help="the folder that holds middlebury*/")
    parser.add_argument("--cross-validate", action="store_true")
    parser.add_argument("--effort", type=float, default=1, help="multiplies the networks' steps")
    arguments = parser.parse_args()
    for name, (taps, steps, rate) in NETWORKS.items():
        NETWORKS[name] = taps, round(steps * arguments.effort), rate
    folders = sorted(arguments.data.glob("middlebury*/*"))
    if len(folders) < 2:
        parser.error(f"{arguments.data} has too few Middlebury scenes")
    scenes = [load(folder, number) for number, folder in enumerate(folders)]
    examples = dict.fromkeys(("Fast", "High"), coded_examples(scenes))
    examples["Enlarging"] = shrunk_examples(scenes)
    rows = damage.examples(scenes, np.random.default_rng(3))

    def coded_tests(i: int) -> list[Example]:
        return [coded(scenes[i], read(folders[i] / f"depth_qp{qp}.png"), qp) for qp in QPS]

    def shrunk_tests(i: int) -> list[Example]:
        return [shrunk(scenes[i], factor) for factor in FACTORS]

    if arguments.cross_validate:
        print(f"At QP {QPS}, and over bilinear at factors {FACTORS}:")
        for name in NETWORKS:
            tests = shrunk_tests if name == "Enlarging" else coded_tests
            cross_validate(name, examples[name], tests, len(scenes))
        cross_validate_damage(rows, folders)
    else:
        fitted = {
            name: network.fit(np.array(taps), examples[name], steps, rate)
            for name, (taps, steps, rate) in NETWORKS.items()
        }
        write(fitted, damage.fit(rows))


if __name__ == "__main__":
    main()
