"""Generated tissue, with what TNBC has too little of: crowded, large, vesicular and brown nuclei,
and things that are no nuclei."""

import math

import cv2
import numpy as np
from numpy.random import Generator

from .stains import BLOOD, DAB, DENSITY_OF_BYTE, EOSIN, HAEMATOXYLIN, log_uniform, to_bytes, vary
from .tiles import Array, Tile

Window = tuple[slice, slice]

SIZE = 512
MPP = 0.25
# Nuclei are painted on a canvas with this border, so that none needs clipping.
BORDER = 96
CANVAS = SIZE + 2 * BORDER


def noise(rng: Generator, grain: float, stretch: float = 1) -> Array:
    """Smooth noise of unit variance, with features of about `grain` pixels."""
    shape = (int(CANVAS / grain) + 2, int(CANVAS / grain / stretch) + 2)
    coarse = rng.standard_normal(shape, dtype=np.float32)
    return np.asarray(cv2.resize(coarse, (CANVAS, CANVAS), interpolation=cv2.INTER_CUBIC) * 1.15)


def step(values: Array) -> Array:
    return np.asarray(np.clip(values + 0.5, 0, 1))


def fibres(rng: Generator) -> Array:
    y, x = np.mgrid[:CANVAS, :CANVAS].astype(np.float32)
    straight = noise(rng, rng.uniform(2, 7), rng.uniform(3, 12))
    bent = y + noise(rng, 90) * rng.uniform(5, 25) + noise(rng, 20) * 2
    return np.asarray(cv2.remap(straight, x, bent, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT))


