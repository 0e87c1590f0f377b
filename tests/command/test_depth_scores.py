import numpy as np
import pytest
from conftest import summary
from media import encode, noisy, psnr, refuses, save, save_all, scene

DEPTH, COLOUR = scene()
ROUGH = noisy(DEPTH, 3)


def test_a_video_against_a_sequence(tmp_path):
    result, truth = (
        encode(tmp_path / "r.mkv", ROUGH, "yuv420p"),
        save_all(tmp_path, "t%d.png", DEPTH),
    )
    guide = encode(tmp_path / "c.mkv", noisy(COLOUR, 20), "rgb24")
    scores = summary("score", "depth", result, truth, "--guide", guide)
    assert scores["frames"] == len(DEPTH)
    assert scores["psnr"] == pytest.approx(psnr(ROUGH, DEPTH))
    assert scores["bad_percent"] == pytest.approx(100 * np.mean(abs(ROUGH.astype(int) - DEPTH) > 1))
    assert 0 < scores["edge_pixels"] < scores["pixels"]
    assert 20 < scores["view_psnr"] < 100


@pytest.mark.parametrize("kind", ["255", "1", "middlebury", "limited video"])
def test_masks(tmp_path, kind):
    kept = np.zeros(DEPTH.shape, bool)
    kept[:, 8:30] = True
    result, truth = (
        encode(tmp_path / "r.mkv", ROUGH, "gray"),
        encode(tmp_path / "t.mkv", DEPTH, "gray"),
    )
    levels = {"255": (255, 0), "1": (1, 0), "middlebury": (255, 128), "limited video": (235, 16)}
    frames = np.where(kept, *levels[kind]).astype(np.uint8)
    if kind == "limited video":
        mask = encode(tmp_path / "m.mkv", frames, "yuv420p")
    else:
        mask = save(tmp_path / "m.png", frames[0])
    scores = summary("score", "depth", result, truth, "--mask", mask)
    assert scores["pixels"] == kept.sum()
    assert scores["psnr"] == pytest.approx(psnr(ROUGH[kept], DEPTH[kept]))


def test_sensor_holes_are_not_scored(tmp_path):
    truth = save(tmp_path / "t.png", np.array([[0, 2000, 1000]], np.uint16))
    result = save(tmp_path / "r.png", np.array([[900, 2020, 0]], np.uint16))
    scores = summary("score", "depth", result, truth)
    assert (scores["pixels"], scores["missing"], scores["peak"]) == (2, 1, 2000)
    assert scores["psnr"] == pytest.approx(40)


def test_what_cannot_be_compared(tmp_path):
    truth = save(tmp_path / "t.png", DEPTH[0])
    for result, saying in [
        (save(tmp_path / "small.png", DEPTH[0, :9]), ["64 x 9", "64 x 48"]),
        (save(tmp_path / "wide.png", DEPTH[0].astype(np.uint16)), ["16 bits", "has 8"]),
        (encode(tmp_path / "long.mkv", DEPTH, "gray"), ["6 frames", "has 1"]),
    ]:
        refuses(tmp_path, "score", "depth", result, truth, saying=saying)
