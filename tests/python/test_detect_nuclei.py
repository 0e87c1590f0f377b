import numpy as np
import pytest

import smalti

CENTRES = [(x, y) for y in (60, 130, 200) for x in (64, 128, 192, 256)]


def draw(nucleus, field):
    """Twelve nuclei of 44 um^2, at 0.25 um a pixel."""
    y, x = np.mgrid[:260, :320] + 0.5
    radius = np.min([np.hypot((x - cx) / 16, (y - cy) / 14) for cx, cy in CENTRES], axis=0)
    cover = np.clip((1 - radius) * 6 + 0.5, 0, 1)[..., np.newaxis]
    rgb = cover * nucleus + (1 - cover) * field
    return (rgb + np.random.default_rng(0).normal(0, 4, rgb.shape)).clip(0, 255).astype(np.uint8)


@pytest.fixture(scope="module")
def tissue():
    return draw([80, 50, 140], [228, 160, 215])


@pytest.mark.parametrize("colour", [[38, 22, 15], [24, 12, 36]])
def test_the_darkest_nuclei_are_not_taken_for_black(colour):
    assert len(smalti.detect_nuclei(draw(colour, [228, 160, 215]), 0.25)) == len(CENTRES)


@pytest.mark.parametrize(
    ("nucleus", "field"),
    [
        ([0, 0, 220], [0, 120, 0]),
        ([30, 30, 255], [90, 140, 35]),
        ([0, 0, 220], [100, 110, 0]),
        ([220], [50]),
        ([230], [80]),
    ],
)
def test_refuses_fluorescence_on_a_lit_field(nucleus, field):
    with pytest.raises(ValueError, match="fluorescence"):
        smalti.detect_nuclei(draw(nucleus, field), 0.25)


@pytest.mark.filterwarnings("ignore:tissue was searched")
def test_grey_tissue_in_a_black_surround_is_not_fluorescence():
    with pytest.warns(UserWarning, match="is grey"):
        smalti.detect_nuclei(
            np.pad(np.tile(draw([5], [170])[30:230, 32:288, 0], (2, 2)), 200), 0.25
        )


def test_warns_of_grey_and_of_tissue_without_nuclei(tissue):
    with pytest.warns(UserWarning, match="is grey"):
        smalti.detect_nuclei(tissue[..., 1], 0.25)
    with pytest.warns(UserWarning, match="no nucleus was found"):
        smalti.detect_nuclei(draw([220, 60, 70], [240]), 0.25)


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_finds_each_nucleus_with_the_fields_of_the_csv(tissue, preset):
    nuclei = smalti.detect_nuclei(tissue, mpp=0.25, preset=preset)
    assert ",".join(nuclei.dtype.names) == (
        "x,y,semi_major,semi_minor,angle,area,eccentricity,haematoxylin,score"
    )
    assert len(nuclei) == len(CENTRES)
    for x, y in CENTRES:
        assert np.hypot(nuclei["x"] - x, nuclei["y"] - y).min() < 9
    major, minor = nuclei["semi_major"], nuclei["semi_minor"]
    np.testing.assert_allclose(nuclei["area"], np.pi * major * minor / 16)
    np.testing.assert_allclose(nuclei["eccentricity"], np.sqrt(1 - (minor / major) ** 2))
    assert 28 < np.median(nuclei["area"]) < 70
    assert 0.45 < np.median(nuclei["haematoxylin"]) < 0.8
    assert nuclei.flags.writeable


def test_layout_type_tiles_and_threads_change_nothing(tissue):
    expected = smalti.detect_nuclei(tissue, 0.25)
    opaque = np.dstack([tissue, np.full(tissue.shape[:2], 255, np.uint8)])
    upside_down = tissue[::-1].copy()
    for picture in (np.asfortranarray(tissue), upside_down[::-1], tissue / 255, opaque):
        found = smalti.detect_nuclei(picture, (0.25, 0.25), tile_size=32, threads=2)
        np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_a_gpu_finds_the_same_nuclei(tissue, preset):
    if "opencl:0" not in smalti.devices():
        pytest.skip("there is no OpenCL device")
    result = smalti.detect_nuclei_in_detail(tissue, 0.25, preset=preset, device="opencl")
    assert result.device.startswith("opencl:0 (")
    np.testing.assert_array_equal(result.nuclei, smalti.detect_nuclei(tissue, 0.25, preset=preset))


def test_an_underexposed_picture_is_brightened(tissue):
    with pytest.warns(UserWarning, match="underexposed"):
        nuclei = smalti.detect_nuclei(tissue // 2, 0.25)
    assert len(nuclei) == len(CENTRES)


def test_a_pair_of_sizes_is_x_then_y(tissue):
    nuclei = smalti.detect_nuclei(tissue[::2], mpp=(0.25, 0.5))
    assert len(nuclei) == len(CENTRES)
    assert np.median(nuclei["semi_major"] / nuclei["semi_minor"]) > 1.8
    assert np.median(nuclei["eccentricity"]) < 0.75


@pytest.mark.filterwarnings("error")
def test_glass_gives_an_empty_array():
    nuclei = smalti.detect_nuclei(np.full((64, 64, 3), 240, np.uint8), 0.5)
    assert nuclei["area"].shape == (0,)


def test_details_tell_of_convergence(tissue):
    result = smalti.detect_nuclei_in_detail(tissue, 0.25, iterations=6)
    assert (result.iterations, result.last_change) == (6, 0)
    assert result.births >= len(result.nuclei) > 0


@pytest.mark.parametrize("mpp", [None, "0.25", (1, 1, 1), 0, 352.8, float("nan")])
def test_never_guesses_the_pixel_size(tissue, mpp):
    with pytest.raises(ValueError, match="mpp"):
        smalti.detect_nuclei(tissue, mpp)


def test_refuses_bad_options(tissue):
    with pytest.raises(ValueError, match="overlap"):
        smalti.detect_nuclei(tissue, 0.25, overlap=2)
    with pytest.raises(ValueError, match="no device cuda:99"):
        smalti.detect_nuclei(tissue, 0.25, device="cuda:99")


def test_the_docstring_and_the_types_name_every_option():
    for name in smalti.NucleiOptions.__annotations__:
        assert f"    {name} (" in smalti.detect_nuclei.__doc__
