import os
import signal
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import smalti


def atlas(shape=(9, 11, 13), count=2):
    random = np.random.default_rng(1)
    target, *sources = random.normal(100, 10, (count + 1, *shape)).astype(np.float32)
    return target, sources, list(random.uniform(-1000, 3000, (count, *shape)).astype(np.float32))


def published(target, sources, outputs, search, patch, sigma):
    margin = [(s // 2 + p // 2,) * 2 for s, p in zip(search, patch, strict=True)]
    windows = np.lib.stride_tricks.sliding_window_view
    own = windows(np.pad(target.astype(float), [(p // 2,) * 2 for p in patch], "edge"), patch)
    total = weights = 0
    for source, output in zip(sources, outputs, strict=True):
        patches = windows(np.pad(source, margin, "edge"), patch)
        values = np.pad(output, [(s // 2,) * 2 for s in search], "edge")
        for shift in np.ndindex(*search):
            at = tuple(slice(s, s + n) for s, n in zip(shift, target.shape, strict=True))
            squares = ((own - patches[at]) ** 2).reshape(*target.shape, -1)
            weight = np.exp(-squares.mean(-1) / (2 * sigma**2))
            total, weights = total + weight * values[at], weights + weight
    return total / weights


LAYOUTS = {
    "C": np.ascontiguousarray,
    "Fortran": np.asfortranarray,
    "permuted": lambda a: a.transpose(1, 2, 0).copy().transpose(2, 0, 1),
    "strided": lambda a: np.repeat(a, 2, axis=1)[:, ::2],
    "reversed": lambda a: a[::-1].copy()[::-1],
    "big-endian double": lambda a: a.astype(">f8"),
}


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_windows_follow_the_arrays_axes_in_any_layout(layout):
    target, sources, outputs = atlas()
    windows = {"search": (5, 1, 3), "patch": (1, 3, 5), "sigma": 8.0}
    result = smalti.synthesize(
        layout(target), map(layout, sources), outputs, preset="paper", **windows
    )
    assert result.dtype == np.float32
    np.testing.assert_allclose(result, published(target, sources, outputs, **windows), atol=0.5)


def test_a_2d_image():
    arrays = atlas((12, 35))
    result = smalti.synthesize(*arrays, preset="paper", search=5, sigma=8)
    np.testing.assert_allclose(result, published(*arrays, (5, 5), (3, 3), 8), atol=0.5)


def test_spacing_shrinks_windows():
    arrays = atlas()
    explicit = smalti.synthesize(*arrays, search=(9, 3, 9), patch=(3, 1, 3))
    np.testing.assert_array_equal(smalti.synthesize(*arrays, spacing=(1, 5, 1)), explicit)


@pytest.mark.parametrize("order", ["C", "F"])
def test_dense_arrays_are_not_copied(order):
    volume = np.asarray(atlas((64, 64, 64))[0], order=order)
    tracemalloc.start()
    smalti.synthesize(volume, [volume], [volume], search=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < volume.nbytes / 4


def test_mask_and_background():
    target, sources, outputs = atlas()
    mask = (target > 100) * 0.5
    result = smalti.synthesize(target, sources, outputs, mask=mask, background=-5000)
    np.testing.assert_array_equal(result == -5000, mask == 0)


def test_labels_with_probabilities():
    target, sources, outputs = atlas()
    labels = [np.where(output > 1000, 7, 2) for output in outputs]
    result = smalti.synthesize_in_detail(target, sources, labels, kind="labels", probabilities=True)
    assert result.volume.dtype == np.int32
    assert list(result.probabilities) == [2, 7]
    low, high = result.probabilities.values()
    np.testing.assert_array_equal(result.volume, np.where(high > low, 7, 2))
    np.testing.assert_allclose(result.uncertainty, np.minimum(low, high), atol=1e-4)
    assert result.device.startswith("cpu")


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"search": 4}, ValueError, "search must be odd"),
        ({"patch": (3, 3)}, ValueError, "patch needs 3 values"),
        ({"preset": "best"}, ValueError, "default|paper"),
        ({"threads": -1}, ValueError, "threads must be"),
        ({"device": "cuda:99"}, ValueError, "no device cuda:99"),
        ({"mask": np.ones((2, 2, 2))}, ValueError, "the mask has shape"),
        ({"spacing": (1, 0, 1)}, ValueError, "spacing must be positive"),
        ({"serach": 3}, TypeError, "serach"),
    ],
)
def test_bad_options(options, error, message):
    with pytest.raises(error, match=message):
        smalti.synthesize(*atlas(), **options)


def test_bad_arrays():
    target, sources, outputs = atlas()
    with pytest.raises(ValueError, match="atlas is empty"):
        smalti.synthesize(target, [], [])
    with pytest.raises(TypeError, match="real numbers"):
        smalti.synthesize(target * 1j, sources, outputs)
    sources[1][3, 3, 3] = np.nan
    with pytest.raises(ValueError, match="source 1 has NaN"):
        smalti.synthesize(target, sources, outputs)


def test_the_typed_keywords_are_the_documented_ones():
    lines = smalti.synthesize.__doc__.split("Keywords:")[1].split("\n")
    documented = {line.split()[0].rstrip(":") for line in lines if line.strip()}
    assert documented == set(smalti.SynthesisOptions.__annotations__)


def test_threads_can_call_at_once():
    arrays = atlas((20, 20, 20))
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda n: smalti.synthesize(*arrays, threads=n % 3), range(8)))
    for result in results[1:]:
        np.testing.assert_array_equal(result, results[0])


def test_ctrl_c_stops_a_long_job():
    # It would run for hours, and the timer's thread only runs if the GIL is released.
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    volume = atlas((96, 96, 96))[0]
    threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        smalti.synthesize(volume, [volume] * 100, [volume] * 100, search=63)


def test_the_processor_is_a_device():
    assert "cpu" in smalti.devices()
