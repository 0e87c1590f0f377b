import numpy as np
import pytest
from conftest import summary
from media import (
    encode,
    ffmpeg,
    first_planes,
    load,
    noisy,
    piped,
    probe,
    refuses,
    rgb_frames,
    save,
    scene,
)
from PIL import Image, ImageCms

DEPTH, COLOUR = scene(3, 35, 21)
GREY, RGB = noisy(DEPTH, 8), noisy(COLOUR, 8)
OPTIONS = ("--radius", 2, "--sigma-space", 1.5, "--sigma-range", 30)


def reference(image, guide=None, sigma_range=30, sigma_space=1.5):
    values = np.atleast_3d(image).astype(float)
    edges = values if guide is None else np.atleast_3d(guide).astype(float)
    height, width = image.shape[:2]
    total, weights = 0, 0
    for dy, dx in np.ndindex(5, 5):
        near, near_edges = (
            np.pad(a, [(2, 2), (2, 2), (0, 0)], "reflect")[dy : dy + height, dx : dx + width]
            for a in (values, edges)
        )
        distance = np.abs(near_edges - edges).sum(-1, keepdims=True) / sigma_range
        weight = np.exp(-(distance**2 + (np.hypot(dx - 2, dy - 2) / sigma_space) ** 2) / 2)
        total, weights = total + weight * near, weights + weight
    return (total / weights).reshape(image.shape)


def assert_close(result, expected, tolerance=1):
    assert np.shape(result) == np.shape(expected)
    assert np.abs(np.asarray(result, float) - expected).max() <= tolerance


@pytest.mark.parametrize(
    ("image", "name", "output"),
    [
        (GREY[0], "in.png", "out.png"),
        (GREY[0], "in.png", "out.pfm"),
        (RGB[0], "in.tif", "out.webp"),
        (RGB[0], "in.bmp", "out.png"),
        (GREY[0].astype(np.uint16) + 3000, "in.png", "out.tif"),
        (GREY[0].astype(np.float32), "in.pfm", "out.pfm"),
        (GREY[0, :1, :1], "in.png", "out.png"),
    ],
)
def test_stills(tmp_path, image, name, output):
    summary("bilateral", save(tmp_path / name, image), *OPTIONS, "-o", tmp_path / output)
    assert_close(load(tmp_path / output), reference(image))


def test_a_guide_and_the_histogram_method(tmp_path):
    grey, guide = save(tmp_path / "in.png", GREY[0]), save(tmp_path / "guide.png", RGB[0])
    summary("bilateral", grey, "--guide", guide, *OPTIONS, "-o", tmp_path / "joint.png")
    assert_close(load(tmp_path / "joint.png"), reference(GREY[0], RGB[0]))
    summary(
        "bilateral",
        grey,
        *OPTIONS,
        "--method",
        "histogram",
        "--bins",
        256,
        "-o",
        tmp_path / "box.png",
    )
    assert_close(load(tmp_path / "box.png"), reference(GREY[0], sigma_space=np.inf))


def test_a_folder_of_unlike_photos_keeps_names_and_profiles(tmp_path):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    save(tmp_path / "in" / "a.jpg", RGB[0], icc_profile=profile)
    save(tmp_path / "in" / "b.tif", GREY[0, :9])
    summary("bilateral", tmp_path / "in", *OPTIONS, "-o", tmp_path / "out")
    assert Image.open(tmp_path / "out" / "a.png").info["icc_profile"] == profile
    assert_close(load(tmp_path / "out" / "b.tif"), reference(GREY[0, :9]))
    refuses(
        tmp_path,
        "bilateral",
        tmp_path / "in",
        "-o",
        tmp_path / "out.mkv",
        saying=["b.tif", "35 x 21", "35 x 9"],
    )


def test_grey_and_rgb_video(tmp_path):
    grey = GREY.astype(np.uint16) * 4
    video = encode(tmp_path / "grey.mkv", grey, "gray10le", "-color_range", "tv")
    summary("bilateral", video, *OPTIONS, "-o", tmp_path / "a.mkv")
    assert_close(first_planes(tmp_path / "a.mkv"), [reference(frame) for frame in grey])
    summary(
        "bilateral", encode(tmp_path / "rgb.mkv", RGB, "rgb24"), *OPTIONS, "-o", tmp_path / "b.mp4"
    )
    assert_close(rgb_frames(tmp_path / "b.mp4"), [reference(frame) for frame in RGB])