class Scene:
    """Optical densities and labels, painted from the back to the front."""

    def __init__(self, rng: Generator) -> None:
        self.rng = rng
        self.nuclear = vary(rng, HAEMATOXYLIN, 0.04).astype(np.float32)
        self.counter = vary(rng, EOSIN, 0.04).astype(np.float32)
        self.immune = rng.random() < 0.18
        # The antibody marks either some nuclei, or the cytoplasm and membranes round blue ones.
        self.brown_plasm = self.immune and rng.random() < 0.4
        if self.immune:
            self.counter = 0.4 * self.nuclear + 0.1 * DAB.astype(np.float32)
        self.density: Array = np.zeros((CANVAS, CANVAS, 3), np.float32)
        self.labels: Array = np.zeros((CANVAS, CANVAS), np.uint16)
        self.count = 0
        self.darkness = 1.0
        self.cells = noise(rng, 130) + rng.uniform(-0.5, 1.5)
        self.holes = step((noise(rng, rng.uniform(15, 90)) + noise(rng, 9) * 0.25 - 1.5) * 6)
        self.chromatin = noise(rng, rng.uniform(2, 4)) * 0.8 + noise(rng, rng.uniform(5, 9)) * 0.7
        self.wobble = noise(rng, 14)
        self.flow = noise(rng, 200) * 1.2

    def paint_tissue(self) -> None:
        rng = self.rng
        inside = step(self.cells * 4)
        grain = noise(rng, 3) * rng.uniform(0.05, 0.25) + noise(rng, 9) * rng.uniform(0.05, 0.25)
        plasm = np.maximum(1 + grain + noise(rng, 35) * 0.2, 0.05)
        walls = step(1 - np.abs(noise(rng, rng.uniform(20, 45))) * 9)
        if rng.random() < 0.25:  # Clear cells, of which little but the membranes is stained.
            plasm = plasm * step(noise(rng, 16) * 0.6 - 0.1) + walls * rng.uniform(0.5, 1.5)
        else:
            plasm *= 1 + walls * rng.uniform(-0.7, 0.4)
        strands = fibres(rng)
        stroma = np.maximum(1 + strands * rng.uniform(0.2, 0.6) + noise(rng, 30) * 0.3, 0.05)
        plasm_stain = self.counter * rng.uniform(0.1, 0.5) + self.nuclear * rng.uniform(0.05, 0.55)
        if self.brown_plasm:
            plasm_stain = 0.4 * plasm_stain + vary(rng, DAB, 0.03) * rng.uniform(0.3, 1.3)
        stroma_stain = self.counter * rng.uniform(0.2, 0.8) + self.nuclear * rng.uniform(0, 0.15)
        self.density = (inside * plasm)[..., None] * plasm_stain.astype(np.float32)
        self.density += ((1 - inside) * stroma)[..., None] * stroma_stain
        self.density *= (1 - self.holes)[..., None]

    def copy_tissue(self, tile: Tile) -> None:
        """Takes the tissue and the nuclei of a real tile."""
        pixels, labels = tile.pixels[:SIZE, :SIZE], tile.labels[:SIZE, :SIZE]
        place = np.s_[BORDER : BORDER + labels.shape[0], BORDER : BORDER + labels.shape[1]]
        self.density[place] = np.maximum(DENSITY_OF_BYTE[pixels] - 0.06, 0) * 1.3
        self.labels[place] = labels
        self.count = int(labels.max())
        self.holes = (cv2.blur(self.density[..., 1], (15, 15)) < 0.06).astype(np.float32)

    def outline(self, x: int, y: int, radius: float, aspect: float) -> tuple[Window, Array]:
        """A bent, uneven ellipse: its window, and each pixel's depth inside it."""
        rng = self.rng
        major, minor = radius * aspect**0.5, radius / aspect**0.5
        reach = min(int(major * 1.25) + 6, BORDER)
        window = np.s_[y - reach : y + reach, x - reach : x + reach]
        line = np.arange(-reach, reach, dtype=np.float32)
        angle = float(self.flow[y, x] + rng.normal(0, 1.2 / aspect))
        cos, sin = math.cos(angle), math.sin(angle)
        u = (line * cos + line[:, None] * sin) / major
        v = (line[:, None] * cos - line * sin) / minor
        v = (v + rng.normal(0, 0.13) * u * u) * (1 + rng.normal(0, 0.13) * np.clip(u, -1, 1))
        distance = np.sqrt(u * u + v * v) + 1e-3
        slope = np.sqrt((u / major) ** 2 + (v / minor) ** 2) / distance + 1e-3
        rough = self.wobble[window] * rng.uniform(0.01, 0.08)
        return window, np.minimum((1 - distance + rough) / slope, minor)

    def texture(self, depth: Array, window: Window, openness: float, strength: float) -> Array:
        """Haematoxylin in a nucleus, from solid (openness 0) to a rim around a clear middle."""
        rng = self.rng
        grain = self.chromatin[window] * (0.08 + openness * rng.uniform(0.1, 0.35))
        rim = np.exp(-np.maximum(depth - 1, 0) / rng.uniform(1, 2.5)) * rng.uniform(0.1, 0.8)
        amount = 1 - 0.72 * openness + grain + rim * openness
        if openness > 0.3:
            rows, columns = np.nonzero(depth > 3)
            for index in rng.integers(0, len(rows), rng.integers(0, 4)) if len(rows) else []:
                size = rng.uniform(1, 1.5 + 0.2 * depth.max())
                line = np.arange(len(depth), dtype=np.float32)
                far = np.hypot(line - int(columns[index]), line[:, None] - int(rows[index]))
                amount += step((size - far) / 2) * rng.uniform(0.3, 0.9)
        return np.asarray(np.maximum(amount, 0.08) * strength)

    def add_nuclei(
        self, tries: int, radius: float, aspect: float, openness: float, in_cells: bool
    ) -> None:
        """Throws nuclei of one kind at the scene, and keeps those that hardly overlap others."""
        rng = self.rng
        strength = rng.uniform(0.5, 1.4) * self.darkness
        crowding = rng.uniform(0.02, 0.25)
        halo = rng.uniform(0, 0.8) if rng.random() < 0.3 else 0
        for x, y in rng.integers(BORDER, BORDER + SIZE, (tries, 2)):
            if self.labels[y, x] or self.holes[y, x] > 0.5 or (in_cells and self.cells[y, x] < 0):
                continue
            size = min(radius * math.exp(rng.normal(0, 0.2)), 42) * (
                1 if rng.random() < 0.9 else 0.6
            )
            stretch = 1 + (aspect - 1) * rng.uniform(0.1, 1.9)
            window, depth = self.outline(int(x), int(y), float(size), stretch)
            inside = depth > 0
            under = self.labels[window]
            if np.count_nonzero(under[inside]) >= crowding * np.count_nonzero(inside):
                continue
            own = float(np.clip(openness + rng.normal(0, 0.15), 0, 1))
            amount = self.texture(depth, window, own, strength * rng.uniform(0.7, 1.25))
            stain = self.nuclear + self.counter * rng.uniform(0, 0.2)
            if self.immune and not self.brown_plasm and rng.random() < 0.45:
                stain = (vary(rng, DAB, 0.03) * rng.uniform(1, 2) + 0.2 * stain).astype(np.float32)
            cover = step(depth / rng.uniform(1, 3.5))
            free = under == 0
            hidden = np.maximum(cover * 0.65, halo * step((depth + 3.5) / 2))
            self.density[window] *= (1 - np.where(free, hidden, cover * 0.5))[..., None]
            self.density[window] += (cover * amount)[..., None] * stain
            self.count += 1
            under[(depth > -0.3) & (free | (depth > 2))] = self.count

    def add_debris(self) -> None:
        """Specks, and the faint shadows of nuclei that lie outside the section."""
        rng = self.rng
        for x, y in rng.integers(BORDER, BORDER + SIZE, (rng.integers(10, 80), 2)):
            speck = rng.random() < 0.5
            radius = rng.uniform(1, 3) if speck else rng.uniform(4, 12)
            window, depth = self.outline(int(x), int(y), radius, rng.uniform(1, 2.5))
            amount = step(depth / (2 if speck else 8)) * rng.uniform(0.3, 1) * (1 if speck else 0.2)
            self.density[window] += amount[..., None] * self.nuclear

    def add_blood(self) -> None:
        rng = self.rng
        stain = vary(rng, BLOOD, 0.04) * rng.uniform(0.7, 1.6)
        pools = noise(rng, 70)
        for x, y in rng.integers(BORDER, BORDER + SIZE, (600, 2)):
            if pools[y, x] > 0.8:
                window, depth = self.outline(int(x), int(y), rng.uniform(7, 12), rng.uniform(1, 2))
                if not self.labels[window][depth > 0].any():
                    cover = step(depth / 2)[..., None]
                    dimple = 1 - step((depth - 6) / 3)[..., None] * rng.uniform(0, 0.5)
                    self.density[window] += cover * (stain * dimple - self.density[window])

    def add_ink(self) -> None:
        """Bares part of the glass, and draws on it with a pen that leaves specks."""
        rng = self.rng
        bare = noise(rng, 250) > rng.uniform(-1.5, 0.3)
        self.labels[np.isin(self.labels, np.unique(self.labels[bare]))] = 0
        self.density[bare] = 0
        colours = np.array([[1, 0.3, 0.6], [1, 0.6, 0.08], [1, 1, 1], [0.08, 1, 0.8]])
        stain = vary(rng, colours[rng.integers(4)], 0.05) * log_uniform(rng, 0.8, 5)
        ragged = noise(rng, 150) + noise(rng, rng.uniform(6, 25)) * rng.uniform(0, 0.4)
        ink = step(ragged * rng.uniform(2, 20)) * (1 + noise(rng, 12) * rng.uniform(0, 0.3)) * bare
        self.density += ink[..., None] * stain


