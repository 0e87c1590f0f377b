"""`smalti depth` on every kind of file. With `--strength 0`, any change is the files' doing."""

import signal
import subprocess
import time

import numpy as np
import pytest
from conftest import SMALTI, smalti, summary
from media import (
    FRAMES,
    as_420,
    encode,
    ffmpeg,
    first_planes,
    load,
    noisy,
    piped,
    probe,
    psnr,
    refuses,
    save,
    save_all,
    scene,
)

DEPTH, COLOUR = scene()
ROUGH = noisy(DEPTH, 3)
UNCHANGED = ("--strength", 0)


@pytest.fixture(scope="module")
def guide(tmp_path_factory):
    return encode(tmp_path_factory.mktemp("guide") / "colour.mkv", COLOUR, "rgb24")


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    """ROUGH at QP 40, filtered one still at a time."""
    folder = tmp_path_factory.mktemp("stills")
    for i in range(FRAMES):
        depth, colour = save(folder / "d.png", ROUGH[i]), save(folder / "c.png", COLOUR[i])
        summary("depth", depth, "--guide", colour, "--qp", 40, "-o", folder / f"{i}.png")
    frames = np.array([load(folder / f"{i}.png") for i in range(FRAMES)])
    assert psnr(frames, DEPTH) > psnr(ROUGH, DEPTH) + 1
    return frames


@pytest.mark.parametrize(
    ("pixel_format", "bits", "range_tag", "output"),
    [
        ("gray", 8, "pc", "out.mkv"),
        ("gray", 8, "tv", "out.y4m"),
        ("yuv420p", 8, "tv", "out.mp4"),
        ("yuv420p", 8, "pc", "out.y4m"),
        ("yuv420p", 8, "tv", "out.mkv"),
        ("yuv420p10le", 10, "tv", "out.mov"),
        ("gray12le", 12, "pc", "out.mkv"),
        ("gray16le", 16, "pc", "out.mkv"),
    ],
)
def test_values_bits_and_tags_are_kept(tmp_path, guide, pixel_format, bits, range_tag, output):
    values = np.random.default_rng(1).integers(0, 1 << bits, DEPTH.shape)
    values = values.astype(np.uint8 if bits == 8 else np.uint16)
    depth = encode(tmp_path / "in.mkv", values, pixel_format, "-color_range", range_tag, bits=bits)
    summary("depth", depth, "--guide", guide, *UNCHANGED, "-o", tmp_path / output)
    assert np.array_equal(first_planes(tmp_path / output), values)
    stream = probe(tmp_path / output)
    assert (stream["pix_fmt"], stream.get("color_range", "tv")) == (pixel_format, range_tag)


@pytest.mark.parametrize("pixel_format", ["gray16be", "nv12", "uyvy422", "bgr0"])
def test_other_layouts_of_the_same_values(tmp_path, guide, pixel_format):
    luma = np.random.default_rng(1).integers(0, 1024, DEPTH.shape).astype("<u2")
    byte = luma.astype(np.uint8)
    values, data = {
        "gray16be": (luma, luma.byteswap().tobytes()),
        "nv12": (byte, as_420(byte)),
        "uyvy422": (byte, np.stack([0 * byte + 128, byte], -1).tobytes()),
        "bgr0": (byte, np.stack([byte] * 4, -1).tobytes()),
    }[pixel_format]
    source = ["-f", "rawvideo", "-pix_fmt", pixel_format, "-s", "64x48", "-i", "-"]
    ffmpeg(*source, "-c:v", "copy", tmp_path / "in.nut", data=data)
    summary("depth", tmp_path / "in.nut", "--guide", guide, *UNCHANGED, "-o", tmp_path / "out.mkv")
    assert np.array_equal(first_planes(tmp_path / "out.mkv"), values)


@pytest.mark.parametrize("output", ["out.mkv", "out.mp4"])
def test_a_variable_rate_is_kept(tmp_path, guide, output):
    uneven = ("-vf", "setpts=(N*N+3)/25/TB", "-vsync", "passthrough")
    depth = encode(tmp_path / "in.mkv", DEPTH, "gray", *uneven)
    summary("depth", depth, "--guide", guide, "-o", tmp_path / output)
    assert probe(tmp_path / output)["times"] == [(n * n + 3) / 25 for n in range(FRAMES)]


