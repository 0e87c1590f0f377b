"""`smalti saliency` on one photo."""

import numpy as np
import pytest
from conftest import smalti, summary
from media import load
from photos import BOX, in_adobe_rgb, names, overlap, png_bytes, save, scene
from PIL import Image

RGB, MASK = scene()


@pytest.fixture
def photo(tmp_path):
    return save(tmp_path / "photo.png", RGB)


def result(*arguments):
    (only,) = summary("saliency", *arguments)["results"]
    return only


def map_of(path, *options):
    output = path.parent / "map.png"
    result(path, "-o", output, "--force", *options)
    return load(output)


def refused(folder, *arguments, saying):
    before = {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}
    done = smalti("saliency", *arguments, cwd=folder)
    assert done.returncode == 2, done.stderr
    assert saying in done.stderr
    assert {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")} == before


def part(pixels, box):
    return pixels[box["y"] : box["y"] + box["height"], box["x"] : box["x"] + box["width"]]


def test_every_output_shows_the_object(photo, tmp_path):
    paths = {kind: tmp_path / f"{kind}.png" for kind in ("output", "mask", "cutout", "crop")}
    found = result(photo, "--aspect", "2:3", *(f"--{kind}={path}" for kind, path in paths.items()))
    saliency, mask, cutout, crop = map(load, paths.values())
    assert overlap(saliency >= 128, MASK) > 0.9
    assert np.array_equal(mask, np.where(saliency >= 128, 255, 0))
    assert overlap(cutout[..., 3] >= 128, MASK) > 0.9
    assert np.array_equal(cutout[40:70, 90:120, :3], RGB[40:70, 90:120])
    assert crop.shape == (120, 80, 3)
    assert np.array_equal(crop, part(RGB, found["crop"]))
    assert part(MASK, found["crop"]).sum() == MASK.sum()
    assert found["confidence"] > 0.5
    assert sorted(found["outputs"].values()) == sorted(map(str, paths.values()))


@pytest.mark.parametrize("extension", ["jpg", "png", "webp", "tif"])
def test_the_map_lines_up_with_a_rotated_photo(tmp_path, extension):
    exif = Image.Exif()
    exif[0x0112] = 6
    path = save(tmp_path / f"turned.{extension}", np.rot90(RGB).copy(), exif=exif)
    assert overlap(map_of(path) >= 128, MASK) > 0.85


@pytest.mark.parametrize("white", [255, 1023, 4095, 16383])
def test_a_cameras_bits_in_a_sixteen_bit_file_give_the_same_map(photo, tmp_path, white):
    wide = tmp_path / "wide.png"
    wide.write_bytes(png_bytes(160, 120, 16, np.rint(RGB * (white / 255)).astype(">u2")))
    assert np.array_equal(map_of(wide), map_of(photo))


def test_sixteen_bits_give_the_same_map_and_a_crop_that_keeps_them(photo, tmp_path):
    wide = tmp_path / "wide.png"
    wide.write_bytes(png_bytes(160, 120, 16, (RGB.astype(np.uint16) * 257).astype(">u2")))
    assert np.array_equal(map_of(wide, "--crop", tmp_path / "crop.png"), map_of(photo))
    assert (tmp_path / "crop.png").read_bytes()[24] == 16
    result(wide, "--crop", tmp_path / "crop.jpg")
    assert np.abs(load(tmp_path / "crop.jpg") - load(tmp_path / "crop.png").astype(int)).mean() < 2


@pytest.mark.parametrize(
    ("mode", "name"), [("L", "a.png"), ("LA", "a.png"), ("P", "a.png"), ("CMYK", "a.tif")]
)
def test_other_colour_models_give_the_same_map(tmp_path, mode, name):
    image = Image.fromarray(scene(colour=(230, 200, 60))[0]).convert(mode)
    image.save(tmp_path / name)
    image.convert("RGB").save(tmp_path / "rgb.png")
    assert np.array_equal(map_of(tmp_path / name), map_of(tmp_path / "rgb.png"))


def test_a_cmyk_jpeg_keeps_its_colours(tmp_path):
    Image.fromarray(RGB).convert("CMYK").save(tmp_path / "inks.jpg", quality=98)
    found = result(tmp_path / "inks.jpg", "--aspect", "1:1", "--crop", tmp_path / "crop.png")
    assert np.abs(load(tmp_path / "crop.png") - part(RGB, found["crop"]).astype(int)).mean() < 1


def test_a_wide_gamut_gives_the_same_map_and_a_crop_that_keeps_it(photo, tmp_path):
    samples, profile = in_adobe_rgb(RGB)
    wide = save(tmp_path / "wide.png", samples, icc_profile=profile)
    assert np.abs(map_of(wide) - map_of(photo).astype(int)).mean() < 2
    found = result(wide, "--cutout", tmp_path / "cutout.png", "--crop", tmp_path / "crop.png")
    inside = load(tmp_path / "cutout.png")[40:70, 90:120, :3]
    assert np.abs(inside - RGB[40:70, 90:120].astype(int)).max() <= 2
    assert np.array_equal(load(tmp_path / "crop.png"), part(samples, found["crop"]))
    assert Image.open(tmp_path / "crop.png").info["icc_profile"] == profile


def test_colours_hidden_under_alpha_have_no_effect(tmp_path):
    maps = []
    for hidden in ((0, 0, 0, 0), (0, 0, 255, 0)):
        rgba = np.dstack([RGB, np.full(MASK.shape, 255, np.uint8)])
        rgba[40:80, 20:60] = hidden
        maps.append(map_of(save(tmp_path / "holed.png", rgba)))
    assert np.array_equal(*maps)


@pytest.mark.parametrize("shape", [(1, 1), (5, 5), (1, 4000), (4000, 1)])
def test_tiny_and_thin_photos_get_a_map(tmp_path, shape):
    pixels = np.random.default_rng(1).integers(0, 256, (*shape, 3), np.uint8)
    others = ["--cutout", tmp_path / "c.png", "--crop", tmp_path / "d.png", "--aspect", "16:9"]
    assert map_of(save(tmp_path / "thin.png", pixels), *others).shape == shape


def test_a_flat_colour_has_an_empty_map_and_no_crop(tmp_path):
    flat = save(tmp_path / "flat.jpg", np.full((60, 80, 3), (30, 90, 200), np.uint8))
    crop = ["--crop", tmp_path / "crop.png", "--aspect", "1:1"]
    report = summary("saliency", flat, "-o", tmp_path / "map.png", *crop)
    found = report["results"][0]
    assert not load(tmp_path / "map.png").any()
    assert (found["box"], found["crop"], found["confidence"]) == (None, None, 0)
    assert "no object" in report["warnings"][0]
    assert list(found["outputs"]) == ["map"]
    assert names(tmp_path) == ["flat.jpg", "map.png"]


def test_a_product_on_white_gets_a_tight_box(tmp_path):
    product = save(tmp_path / "product.jpg", np.where(MASK[..., None], RGB, 255), quality=95)
    found = result(product, "--crop", tmp_path / "crop.jpg")
    assert found["box"] == found["crop"] == pytest.approx(BOX, abs=2)
    assert Image.open(tmp_path / "crop.jpg").size == (found["box"]["width"], found["box"]["height"])


def test_an_aspect_alone_reports_the_crop(photo, tmp_path):
    crop = result(photo, "--aspect", "1")["crop"]
    assert f"crop 120x120+{crop['x']}+0" in smalti("saliency", photo, "--aspect", "1:1").stdout
    assert names(tmp_path) == ["photo.png"]


def test_a_prior_picks_the_object(tmp_path):
    other, other_mask = scene(left=15, colour=(60, 70, 200))
    both = save(tmp_path / "both.png", np.where(other_mask[..., None], other, RGB))
    for wanted in (MASK, other_mask):
        prior = save(tmp_path / "prior.tif", wanted[::2, ::2].astype(np.float32))
        assert overlap(map_of(both, "--prior", prior) >= 128, wanted) > 0.85


def test_a_prior_is_as_bright_in_16_bits_and_floats(photo, tmp_path):
    def map_with(prior):
        return map_of(photo, "--prior", save(tmp_path / "prior.tif", prior))

    dim = np.where(MASK, 100, 20).astype(np.uint8)
    assert np.array_equal(map_with(dim * np.uint16(257)), map_with(dim))
    # Resampling overshoots.
    bright = np.where(MASK, 255, 60).astype(np.uint8)
    assert np.array_equal(map_with(bright * np.float32(1.03 / 255)), map_with(bright))


def test_the_energy_is_given_on_request(photo, tmp_path):
    assert "energy" not in result(photo, "--aspect", "1")
    energy = result(photo, "--energy", "--preset", "paper", "--iterations", 12)["energy"]
    assert len(energy) == 13
    assert energy[-1] < energy[0]


@pytest.mark.parametrize("name", ["[a,b]", "a.png[shrink=2]", "%04d.png", "caf\udce9 'x'.png"])
def test_a_name_is_only_a_name(photo, tmp_path, name):
    expected = map_of(photo)
    photo.rename(tmp_path / name)
    done = smalti("saliency", name, "-o", "out[Q=1]%d.png", "--json", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert np.array_equal(load(tmp_path / "out[Q=1]%d.png"), expected)


def test_nan_is_refused(tmp_path):
    path = save(tmp_path / "nan.tif", np.where(MASK, np.nan, 0.5).astype(np.float32))
    for output in ("-o", "--crop"):
        refused(tmp_path, path, output, "out.tif", saying="nan.tif: it holds NaN")


def test_a_photo_past_the_limit_is_refused_by_its_header(tmp_path):
    (tmp_path / "huge.png").write_bytes(png_bytes(30000, 20000, 8, RGB[:1]))
    refused(tmp_path, "huge.png", "-o", "map.png", saying="the limit is 500 megapixels")


@pytest.mark.parametrize(
    ("options", "saying"),
    [
        (["-o", "photo.png", "--force"], "it is the input"),
        (["-o", "old.png", "--prior", "old.png", "--force"], "it is the input"),
        (["-o", "new.png", "--mask", "old.png"], "--force"),
        (["-o", "new.png", "--mask", "./new.png"], "two outputs"),
        (["-o", "new.gif"], "extension"),
        (["-o", "new/", "--cutout", "new.jpg"], "transparency"),
        (["-o", "new.png", "--prior", "none.png"], "none.png"),
        (["--aspect", "4:0"], "16:9"),
        (["-o", "new.png", "--superpixels", "0"], "superpixels"),
    ],
)
def test_a_bad_request_changes_nothing(photo, tmp_path, options, saying):
    save(tmp_path / "old.png", MASK)
    refused(tmp_path, photo, *options, saying=saying)


def test_a_missing_device_stops_a_whole_batch(photo, tmp_path):
    refused(tmp_path, ".", "-o", "maps", "--device", "cuda:99", saying="no device cuda:99")
