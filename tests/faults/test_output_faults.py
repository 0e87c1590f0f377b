"""Every command and kind of output, against a kill, a full disk, a read-only folder and a closed
pipe. An output is whole or absent, and an earlier one is whole or replaced."""

import json
import os
import re
import resource
import shutil
import signal

import pytest
from capped import LIBC, contents, run
from samples import write_inputs

pytestmark = pytest.mark.slow

# {} is the folder of inputs. Outputs go where the command runs.
SYNTH = "synth {}/target/mr.nii.gz --atlas {}/heads --aligned --search 1 --patch 1"
NUCLEI = "nuclei {}/photo/a.png --mpp 0.5"
DEPTH = "depth {}/video/a.mkv --guide {}/video/a.y4m --qp 30"
JOBS = {
    "synth": f"{SYNTH} -o a.nii --uncertainty u.nii.gz --mu-map mu.mha",
    "synth, NRRD": f"{SYNTH} -o a.nrrd",
    "synth, DICOM": f"{SYNTH} -o series/",
    "saliency": "saliency {}/photo/a.png -o a.png --mask m.tif --cutout c.webp --crop c.jpg",
    "saliency, folder": "saliency {}/photos -o maps",
    "saliency, video": "saliency {}/video/a.y4m -o a.mkv",
    "bilateral": "bilateral {}/photo/a.pfm -o a.pfm",
    "bilateral, folder": "bilateral {}/photos -o smooth",
    "bilateral, MP4": "bilateral {}/video/a.y4m -o a.mp4",
    "depth": "depth {}/labels.png --guide {}/photo/a.jpg --qp 30 -o a.png",
    "depth, Y4M": f"{DEPTH} -o a.y4m",
    "depth, AVI": f"{DEPTH} -o a.avi",
    "depth, sequence": f"{DEPTH} -o a_%d.tif",
    "nuclei": f"{NUCLEI} -o a.csv --overlay o.jpg",
    "nuclei, GeoJSON": f"{NUCLEI} -o a.geojson.gz",
    "nuclei, SQLite": "nuclei {}/slide/jpeg.svs -o a.sqlite",
    "nuclei, labels": f"{NUCLEI} -o a.tif --normal-area 30 --map m.png",
    "nuclei, folder": "nuclei {}/photos --mpp 0.5 --format geojson -o found",
    "atlas build": "atlas build {}/heads --aligned -o atlas",
    "atlas evaluate": "atlas evaluate {}/heads --aligned --search 1 --targets 1 --counts 1"
    " -o a.csv --plot a.svg",
    "demo": "demo -o demo",
}
# A whole run of these takes seconds, so they meet only the faults that come early.
LONG = {"demo"}
PRINTING = {
    "score synth": "score synth {}/target/ct.nii.gz {}/target/ct.nii.gz",
    "score saliency": "score saliency {}/mask.png {}/mask.png",
    "score depth": "score depth {}/video/a.mkv {}/video/a.y4m",
    "score nuclei": "score nuclei {}/table/a.csv {}/labels.png --json",
    "depth": f"{DEPTH} -o -",
    "bilateral": "bilateral {}/video/a.y4m -o -",
    "saliency": "saliency {}/video/a.y4m -o - --mask m.mkv",
    "help": "nuclei --help",
    "devices": "devices",
}
CLONE_NEWNS, MS_REMOUNT, MS_REC, MS_PRIVATE, MNT_DETACH = 0x20000, 32, 0x4000, 0x40000, 2
NO_ROOM = "No space left|disk is full|File too large|disk I/O error"
PAGE = resource.getpagesize()


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    write_inputs(folder)
    return folder


def words_of(line, inputs):
    return [word.format(inputs) for word in line.split()]