@pytest.mark.parametrize("threads", [1, 2])
def test_a_video_gives_what_its_stills_give(tmp_path, guide, expected, threads):
    depth, output = encode(tmp_path / "in.mkv", ROUGH, "gray"), tmp_path / "out.mkv"
    report = summary(
        "depth", depth, "--guide", guide, "--qp", 40, "--threads", threads, "-o", output
    )
    assert report["frames"] == FRAMES
    assert np.array_equal(first_planes(output), expected)


def test_sequences_and_folders(tmp_path, guide, expected):
    depth = save_all(tmp_path / "depth", "d%d.png", ROUGH, first=7)
    colour = save_all(tmp_path / "colour", "c_%04d.png", COLOUR, first=0)
    (depth.parent / "notes.txt").write_text("not a frame")
    (depth.parent / "._d7.png").write_text("not a frame")

    def run(depth, colour, output):
        summary(
            "depth", depth, "--guide", colour, "--qp", 40, "--fps", 29.97, "-o", tmp_path / output
        )

    def frames(name, first):
        return [load(tmp_path / (name % number)) for number in range(first, first + FRAMES)]

    run(depth, colour, "a/out_%03d.png")
    assert np.array_equal(frames("a/out_%03d.png", 7), expected)
    run(depth.parent, colour.parent, "b")
    assert np.array_equal(frames("b/d%d.png", 7), expected)
    run(depth, colour, "c.y4m")
    assert probe(tmp_path / "c.y4m")["r_frame_rate"] == "2997/100"
    assert np.array_equal(first_planes(tmp_path / "c.y4m"), expected)
    run(encode(tmp_path / "in.mkv", ROUGH, "yuv420p"), guide, "d")
    assert np.array_equal(frames("d/frame_%06d.png", 1), expected)


def test_sequences_that_are_out_of_step(tmp_path):
    depth, colour = save_all(tmp_path, "d%d.png", DEPTH), save_all(tmp_path, "c%d.png", COLOUR)
    (tmp_path / "d2.png").unlink()
    arguments = ("depth", depth, "--guide", colour, "-o", tmp_path / "out")
    refuses(tmp_path, *arguments, saying=["has 5 frames", "has 6"])
    (tmp_path / "c4.png").unlink()
    refuses(tmp_path, *arguments, saying=["d3.png would be paired with", "c2.png"])


def test_a_bad_frame_leaves_no_output(tmp_path, guide):
    depth = save_all(tmp_path, "d%d.png", DEPTH)
    (tmp_path / "d5.png").write_bytes((tmp_path / "d5.png").read_bytes()[:100])
    for output in ("new/out", "out.mkv"):
        refuses(
            tmp_path, "depth", depth, "--guide", guide, "-o", tmp_path / output, saying=["d5.png"]
        )


@pytest.mark.parametrize(("width", "height"), [(1, 1), (2, 2), (33, 17)])
def test_raw_yuv_of_any_size(tmp_path, width, height):
    depth, colour = scene(3, width, height)
    depth = depth.astype("<u2") * 4
    (tmp_path / "d.yuv").write_bytes(as_420(depth, 10))
    (tmp_path / "c.yuv").write_bytes(as_420(colour[..., 0]))
    raw = ("--size", f"{width}x{height}", "--raw-bits", 10, "--guide-raw-bits", 8)
    arguments = ("depth", tmp_path / "d.yuv", "--guide", tmp_path / "c.yuv", *raw)
    summary(*arguments, *UNCHANGED, "-o", tmp_path / "same.yuv")
    assert (tmp_path / "same.yuv").read_bytes() == as_420(depth, 10)
    summary(*arguments, "--qp", 30, "-o", tmp_path / "out.mkv")
    assert np.abs(first_planes(tmp_path / "out.mkv").astype(int) - depth).max() <= 16


def test_raw_yuv_needs_its_size_and_whole_frames(tmp_path, guide):
    (tmp_path / "d.yuv").write_bytes(as_420(DEPTH)[:-1])
    arguments = ("depth", tmp_path / "d.yuv", "--guide", guide, "-o", tmp_path / "out.yuv")
    refuses(tmp_path, *arguments, saying=["--size"])
    refuses(tmp_path, *arguments, "--size", "64", saying=["1920x1080"])
    refuses(tmp_path, *arguments, "--size", "64x48", saying=["not a whole number of frames", 4608])


