"""Small videos and stills for the filters' tests, made and read by other programs."""

import json
import subprocess

import numpy as np
from conftest import SMALTI, smalti
from PIL import Image

WIDTH, HEIGHT, FRAMES = 64, 48, 6


def ffmpeg(*arguments, data=b""):
    command = ["ffmpeg", "-v", "error", "-y", *map(str, arguments)]
    return subprocess.run(command, input=data, capture_output=True, check=True).stdout


def piped(*arguments, data):
    return subprocess.run(
        [SMALTI, *map(str, arguments)], input=data, capture_output=True, check=False
    )


def refuses(folder, *arguments, saying):
    before = sorted(folder.rglob("*"))
    done = smalti(*arguments)
    assert done.returncode == 2, done.stderr
    for text in saying:
        assert str(text) in done.stderr
    assert sorted(folder.rglob("*")) == before


def scene(frames=FRAMES, width=WIDTH, height=HEIGHT):
    """The 8-bit depth and the colour of a disc that moves before a slope."""
    t, y, x = np.mgrid[:frames, :height, :width]
    disc = np.hypot(x - width / 4 - 5 * t, y - height / 2) < height / 4
    depth = np.where(disc, 250, 2 + y + x // 4).astype(np.uint8)
    colour = np.where(disc[..., None], [220, 60, 40], [30, 110, 190]).astype(np.uint8)
    return depth, colour


def noisy(values, sigma):
    noise = np.random.default_rng(0).normal(0, sigma, values.shape)
    return np.clip(np.rint(values + noise), 0, np.iinfo(values.dtype).max).astype(values.dtype)


def as_420(luma, bits=8):
    """The bytes of these frames, with no colour."""
    frames, height, width = luma.shape
    size = 2 * ((height + 1) // 2) * ((width + 1) // 2)
    chroma = np.full((frames, size), 1 << (bits - 1), luma.dtype)
    return np.hstack([luma.reshape(frames, -1), chroma]).tobytes()


def encode(path, frames, pixel_format, *options, bits=8):
    """Lossless, unless the options name a codec. YUV is given as its luma."""
    data = as_420(frames, bits) if pixel_format.startswith("yuv") else frames.tobytes()
    size = f"{frames.shape[2]}x{frames.shape[1]}"
    codec = ["-strict", "-1"] if path.suffix == ".y4m" else ["-c:v", "ffv1"]
    source = ["-f", "rawvideo", "-pix_fmt", pixel_format, "-s", size, "-i", "-"]
    ffmpeg(*source, *codec, *options, path, data=data)
    return path


def probe(path):
    entries = (
        "stream=width,height,pix_fmt,color_range,r_frame_rate:frame=best_effort_timestamp_time"
    )
    command = ["ffprobe", "-v", "error", "-of", "json", "-show_entries", entries, path]
    found = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    times = [float(frame["best_effort_timestamp_time"]) for frame in found["frames"]]
    return {**found["streams"][0], "times": times}


def first_planes(path):
    """Grey or luma, as it is stored."""
    stream = probe(path)
    width, height = stream["width"], stream["height"]
    data = ffmpeg("-i", path, "-vsync", "passthrough", "-f", "rawvideo", "-")
    samples = np.frombuffer(data, "<u2" if stream["pix_fmt"].endswith("le") else np.uint8)
    frames = samples.reshape(len(stream["times"]), -1)
    return frames[:, : width * height].reshape(-1, height, width)


def rgb_frames(path):
    stream = probe(path)
    exact = ["-sws_flags", "accurate_rnd+full_chroma_int"]
    data = ffmpeg("-i", path, *exact, "-f", "rawvideo", "-pix_fmt", "rgb24", "-")
    return np.frombuffer(data, np.uint8).reshape(-1, stream["height"], stream["width"], 3)


def save(path, pixels, **options):
    path.parent.mkdir(exist_ok=True)
    Image.fromarray(pixels).save(path, **options)
    return path


def load(path):
    return np.asarray(Image.open(path))


def save_all(folder, name, frames, first=1):
    for number, frame in enumerate(frames, first):
        save(folder / (name % number), frame)
    return folder / name


def psnr(result, truth):
    return 10 * np.log10(255**2 / np.mean((result.astype(float) - truth) ** 2))
