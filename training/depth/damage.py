"""Fits the estimate of src/methods/depth/damage.cc: the quantiser, and whether there was one."""

import numpy as np
from native import DAMAGE_HIDDEN, FEATURES, Array, evidence
from network import Soap, schedule
from PIL import Image
from scenes import Scene, code, resize, vary

SIZE = 352
CLEAN_QP = 8  # What a clean map is taught to come out as.
QUANTILE = 0.35  # Too strong a filter loses more than too weak a one.


def drawn(rng: np.random.Generator) -> Array:
    """Tilted boxes and discs, as a renderer or a test would make."""
    y, x = np.indices((SIZE, SIZE))
    depth = np.zeros((SIZE, SIZE))
    snap = rng.choice([1, 1, 4, 8, 16])
    for shape in range(rng.integers(2, 30)):
        u, v, a, b = rng.integers(0, SIZE // snap, 4) * snap
        tilt = rng.normal(0, 0.2, 2) * (rng.random() < 0.6)
        box = (x >= u) & (x < u + a) & (y >= v) & (y < v + b)
        inside = box if rng.random() < 0.6 else np.hypot(x - u, y - v) < a / 4
        plane = rng.uniform(30, 220) + tilt[0] * (x - u) + tilt[1] * (y - v)
        depth = np.where(inside | (shape == 0), plane, depth)
    return np.asarray(np.rint(depth).clip(0, 255).astype(np.uint8))


def disguise(depth: Array, rng: np.random.Generator) -> Array:
    """What happens to maps that no codec has touched: scaling, noise and holes."""
    values: Array = depth.astype(np.float32)
    kind = rng.integers(4)
    if kind < 2:
        method = Image.Resampling(rng.choice([0, 2, 3]))  # Nearest, bilinear or bicubic.
        small = resize(
            values,
            round(SIZE / rng.choice([1.5, 2, 2, 3, 4, 4, 8, 16])),
            Image.Resampling(rng.choice([0, 4])),
        )
        values = resize(small, SIZE, method)
    elif kind == 2:
        values = values + rng.normal(0, 2 ** rng.uniform(-2, 2), values.shape)
    else:
        values = values * (
            resize(rng.random((60, 60), np.float32), SIZE, Image.Resampling.BICUBIC) > 0.1
        )
    return np.asarray(np.rint(values).clip(0, 255).astype(np.uint8))


def examples(scenes: list[Scene], rng: np.random.Generator) -> Array:
    """Rows of the scene's number, the quantiser (0 if clean) and the evidence."""
    rows = []

    def add(scene: Scene, qp: int, depth: Array) -> None:
        y, x = rng.integers(0, SIZE // 2, 2) * (rng.random() < 0.4)
        rows.append([scene.number, qp, *evidence(depth[y:, x:])])

    def source(scene: Scene) -> Array:
        return drawn(rng) if rng.random() < 0.12 else vary(scene, SIZE, rng, 0.3).truth

    for qp in range(14, 52):
        for codec, chosen in (
            ("x264", scenes * 3),
            ("x265", scenes[qp % 2 :: 2]),
            ("x264 ultrafast", scenes[qp % 2 :: 2]),
        ):
            maps = [source(scene) for scene in chosen]
            for scene, clean, coded in zip(chosen, maps, code(maps, qp, codec), strict=True):
                add(scene, qp, coded)
                add(scene, 0, disguise(clean, rng) if rng.random() < 0.6 else clean)
    return np.array(rows)


def with_ones(values: Array) -> Array:
    return np.hstack([values, np.ones((len(values), 1))])


def predict(layers: list[Array], rows: Array) -> tuple[Array, Array]:
    """The hidden units, and the outputs: (qp - 30) / 10 and the log odds of coding."""
    hidden = with_ones(np.maximum(with_ones(rows[:, 2:-1]) @ layers[0].T, 0))
    return hidden, hidden @ layers[1].T


def fit(rows: Array, steps: int = 3000) -> list[Array]:
    rng = np.random.default_rng(0)
    layers = [
        rng.normal(0, 0.1, shape)
        for shape in ((DAMAGE_HIDDEN, FEATURES + 1), (2, DAMAGE_HIDDEN + 1))
    ]
    optimisers = [Soap(layer[None]) for layer in layers]
    for step in range(steps):
        batch = rows[rng.integers(len(rows), size=256)]
        batch[:, 2:-1] += rng.normal(0, 0.12, (len(batch), FEATURES))
        coded = batch[:, 1] > 0
        hidden, out = predict(layers, batch)
        error = out[:, 0] - (np.where(coded, batch[:, 1], CLEAN_QP) - 30) / 10
        slope = np.where(error > 0, 1 - QUANTILE, QUANTILE) * np.clip(4 * error, -1, 1)
        # Below its mark, a clean map is no worse off.
        slope *= np.where(coded, 1, 0.3 * (error > 0))
        doubt = (0.5 + np.tanh(out[:, 1] / 2) / 2 - coded) * np.where(coded, 0.5, 1.5)
        g_out = np.stack([slope, doubt], 1) / len(batch)
        g_hidden = (g_out @ layers[1] * (hidden > 0))[:, :-1]
        gradients = (g_hidden.T @ with_ones(batch[:, 2:-1]), g_out.T @ hidden)
        for optimiser, layer, gradient in zip(optimisers, layers, gradients, strict=True):
            optimiser.step((gradient + 2e-4 * layer)[None], 0.01 * schedule(step, steps))
    return layers
