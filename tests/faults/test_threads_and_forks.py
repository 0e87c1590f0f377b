"""Python threads and forked workers call the library at once, and get the lone caller's results.

Each scenario runs in a new interpreter, since what a process has done before it forks matters.
"""

import hashlib
import multiprocessing
import os
import signal
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from capped import BUILD

import smalti

FORK = multiprocessing.get_context("fork")
PATIENCE = 60

Y, X = np.mgrid[:200, :264]
SPOTS = np.hypot(X % 33 - 16, Y % 33 - 16) < 9
NOISE = np.random.default_rng(0).integers(0, 12, (*X.shape, 3))
RGB = (np.where(SPOTS[..., None], [70, 50, 130], [225, 170, 205]) + NOISE).astype(np.uint8)
VOLUME = RGB[:40, :72].reshape(12, 24, 30).astype(np.float32)

JOBS = {
    "nuclei": lambda **o: smalti.detect_nuclei(RGB, mpp=0.5, **o),
    "bilateral": lambda **o: smalti.bilateral(RGB, radius=4, sigma_space=3, sigma_range=25, **o),
    "depth": lambda **o: smalti.filter_depth(RGB[..., 0], RGB, qp=40, **o),
    "saliency": lambda **o: smalti.saliency(RGB, **o),
    "synthesis": lambda **o: smalti.synthesize(VOLUME, [VOLUME[::-1]], [VOLUME], search=3, **o),
}


def digest(name, **options):
    return hashlib.sha256(JOBS[name](**options).tobytes()).hexdigest()


def digests(**options):
    return [digest(name, **options) for name in JOBS]


def in_worker(function, *arguments):
    with FORK.Pool(1) as pool:
        return pool.apply_async(function, arguments).get(PATIENCE)


@contextmanager
def meanwhile(function, threads=1):
    """Other threads call the function over and over."""
    stop = threading.Event()

    def repeat():
        while not stop.is_set():
            function()

    with ThreadPoolExecutor(threads) as pool:
        running = [pool.submit(repeat) for _ in range(threads)]
        try:
            yield
        finally:
            stop.set()
        for one in running:
            one.result()


def threads_at_once():
    with ThreadPoolExecutor(6) as pool:
        results = list(pool.map(lambda i: digests(threads=i % 3), range(12)))
    assert results == [digests(threads=1)] * 12


def workers_after_a_job():
    expected = digests()
    assert in_worker(digests) == expected
    in_worker(threads_at_once)
    assert digests() == expected


def workers_of_workers():
    def check_and_fork(depth):
        assert digests() == expected
        if depth > 0:
            worker = FORK.Process(target=check_and_fork, args=[depth - 1])
            worker.start()
            worker.join()
            assert worker.exitcode == 0

    expected = digests()
    check_and_fork(2)


def workers_during_jobs():
    """The first forks also meet the other threads as they make their tables."""
    found = []
    with meanwhile(digests, threads=2):
        for name in list(JOBS) * 3:
            found.append((name, in_worker(digest, name)))
    assert set(found) == set(zip(JOBS, digests(), strict=True))


def a_filter_that_was_in_use():
    depth_filter, video = smalti.DepthFilter(qp=40), smalti.VideoSaliency()
    large = np.tile(RGB, (4, 4, 1))
    for use in (lambda: depth_filter(large[..., 0], large), lambda: video(large)):

        def outcome(use=use):
            if (worker := os.fork()) == 0:
                try:
                    use()
                except RuntimeError as error:
                    os._exit(3 if "another thread" in str(error) else 1)
                os._exit(0)
            return os.waitstatus_to_exitcode(os.waitpid(worker, 0)[1])

        assert outcome() == 0
        with meanwhile(use):
            while (status := outcome()) == 0:
                pass
        assert status == 3


def synthesize_files(folder, name, device="cpu"):
    target, output = folder / "target/mr.nii.gz", folder / f"{name}.nrrd"
    options = {"aligned": True, "search": 1, "patch": 1, "force": True, "device": device}
    smalti.synthesize_files(target, folder / "heads", output, **options)
    return smalti.read_volume(output).voxels.tobytes()


def files_in_threads_and_workers():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        subprocess.run([BUILD / "bin/bench-heads", folder / "heads", "3", "6"], check=True)
        (folder / "heads/head01").rename(folder / "target")
        expected = synthesize_files(folder, "alone")
        with meanwhile(lambda: synthesize_files(folder, threading.get_ident()), threads=2):
            assert in_worker(synthesize_files, folder, "worker") == expected

        # What one extension has started, the other knows of.
        if "opencl:0" in smalti.devices():
            with pytest.raises(ValueError, match="opencl cannot run"):
                in_worker(synthesize_files, folder, "worker", "opencl")

        in_worker(smalti.build_atlas, folder / "heads", folder / "first")
        smalti.build_atlas(folder / "heads", folder / "second")
        with pytest.raises(ValueError, match="libvips cannot run"):
            in_worker(smalti.build_atlas, folder / "heads", folder / "third")


def on_opencl():
    return smalti.bilateral(RGB[:8, :8], radius=1, sigma_space=1, sigma_range=25, device="opencl")


def workers_before_and_after_a_gpu():
    if "opencl:0" not in in_worker(smalti.devices):
        return
    assert np.array_equal(in_worker(on_opencl), on_opencl())
    with pytest.raises(ValueError, match=r"forked.*spawn"):
        in_worker(on_opencl)
    assert list(in_worker(smalti.devices)) == ["cpu"]
    assert in_worker(digests) == digests()


@pytest.mark.parametrize(
    "scenario",
    [
        threads_at_once,
        workers_after_a_job,
        workers_of_workers,
        workers_during_jobs,
        a_filter_that_was_in_use,
        pytest.param(files_in_threads_and_workers, marks=pytest.mark.slow),
        pytest.param(workers_before_and_after_a_gpu, marks=pytest.mark.slow),
    ],
)
def test_scenario(scenario):
    command = [sys.executable, __file__, scenario.__name__]
    with subprocess.Popen(command, process_group=0) as process:
        try:
            assert process.wait(2 * PATIENCE) == 0
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            raise


if __name__ == "__main__":
    globals()[sys.argv[1]]()
