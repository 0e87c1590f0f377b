"""Stains as optical densities of red, green and blue, and their variation between laboratories."""

import numpy as np
from numpy.random import Generator

from .tiles import Array

HAEMATOXYLIN = np.array([0.65, 0.70, 0.29])
EOSIN = np.array([0.15, 0.90, 0.41])
DAB = np.array([0.32, 0.56, 0.76])
BLOOD = np.array([0.08, 0.80, 0.60])

DENSITY_OF_BYTE = -np.log(np.maximum(np.arange(256), 1) / 255).astype(np.float32)


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def vary(rng: Generator, stain: Array, spread: float) -> Array:
    varied = np.abs(stain + rng.normal(0, spread, 3))
    return np.asarray(varied / np.linalg.norm(varied))


def restain(rng: Generator) -> Array:
    """A matrix that takes densities to those of another pair of stains, in another balance."""
    rest = np.cross(HAEMATOXYLIN, EOSIN)
    before = np.stack([HAEMATOXYLIN, EOSIN, rest], axis=1)
    nuclear = vary(rng, HAEMATOXYLIN, 0.07) + rng.uniform(-0.1, 0.5) * EOSIN
    nuclear /= np.linalg.norm(nuclear)
    counter = vary(rng, EOSIN, 0.08) + rng.uniform(-0.1, 0.25) * HAEMATOXYLIN
    if rng.random() < 0.15:  # Cytoplasm that takes haematoxylin, so that colour tells little.
        counter += rng.uniform(0, 1) * (nuclear - counter)
    counter *= log_uniform(rng, 0.5, 1.9)
    after = np.stack([nuclear, counter, rest * rng.uniform(0, 1.3)], axis=1)
    return np.asarray(after @ np.linalg.inv(before))


def to_bytes(density: Array) -> Array:
    return np.asarray(255 * np.exp(-np.maximum(density, 0)) + 0.5, np.uint8)
