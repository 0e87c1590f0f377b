"""Rounds a trained network to integers. Writes the weights file, and the sample of the float
network's output against which the C++ tests check it."""

import argparse
import struct
from pathlib import Path

import cv2
import numpy as np
import torch
from torch.nn import functional

from . import crops, scenes
from . import network as layout
from .fit import Examples
from .network import Network
from .tiles import Array

ROOT = Path(__file__).resolve().parents[2]
MAGIC = b"SMBM"
VERSION = 1
# Two products of a weight and a byte must add up within 16 bits, where AVX2 saturates.
MOST_WEIGHT = 64
HEAD_UNIT = 1 << 16
# birth_map.h's kMargin.
MARGIN = 48
SAMPLE_SEED = 3


def folded(network: Network, index: int) -> tuple[Array, Array]:
    """A layer's weights (out, row, column, in) and biases, with its normalisation in them."""
    norm = {name: value.double() for name, value in network.norms[index].state_dict().items()}
    gain = norm["weight"] / (norm["running_var"] + network.norms[index].eps).sqrt()
    weights = network.convolutions[index].weight.detach() * gain[:, None, None, None]
    return weights.permute(0, 2, 3, 1).numpy(), (norm["bias"] - norm["running_mean"] * gain).numpy()


def round_weights(weights: Array, patches: Array) -> Array:
    """Rounds the columns in turn, and moves each one's error to those not yet rounded, so that the
    outputs on `patches` change least. Neighbouring inputs are alike, so most of it cancels."""
    covariance = np.cov(patches, rowvar=False)
    covariance += np.eye(len(covariance)) * covariance.diagonal().mean() * 0.003
    factor = np.linalg.cholesky(np.linalg.inv(covariance)).T
    weights = weights.copy()
    for i, row in enumerate(factor):
        rounded = np.clip(np.rint(weights[:, i]), -MOST_WEIGHT, MOST_WEIGHT)
        weights[:, i + 1 :] -= np.outer(weights[:, i] - rounded, row[i + 1 :] / row[i])
        weights[:, i] = rounded
    return weights


def quantise(network: Network, pixels: torch.Tensor) -> bytes:
    """The weights file. `pixels` are typical inputs, from which the ranges are taken."""
    outputs = network.activations(pixels)
    parts = [MAGIC, struct.pack("<i", VERSION)]
    units = [np.ones(3)]  # What one step of each channel is worth, before each layer.
    maps = [pixels.permute(0, 3, 1, 2).float(), *outputs]
    for index, (side, stride, inputs, channels) in enumerate(layout.LAYERS):
        weights, biases = folded(network, index)
        unit, source = units[index], maps[index]
        if index == 0:
            weights = weights / layout.INPUT_UNIT
            biases = biases - weights.sum(axis=(1, 2, 3)) * layout.INPUT_ZERO
        elif index == layout.JOIN:
            unit = np.concatenate([units[layout.SKIP + 1], unit[: len(unit) // 4]])
            source = torch.cat([maps[layout.SKIP + 1], layout.unfold_cells(source)], dim=1)
        weights = (weights * unit).reshape(channels, -1)
        steps = np.abs(weights).max(axis=1) / MOST_WEIGHT
        values = outputs[index].transpose(0, 1).flatten(1).numpy()
        wanted = np.maximum(np.quantile(values, 0.9999, axis=1) / 255, steps)
        shifts = np.ceil(np.log2(wanted / steps)).astype(int)
        if index == layout.JOIN - 1:  # Four of these channels become one, and need one unit.
            shared = np.tile(np.maximum(wanted, steps * 2).reshape(4, -1).max(axis=0), 4)
            shifts = np.floor(np.log2(shared / steps)).astype(int)
            steps = shared / 2.0**shifts
        units.append(steps * 2.0**shifts)

        patches = torch.unflatten(
            functional.unfold(source, side, stride=2 * stride + 1), 1, (inputs, -1)
        )
        samples = (patches.permute(0, 3, 2, 1).numpy() / unit).reshape(-1, weights.shape[1])
        exact = weights / steps[:, None]
        rounded = round_weights(exact, samples)
        biases = biases / steps + (exact - rounded) @ samples.mean(axis=0) + (2**shifts) // 2
        parts += [
            struct.pack("<4i", side, stride, inputs, channels),
            rounded.reshape(channels, -1, 4).transpose(1, 0, 2).astype("i1").tobytes(),
            np.rint(biases).astype("<i4").tobytes(),
            shifts.astype("<i4").tobytes(),
        ]
    head = {name: value.double().numpy() for name, value in network.head.state_dict().items()}
    scales, starts = np.tile(layout.OUTPUT_SCALES, 4), np.tile(layout.OUTPUT_STARTS, 4)
    weights = np.rint(head["weight"][..., 0, 0] * scales[:, None] * units[-1] * HEAD_UNIT)
    if np.abs(weights).max() >= 1 << 15:
        raise ValueError("a weight of the last layer does not fit 16 bits")
    biases = np.rint((head["bias"] * scales + starts) * HEAD_UNIT)
    return b"".join([*parts, weights.astype("<i2").tobytes(), biases.astype("<i4").tobytes()])


def write_sample(network: Network, folder: Path) -> None:
    """A generated scene as raw RGB, and the float network's ellipses in it, on white."""
    scene = scenes.generate(np.random.default_rng([2, SAMPLE_SEED]), [])
    pixels = cv2.resize(scene.pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    pixels = pixels[: crops.SIZE, : crops.SIZE]
    window = np.pad(pixels, [(MARGIN, MARGIN), (MARGIN, MARGIN), (0, 0)], constant_values=255)
    maps = network(torch.from_numpy(window)[None])[0].numpy()
    rows, columns = np.nonzero((maps[0] == cv2.dilate(maps[0], np.ones((3, 3)))) & (maps[0] > -2))
    logit, dx, dy, size, along, across = maps[:, rows, columns]
    x, y = (columns + 0.5) * crops.CELL + dx, (rows + 0.5) * crops.CELL + dy
    stretch, angle = np.hypot(along, across), np.arctan2(across, along) / 2 % np.pi
    table = [x, y, np.exp(size + stretch), np.exp(size - stretch), angle, 1 / (1 + np.exp(-logit))]
    (folder / "sample.rgb").write_bytes(pixels.tobytes())
    np.savetxt(folder / "sample.txt", np.column_stack(table), "%.3f")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tnbc", type=Path, help="a folder with images/, labels/ and mpp.csv")
    parser.add_argument("checkpoint", type=Path, help="from fit.py")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    network = Network().eval()
    network.load_state_dict(torch.load(arguments.checkpoint)["network"])
    examples = Examples(arguments.tnbc, [], scene_count=24)
    pixels = torch.cat([examples.batch(number)[0] for number in range(32)])
    with torch.no_grad():
        weights = quantise(network, pixels)
        (ROOT / "src/methods/nuclei/birth_map/weights.bin").write_bytes(weights)
        write_sample(network, ROOT / "tests/birth_map")


if __name__ == "__main__":
    main()
