"""Files for the viewer's tests, whose right answers are known without any method."""

import json
import sqlite3
from contextlib import closing

import nibabel
import numpy as np
from PIL import Image
from view_client import run

# A name that breaks a command that is not quoted, and a page that takes it for markup.
AWKWARD = "a 'b' \"c\" $(d) `e`; <img src=f> é"
MPP = 0.5
GLASS, STAIN = (240, 200, 225), (70, 30, 120)


def make_result(folder, width, height, stem="section"):
    """A picture of ellipses, larger on the right, and their .sqlite. Returns its path and rows."""
    random = np.random.default_rng(1)
    y, x = np.mgrid[40 : height - 20 : 64, 40 : width - 20 : 64].reshape(2, -1)
    x = x + random.uniform(-6, 6, x.size).round(2)
    y = y + random.uniform(-6, 6, y.size).round(2)
    major = (np.where(x < width / 2, 9, 15) + random.uniform(0, 3, x.size)).round(2)
    minor, angle = (0.6 * major).round(2), random.uniform(0, 3.14, x.size).round(4)
    area = (np.pi * major * minor * MPP**2).round(2)
    rows = np.column_stack([x, y, major, minor, angle, area])

    pixels = np.full((height, width, 3), GLASS, np.uint8)
    down, across = np.mgrid[-19:20, -19:20]
    for cx, cy, a, b, turn, _ in rows:
        left, top = int(cx), int(cy)
        offset = (across + left + 0.5 - cx + 1j * (down + top + 0.5 - cy)) * np.exp(-1j * turn)
        inside = (offset.real / a) ** 2 + (offset.imag / b) ** 2 <= 1
        pixels[(down + top)[inside], (across + left)[inside]] = STAIN

    picture, draft, result = (folder / f"{stem}{end}" for end in (".png", ".0.sqlite", ".sqlite"))
    Image.new("RGB", (64, 64), "white").save(picture)
    run("nuclei", picture, "--mpp", MPP, "-o", draft)
    Image.fromarray(pixels).save(picture, compress_level=1)
    with closing(sqlite3.connect(draft)) as database, database:
        database.execute("UPDATE slide SET width = ?, height = ?", (width, height))
        insert = "INSERT INTO nuclei VALUES (NULL, ?, ?, ?, ?, ?, ?, 0.8, 0.5, 0.9)"
        database.executemany(insert, rows.tolist())
    run("nuclei", draft, "-o", result)
    return result, rows


def box(left, top, right, bottom):
    corners = [[left, top], [right, top], [right, bottom], [left, bottom]]
    return json.dumps({"type": "Polygon", "coordinates": [corners]})


def make_photo(photo, mask, seed=0):
    """A disc on a noisy slope. Its edge is soft, so that options change its map."""
    y, x = np.mgrid[:180, :240]
    radius = np.hypot(x - 110 - 15 * seed, y - 90)
    disc, cover = radius < 45, np.clip((57 - radius) / 24, 0, 1)[..., None]
    ground = np.stack([60 + x // 4, 110 + y // 3, 170 - x // 6], -1)
    noise = np.random.default_rng(seed).normal(0, 9, ground.shape)
    pixels = np.clip(cover * [210, 70, 50] + (1 - cover) * ground + noise, 0, 255)
    for path, values in ((photo, pixels), (mask, 255 * disc)):
        path.parent.mkdir(exist_ok=True)
        Image.fromarray(values.astype(np.uint8)).save(path)


# In millimetres towards right, anterior and superior.
MARK = np.array([-20.0, 14.0, 9.0])


def make_head(path, axes=None, shape=(40, 48, 24), offset=0):
    """A CT of a ball, with a bone at MARK. The columns of `axes` are the voxels' edges."""
    axes = np.diag([2.0, 2.0, 3.0]) if axes is None else np.asarray(axes, float)
    affine = nibabel.affines.from_matvec(axes, -axes @ (np.array(shape) // 2))
    world = nibabel.affines.apply_affine(affine, np.moveaxis(np.indices(shape), 0, -1))
    values = np.where(np.linalg.norm(world, axis=-1) < 33, 40.0 + offset, -1000)
    values[np.linalg.norm(world - MARK, axis=-1) < 6] = 1500
    nibabel.save(nibabel.Nifti1Image(values.astype(np.float32), affine), path)
    return path


def make_depth(frames, width=96, height=64):
    """A disc that moves before a slope: true and noisy millimetres with a hole, and its colour."""
    t, y, x = np.mgrid[:frames, :height, :width]
    disc = np.hypot(x - width / 4 - 6 * t, y - height / 2) < height / 4
    truth = np.where(disc, 1000, 2000 + 4 * y)
    noisy = truth + np.random.default_rng(0).normal(0, 12, truth.shape)
    noisy[:, 4:10, 4:10] = 0
    colour = np.where(disc[..., None], [220, 60, 40], [30, 110, 190])
    return truth.astype(np.uint16), noisy.astype(np.uint16), colour.astype(np.uint8)


def save_frames(folder, frames):
    folder.mkdir()
    for index, frame in enumerate(frames):
        Image.fromarray(frame).save(folder / f"{index}.png")
    return folder