def generate(rng: Generator, real: list[Tile], rare: bool = False) -> Tile:
    """One scene. Some take their background from one of the `real` tiles. A `rare` one has huge
    solid nuclei, nearly black ones, or both."""
    scene = Scene(rng)
    large = rare and rng.random() < 0.7
    if rare and (not large or rng.random() < 0.3):
        scene.darkness = rng.uniform(1.5, 3.5)
    if rng.random() < 0.3 and real and not scene.immune:
        scene.copy_tissue(real[rng.integers(len(real))])
    else:
        scene.paint_tissue()
    radius = log_uniform(rng, 24, 40) if large else log_uniform(rng, 10, 29)
    tries = int(log_uniform(rng, 0.25, 4) * SIZE**2 / (np.pi * radius**2) / 2)
    aspect, openness = rng.uniform(1.2, 1.9), rng.uniform(-0.4 if large else 0, 1.1)
    scene.add_nuclei(tries, radius, aspect, openness, in_cells=True)
    scene.add_nuclei(int(log_uniform(rng, 5, 250)), rng.uniform(6, 10), 1.25, 0.05, in_cells=False)
    scene.add_nuclei(int(log_uniform(rng, 5, 60)), rng.uniform(6, 11), 3, 0.2, in_cells=False)
    if rng.random() < 0.5:
        scene.add_debris()
    if rng.random() < 0.3 and not scene.immune:
        scene.add_blood()
    if rng.random() < 0.1:
        scene.add_ink()
    middle = np.s_[BORDER:-BORDER, BORDER:-BORDER]
    pixels = to_bytes(scene.density[middle] + rng.uniform(0.02, 0.08))
    blurred = cv2.GaussianBlur(pixels, (0, 0), rng.uniform(0.5, 1.2))
    return Tile("generated", blurred, scene.labels[middle].copy(), MPP)
