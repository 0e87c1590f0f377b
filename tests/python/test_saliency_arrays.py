from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import ndimage

import smalti

Y, X = np.mgrid[:150, :210]
DISC = np.hypot(X - 120, Y - 70) <= 35


def scene(seed=0, disc=DISC):
    grain = np.random.default_rng(seed).integers(-8, 9, (*disc.shape, 3))
    return (np.where(disc[..., None], [200, 60, 40], [70, 130, 90]) + grain).astype(np.uint8)


def overlap(mask, truth):
    return (mask & truth).sum() / (mask | truth).sum()


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_the_map_is_floats_from_0_to_1(preset):
    result = smalti.saliency(scene(), preset=preset, threads=1)
    assert (result.dtype, result.shape) == (np.float32, DISC.shape)
    assert (result.min(), result.max()) == (0, 1)
    assert overlap(result > 0.5, DISC) > 0.97


@pytest.mark.parametrize(
    "convert",
    [
        lambda rgb: rgb / 255,
        lambda rgb: rgb.astype(np.float32),
        lambda rgb: (rgb / 255).astype(np.float16),
        lambda rgb: rgb.astype(np.uint16) * 257,
        lambda rgb: (rgb.astype(np.uint16) * 257).astype(">u2"),
        lambda rgb: rgb.astype(np.uint16),
        lambda rgb: np.rint(rgb * (4095 / 255)).astype(np.uint16),
        lambda rgb: np.dstack([np.rint(rgb * (4095 / 255)), np.full(DISC.shape, 65535)]).astype(
            "u2"
        ),
        lambda rgb: rgb.astype(np.int64),
        np.asfortranarray,
        lambda rgb: rgb[::-1].copy()[::-1],
        lambda rgb: rgb[..., ::-1].copy()[..., ::-1],
        lambda rgb: np.pad(rgb, ((0, 0), (5, 9), (0, 0)))[:, 5:-9],
        lambda rgb: np.dstack([rgb, np.full(DISC.shape, 255, np.uint8)]),
    ],
)
def test_every_type_and_layout_gives_the_same_map(convert):
    assert np.array_equal(smalti.saliency(convert(scene())), smalti.saliency(scene()))


def test_grey_is_as_its_rgb():
    grey = scene()[..., 0]
    assert np.array_equal(smalti.saliency(grey), smalti.saliency(np.dstack([grey] * 3)))


@pytest.mark.parametrize("shape", [(1, 1), (5, 5, 3), (1, 4000, 3), (4000, 1)])
def test_tiny_and_thin_pictures(shape):
    picture = np.random.default_rng(1).integers(0, 256, shape, np.uint8)
    assert smalti.saliency(picture).shape == smalti.superpixels(picture).shape == shape[:2]


@pytest.mark.parametrize(
    ("picture", "options", "words"),
    [
        (np.where(DISC, np.nan, 0.5), {}, "NaN"),
        (np.where(DISC, np.inf, 0.5), {}, "infinity"),
        (DISC * 4000.0 - 2000, {}, "from -2000 to 2000"),
        (np.zeros((0, 4, 3), np.uint8), {}, "shape"),
        (np.zeros((3, 40, 50), np.uint8), {}, "50 channels"),
        (scene(), {"superpixels": 0}, "superpixels must be"),
        (scene(), {"lambda_": -1}, "lambda must be"),
        (scene(), {"colour": 1}, "no option 'colour'"),
        (scene(), {"prior": scene()}, "the prior has 3 channels"),
    ],
)
def test_bad_input_names_its_cause(picture, options, words):
    with pytest.raises(ValueError, match=words):
        smalti.saliency(picture, **options)


def test_superpixels_are_connected_and_about_as_many_as_asked():
    labels = smalti.superpixels(scene(), 100)
    assert labels.dtype == np.int32
    assert 85 <= labels.max() + 1 <= 115
    assert all(ndimage.label(labels == i)[1] == 1 for i in range(labels.max() + 1))


def test_find_object_gives_the_mask_box_crop_and_cut_out():
    found = smalti.find_object(scene())
    assert found.box == (85, 35, 71, 71)
    assert found.confidence > 0.9
    assert np.array_equal(found.mask, found.map > 0.5)
    assert found.mask[found.box.slices].sum() == found.mask.sum()
    assert found.crop(1) == (46, 0, 150, 150)
    cut = found.cut_out()
    assert overlap(cut[..., 3] > 127, DISC) > 0.99
    assert np.array_equal(cut[cut[..., 3] == 255, :3], scene()[cut[..., 3] == 255])


def test_a_flat_colour_has_no_object():
    found = smalti.find_object(np.full((60, 80, 3), (30, 90, 200), np.uint8))
    assert (found.box, found.crop(1), found.confidence, found.map.max()) == (None, None, 0, 0)


@pytest.mark.parametrize("kind", [bool, np.uint8, np.int32, np.float64])
def test_a_prior_of_zeros_and_ones_chooses_the_object(kind):
    other = np.hypot(X - 35, Y - 100) <= 22
    result = smalti.saliency(scene(disc=DISC | other), prior=other.astype(kind))
    assert overlap(result > 0.5, other) > 0.95


def test_the_steps_hold_the_energy_curve():
    steps = smalti.find_object(scene(), steps=True, preset="paper", tolerance=1e-3).steps
    assert steps.neighbours.shape == (steps.labels.max() + 1, 5)
    assert overlap(steps.solution[steps.labels] > 0.5, DISC) > 0.97
    assert steps.energy[-1] < steps.energy[0]
    assert abs(steps.energy[-1] - steps.energy[-2]) <= 1e-3 < abs(steps.energy[1] - steps.energy[0])


def test_a_video_may_be_shared_by_threads_and_knows_a_cut():
    video = smalti.VideoSaliency()
    with ThreadPoolExecutor(3) as pool:
        frames = list(pool.map(video, map(scene, range(9))))
    assert sum(frame.cut for frame in frames) == 1
    assert all(overlap(frame.mask, DISC) > 0.97 for frame in frames)
    assert video(255 - scene()).cut


@pytest.mark.parametrize("device", ["cuda:0", "opencl:0"])
def test_a_gpu_gives_the_processors_results_to_several_threads(device):
    if device not in smalti.devices():
        pytest.skip(f"there is no {device}")
    pictures = [scene(seed) for seed in range(3)]
    with ThreadPoolExecutor(3) as pool:
        maps = list(pool.map(lambda rgb: smalti.saliency(rgb, device=device), pictures))
    for rgb, found in zip(pictures, maps, strict=True):
        assert np.abs(found - smalti.saliency(rgb)).mean() < 0.01
    assert overlap(smalti.VideoSaliency(device=device)(scene()).mask, DISC) > 0.97
    assert smalti.superpixels(scene(), 40, device=device).max() == pytest.approx(40, abs=8)


@pytest.mark.parametrize("function", [smalti.saliency, smalti.superpixels])
def test_a_missing_device_is_an_error(function):
    with pytest.raises(ValueError, match="no device cuda:99"):
        function(scene(), device="cuda:99")