class Job:
    def __init__(self, name, inputs, folder):
        self.name = name
        self.words = words_of(JOBS[name], inputs)
        self.whole = {}
        if name not in LONG:
            self.succeeds(folder)
            self.whole = contents(folder)

    def run(self, folder, *more, **keywords):
        return run([*self.words, *more], folder, **keywords)

    def succeeds(self, folder, *more):
        done = self.run(folder, *more)
        assert done.returncode == 0, done.stderr

    def put_earlier_outputs(self, folder):
        """Those that the job does not read get other bytes, so that a change shows."""
        for name, data in self.whole.items():
            path = folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if data is not None:
                path.write_bytes(data if self.name in ("synth, DICOM", "atlas build") else b"old")
        return contents(folder)

    def is_whole(self, name, data):
        whole = self.whole.get(name, b"")
        if name.endswith("manifest.json"):  # It lists the subjects that are done.
            return "subjects" in json.loads(data)
        if name.endswith(".dcm"):  # Each run has its own UIDs.
            return abs(len(data) - len(whole)) < 20
        return self.name in LONG or data == whole

    def check(self, folder, before, leftovers=False):
        now = contents(folder)
        assert before.keys() <= now.keys()
        for name, data in now.items():
            if "/." in f"/{name}":
                assert leftovers or name.endswith(".resume"), name
            elif data is not None and data != before.get(name):
                assert self.is_whole(name, data), name
        return [name for name, data in now.items() if data is not None and "/." not in f"/{name}"]


@pytest.fixture(scope="module", params=JOBS)
def job(request, inputs, tmp_path_factory):
    return Job(request.param, inputs, tmp_path_factory.mktemp("whole"))


def test_a_kill_and_the_same_command_again(job, tmp_path):
    done = job.run(tmp_path, signal_at=("move", 1, signal.SIGKILL))
    assert done.returncode == -signal.SIGKILL
    assert job.check(tmp_path, {}, leftovers=True) == []
    if job.name not in LONG:
        job.succeeds(tmp_path)
        job.check(tmp_path, {})
        assert contents(tmp_path).keys() == job.whole.keys()


def test_a_kill_between_two_files(job, tmp_path):
    files = sum(data is not None for data in job.whole.values())
    if files < 2:
        pytest.skip("one file")
    done = job.run(tmp_path, signal_at=("move", 2, signal.SIGKILL))
    assert done.returncode in (0, -signal.SIGKILL)
    found = job.check(tmp_path, {}, leftovers=True)
    assert job.name != "synth, DICOM" or len(found) in (0, files)
    job.succeeds(tmp_path, "--force")
    assert len(job.check(tmp_path, {}, leftovers=True)) == files


def test_signals_while_it_writes_over_earlier_outputs(job, tmp_path):
    # An atlas that is up to date is not written again.
    before = {} if job.name == "atlas build" else job.put_earlier_outputs(tmp_path)
    number = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP][list(JOBS).index(job.name) % 3]
    done = job.run(tmp_path, "--force", signal_at=("write", 1, number))
    assert done.returncode in (0, -number)  # The work may be as good as done.
    job.check(tmp_path, before)

    if not before:
        shutil.rmtree(tmp_path)
        tmp_path.mkdir()
    done = job.run(tmp_path, "--force", signal_at=("write", 1, signal.SIGKILL))
    assert done.returncode == -signal.SIGKILL
    job.check(tmp_path, before, leftovers=True)


@pytest.fixture
def small_disk(tmp_path):
    """Mounts a tmpfs where only this process and its children see it. Gives a function that leaves
    so many pages free, and returns the caps that stand in for that where mounting is forbidden."""
    place = bytes(tmp_path)
    mounted = (
        LIBC.unshare(CLONE_NEWNS) == 0
        and LIBC.mount(None, b"/", None, MS_REC | MS_PRIVATE, None) == 0
        and LIBC.mount(b"small", place, b"tmpfs", 0, b"size=100m") == 0
    )

    def leave(pages):
        if not mounted:
            return {resource.RLIMIT_FSIZE: 100}
        (tmp_path / "ballast").write_bytes(b"A size of 0 would mean no limit.")
        disk = os.statvfs(tmp_path)
        size = b"nr_blocks=%d" % (disk.f_blocks - disk.f_bfree + pages)
        assert LIBC.mount(None, place, None, MS_REMOUNT, size) == 0
        return {}

    yield leave
    if mounted:
        LIBC.umount2(place, MNT_DETACH)


