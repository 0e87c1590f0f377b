import os
import signal
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import smalti


def scene(height=64, width=96):
    """Where a near disc is, and its picture."""
    y, x = np.mgrid[:height, :width]
    near = np.hypot(x - width / 2, y - height / 2) < height / 3
    return near, np.where(near[..., None], [200, 60, 40], [30, 90, 160]).astype(np.uint8)


def damaged(truth, sigma, seed=0):
    noise = np.random.default_rng(seed).normal(0, sigma, truth.shape)
    return np.rint(truth + noise).astype(truth.dtype)


def coded(height=64, width=96, seed=0):
    near, guide = scene(height, width)
    truth = np.where(near, 180, 70).astype(np.uint8)
    return damaged(truth, 4, seed), guide, truth


def error(depth, truth):
    return np.mean((depth.astype(float) - truth) ** 2)


@pytest.mark.parametrize("options", [{}, {"quality": "high"}, {"preset": "paper"}], ids=str)
def test_brings_coded_depth_nearer_to_the_truth(options):
    depth, guide, truth = coded()
    result = smalti.filter_depth(depth, guide, qp=40, **options)
    assert (result.shape, result.dtype) == (depth.shape, np.uint8)
    assert error(result, truth) < error(depth, truth) / 2


@pytest.mark.parametrize("dtype", ["u2", "i4", "f4", "f8"])
def test_sensor_depth_keeps_its_type_and_its_holes_unless_filled(dtype):
    near, guide = scene()
    depth = damaged(np.where(near, 1000, 2500).astype(dtype), 5)
    depth[5:8, 5:8] = 0
    result = smalti.filter_depth(depth, guide)
    assert result.dtype == dtype
    np.testing.assert_array_equal(result == 0, depth == 0)
    assert result[~near & (depth > 0)].std() < 4
    assert abs(smalti.filter_depth(depth, guide, fill=True)[6, 6] - 2500.0) < 20


def test_enlarges_to_the_guide_s_size():
    _, guide, truth = coded()
    result = smalti.filter_depth(truth[::4, ::4], guide)
    assert error(result, truth) < error(truth[::4, ::4].repeat(4, 0).repeat(4, 1), truth)


@pytest.mark.parametrize("view", [np.s_[::-1], np.s_[::2, ::2], np.s_[3:, 7:]], ids=str)
def test_any_strides_in_and_out_and_in_place(view):
    depth, guide, _ = coded()
    expected = depth.copy()
    expected[view] = smalti.filter_depth(depth[view].copy(), guide[view].copy(), qp=40)
    part = depth[view]
    assert smalti.filter_depth(part, guide[view], qp=40, out=part) is part
    np.testing.assert_array_equal(depth, expected)


def test_refuses_with_the_cause():
    depth, guide, _ = coded()
    with pytest.raises(ValueError, match=r"64 x 96.*96 x 64|96 x 64.*64 x 96"):
        smalti.filter_depth(depth.T, guide)
    with pytest.raises(ValueError, match="3 channels"):
        smalti.filter_depth(guide, guide)
    with pytest.raises(ValueError, match="out must be uint8"):
        smalti.filter_depth(depth, guide, out=depth.astype(float))
    with pytest.raises(ValueError, match="qp"):
        smalti.DepthFilter(qp=-3)


def test_a_live_filter_remembers_frames_until_it_is_reset():
    near, guide = scene()
    truth = np.where(near, 1000, 2500).astype(np.uint16)
    frames = [damaged(truth, 8, seed) for seed in range(6)]
    live = smalti.DepthFilter(temporal=True)
    results = [live(frame, guide) for frame in frames]
    assert error(results[-1], truth) < error(smalti.filter_depth(frames[-1], guide), truth)
    assert live.summary.noise > 0
    live.reset()
    np.testing.assert_array_equal(live(frames[0], guide), results[0])


def test_a_live_filter_allocates_no_array_when_given_out():
    depth, guide, _ = coded(272, 480)
    live, out = smalti.DepthFilter(qp=40), np.empty_like(depth)
    tracemalloc.start()
    for _ in range(3):
        live(depth, guide, out=out)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < depth.size / 20
    assert live.summary == ("option", 40, None, 0)


@pytest.mark.parametrize("device", ["cuda:0", "opencl:0"])
def test_a_gpu_gives_the_processors_frames(device):
    if device not in smalti.devices():
        pytest.skip(f"there is no {device}")
    depth, guide, _ = coded()
    live = smalti.DepthFilter(qp=40, device=device)
    np.testing.assert_allclose(
        live(depth, guide).astype(int), smalti.filter_depth(depth, guide, qp=40), atol=1
    )
    assert live.device.startswith(f"{device} (")
    smooth = smalti.bilateral(depth, device=device, device_memory=0.05)
    np.testing.assert_allclose(smooth.astype(int), smalti.bilateral(depth), atol=1)


def test_threads_may_share_a_live_filter():
    frames = [coded(64 + 8 * i, 96, i)[:2] for i in range(4)] * 10
    live = smalti.DepthFilter(qp=40)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda frame: live(*frame), frames))
    for frame, result in zip(frames, results, strict=True):
        np.testing.assert_array_equal(result, smalti.filter_depth(*frame, qp=40))


def test_the_typed_keywords_are_the_options():
    listed = {line.split()[0] for line in smalti._core.depth_options.splitlines()}
    assert set(smalti.DepthOptions.__annotations__) == listed


def test_ctrl_c_stops_a_long_frame_and_the_filter_goes_on():
    depth = np.random.default_rng(0).integers(1, 255, (4000, 4000), np.uint8)
    live, out = smalti.DepthFilter(preset="paper", qp=40, radius=8, threads=1), np.zeros_like(depth)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        live(depth, depth, out=out)
    assert not out.all()
    assert live(depth[:9, :9], depth[:9, :9]).all()
