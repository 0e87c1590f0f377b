import json

import numpy as np
import pytest
from conftest import smalti
from media import FRAMES, encode, ffmpeg, first_planes, load, noisy, save, scene
from view_client import Viewer, run, run_shown
from view_scenes import AWKWARD, make_depth, save_frames


def test_a_still_and_its_command(tmp_path):
    names = ["truth.png", f"{AWKWARD}.png", "-guide.png"]
    truth, depth, guide = (
        save(tmp_path / name, frames[0]) for name, frames in zip(names, make_depth(1), strict=True)
    )
    with Viewer(depth.name, f"--guide={guide.name}", "--truth", truth, cwd=tmp_path) as viewer:
        assert viewer.ask("length")["frames"] == 1
        usual = viewer.ask("frame", frame=0)
        assert "paper preset" in viewer.refusal("frame", frame=0, radius=3)
        assert "ends after" in viewer.refusal("frame", frame=1)
        shown = viewer.ask("frame", frame=0, strength=2.5, fill="true")
    assert (shown["exact"], shown["sensor"], shown["invalid"]) == (True, True, 36)
    assert (usual["after"] == 0).sum() == 36
    for name, path in (("before", depth), ("guide", guide), ("truth", truth)):
        np.testing.assert_array_equal(shown[name], load(path))
    run_shown(shown["command"], tmp_path / "elsewhere")
    written = tmp_path / "elsewhere/filtered.png"
    np.testing.assert_array_equal(shown["after"], load(written))
    scores = json.loads(run("score", "depth", written, truth, "--json"))
    assert shown["scores"]["after"].items() <= scores.items()


def test_frames_in_any_order_are_the_commands(tmp_path):
    _, depth, colour = make_depth(5)
    folders = save_frames(tmp_path / "depth", depth), save_frames(tmp_path / "colour", colour)
    with Viewer(folders[0], "--guide", folders[1]) as viewer:
        viewer.ask("frame", frame=1)
        shown = [viewer.ask("frame", frame=index, temporal="true") for index in (3, 4, 1, 0, 2)]
        preview = viewer.ask("frame", frame=2, temporal="true", preview=1)
    run_shown(shown[0]["command"], tmp_path / "elsewhere")
    written = sorted((tmp_path / "elsewhere").iterdir())
    for frame in shown:
        assert frame["exact"]
        np.testing.assert_array_equal(frame["after"], load(written[frame["frame"]]))
    assert not preview["exact"]
    assert (preview["after"] != shown[-1]["after"]).any()


@pytest.mark.parametrize("packed", [False, True])
def test_a_coded_video(tmp_path, packed):
    depth, colour = scene()
    depth = noisy(depth, 2)
    if packed:
        depth, arguments = np.dstack([colour[..., 0], depth]), ["--packed", "colour-depth"]
    else:
        arguments = ["--guide", encode(tmp_path / "colour.mkv", colour, "rgb24")]
    video = encode(tmp_path / "depth.mp4", depth, "yuv420p", "-c:v", "libx264", "-qp", 38)
    with Viewer(video, *arguments) as viewer:
        assert viewer.ask("length")["frames"] == FRAMES
        shown = viewer.ask("frame", frame=4, strength=1.5)
    assert not shown["sensor"]
    assert (shown["after"] != shown["before"]).any()
    run_shown(shown["command"], tmp_path / "elsewhere")
    written = first_planes(tmp_path / "elsewhere/filtered.mkv")
    np.testing.assert_array_equal(shown["after"], written[4])


def test_swapped_inputs_get_the_commands_warning(tmp_path):
    depth, colour = scene()
    source = encode(tmp_path / "rgb.mkv", colour, "rgb24")
    ffmpeg("-i", source, "-pix_fmt", "yuv420p", tmp_path / "colour.y4m")
    guide = encode(tmp_path / "depth.y4m", depth, "yuv420p")
    with Viewer(tmp_path / "colour.y4m", "--guide", guide) as viewer:
        (notice,) = viewer.ask("info")["notices"]
    assert "the right way round" in notice
    assert notice in viewer.stderr


def test_a_truth_on_another_scale_is_refused(tmp_path):
    truth, depth, colour = (frames[0] for frames in make_depth(1))
    for name, frame in (("truth", truth), ("depth", np.uint8(depth >> 4)), ("guide", colour)):
        save(tmp_path / f"{name}.png", frame)
    words = ["depth.png", "--guide", "guide.png", "--truth", "truth.png", "--no-browser"]
    done = smalti("view", *words, cwd=tmp_path, timeout=30)
    assert done.returncode == 2
    assert "depth.png has 8 bits, but truth.png has 16" in done.stderr
