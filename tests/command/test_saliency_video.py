"""`smalti saliency` on videos."""

import numpy as np
import pytest
from conftest import smalti, summary
from media import ffmpeg, load, piped
from photos import names, overlap, save, scene

SHOT = [scene(left=60 + 2 * i, seed=i) for i in range(6)]
OTHER_SHOT = [scene(20, (240, 230, 90), (30, 40, 110), seed=i) for i in range(3)]
FRAMES, MASKS = zip(*SHOT, *OTHER_SHOT, strict=True)


def decode(path, pixels="gray", data=b""):
    raw = ffmpeg("-i", path, "-f", "rawvideo", "-pix_fmt", pixels, "-", data=data)
    return np.frombuffer(raw, np.uint8).reshape(len(FRAMES), 120, 160, -1).squeeze()


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    path = tmp_path_factory.mktemp("video") / "clip.mp4"
    source = ["-f", "rawvideo", "-pix_fmt", "rgb24", "-s", "160x120", "-r", 10, "-i", "-"]
    coding = ["-pix_fmt", "yuv420p", "-crf", 10, "-movflags", "faststart"]
    ffmpeg(*source, *coding, path, data=np.stack(FRAMES).tobytes())
    return path


@pytest.fixture(scope="module")
def maps(clip):
    summary("saliency", clip, "-o", clip.with_name("map.mkv"), "--threads", 1)
    return decode(clip.with_name("map.mkv"))


def test_the_map_follows_the_object_across_a_cut(maps):
    for found, mask in zip(maps, MASKS, strict=True):
        assert overlap(found >= 128, mask) > 0.8


def test_videos_and_sequences_hold_the_same_frames(clip, maps, tmp_path):
    outputs = ["-o", tmp_path / "maps" / "%03d.png", "--mask", tmp_path / "mask.mp4"]
    report = summary("saliency", clip, *outputs, "--cutout", tmp_path / "cutout.mkv")
    assert report["results"][0]["frames"] == len(FRAMES)
    assert "per_frame" not in report["results"][0]
    assert names(tmp_path / "maps") == [f"{i:03}.png" for i in range(1, 10)]
    assert np.array_equal([load(path) for path in sorted((tmp_path / "maps").iterdir())], maps)
    assert np.array_equal(decode(tmp_path / "mask.mp4"), np.where(maps >= 128, 255, 0))
    assert overlap(decode(tmp_path / "cutout.mkv", "rgba")[..., 3] >= 128, np.stack(MASKS)) > 0.85


def test_each_frame_is_reported_on_request(clip):
    frames = summary("saliency", clip, "--per-frame")["results"][0]["per_frame"]
    assert [frame["time"] for frame in frames] == pytest.approx(np.arange(9) / 10)
    assert [i for i, frame in enumerate(frames) if frame["cut"] and i > 0] == [6]
    lefts = [mask.any(0).argmax() for mask in MASKS]
    assert [frame["box"]["x"] for frame in frames] == pytest.approx(lefts, abs=4)


def test_it_sits_in_a_pipe(clip, maps):
    stream = ffmpeg("-i", clip, "-f", "yuv4mpegpipe", "-")
    done = piped("saliency", "-", "-o", "-", data=stream)
    assert done.returncode == 0
    assert b"9 frames" in done.stderr
    assert np.abs(decode("-", data=done.stdout) - maps.astype(int)).mean() < 2


def test_a_batch_may_mix_photos_and_videos(clip, maps, tmp_path):
    summary("saliency", clip, save(tmp_path / "photo.jpg", FRAMES[0]), "-o", tmp_path / "out")
    assert names(tmp_path / "out") == ["clip.mkv", "photo.png"]
    assert np.array_equal(decode(tmp_path / "out" / "clip.mkv"), maps)


def test_a_sequence_is_replaced_only_by_force(clip, tmp_path):
    for name in ("5.png", "12.png"):
        (tmp_path / name).write_text("old")
    done = smalti("saliency", clip, "-o", tmp_path / "%d.png")
    assert done.returncode == 2
    assert names(tmp_path) == ["12.png", "5.png"]
    report = summary("saliency", clip, "-o", tmp_path / "%d.png", "--force")
    assert load(tmp_path / "5.png").shape == (120, 160)
    assert "after number 9 are older" in report["warnings"][0]


@pytest.mark.parametrize("output", ["map.mkv", "maps/%d.png"])
def test_a_video_that_ends_early_leaves_nothing(clip, tmp_path, output):
    (tmp_path / "short.mp4").write_bytes(clip.read_bytes()[: clip.stat().st_size * 4 // 5])
    done = smalti("saliency", "short.mp4", "-o", output, cwd=tmp_path)
    assert done.returncode == 2
    assert "short.mp4" in done.stderr
    assert names(tmp_path) == ["short.mp4"]


@pytest.mark.parametrize(
    ("options", "saying"),
    [
        (["-o", "a.png"], "%05d"),
        (["--crop", "a.mkv"], "--aspect"),
        (["--cutout", "a.mp4"], "a.mp4"),
    ],
)
def test_outputs_that_cannot_hold_it_are_refused(clip, tmp_path, options, saying):
    done = smalti("saliency", clip, *options, cwd=tmp_path)
    assert done.returncode == 2
    assert saying in done.stderr
    assert names(tmp_path) == []


def test_a_video_needs_no_video_name(clip, maps, tmp_path):
    (tmp_path / "clip").write_bytes(clip.read_bytes())
    summary("saliency", tmp_path / "clip", "-o", tmp_path / "map.mkv")
    assert np.array_equal(decode(tmp_path / "map.mkv"), maps)


def test_with_no_output_the_boxes_are_reported(clip, tmp_path):
    photo, video = summary("saliency", save(tmp_path / "a.png", FRAMES[0]), clip)["results"]
    assert len(video["per_frame"]) == len(FRAMES)
    for found in (photo, video["per_frame"][0]):
        assert found["box"]["x"] == pytest.approx(60, abs=3)


@pytest.mark.parametrize("device", ["cuda:0", "opencl:0"])
def test_a_gpu_takes_photos_and_videos_and_is_named(clip, maps, tmp_path, device):
    if device not in smalti("devices").stdout:
        pytest.skip(f"there is no {device}")
    photos = [save(tmp_path / f"{i}.png", FRAMES[i]) for i in range(3)]
    report = summary("saliency", *photos, clip, "-o", tmp_path / "gpu", "--device", device)
    assert report["device"].startswith(f"{device} (")
    assert summary("saliency", *photos, "-o", tmp_path / "cpu")["device"] == "cpu"
    assert np.abs(decode(tmp_path / "gpu" / "clip.mkv") / 255 - maps / 255).mean() < 0.01
    for photo in photos:
        found, expected = (load(tmp_path / where / photo.name) / 255 for where in ("gpu", "cpu"))
        assert np.abs(found - expected).mean() < 0.01
