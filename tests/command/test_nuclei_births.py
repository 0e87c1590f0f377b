"""`smalti nuclei` on another device, and on a picture that is too dark."""

import numpy as np
import pytest
from conftest import smalti, summary
from launch import MPP, Job, needs_mpi
from PIL import Image
from test_nuclei import draw_section


@pytest.fixture(scope="module")
def pictures(tmp_path_factory):
    folder = tmp_path_factory.mktemp("births")
    section, _ = draw_section()
    Image.fromarray(section).save(folder / "clean.png")
    Image.fromarray(section // 2).save(folder / "dim.png")
    return folder


def mean_of(path, field):
    return np.genfromtxt(path, delimiter=",", names=True)[field].mean()


def test_a_gpu_writes_the_same_bytes(pictures, tmp_path):
    if "opencl:0" not in smalti("devices").stdout:
        pytest.skip("there is no OpenCL device")
    words = ("nuclei", pictures / "clean.png", *MPP, "--tile-size", 128, "-o")
    assert summary(*words, tmp_path / "a.csv")["device"] == "cpu"
    report = summary(*words, tmp_path / "b.csv", "--device", "opencl")
    assert report["device"].startswith("opencl:0 (")
    assert (tmp_path / "a.csv").read_bytes() == (tmp_path / "b.csv").read_bytes()


def test_a_missing_device_is_an_error(pictures, tmp_path):
    output = tmp_path / "a.csv"
    done = smalti("nuclei", pictures / "clean.png", *MPP, "-o", output, "--device", "cuda:99")
    assert done.returncode == 2 and "no device cuda:99" in done.stderr
    assert not list(tmp_path.iterdir())


def test_half_the_exposure_changes_little(pictures, tmp_path):
    clean = summary("nuclei", pictures / "clean.png", *MPP, "-o", tmp_path / "a.csv")
    dim = summary("nuclei", pictures / "dim.png", *MPP, "-o", tmp_path / "b.csv")
    assert not clean["warnings"] and "underexposed" in dim["warnings"][0]
    assert dim["nuclei"] == pytest.approx(clean["nuclei"], abs=1)
    for field in ("area", "haematoxylin"):
        expected = mean_of(tmp_path / "a.csv", field)
        assert mean_of(tmp_path / "b.csv", field) == pytest.approx(expected, rel=0.15)


@needs_mpi
def test_every_rank_brightens_alike(pictures, tmp_path):
    words = (pictures / "dim.png", *MPP, "--tile-size", 64, "-o")
    summary("nuclei", *words, tmp_path / "a.csv")
    Job(2, *words, tmp_path / "b.csv", folder=tmp_path).summary()
    assert (tmp_path / "a.csv").read_bytes() == (tmp_path / "b.csv").read_bytes()