@pytest.mark.parametrize("share", [0, 0.8])
def test_a_full_disk(job, tmp_path, small_disk, share):
    if share == 0 and job.name != "atlas build":
        job.put_earlier_outputs(tmp_path)
    pages = sum(-(-len(data or b"") // PAGE) for data in job.whole.values())
    caps = small_disk(int(share * (pages or 100)))
    before = contents(tmp_path)
    done = job.run(tmp_path, "--force", caps=caps)
    assert done.returncode == 1, done.stderr
    assert re.search(NO_ROOM, done.stderr)
    assert ".smalti-part" not in done.stderr
    job.check(tmp_path, before)


def test_a_read_only_folder(job, tmp_path):
    before = {} if job.name == "atlas build" else job.put_earlier_outputs(tmp_path)
    folders = [tmp_path, *(path for path in tmp_path.rglob("*") if path.is_dir())]
    for folder in folders:
        folder.chmod(0o555)
    done = job.run(tmp_path, "--force")
    assert done.returncode == 2, done.stderr
    assert "Permission denied" in done.stderr
    assert contents(tmp_path) == before


@pytest.fixture
def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


def test_nobody_reads_the_summary(job, tmp_path, closed_pipe):
    if job.name in LONG:
        pytest.skip("it prints as the others do")
    assert job.run(tmp_path, stdout=closed_pipe, stderr=closed_pipe).returncode == 1
    job.check(tmp_path, {})
    assert contents(tmp_path).keys() == job.whole.keys()


@pytest.mark.parametrize("name", PRINTING)
def test_a_stdout_that_is_closed_or_full(name, inputs, tmp_path, closed_pipe):
    with open("/dev/full", "wb") as full:
        for stdout, cause in [(closed_pipe, "Broken pipe"), (full, "No space left")]:
            done = run(words_of(PRINTING[name], inputs), tmp_path, stdout=stdout)
            assert done.returncode == 1, done.stderr
            assert f"stdout: {cause}" in done.stderr
            assert contents(tmp_path) == {}


def test_a_batch_goes_on_after_each_fault(inputs, tmp_path, small_disk, closed_pipe):
    (tmp_path / "jobs.toml").write_text(
        f'[[job]]\ncommand = "bilateral"\ninput = "{inputs}/photo/a.pfm"\n'
        'radius = [1, 2]\noutput = "{radius}.pfm"\n'
    )
    words = ["batch", "jobs.toml"]
    tmp_path.chmod(0o555)
    done = run(words, tmp_path)
    assert done.returncode != 0
    assert "Permission denied" in done.stderr
    assert list(contents(tmp_path)) == ["jobs.toml"]
    tmp_path.chmod(0o755)

    seen = []
    for event, count in [("write", 1), ("move", 1), ("move", 2)]:
        assert run(words, tmp_path, signal_at=(event, count, signal.SIGKILL)).returncode != 0
        seen.append(contents(tmp_path))
    for pages in (0, 3):
        done = run(words, tmp_path, caps=small_disk(pages))
        assert done.returncode in (1, 2)
        assert re.search(NO_ROOM, done.stderr)
        seen.append(contents(tmp_path))
    small_disk(1000)
    assert run(words, tmp_path, stdout=closed_pipe).returncode == 1
    assert run(words, tmp_path).returncode == 0

    whole = contents(tmp_path)
    assert whole["jobs.csv"].count(b",done,") == 2
    assert [name for name in whole if name.startswith(".")] == [".jobs.toml.journal"]
    for name in ("1.pfm", "2.pfm"):
        assert all(earlier.get(name, whole[name]) == whole[name] for earlier in seen)