def test_y4m_through_a_pipe(tmp_path, guide, expected):
    y4m = encode(tmp_path / "in.y4m", ROUGH, "yuv420p").read_bytes()
    arguments = ("depth", "-", "--guide", guide, "--qp", 40, "-o", "-")
    done = piped(*arguments, data=y4m)
    assert done.returncode == 0
    assert b"6 frames" in done.stderr
    assert ffmpeg("-i", "-", "-f", "rawvideo", "-", data=done.stdout) == as_420(expected)

    done = piped(*arguments, data=y4m[:-100])
    assert done.returncode == 2
    assert b"stdin is damaged or ends early: frame 6 is not whole" in done.stderr


def test_a_signal_ends_the_wait_for_a_pipe(tmp_path, guide):
    y4m = encode(tmp_path / "in.y4m", DEPTH[:3], "gray").read_bytes()
    command = [SMALTI, "depth", "-", "--guide", guide, "-o", tmp_path / "out.mkv"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL) as job:
        job.stdin.write(y4m)
        job.stdin.flush()
        while job.poll() is None and not list(tmp_path.glob(".smalti-part.*/*/out.mkv")):
            time.sleep(0.01)
        job.terminate()
        assert job.wait(60) == -signal.SIGTERM
    assert [path.name for path in tmp_path.iterdir()] == ["in.y4m"]


@pytest.mark.parametrize("packed", ["colour-depth", "depth-colour"])
def test_side_by_side(tmp_path, expected, packed):
    halves = [COLOUR, np.stack([ROUGH] * 3, -1)]
    frames = np.concatenate(halves if packed == "colour-depth" else halves[::-1], axis=2)
    video, still = (
        encode(tmp_path / "in.mkv", frames, "rgb24"),
        save(tmp_path / "in.png", frames[0]),
    )
    summary("depth", video, "--packed", packed, "--qp", 40, "-o", tmp_path / "out.mkv")
    assert np.array_equal(first_planes(tmp_path / "out.mkv"), expected)
    summary("depth", still, "--packed", packed, "--qp", 40, "-o", tmp_path / "out.png")
    assert np.array_equal(load(tmp_path / "out.png"), expected[0])
    swapped = "-".join(packed.split("-")[::-1])
    refuses(
        tmp_path,
        "depth",
        still,
        "--packed",
        swapped,
        "-o",
        tmp_path / "no.png",
        saying=["half of", "in colour"],
    )


def test_two_streams_in_one_file(tmp_path, guide, expected):
    both, output = tmp_path / "both.mkv", tmp_path / "out.mkv"
    depth = encode(tmp_path / "in.mkv", ROUGH, "gray")
    ffmpeg("-i", guide, "-i", depth, "-map", 0, "-map", 1, "-c", "copy", both)
    arguments = ("depth", both, "--guide", both, "--qp", 40, "-o", output)
    refuses(tmp_path, *arguments, saying=["2 video streams", "--stream"])
    summary(*arguments, "--stream", 1, "--guide-stream", 0)
    assert np.array_equal(first_planes(output), expected)


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_phones_rotation_is_applied(tmp_path, degrees):
    def turned(name, frames, pixel_format, codec):
        plain = encode(tmp_path / f"plain_{name}", frames, pixel_format, "-c:v", codec, "-qp", 0)
        ffmpeg("-i", plain, "-c", "copy", "-metadata:s:v", f"rotate={degrees}", tmp_path / name)
        return tmp_path / name

    depth = turned("d.mp4", ROUGH, "yuv420p", "libx264")
    colour = turned("c.mp4", COLOUR, "rgb24", "libx264rgb")
    for name in "dc":
        ffmpeg(
            "-i",
            tmp_path / f"{name}.mp4",
            "-c:v",
            "ffv1",
            "-pix_fmt",
            "yuv420p" if name == "d" else "bgr0",
            tmp_path / f"{name}.mkv",
        )
    summary("depth", depth, "--guide", colour, "--qp", 40, "-o", tmp_path / "a.mkv")
    upright = (tmp_path / "d.mkv", "--guide", tmp_path / "c.mkv")
    summary("depth", *upright, "--qp", 40, "-o", tmp_path / "b.mkv")
    assert probe(tmp_path / "a.mkv")["width"] == (64 if degrees == 180 else 48)
    assert np.array_equal(first_planes(tmp_path / "a.mkv"), first_planes(tmp_path / "b.mkv"))


