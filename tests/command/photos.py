"""Generated photos, and the files that the tests of `smalti saliency` make from them."""

import struct
import zlib

import numpy as np
from PIL import Image

BOX = {"x": 80, "y": 30, "width": 50, "height": 56}


def scene(left=BOX["x"], colour=(200, 60, 50), ground=(90, 140, 110), seed=0):
    """A block on a shaded, slightly noisy ground, 160 x 120, and its mask."""
    mask = np.zeros((120, 160), bool)
    mask[BOX["y"] : BOX["y"] + BOX["height"], left : left + BOX["width"]] = True
    shade = np.linspace(-12, 12, 120)[:, None, None]
    noise = np.random.default_rng(seed).integers(-2, 3, (120, 160, 1))
    return (np.where(mask[..., None], colour, ground) + shade + noise).astype(np.uint8), mask


def save(path, pixels, **keywords):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, **keywords)
    return path


def overlap(a, b):
    return (a & b).sum() / (a | b).sum()


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def png_bytes(width, height, bits, rows):
    """An RGB PNG of any depth or claimed size, which Pillow does not write."""

    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    header = struct.pack(">IIBBBBB", width, height, bits, 2, 0, 0, 0)
    pixels = zlib.compress(b"".join(b"\0" + row.tobytes() for row in rows))
    return (
        b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", pixels) + chunk(b"IEND", b"")
    )


def in_adobe_rgb(srgb):
    """The samples that show these colours under Adobe RGB (1998), and such a profile."""
    value = srgb / 255
    light = np.where(value <= 0.04045, value / 12.92, ((value + 0.055) / 1.055) ** 2.4)
    light = light @ np.array([[0.71513, 0.28487, 0], [0, 1, 0], [0, 0.04116, 0.95884]]).T

    def fixed(*numbers):
        return struct.pack(">3i", *(round(number * 65536) for number in numbers))

    white = fixed(0.9642, 1, 0.8249)
    tags = {
        b"wtpt": b"XYZ \0\0\0\0" + white,
        b"rXYZ": b"XYZ \0\0\0\0" + fixed(0.60974, 0.31111, 0.01947),
        b"gXYZ": b"XYZ \0\0\0\0" + fixed(0.20528, 0.62567, 0.06087),
        b"bXYZ": b"XYZ \0\0\0\0" + fixed(0.14919, 0.06322, 0.74457),
        **{c + b"TRC": b"curv" + struct.pack(">IIH6x", 0, 1, 563) for c in (b"r", b"g", b"b")},
    }
    start = 132 + 12 * len(tags)
    table = b"".join(struct.pack(">4sII", tag, start + 20 * i, 20) for i, tag in enumerate(tags))
    size = start + 20 * len(tags)
    header = struct.pack(">I4xI12s12x4s28x12s48x", size, 2 << 24, b"mntrRGB XYZ ", b"acsp", white)
    profile = header + struct.pack(">I", len(tags)) + table + b"".join(tags.values())
    return np.round(255 * light ** (256 / 563)).astype(np.uint8), profile
