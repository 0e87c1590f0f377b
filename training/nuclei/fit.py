"""Trains the birth map on TNBC and generated scenes, and writes its weights file."""

import argparse
import time
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from . import crops, scenes
from .network import Network
from .tiles import read_set

BATCH = 8
GENERATED_IN_BATCH = 3
RATE = 0.005
# Peaks are lower below this radius, in pixels. Small things that look like nuclei often are none.
SURE_RADIUS = 6


class Examples:
    """Batches that depend on their number alone, so that a resumed run repeats nothing."""

    def __init__(self, tnbc: Path, left_out: list[str], scene_count: int, rare: int = 0) -> None:
        tiles = [tile for tile in read_set(tnbc) if tile.name.split("_")[0] not in left_out]
        self.real = [crops.Source(tile, generated=False) for tile in tiles]
        shares = np.array([len(source.ids) + 30 for source in self.real])
        self.shares = shares / shares.sum()
        self.generated = [
            crops.Source(scenes.generate(np.random.default_rng([0, i]), tiles, i < rare), True)
            for i in range(scene_count)
        ]

    def batch(self, number: int) -> tuple[Tensor, Tensor]:
        rng = np.random.default_rng([1, number])
        real = rng.choice(len(self.real), BATCH - GENERATED_IN_BATCH, p=self.shares)
        generated = rng.choice(len(self.generated), GENERATED_IN_BATCH)
        sources = [self.real[i] for i in real] + [self.generated[i] for i in generated]
        pixels, targets = zip(*(crops.example(rng, source) for source in sources), strict=True)
        return torch.from_numpy(np.stack(pixels)), torch.from_numpy(np.stack(targets))


def loss_of(outputs: Tensor, targets: Tensor) -> Tensor:
    """Cross-entropy of the peaks, and absolute errors of the ellipses near them. The errors are
    weighted so that a large nucleus counts little more than a small one."""
    height, radius = targets[:, 0], targets[:, 3].exp()
    share = torch.clamp(6 / radius, max=2.5)
    logits, rest = torch.split(outputs, [1, 5], dim=1)
    sureness = torch.clamp(radius / SURE_RADIUS, max=1).sqrt()
    peaks = functional.binary_cross_entropy_with_logits(logits[:, 0], height * sureness)
    near = height * height * share**1.5 * (height > 0.2)
    factors = torch.stack([near / radius] * 2 + [near * 2] + [near * 1.4] * 2, dim=1)
    return peaks + 7 * ((rest - targets[:, 1:]).abs() * factors).mean()


def optimisers_of(network: Network) -> list[torch.optim.Optimizer]:
    """Orthogonalised updates for the hidden convolutions, which learn in far fewer steps."""
    hidden = [convolution.weight for convolution in network.convolutions[1:]]
    rest = [p for p in network.parameters() if all(p is not weight for weight in hidden)]
    # Muon takes matrices. These share the weights' memory, which is ordered channels last.
    matrices = [weight.detach().permute(0, 2, 3, 1).flatten(1) for weight in hidden]
    for weight, matrix in zip(hidden, matrices, strict=True):
        weight.grad = torch.zeros_like(weight)
        matrix.grad = weight.grad.permute(0, 2, 3, 1).flatten(1)
    return [
        torch.optim.Muon(matrices, RATE, weight_decay=0.05, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(rest, RATE, betas=(0.9, 0.99), weight_decay=0.01, fused=True),
    ]


def train(examples: Examples, steps: int, checkpoint: Path, start: Path | None) -> Network:
    torch.manual_seed(0)
    network = Network()
    rate = RATE
    if start:
        network.load_state_dict(torch.load(start)["network"])
        rate /= 5
    for convolution in network.convolutions:
        convolution.weight.data = convolution.weight.data.contiguous(
            memory_format=torch.channels_last
        )
    optimisers = optimisers_of(network)
    done = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        if saved["steps"] != steps:
            raise SystemExit(f"{checkpoint} is from a run of {saved['steps']} steps")
        done = saved["done"]
        network.load_state_dict(saved["network"])
        for optimiser, state in zip(optimisers, saved["optimisers"], strict=True):
            optimiser.load_state_dict(state)
    losses = []
    for step in range(done + 1, steps + 1):
        pixels, targets = examples.batch(step)
        with torch.autocast("cpu", torch.bfloat16):
            outputs = network(pixels)
        loss = loss_of(outputs, targets)
        torch.autograd.backward(loss)
        losses.append(loss.item())
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = rate * min(step / 50, 1, 2 * (1 - step / steps))
            optimiser.step()
        network.zero_grad(set_to_none=False)
        if step % 250 == 0 or step == steps:
            print(
                f"step {step}: loss {np.mean(losses):.4f}, {time.process_time():.0f} s", flush=True
            )
            losses.clear()
            saved = {"steps": steps, "done": step, "network": network.state_dict()}
            saved["optimisers"] = [optimiser.state_dict() for optimiser in optimisers]
            torch.save(saved, checkpoint.with_suffix(".part"))
            checkpoint.with_suffix(".part").replace(checkpoint)
    return network.eval()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tnbc", type=Path, help="a folder with images/, labels/ and mpp.csv")
    parser.add_argument("checkpoint", type=Path, help="written as it trains; resumed if it exists")
    parser.add_argument("--leave-out", nargs="*", default=[], metavar="PATIENT")
    parser.add_argument("--steps", type=int, default=60000)
    parser.add_argument("--scenes", type=int, default=640)
    parser.add_argument("--rare", type=int, default=0, help="how many scenes have rare nuclei")
    parser.add_argument("--start", type=Path, help="a checkpoint to refine, at a lower rate")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    examples = Examples(arguments.tnbc, arguments.leave_out, arguments.scenes, arguments.rare)
    train(examples, arguments.steps, arguments.checkpoint, arguments.start)


if __name__ == "__main__":
    main()