def test_yuv_is_filtered_as_it_looks(tmp_path):
    video = encode(tmp_path / "in.mkv", RGB, "rgb24", "-pix_fmt", "yuv444p")
    expected = [reference(frame) for frame in rgb_frames(video)]
    summary("bilateral", video, *OPTIONS, "-o", tmp_path / "out.mkv")
    assert probe(tmp_path / "out.mkv")["pix_fmt"] == "yuv444p"
    assert_close(rgb_frames(tmp_path / "out.mkv"), expected, 3)
    summary("bilateral", video, *OPTIONS, "-o", tmp_path / "out_%d.png")
    assert_close([load(tmp_path / f"out_{i}.png") for i in (1, 2, 3)], expected)


@pytest.mark.parametrize(
    ("still", "output", "written"),
    [
        ("a.png", "50%diff.png", "50%diff.png"),
        ("a%d.png", "b%d.png", "b%d.png"),
        ("a.png", "b%d.png", "b1.png"),
        ("a.png", "%02dL.png", "01L.png"),
    ],
)
def test_a_stills_output_is_numbered_only_by_a_clear_pattern(tmp_path, still, output, written):
    save(tmp_path / still, RGB[0])
    summary("bilateral", tmp_path / still, *OPTIONS, "-o", tmp_path / output)
    assert {path.name for path in tmp_path.iterdir()} == {still, written}


def test_a_pipe_changes_nothing_but_what_the_filter_does(tmp_path):
    planes = (
        np.random.default_rng(1).integers(0, 256, 3 * (35 * 21 + 2 * 18 * 11), np.uint8).tobytes()
    )
    y4m = ffmpeg("-f", "rawvideo", "-s", "35x21", "-i", "-", "-f", "yuv4mpegpipe", "-", data=planes)
    done = piped("bilateral", "-", "--radius", 0, "-o", "-", "--quiet", data=y4m)
    assert (done.returncode, done.stderr) == (0, b"")
    assert ffmpeg("-i", "-", "-f", "rawvideo", "-", data=done.stdout) == planes


def test_sound_is_warned_of(tmp_path):
    video = encode(tmp_path / "mute.mkv", GREY, "gray")
    ffmpeg("-i", video, "-f", "lavfi", "-i", "sine=d=0.1", "-c:v", "copy", tmp_path / "in.mkv")
    assert (
        "sound"
        in summary("bilateral", tmp_path / "in.mkv", "-o", tmp_path / "out.mkv")["warnings"][0]
    )


def test_refusals(tmp_path):
    wide = save(tmp_path / "wide.png", GREY[0].astype(np.uint16))
    floats = save(tmp_path / "floats.tif", GREY[0].astype(np.float32))
    small = save(tmp_path / "small.png", RGB[0, :9])
    for arguments, output, saying in [
        ([wide], "out.jpg", ["JPEG", "16"]),
        ([floats], "out.png", ["PNG", "float"]),
        ([floats], "out.mkv", ["cannot hold floats"]),
        ([small], "out.y4m", ["cannot hold 8-bit RGB"]),
        ([wide, "--guide", small], "out.png", ["35 x 21", "35 x 9"]),
        ([wide, "--force"], "wide.png", ["it is the input"]),
        ([tmp_path / "none.mp4"], "out.mkv", ["none.mp4", "No such file"]),
        ([tmp_path / "none_%03d.png"], "out.mkv", ["no file has a name like"]),
    ]:
        refuses(tmp_path, "bilateral", *arguments, "-o", tmp_path / output, saying=saying)


@pytest.mark.parametrize(
    ("name", "saying"), [("in.tif", "3 pages"), ("in.png", "3 frames"), ("in.webp", "3 frames")]
)
def test_no_page_or_frame_is_dropped(tmp_path, name, saying):
    others = [Image.fromarray(frame) for frame in GREY[1:]]
    path = save(tmp_path / name, GREY[0], save_all=True, append_images=others)
    guide = save(tmp_path / "guide.png", RGB[0])
    for command in (["bilateral"], ["depth", "--guide", guide], ["saliency"]):
        refuses(tmp_path, *command, path, "-o", tmp_path / "out.png", saying=[name, saying])


def test_a_subsampled_ycbcr_tiff_keeps_its_colours(tmp_path):
    flat = np.full((22, 36, 3), (200, 100, 50), np.uint8)
    ffmpeg("-i", save(tmp_path / "in.png", flat), "-pix_fmt", "yuv420p", tmp_path / "in.tif")
    summary("bilateral", tmp_path / "in.tif", "-o", tmp_path / "out.png")
    assert_close(load(tmp_path / "out.png"), flat, 3)


def test_what_a_folder_holds_besides_stills_is_mentioned(tmp_path):
    save(tmp_path / "in" / "a.png", RGB[0])
    save(tmp_path / "in" / "b.bmp", RGB[1])
    (warning,) = summary("bilateral", tmp_path / "in", "-o", tmp_path / "out")["warnings"]
    assert "b.bmp" in warning
