import json
import os

import numpy as np
import pytest
from PIL import Image
from view_client import Viewer, run, run_shown
from view_scenes import AWKWARD, make_photo

OPTIONS = {"preset": "paper", "model": "nltv", "superpixels": 120, "lambda": 0.37, "neighbours": 7}


@pytest.mark.parametrize("stem", [AWKWARD, "-o", os.fsdecode(b"caf\xe9\n\\1")], ids=ascii)
def test_the_command_gives_the_same_map_and_scores(tmp_path, stem):
    make_photo(tmp_path / f"{stem}.png", tmp_path / "mask.png")
    with Viewer(f"./{stem}.png", "--truth", "mask.png", cwd=tmp_path) as viewer:
        usual, shown = viewer.ask("run", image=0), viewer.ask("run", image=0, **OPTIONS)
    assert (usual["map"] != shown["map"]).any()
    run_shown(shown["command"], tmp_path / "elsewhere")
    written = tmp_path / "elsewhere" / f"{stem}_map.png"
    np.testing.assert_array_equal(Image.open(written), shown["map"])
    scores = json.loads(run("score", "saliency", written, tmp_path / "mask.png", "--json"))
    assert shown["scores"].items() <= scores.items()


def test_the_steps_and_the_sliders(tmp_path):
    make_photo(tmp_path / "photo.png", tmp_path / "mask.png")
    with Viewer(tmp_path / "photo.png") as viewer:
        shown = viewer.ask("run", image=0, **OPTIONS)
        assert "scores" not in shown
        assert shown["labels"].max() + 1 == shown["superpixels"] == shown["control"].size
        assert {len(others) for others in shown["neighbours"]} == {7}
        assert shown["energy"].size == shown["iterations"] + 1
        # The sliders stand where the model does, and end where its options do.
        values = {option["name"]: option["value"] for option in shown["options"] if option["value"]}
        np.testing.assert_array_equal(viewer.ask("run", image=0, **values)["map"], shown["map"])
        for option in (option for option in shown["options"] if "range" in option):
            beyond = {option["name"]: int(option["range"]["max"]) + 1}
            assert f"from {option['range']['min']:g} to" in viewer.refusal("run", image=0, **beyond)


def test_a_large_photo_is_shrunk_for_the_page(tmp_path):
    y, x = np.mgrid[:901, :1900]
    pixels = np.stack([x * 255 / 1900, y * 255 / 901, 127 + 120 * np.sin(x / 9 + y / 7)], -1)
    photo = Image.fromarray(pixels.astype(np.uint8))
    photo.save(tmp_path / "photo.tif")
    with Viewer(tmp_path / "photo.tif") as viewer:
        shown = viewer.ask("image", image=0)["photo"]
    assert shown.shape == (607, 1280, 3)
    expected = np.asarray(photo.resize((1280, 607), Image.BILINEAR), float)
    assert np.abs(shown - expected).max() < 6
    assert np.abs(shown - expected).mean() < 1


@pytest.mark.parametrize("layout", ["images and masks", "two folders", "one folder"])
def test_a_data_set(tmp_path, layout):
    folder = tmp_path / AWKWARD
    folder.mkdir()
    photos, masks = folder / "images", folder / "masks"
    if layout == "one folder":
        photos = masks = folder
    for seed, stem in enumerate("abc"):
        make_photo(photos / f"{stem}.jpg", masks / f"{stem}.png", seed)
    (masks / "c.png").unlink()
    with Viewer(*([folder] if layout == "images and masks" else [photos, "--truth", masks])) as it:
        info = it.ask("info")
        assert (info["images"], info["masks"]) == (["a.jpg", "b.jpg", "c.jpg"], 2)
        np.testing.assert_array_equal(
            it.ask("image", image=1)["truth"], Image.open(masks / "b.png")
        )
        assert "truth" not in it.ask("image", image=2)
        shown = it.ask("scores", **OPTIONS)
        (photos / "a.jpg").write_bytes(b"")
        assert "a.jpg" in it.refusal("image", image=0)
        assert "a.jpg" in it.ask("scores")["failures"][0]
    make_photo(photos / "a.jpg", masks / "a.png")
    if layout == "one folder":
        (photos / "c.jpg").unlink()
    printed = run_shown(shown["command"] + " --json", tmp_path / "elsewhere")
    assert shown["scores"].items() <= json.loads(printed[printed.index(b"{") :]).items()