@pytest.mark.parametrize(
    "codec",
    [
        ("libx264", "-x264-params", "qp=42:ipratio=1:pbratio=1"),
        ("libx265", "-x265-params", "qp=42:ipratio=1:pbratio=1:log-level=none"),
    ],
    ids=["h264", "hevc"],
)
def test_the_streams_own_qp(tmp_path, guide, codec):
    depth, output = (
        encode(tmp_path / "in.mp4", DEPTH, "yuv420p", "-c:v", *codec),
        tmp_path / "out.mkv",
    )
    report = summary("depth", depth, "--guide", guide, "-o", output)
    assert report["strength_source"] == "stream"
    assert 0 < report["qp"] <= 42
    assert psnr(first_planes(output), DEPTH) > psnr(first_planes(depth), DEPTH)


def test_small_depth_is_enlarged(tmp_path, guide):
    small = DEPTH[:, 2::4, 2::4]
    depth, output = encode(tmp_path / "in.mkv", small, "gray"), tmp_path / "out.mkv"
    summary("depth", depth, "--guide", guide, "-o", output)
    assert psnr(first_planes(output), DEPTH) > psnr(small.repeat(4, 1).repeat(4, 2), DEPTH) + 3


def test_sensor_video_keeps_its_holes_and_leaves_no_trail(tmp_path, guide):
    truth = np.where(DEPTH == 250, 1000, 3000).astype(np.uint16)
    sensed = noisy(truth, 10)
    sensed[:, 5:9, 40:50] = 0
    depth = encode(tmp_path / "in.mkv", sensed, "gray16le")
    errors = []
    for options in ((), ("--temporal",)):
        summary("depth", depth, "--guide", guide, *options, "--force", "-o", tmp_path / "out.mkv")
        result = first_planes(tmp_path / "out.mkv")
        assert np.array_equal(result == 0, sensed == 0)
        errors.append(np.abs(result.astype(int) - truth)[sensed > 0])
    assert errors[1].max() < 60
    assert errors[1].mean() < errors[0].mean() < 8


@pytest.mark.parametrize("output", ["out.pfm", "out.tif"])
def test_floats_keep_their_invalid_pixels(tmp_path, output):
    metres = (ROUGH[0] / 50 + 1).astype(np.float32)
    metres[3, :3] = np.nan, np.inf, 0
    depth, colour = save(tmp_path / "in.tif", metres), save(tmp_path / "c.png", COLOUR[0])
    summary("depth", depth, "--guide", colour, "-o", tmp_path / output)
    result = load(tmp_path / output)
    assert np.array_equal(result[3, :3], metres[3, :3], equal_nan=True)
    assert np.count_nonzero(np.isfinite(result) & (result > 0)) == metres.size - 3


def test_grey_saved_as_rgba_is_the_same_depth(tmp_path, expected):
    depth = save(
        tmp_path / "my%20depth.png", np.dstack([ROUGH[0]] * 3 + [np.full_like(ROUGH[0], 255)])
    )
    colour, output = save(tmp_path / "c.png", COLOUR[0]), tmp_path / "100%20done.png"
    summary("depth", depth, "--guide", colour, "--qp", 40, "-o", output)
    assert np.array_equal(load(output), expected[0])


def test_a_pgm_is_never_rescaled(tmp_path):
    values = (DEPTH[0].astype(int) * 16).astype(">u2")
    depth, colour = tmp_path / "in.pgm", save(tmp_path / "c.png", COLOUR[0])
    arguments = ("depth", depth, "--guide", colour, *UNCHANGED, "-o", tmp_path / "out.png")
    depth.write_bytes(b"P5\n64 48\n4095\n" + values.tobytes())
    refuses(tmp_path, *arguments, saying=["rescale"])
    depth.write_bytes(b"P5\n# a comment\n64 48\n65535\n" + values.tobytes())
    summary(*arguments)
    assert np.array_equal(load(tmp_path / "out.png"), values)


def test_swapped_inputs(tmp_path, guide):
    depth = encode(tmp_path / "d.mkv", DEPTH, "gray")
    refuses(
        tmp_path, "depth", guide, "--guide", depth, "-o", tmp_path / "out.mkv", saying=["in colour"]
    )
    yuv = encode(tmp_path / "c.y4m", COLOUR, "rgb24", "-pix_fmt", "yuv420p")
    assert (
        "right way round"
        in summary("depth", yuv, "--guide", depth, "-o", tmp_path / "out.mkv")["warnings"][0]
    )


