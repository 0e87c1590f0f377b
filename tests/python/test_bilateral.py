import os
import signal
import threading
import tracemalloc

import numpy as np
import pytest

import smalti


def picture(shape=(20, 30), seed=0):
    random = np.random.default_rng(seed)
    edge = np.where(np.arange(shape[1]) < shape[1] // 2, 60, 190).reshape(-1, *[1] * len(shape[2:]))
    return (edge + random.integers(-20, 20, shape)).astype(np.uint8)


def equation(image, guide, radius, f, g):
    height, width = image.shape[:2]
    values, keys = (np.atleast_3d(a).astype(float) for a in (image, guide))
    pads = [np.pad(a, [(radius, radius)] * 2 + [(0, 0)], "reflect") for a in (values, keys)]
    sums = total = 0
    for y, x in np.ndindex(2 * radius + 1, 2 * radius + 1):
        near, near_keys = (a[y : y + height, x : x + width] for a in pads)
        weight = f(x - radius, y - radius) * g(abs(near_keys - keys).sum(2, keepdims=True))
        sums, total = sums + weight * near, total + weight
    return (sums / total).reshape(image.shape)


def gaussians(space, sigma):
    return (
        lambda dx, dy: np.exp(-(dx * dx + dy * dy) / 2 / space**2),
        lambda d: np.exp(-d * d / 2 / sigma**2),
    )


@pytest.mark.parametrize("shape", [(20, 30), (20, 30, 1), (20, 30, 3)])
@pytest.mark.parametrize("dtype", ["u1", "u2", ">u2", "f4", "f8", "i2", "i8"])
def test_follows_the_equation_and_keeps_shape_and_type(shape, dtype):
    image = (picture(shape).astype(int) - (100 if dtype == "i2" else 0)).astype(dtype)
    result = smalti.bilateral(image, radius=4, sigma_space=3.0, sigma_range=25.0)
    assert (result.shape, result.dtype) == (shape, image.dtype)
    error = abs(result - equation(image, image, 4, *gaussians(3, 25))).max()
    assert error < (0.005 if image.dtype.kind == "f" else 0.6)


def test_defaults_mean_the_same_for_every_type():
    image = picture()
    expected = smalti.bilateral(image.astype(np.float32))
    assert abs(smalti.bilateral(image) - expected).max() < 0.6
    assert abs(smalti.bilateral(image * np.uint16(257)) / 257 - expected).max() < 0.01
    assert abs(smalti.bilateral(image / 255) * 255 - expected).max() < 0.01


def test_takes_a_guide_of_another_type():
    image, guide = picture().astype(np.float32), picture((20, 30, 3), 1)
    expected = equation(image, guide, 4, *gaussians(3, 25))
    assert abs(smalti.bilateral(image, guide=guide) - expected).max() < 0.005


def test_takes_functions_tables_and_names():
    image = picture()
    spatial, weights = np.arange(25.0).reshape(5, 5), np.maximum(1 - np.arange(256) / 30, 0)
    f, g = (lambda dx, dy: spatial[dy + 2, dx + 2]), (lambda d: np.maximum(1 - d / 30, 0))
    expected = equation(image, image, 2, f, g)
    assert abs(smalti.bilateral(image, spatial=spatial, range=weights) - expected).max() < 0.6
    assert abs(smalti.bilateral(image, radius=2, spatial=f, range=g) - expected).max() < 0.6
    expected = equation(image, image, 4, lambda dx, dy: 1, lambda d: d <= 25)
    for method in ("direct", "histogram"):
        result = smalti.bilateral(image, method=method, spatial="flat", range="box")
        assert abs(result - expected).max() < 0.6


def test_a_function_s_exception_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        smalti.bilateral(picture(), range=lambda d: 1 / d)


VIEWS = [np.s_[::-1], np.s_[::2, ::3], np.s_[2:9, 5:], np.s_[..., ::-1], np.s_[..., 1]]


@pytest.mark.parametrize("view", VIEWS, ids=str)
def test_any_strides_in_and_out_and_in_place(view):
    whole = picture((20, 30, 3))
    expected = whole.copy()
    expected[view] = smalti.bilateral(whole[view].copy())
    part = whole[view]
    assert smalti.bilateral(part, out=part) is part
    np.testing.assert_array_equal(whole, expected)


def test_a_call_keeps_nothing_of_the_options_before():
    expected = smalti.bilateral(picture())
    smalti.bilateral(picture(), radius=1, spatial=lambda dx, dy: 1)
    with pytest.raises(ValueError, match="window"):
        smalti.bilateral(picture(), device="cuda:99", sigma_range=1, window="round")
    np.testing.assert_array_equal(smalti.bilateral(picture()), expected)


def test_takes_transposed_broadcast_and_read_only_arrays():
    image = picture()
    for array in (image.T, np.broadcast_to(image[0], (9, 30))):
        np.testing.assert_array_equal(smalti.bilateral(array), smalti.bilateral(array.copy()))


def test_copies_nothing_where_the_layout_allows():
    image, out = picture((400, 600, 3))[::-1, 9:], np.empty((400, 600, 3), np.uint8)[:, 9:]
    tracemalloc.start()
    smalti.bilateral(image, out=out)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < image.size / 20


def test_nan_does_not_spread():
    image = picture().astype(float)
    image[3, 4], image[9, 9] = np.nan, np.inf
    np.testing.assert_array_equal(np.isfinite(smalti.bilateral(image)), np.isfinite(image))


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"image": np.zeros(5)}, ValueError, "shape"),
        ({"image": np.zeros((4, 4), bool)}, TypeError, "bool"),
        ({"image": np.full((4, 4), 2**40)}, ValueError, "float32"),
        ({"image": np.zeros((4, 4, 5))}, ValueError, "5 channels"),
        ({"guide": np.zeros((30, 20))}, ValueError, "30 x 20.*20 x 30"),
        ({"out": np.zeros((20, 30))}, ValueError, "uint8"),
        ({"out": [[0]]}, TypeError, "NumPy array"),
        ({"out": np.broadcast_to(np.uint8(0), (20, 30))}, ValueError, "read-only"),
        ({"sigma": 3}, ValueError, "no option 'sigma'"),
        ({"radius": 2.5}, ValueError, "whole number"),
        ({"spatial": np.ones((1, 9))}, ValueError, "square"),
        ({"range": [1, -1]}, ValueError, "negative"),
        ({"range": "cubic"}, ValueError, "gaussian"),
    ],
)
def test_refuses_with_the_cause(arguments, error, message):
    with pytest.raises(error, match=message):
        smalti.bilateral(**{"image": picture(), **arguments})


def test_the_typed_keywords_are_the_options():
    listed = {line.split()[0] for line in smalti._core.bilateral_options.splitlines()}
    typed = {*smalti.BilateralOptions.__annotations__, "spatial", "range"}
    assert typed == listed


def test_ctrl_c_stops_a_long_job():
    # It would run for minutes, and the timer's thread only runs if the GIL is released.
    image = np.ones((3000, 3000), np.float32)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    out = np.zeros_like(image)
    threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        smalti.bilateral(image, out=out, radius=255, threads=1)
    assert out.mean() < 0.5
