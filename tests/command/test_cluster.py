"""`smalti nuclei` under a launcher, and on a folder of slides."""

import json
import os
import resource
import shutil
import signal
import subprocess
import time

import numpy as np
import pytest
from conftest import SMALTI, smalti, summary
from launch import ENVIRONMENT, MPP, Job, has_tiles, make_slide, needs_mpi
from PIL import Image

SMALL_TILES = ("--tile-size", 256)


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    """A picture with a nucleus on every corner of a tile, and a slide."""
    folder = tmp_path_factory.mktemp("cluster")
    y, x = (np.mgrid[:320, :320] + 0.5 + 16) % 32 - 16
    inside = np.hypot(x / 9, y / 7)[..., None] < 1
    density = np.where(inside, [0.55, 0.68, 0.28], [0.06, 0.25, 0.1])
    density = density * np.random.default_rng(1).uniform(0.8, 1.2, (320, 320, 1))
    density *= np.linspace(0.8, 1.2, 320)[:, None]  # An overview would else be flat.
    Image.fromarray((242 * 10**-density).astype(np.uint8)).save(folder / "grid.png")
    make_slide(folder / "slide.svs", 2560, 5120, folder / "grid.png")
    summary("nuclei", folder / "slide.svs", "-o", folder / "slide.csv")
    return folder


def mpmd(*commands):
    """Runs one rank for each list of arguments."""
    words = [word for one in commands for word in (":", "-n", 1, SMALTI, "nuclei", *one)]
    command = ["mpirun", *map(str, words[1:])]
    return subprocess.run(command, env=ENVIRONMENT, capture_output=True, text=True, timeout=120)


def one_message(done, saying, status=2):
    assert done.returncode == status, done.stderr
    messages = [line for line in done.stderr.splitlines() if line.startswith("smalti nuclei:")]
    assert len(messages) == 1 and saying in messages[0], done.stderr


