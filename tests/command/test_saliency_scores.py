"""`smalti score saliency`."""

import json

import numpy as np
import pytest
from conftest import smalti, summary
from photos import save, scene
from PIL import Image
from scipy.ndimage import gaussian_filter

RGB, MASK = scene()
WHITE = np.uint8(255) * MASK
MAP = (gaussian_filter(np.roll(MASK, 4, 1) * 1.0, 5) * 255).round().astype(np.uint8)


def scores(*paths):
    return summary("score", "saliency", *paths)


def with_palette(*colours):
    image = Image.fromarray(MASK.astype(np.uint8))
    image.putpalette(np.ravel(colours).tolist())
    return image


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plain")
    paths = save(folder / "map.png", MAP), save(folder / "mask.png", WHITE)
    return *paths, scores(*paths)


def test_the_figures_are_those_of_the_definitions(plain):
    found = plain[2]
    stretched = MAP / MAP.max()
    assert found["mae"] == pytest.approx(np.abs(stretched - MASK).mean())
    selected = [stretched * 255 >= threshold for threshold in range(256)]
    precision = np.array([MASK[pixels].mean() for pixels in selected])
    recall = np.array([pixels[MASK].mean() for pixels in selected])
    assert found["curves"]["precision"] == pytest.approx(precision)
    assert found["curves"]["recall"] == pytest.approx(recall)
    f = 1.3 * precision * recall / (0.3 * precision + recall)
    assert (found["mean_f_thesis"], found["max_f_thesis"]) == pytest.approx((f.mean(), f.max()))


MASK_FORMS = {
    "bits.png": Image.fromarray(MASK),
    "ones.png": Image.fromarray(MASK.astype(np.uint8)),
    "labels.png": Image.fromarray((MASK * np.arange(1, 121)[:, None]).astype(np.uint8)),
    "wide_ones.png": Image.fromarray(MASK.astype(np.uint16)),
    "wide.png": Image.fromarray(MASK * np.uint16(65535)),
    "wide_labels.png": Image.fromarray((MASK * np.arange(160) * 9).astype(np.uint16)),
    "float.tif": Image.fromarray(MASK.astype(np.float32)),
    "rgb.png": Image.fromarray(WHITE).convert("RGB"),
    "opaque.png": Image.fromarray(WHITE).convert("RGBA"),
    "lossy.jpg": Image.fromarray(WHITE),
    "lossy_red.jpg": with_palette((0, 0, 0), (255, 0, 0)).convert("RGB"),
    "davis.png": with_palette((0, 0, 0), (128, 0, 0)),
    "viridis.png": with_palette((68, 1, 84), (253, 231, 37)).convert("RGBA"),
    "cutout.png": Image.fromarray(np.dstack([RGB, WHITE])),
    "black_paint.png": Image.fromarray(np.dstack([0 * WHITE, WHITE])),
}


@pytest.mark.parametrize("name", MASK_FORMS)
def test_a_mask_may_come_in_any_usual_form(plain, tmp_path, name):
    MASK_FORMS[name].save(tmp_path / name)
    assert scores(plain[0], tmp_path / name) == plain[2]


@pytest.mark.parametrize(
    "pixels",
    [np.dstack([MAP] * 3), np.dstack([RGB, MAP]), MAP * np.uint16(257), MAP / np.float32(255)],
)
def test_a_map_may_too(plain, tmp_path, pixels):
    assert scores(save(tmp_path / "map.tif", pixels), plain[1]) == plain[2]


def test_a_map_of_another_size_is_resized(plain, tmp_path):
    Image.fromarray(MAP).resize((64, 64)).save(tmp_path / "small.png")
    found = scores(tmp_path / "small.png", plain[1])
    assert found["resized"] == 1
    assert found["mean_f_thesis"] == pytest.approx(plain[2]["mean_f_thesis"], abs=0.01)


def test_what_is_no_map_is_refused(plain, tmp_path):
    for pixels, saying in [
        (MAP.T.copy(), "on its side"),
        (np.dstack([MAP, 0 * MAP + np.arange(160, dtype=np.uint8), 0 * MAP]), "many colours"),
        (np.full(MAP.shape, np.nan, np.float32), "NaN"),
    ]:
        done = smalti("score", "saliency", save(tmp_path / "bad.tif", pixels), plain[1])
        assert (done.returncode, done.stdout) == (2, "")
        assert saying in done.stderr


def test_folders_pair_by_stem_and_name_what_is_left_over(plain, tmp_path):
    for name in ("maps/a.tif", "maps/B.png", "maps/extra.png"):
        save(tmp_path / name, MAP)
    for name in ("masks/a.png", "masks/b.png", "masks/lonely.png"):
        save(tmp_path / name, WHITE)
    save(tmp_path / "masks" / "a.jpg", RGB)
    (tmp_path / "masks" / "._a.png").write_text("metadata")
    done = smalti("score", "saliency", "maps", "masks", "--json", cwd=tmp_path)
    found = json.loads(done.stdout)
    assert done.returncode == 2
    assert (found["images"], found["mae"]) == (2, plain[2]["mae"])
    assert found["failures"] == ["masks/lonely.png has no map in maps"]
    assert found["warnings"] == ["maps/extra.png has no mask in masks"]
    assert "lonely.png" in done.stderr

    done = smalti("score", "saliency", plain[0].parent, tmp_path / "masks")
    assert (done.returncode, done.stdout) == (2, "")
    assert "stem" in done.stderr


@pytest.mark.slow
def test_the_figures_are_those_of_pysodmetrics(tmp_path):
    pytest.importorskip("py_sod_metrics")
    from saliency_scores import our_scores, their_scores

    random = np.random.default_rng(0)
    masks = [gaussian_filter(random.normal(size=MASK.shape), s) > 0.02 for s in (1, 3, 8)]
    noisy = (MAP * 0.6 + random.integers(10, 60, MAP.shape)).astype(np.uint8)
    for i, mask in enumerate([MASK, MASK & False, MASK | True, *masks]):
        for j, saliency in enumerate([MAP, noisy, 0 * MAP, 0 * MAP + 255]):
            save(tmp_path / "masks" / f"{i}_{j}.png", mask)
            save(tmp_path / "maps" / f"{i}_{j}.png", saliency)
    ours = our_scores(tmp_path / "maps", tmp_path / "masks")
    for key, theirs in their_scores(tmp_path / "maps", tmp_path / "masks").items():
        assert ours[key] == pytest.approx(theirs, abs=1e-7), key
