"""Training examples: crops of tiles under changes of geometry, stain and scanner, with targets."""

import cv2
import numpy as np
from numpy.random import Generator

from .stains import DENSITY_OF_BYTE, log_uniform, restain
from .tiles import NETWORK_MPP, Array, Tile

SIZE = 128
# The birth map has one cell for this many pixels each way.
CELL = 2
CELLS = SIZE // CELL
# The width of a nucleus's peak, as a share of its semi-axes, and its least width in pixels.
PEAK_WIDTH = 0.36
LEAST_PEAK_WIDTH = 1.2

_Y, _X = (np.mgrid[:CELLS, :CELLS].astype(np.float32) + 0.5) * CELL


class Source:
    """A tile, ready to be cropped."""

    def __init__(self, tile: Tile, generated: bool) -> None:
        self.tile = tile
        self.generated = generated
        self.labels = tile.grown_labels(2)
        self.pixels = cv2.cvtColor(tile.pixels, cv2.COLOR_RGB2RGBA)
        self.ids = np.flatnonzero(tile.areas)


def placement(rng: Generator, source: Source) -> Array:
    """An affine map from the tile's pixel indices to the crop, whose first corner is at zero."""
    tile = source.tile
    zoom = log_uniform(rng, 0.8, 1.2) if source.generated else log_uniform(rng, 0.7, 1.75)
    angle = rng.uniform(0, 2 * np.pi) if rng.random() < 0.6 else rng.integers(4) * np.pi / 2
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    stretch = log_uniform(rng, 0.8, 1.25)
    scale = zoom * tile.mpp / NETWORK_MPP
    linear = np.diag([stretch * rng.choice([-1, 1]), 1 / stretch]) @ turn * scale
    extent = np.array(tile.labels.shape[::-1])
    centre = rng.uniform(0, extent)
    if len(source.ids) and not source.generated and rng.random() < 0.6:
        centre = tile.centres[rng.choice(source.ids)] + rng.normal(0, 40, 2)
    inset = np.minimum(0.42 * SIZE / scale, extent / 2)
    centre = np.clip(centre, inset, extent - inset)
    return np.column_stack([linear, SIZE / 2 - linear @ centre])


def warp(image: Array, affine: Array, size: int, interpolation: int) -> Array:
    scaled = affine * (size / SIZE) - [[0, 0, 0.5], [0, 0, 0.5]]
    return np.asarray(cv2.warpAffine(image, scaled, (size, size), flags=interpolation))


def rescan(rng: Generator, pixels: Array, generated: bool) -> Array:
    """The same tissue from another laboratory and scanner."""
    density = np.maximum(cv2.LUT(pixels, DENSITY_OF_BYTE) - rng.uniform(0, 0.09), 1e-3)
    if rng.random() < 0.85:
        gain = log_uniform(rng, 0.55, 2.2) if generated else log_uniform(rng, 0.75, 4)
        density += (density - cv2.blur(density, (11, 11))) * max(rng.uniform(-0.5, 0.8), 0)
        density = np.maximum(cv2.transform(density, restain(rng)), 1e-3)
        density = np.exp(np.log(density * 2) * log_uniform(rng, 0.8, 1.35)) * (gain / 2)
    light = (255 * np.exp(-density)).astype(np.float32)
    blurred = cv2.GaussianBlur(light, (5, 5), rng.uniform(0.5, 1.2))
    light += (blurred - light) * float(rng.choice([0, 0, rng.random(), -rng.random()]))
    flare = rng.uniform(0, 0.14)
    white = rng.uniform(0.9, 1.02) + rng.normal(0, 0.012, 3)
    light = cv2.transform(
        light, np.column_stack([np.diag(white * (1 - flare)), white * flare * 255])
    )
    light += (rng.random((SIZE, SIZE, 1), dtype=np.float32) - 0.5) * rng.uniform(0, 10)
    scanned = np.clip(light, 0, 255).astype(np.uint8)
    if rng.random() < 0.4:
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(45, 95))]
        _, coded = cv2.imencode(".jpg", scanned[..., ::-1], quality)
        scanned = np.asarray(cv2.imdecode(coded, cv2.IMREAD_COLOR_RGB))
    return np.asarray(scanned)


def marks_of(shapes: Array) -> Array:
    """The logarithm of each shape's square root, as the log of the mean radius and the log of the
    elongation times the cosine and the sine of twice the angle."""
    xx, xy, yy = shapes[:, 0, 0], shapes[:, 0, 1], shapes[:, 1, 1]
    mean, spread = (xx + yy) / 2, np.hypot((xx - yy) / 2, xy) + 1e-9
    major, minor = np.log(mean + spread) / 2, np.log(mean - spread) / 2
    along = (major - minor) / 2 / spread
    return np.stack([(major + minor) / 2, along * (xx - yy) / 2, along * xy], axis=1)


def targets(source: Source, affine: Array) -> Array:
    """For each cell: the peak's height, the offset to the centre, and the three marks."""
    linear = affine[:, :2]
    shapes = linear @ source.tile.shapes @ linear.T
    peaks = np.linalg.inv(shapes * PEAK_WIDTH**2 + np.eye(2) * LEAST_PEAK_WIDTH**2).reshape(-1, 4)
    centres = source.tile.centres @ linear.T + affine[:, 2]
    table = np.column_stack([peaks, centres, marks_of(shapes)]).astype(np.float32)
    ids = warp(source.labels, affine, CELLS, cv2.INTER_NEAREST)
    xx, xy, _, yy, x, y, *marks = table.T[:, ids]
    dx, dy = x - _X, y - _Y
    height = np.exp(-np.minimum(xx * dx * dx + 2 * xy * dx * dy + yy * dy * dy, 40) / 2)
    return np.stack([height * (ids > 0), dx, dy, *marks])


def example(rng: Generator, source: Source) -> tuple[Array, Array]:
    affine = placement(rng, source)
    large = warp(source.pixels, affine, 2 * SIZE, cv2.INTER_LINEAR)
    small = cv2.resize(large, (SIZE, SIZE), interpolation=cv2.INTER_AREA)
    pixels = rescan(rng, cv2.cvtColor(small, cv2.COLOR_RGBA2RGB), source.generated)
    pixels[small[..., 3] < 255] = 255 if rng.random() < 0.85 else 0
    return pixels, targets(source, affine)