@pytest.mark.parametrize(
    ("frames", "saying"),
    [
        (DEPTH[:4], ["has 4 frames", "has 6"]),
        (np.vstack([DEPTH, DEPTH]), ["has 12 frames", "has 6"]),
        (DEPTH[:, :, :30], ["30 x 48", "64 x 48"]),
        (DEPTH.repeat(2, 1).repeat(2, 2), ["128 x 96", "64 x 48"]),
    ],
    ids=["shorter", "longer", "narrower", "larger"],
)
def test_depth_that_does_not_fit_its_guide(tmp_path, guide, frames, saying):
    depth = encode(tmp_path / "in.mkv", frames, "gray")
    refuses(
        tmp_path,
        "depth",
        depth,
        "--guide",
        guide,
        "-o",
        tmp_path / "out.mkv",
        saying=[depth, guide, *saying],
    )


@pytest.mark.parametrize("name", ["in.mkv", "in.mp4", "in.ts", "in.flv", "in.h264"])
def test_a_stream_that_ends_early(tmp_path, guide, name):
    codec = ("-c:v", "libx264", "-qp", 10, "-movflags", "faststart")
    depth = encode(tmp_path / name, ROUGH, "yuv420p", *codec)
    summary("depth", depth, "--guide", guide, "-o", tmp_path / "whole.mkv")
    depth.write_bytes(depth.read_bytes()[:-700])
    arguments = ("depth", depth, "--guide", guide, "-o", tmp_path / "out.mkv")
    refuses(tmp_path, *arguments, saying=[f"{name} is damaged or ends early"])
    assert smalti(*arguments).stderr.count("\n") == 1


def test_outputs_that_are_refused(tmp_path, guide):
    depth = encode(tmp_path / "in.mkv", DEPTH.astype(np.uint16), "gray16le")
    (tmp_path / "old.mkv").write_text("old")
    for output, options, saying in [
        ("out_%d.jpg", (), "16"),
        ("out.mp4", (), "cannot hold 16-bit grey"),
        ("out.png", (), "several frames"),
        ("out.xyz", (), "must end in"),
        ("old.mkv", (), "--force"),
        ("in.mkv", ("--force",), "it is the input"),
    ]:
        refuses(
            tmp_path,
            "depth",
            depth,
            "--guide",
            guide,
            *options,
            "-o",
            tmp_path / output,
            saying=[saying],
        )
    refuses(tmp_path, "depth", depth, "-o", tmp_path / "out.mkv", saying=["--guide", "--packed"])
    refuses(tmp_path, "depth", "-", "--guide", "-", "-o", tmp_path / "out.mkv", saying=["only one"])


def test_the_last_frame_of_mpeg2_has_the_quantiser_of_the_stream(tmp_path):
    depth, colour = scene()
    # Earlier, coarser coding keeps the estimate, which caps a stream's quantiser, above this one.
    codec = ("yuv420p", "-c:v", "mpeg2video", "-q:v")
    damaged = first_planes(encode(tmp_path / "coarse.ts", depth, *codec, 31, "-g", 1))
    coded = encode(tmp_path / "d.ts", damaged, *codec, 2)
    guide = encode(tmp_path / "c.mkv", colour, "rgb24")
    found = summary("depth", coded, "--guide", guide, "-o", tmp_path / "out.mkv")
    assert found["strength_source"] == "stream"
    assert found["qp"] == pytest.approx(16, abs=0.01)  # A step of 4, in every frame.


@pytest.mark.parametrize("device", ["cuda:0", "opencl:0"])
@pytest.mark.parametrize("command", [("depth", "--qp", 40), ("bilateral",)])
def test_a_gpu_filters_video_as_the_processor_does(tmp_path, guide, command, device):
    if device not in smalti("devices").stdout:
        pytest.skip(f"there is no {device}")
    job = (*command, encode(tmp_path / "in.mkv", ROUGH, "gray"), "--guide", guide)
    assert summary(*job, "-o", tmp_path / "a.mkv")["device"] == "cpu"
    report = summary(*job, "--device", device, "-o", tmp_path / "b.mkv")
    assert report["device"].startswith(f"{device} (")
    assert 0 < report["gpu_kernel_seconds"] < report["filter_seconds"]
    frames = [first_planes(tmp_path / name).astype(int) for name in ("a.mkv", "b.mkv")]
    np.testing.assert_allclose(*frames, atol=1)


@pytest.mark.parametrize("command", ["depth", "bilateral"])
def test_a_missing_gpu_is_an_error(tmp_path, guide, command):
    video = encode(tmp_path / "in.mkv", ROUGH, "gray")
    done = smalti(command, video, "--guide", guide, "--device", "cuda:99", "-o", tmp_path / "a.mkv")
    assert done.returncode == 2
    assert "no device cuda:99" in done.stderr
    assert not (tmp_path / "a.mkv").exists()
