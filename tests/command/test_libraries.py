"""No command loads another's libraries."""

import os
import re
import subprocess

import pytest
from conftest import SMALTI, smalti
from photos import save, scene

# Debian's libvips itself loads OpenJPEG, expat and GLib, so those tell nothing.
KINDS = {
    "photos": "libvips",
    "video": "libavcodec|libavformat|libswscale",
    "volumes": "libITK|libnifti|libgdcm|libcharls",
    "slides": "libopenslide",
    "results": "libsqlite",
    "server": "libcpp-httplib",
    "batches": "libtoml",
    "cluster": "libmpi",
    "gpu": "libOpenCL|libcuda|libnvrtc",
}
NUCLEI = {"photos", "slides", "results"}
MAY_LOAD = {
    "atlas-build": {"volumes", "photos"},  # It draws each subject's alignment.
    "atlas-evaluate": {"volumes"},
    "batch": {"batches"},
    "bilateral": {"photos"},
    "demo": NUCLEI | {"volumes"},
    "depth": {"photos"},
    "devices": set(),
    "nuclei": NUCLEI,
    "nuclei-mpi": NUCLEI | {"cluster"},
    "record": set(),
    "saliency": {"photos"},
    "score-depth": {"photos"},
    "score-nuclei": {"photos", "results"},
    "score-saliency": {"photos"},
    "score-synth": {"volumes"},
    "synth": {"volumes"},
    "view": NUCLEI | {"volumes", "server"},
}
TRACED = os.environ | {"LD_DEBUG": "files"}


def kinds_in(done):
    assert done.returncode == 0
    files = " ".join(re.findall(r"file=(\S+)", done.stderr))
    assert "libc.so" in files
    assert "vips-modules" not in files
    return {kind for kind, pattern in KINDS.items() if re.search(pattern, files)}


@pytest.mark.parametrize("program", sorted(SMALTI.parent.glob("smalti-*")), ids=lambda p: p.name)
def test_a_program_starts_with_its_own_libraries_alone(program):
    done = subprocess.run([program, "--help"], env=TRACED, capture_output=True, text=True)
    assert kinds_in(done) <= MAY_LOAD[program.name.removeprefix("smalti-")]


@pytest.mark.parametrize(
    "line",
    [
        "bilateral a.png -o b.png --record",
        "depth grey.png --guide a.png --qp 30 -o b.png",
        "saliency a.png -o b.png",
        "score depth grey.png grey.png",
        "nuclei a.png --mpp 0.5 -o b.csv",
    ],
)
def test_a_still_on_the_processor_loads_no_video_or_gpu_library(line, tmp_path):
    save(tmp_path / "a.png", scene()[0])
    save(tmp_path / "grey.png", scene()[0][..., 0])
    done = smalti(*line.split(), cwd=tmp_path, env=TRACED)
    assert kinds_in(done) <= (NUCLEI if line.startswith("nuclei") else {"photos"})