@needs_mpi
@pytest.mark.parametrize("preset", ["default", "paper"])
def test_any_number_of_ranks_writes_the_same_bytes(inputs, tmp_path, preset):
    words = (inputs / "grid.png", *MPP, "--preset", preset, "--force", "-o", tmp_path / "a.csv")
    alone = summary("nuclei", *words)
    expected = (tmp_path / "a.csv").read_bytes()
    centres = np.loadtxt(tmp_path / "a.csv", delimiter=",", skiprows=1)[:, :2]
    assert np.hypot(*(centres - 160).T).min() < 4  # The corner of four tiles and two bands.
    for ranks, side in ((1, 160), (2, 160), (3, 32), (7, 160)):
        (tmp_path / "a.csv").unlink()
        job = Job(ranks, *words, "--tile-size", side, folder=tmp_path)
        report = job.summary()
        assert (tmp_path / "a.csv").read_bytes() == expected
        assert len(report.get("ranks", [1])) == ranks
        assert report["tiles"] == (320 // side) ** 2
        assert all(report[key] == alone[key] for key in ("area", "births", "last_change"))


@needs_mpi
@pytest.mark.parametrize(
    ("rank", "number", "then"),
    [(1, signal.SIGKILL, 3), (0, signal.SIGKILL, 1), (1, signal.SIGTERM, 2)],
)
def test_a_killed_job_resumes_on_any_number_of_ranks(inputs, tmp_path, rank, number, then):
    output = tmp_path / "out" / "a.csv"
    output.parent.mkdir()
    words = (inputs / "slide.svs", "--tile-size", 64, "-o", output)
    Job(2, *words, folder=tmp_path).interrupt(rank, number, has_tiles(output))
    assert not output.exists()
    report = Job(then, *words, folder=tmp_path).summary()
    assert 0 < report["resumed_tiles"] < report["tiles"]
    assert output.read_bytes() == (inputs / "slide.csv").read_bytes()
    assert list(output.parent.iterdir()) == [output]


@needs_mpi
def test_ranks_with_different_jobs_are_refused_but_a_copy_is_not(inputs, tmp_path):
    slide, output = inputs / "slide.svs", ("-o", tmp_path / "a.csv")
    one_message(mpmd((slide, *output), (slide, *output, "--seed", 1)), "rank 1 has --seed 1")
    one_message(mpmd((slide, *output), (slide, *output, "--sed", 1)), "--sed")
    one_message(mpmd((slide, *output), (tmp_path / "none.svs", *output)), "No such file")
    copy = tmp_path / "copy.svs"
    changed = bytearray(slide.read_bytes())
    changed[len(changed) // 2] ^= 1
    copy.write_bytes(changed)
    one_message(mpmd((slide, *output), (copy, *output)), "different files")
    assert list(tmp_path.iterdir()) == [copy]
    shutil.copy(slide, copy)
    assert mpmd((slide, *output), (copy, *output)).returncode == 0
    assert (tmp_path / "a.csv").read_bytes() == (inputs / "slide.csv").read_bytes()


def damage(slide, to):
    """Takes the start from one of its JPEG tiles."""
    data = slide.read_bytes()
    start = data.index(b"\xff\xd8", len(data) // 2)
    to.write_bytes(data[:start] + bytes(500) + data[start + 500 :])
    return to


@needs_mpi
def test_an_error_ends_all_ranks_with_one_message(inputs, tmp_path):
    words = (damage(inputs / "slide.svs", tmp_path / "bad.svs"), "-o", tmp_path / "a.csv")
    one_message(mpmd(*[(*words, *SMALL_TILES)] * 3), "is corrupt")
    assert list(tmp_path.iterdir()) == [words[0]]


@needs_mpi
def test_ranks_share_a_hosts_cores(inputs, tmp_path):
    words = (inputs / "grid.png", *MPP, "--force", "-o", tmp_path / "a.csv")
    cores = len(os.sched_getaffinity(0))

    def threads(*options):
        report = Job(2, *words, folder=tmp_path, launcher=("mpirun", *options)).summary()
        return [rank["threads"] for rank in report["ranks"]]

    assert sum(threads()) == max(cores, 2)
    assert threads("--bind-to", "hwthread:overload-allowed") == [1, 1]


@needs_mpi
@pytest.mark.parametrize("asked", [(), ("--bind-to", "hwthread")])
def test_only_a_binding_that_was_asked_for_stays(inputs, tmp_path, asked):
    output = tmp_path / "a.csv"
    words = (inputs / "slide.svs", "--tile-size", 64, "-o", output)
    job = Job(1, *words, folder=tmp_path, launcher=("mpirun", *asked))
    job.slow_down(0, has_tiles(output), stopped=0.002)
    cores = os.sched_getaffinity(job.number(0))
    job.signal(0, signal.SIGKILL)
    job.wait()
    assert len(cores) == (1 if asked else len(os.sched_getaffinity(0)))


@pytest.mark.parametrize(
    "variables",
    [
        {"SLURM_JOB_ID": "7", "SLURM_NTASKS": "8", "SLURM_PROCID": "0", "SLURM_ARRAY_TASK_ID": "3"},
        {"SLURM_STEP_NUM_TASKS": "1", "PMIX_RANK": "0"},
        {"SLURM_STEP_NUM_TASKS": "8", "SMALTI_MPI": "0"},
    ],
)
def test_runs_alone_and_loads_no_mpi_unless_there_are_other_ranks(inputs, tmp_path, variables):
    words = ("nuclei", inputs / "grid.png", *MPP, "-o", tmp_path / "a.csv")
    done = smalti(*words, env=os.environ | variables | {"LD_DEBUG": "files"})
    assert done.returncode == 0
    assert "libtbb" in done.stderr and "libmpi" not in done.stderr


def test_copies_that_cannot_join_are_refused(inputs, tmp_path):
    words = ["nuclei", inputs / "grid.png", "--mpp", "0.5", "-o", tmp_path / "a.csv"]
    keywords = {"env": ENVIRONMENT | {"PMI_SIZE": "4"}, "capture_output": True, "text": True}
    (tmp_path / "bin").mkdir()
    for name in ("smalti", "smalti-nuclei"):
        shutil.copy(SMALTI.with_name(name), tmp_path / "bin")
    one_message(subprocess.run([tmp_path / "bin/smalti", *words], **keywords), "without MPI")
    if SMALTI.with_name("smalti-nuclei-mpi").exists():
        one_message(subprocess.run([SMALTI, *words], **keywords), "4 copies were started")
    assert not (tmp_path / "a.csv").exists()


@pytest.fixture
def slides(inputs, tmp_path):
    folder = tmp_path / "my slides, été"
    folder.mkdir()
    shutil.copy(inputs / "slide.svs", folder / "a.SVS")
    for name in ("b.png", "c.png", "._b.png"):
        shutil.copy(inputs / "grid.png", folder / name)
    Image.open(inputs / "grid.png").save(folder / "c.tif")
    (folder / "notes.txt").write_text("no slide")
    return folder


RESULTS = ["a.csv", "b.csv", "c.png.csv", "c.tif.csv"]


@pytest.mark.parametrize("ranks", [0, pytest.param(3, marks=needs_mpi)])
def test_a_folder_goes_on_past_bad_slides_and_later_does_only_those(inputs, slides, ranks):
    out = slides.parent / "results" / "new"
    words = (slides, *MPP, "--normal-area", 30, "-o", out)

    def run():
        if ranks:
            job = Job(ranks, *words, folder=slides.parent).wait()
            return job.process.returncode, json.loads(job.stdout)
        done = smalti("nuclei", *words, "--json")
        return done.returncode, json.loads(done.stdout)

    damage(inputs / "slide.svs", slides / "bad.svs")
    (slides / "empty.png").touch()
    status, report = run()
    assert status == 2
    assert ["bad.svs" in report["failures"][0], "empty.png" in report["failures"][1]] == [True] * 2
    assert report["skipped"] == [str(slides / "notes.txt")]
    assert sorted(path.name for path in out.glob("[!.]*")) == RESULTS
    single = summary("nuclei", slides / "a.SVS", *words[1:-1], out.parent / "a.csv")
    assert (out / "a.csv").read_bytes() == (out.parent / "a.csv").read_bytes()
    assert all(report["slides"][0][key] == single[key] for key in ("area", "grade", "births"))

    (slides / "bad.svs").unlink()
    shutil.copy(slides / "b.png", slides / "empty.png")
    (out / "b.csv").unlink()
    status, again = run()
    assert status == 0
    assert [one["from_earlier_run"] for one in again["slides"]] == [True, False, True, True, False]
    assert again["slides"][0]["area"] == single["area"]
    assert sorted(path.name for path in out.iterdir()) == [*RESULTS, "empty.csv"]

    (out / "b.csv").write_text("mine")
    status, last = run()
    assert (status, len(last["failures"]), (out / "b.csv").read_text()) == (2, 5, "mine")
    assert not list(out.glob(".*"))


@pytest.mark.parametrize("later", [False, True])
def test_a_folder_resumes_and_replaces_only_its_own_last_output(slides, later):
    out = slides.parent / "out"
    words = ("nuclei", slides, *MPP, "--format", "geojson", "-o", out)

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2 << 20, 2 << 20))

    assert smalti(*words, preexec_fn=limit).returncode == 1
    time.sleep(2.1 if later else 0)
    (out / "a.geojson").write_text("written as the job stopped, or moved here by a user later")
    os.utime(out / "a.geojson", (0, 0))
    if later:
        one_message(smalti(*words), "a.geojson: it exists already")
    else:
        assert summary(*words)["slides"][0]["resumed_tiles"] > 0
        assert len(list(out.iterdir())) == len(RESULTS)


def test_a_folders_outputs_and_regions_are_folders(slides):
    out, regions = slides.parent / "out", slides.parent / "regions"
    regions.mkdir()
    (regions / "b.geojson").write_text(
        json.dumps({"type": "Polygon", "coordinates": [[[0, 0], [99, 0], [99, 99], [0, 99]]]})
    )
    for words, saying in (
        (("-o", slides.parent / "a.csv"), "must name a folder"),
        (("-o", slides, "--format", "png"), "taken for slides"),
        (("-o", out, "--region", regions / "b.geojson"), "is not a folder"),
    ):
        one_message(smalti("nuclei", slides, *MPP, *words), saying)
    assert not out.exists()
    done = smalti("nuclei", slides, *MPP, "-o", out, "--map", out, "--region", regions)
    assert done.returncode == 2 and "a.geojson" in done.stderr
    assert sorted(path.name for path in out.glob("[!.]*")) == ["b.csv", "b.map.png"]
    assert np.loadtxt(out / "b.csv", delimiter=",", skiprows=1)[:, :2].max() < 99


def test_no_two_slides_of_a_folder_share_an_output(slides):
    out = slides.parent / "out"
    shutil.copy(slides / "b.png", slides / "c.tif.png")
    one_message(smalti("nuclei", slides, *MPP, "--force", "-o", out), "would both be written")
    assert not out.exists()
