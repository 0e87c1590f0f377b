"""Fits the weights of src/methods/depth/network.h."""

from dataclasses import dataclass

import numpy as np
from native import CANDIDATES, HIDDEN, INPUTS, MIXES, PAIRS, STATE, Array, call, pack_guide
from numpy.lib.stride_tricks import sliding_window_view
from scenes import Scene

PATCH = (48, 64)  # As in gradient.cc.
CELL = 8  # Patches start at multiples of this.
BATCH = 8
LARGEST = 3.8  # A base plus a slope must stay under 8, for the library's 16 bits.


@dataclass
class Example:
    scene: Scene
    first: Array
    input: Array
    unit: np.float32
    condition: float


class Soap:
    """Adam in the eigenvectors of a matrix's gradients (Vyas et al., 2024), for a stack of them."""

    def __init__(self, values: Array) -> None:
        self.values = values
        self.steps = 0
        self.mean, self.square = np.zeros((2, *values.shape))
        self.products = [np.zeros((len(values), n, n)) for n in values.shape[1:]]

    def step(self, gradient: Array, rate: float) -> None:
        turned = gradient.swapaxes(1, 2)
        self.products[0] = 0.98 * self.products[0] + gradient @ turned
        self.products[1] = 0.98 * self.products[1] + turned @ gradient
        if self.steps % 10 == 0:
            self.left, self.right = (np.linalg.eigh(product)[1] for product in self.products)
        self.steps += 1
        left_back = self.left.swapaxes(1, 2)
        self.mean = 0.9 * self.mean + 0.1 * gradient
        self.square = 0.98 * self.square + 0.02 * (left_back @ gradient @ self.right) ** 2
        size = np.sqrt(self.square / (1 - 0.98**self.steps)) + 1e-8
        move = left_back @ self.mean @ self.right / size
        self.values -= rate * self.left @ move @ self.right.swapaxes(1, 2)


def schedule(step: int, steps: int) -> float:
    return min(1, (step + 1) / 40, (1 - step / steps) / 0.7 + 0.01)


class Network:
    """Each matrix is its base and its slope, side by side."""

    def __init__(self, taps: Array, rng: np.random.Generator) -> None:
        self.taps = np.ascontiguousarray(taps, np.int32)
        passes = len(taps)
        start = np.zeros((1, STATE, 1))
        start[0, 1] = -1
        hidden = rng.normal(0, 0.25, (passes, HIDDEN, INPUTS + 1))
        hidden[..., -1] = 0.3
        outputs = rng.normal(0, 0.03, (passes, CANDIDATES + STATE, HIDDEN + 1))
        outputs[:, 0, -1] = 1
        outputs[:, CANDIDATES + 1, -1] = -1
        bases = [
            start,
            np.full((passes, PAIRS, 1), -1.0),
            rng.normal(0.05, 0.05, (passes, PAIRS, 1)),
            np.eye(MIXES, CANDIDATES) + rng.normal(0, 0.3, (passes, MIXES, CANDIDATES)),
            hidden,
            outputs,
        ]
        self.matrices = [np.concatenate([base, 0 * base], 2) for base in bases]

    def flat(self) -> Array:
        """The base and the slope, each laid out as a Weights."""
        halves = zip(*(np.split(matrix, 2, 2) for matrix in self.matrices), strict=True)
        return np.array(
            [
                np.append(start, np.hstack([part.reshape(len(part), -1) for part in rest]))
                for start, *rest in halves
            ]
        )

    def shaped(self, flat: Array) -> list[Array]:
        """The inverse of flat()."""
        passes = flat[:, STATE:].reshape(2, len(self.taps), -1)
        ends = np.cumsum([matrix[0].size // 2 for matrix in self.matrices[1:-1]])
        parts = [flat[:, :STATE], *np.split(passes, ends, 2)]
        return [
            np.concatenate(part.reshape(2, *matrix.shape[:2], -1), 2)
            for part, matrix in zip(parts, self.matrices, strict=True)
        ]

    def apply(self, example: Example) -> Array:
        """Runs the library's kernel."""
        weights = (np.array([1, example.condition]) @ self.flat()).astype(np.float32)
        first, given = (np.ascontiguousarray(a, np.float32) for a in (example.first, example.input))
        out = np.zeros_like(first)
        unit = np.array([example.unit])
        colour = example.scene.colour
        call(
            "apply",
            self.taps,
            len(self.taps),
            weights,
            weights.size,
            unit,
            first,
            given,
            colour,
            *out.shape[::-1],
            out,
        )
        return np.rint(out)


def fit(taps: Array, examples: list[Example], steps: int, rate: float) -> Network:
    """Minimises each example's squared error relative to its input's, as a mean gain in dB does."""
    rng = np.random.default_rng(0)
    network = Network(taps, rng)
    guides = [pack_guide(example.scene.colour) for example in examples]
    worth, odds = [], []
    for example in examples:
        scene = example.scene
        errors = (example.input.astype(np.float32) - scene.truth) ** 2 * scene.valid
        worth.append(
            (0.5 if scene.estimated else 1) / (0.7 * errors.mean() + 0.25 * example.unit**2)
        )
        cells = errors.reshape(len(errors) // CELL, CELL, -1, CELL).mean((1, 3))
        patches = sliding_window_view(cells, (PATCH[0] // CELL, PATCH[1] // CELL)).mean((2, 3))
        odds.append(np.sqrt(patches * worth[-1] + 0.05))
    # Patches with more error are drawn more often, and count for less.
    chances = np.array(odds, np.float64) / np.sum(odds, dtype=np.float64)
    draws = rng.choice(chances.size, (steps, BATCH), p=chances.ravel())

    optimisers = [Soap(matrix) for matrix in network.matrices]
    usual = np.inf
    for step, batch in enumerate(draws):
        picks = list(zip(*np.unravel_index(batch, chances.shape), strict=True))
        basis = np.array([[1, examples[i].condition] for i, _, _ in picks])
        weights = (basis @ network.flat()).astype(np.float32)
        gradients = np.zeros_like(weights)
        for (i, y, x), own, gradient in zip(picks, weights, gradients, strict=True):
            example = examples[i]
            part = np.s_[y * CELL : y * CELL + PATCH[0], x * CELL : x * CELL + PATCH[1]]
            first, given, truth = (
                a[part] / example.unit for a in (example.first, example.input, example.scene.truth)
            )
            share = worth[i] * example.unit**2 / (chances[i, y, x] * chances.size * truth.size)
            importance = example.scene.valid[part] * np.float32(share)
            call(
                "gradient",
                network.taps,
                len(taps),
                own,
                first,
                given,
                guides[i][part].copy(),
                truth,
                importance,
                gradient,
            )
        norms = np.linalg.norm(gradients, axis=1) + 1e-12
        clipped = np.minimum(norms, 3 * usual)
        usual = clipped.mean() if step == 0 else 0.98 * usual + 0.02 * clipped.mean()
        total = network.shaped(basis.T @ (gradients * (clipped / norms)[:, None]))
        for optimiser, gradient in zip(optimisers, total, strict=True):
            optimiser.step(gradient, rate * schedule(step, steps))
            optimiser.values.clip(-LARGEST, LARGEST, out=optimiser.values)
    return network
