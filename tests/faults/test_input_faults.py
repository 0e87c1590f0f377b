"""Every format that a command reads: cut short, corrupt, and with an absurd size in its header.

$CORRUPTIONS tries more corrupt copies of each.
"""

import os
import resource
import shutil

import numpy as np
import pytest
from capped import contents, run
from samples import write_inputs

pytestmark = pytest.mark.slow

VOLUMES = ["a.nii", "two.nii", "a.nii.gz", "a.nrrd", "a.mha", "a.dcm"]
PHOTOS = ["a.png", "a.jpg", "progressive.jpg", "a.webp", "a.tif", "a.pfm"]
SLIDES = ["jpeg.svs", "jpeg2000.svs", "a.ome.tif", "slide.dcm"]
VIDEOS = ["a.y4m", "a.mkv", "a.nut", "a.avi", "a.mp4", "a.flv"]
QUICK = "--aligned --search 1 --patch 1"

# BAD is the damaged file, . a folder that holds it, and {} the folder of sound inputs. Each reader
# meets all its formats under one command, and one under each of the others.
READERS = [
    ("score synth BAD {}/volume/a.nii --mask {}/volume/a.nii", "volume", VOLUMES),
    ("saliency BAD -o out.png", "photo", PHOTOS),
    ("saliency {}/photo/a.png --prior BAD -o out.png", "table", ["mask.png"]),
    ("saliency BAD -o out.mkv", "video", ["a.y4m"]),
    ("bilateral BAD -o out.y4m", "video", VIDEOS),
    ("bilateral BAD -o out.png", "photo", ["a.tif"]),
    ("depth {}/labels.png --guide BAD --qp 30 -o out.png", "photo", ["a.png"]),
    ("depth BAD --guide {}/video/a.y4m --qp 30 -o out.mkv", "video", ["a.avi"]),
    ("nuclei BAD -o out.csv", "slide", SLIDES),
    ("nuclei BAD --mpp 0.5 -o out.csv", "photo", ["a.tif"]),
    ("nuclei {}/slide/jpeg.svs --region BAD -o out.csv", "table", ["a.geojson", "a.geojson.gz"]),
    ("nuclei BAD -o out.csv", "table", ["a.sqlite"]),
    ("score saliency BAD {}/mask.png", "table", ["mask.png"]),
    ("score depth {}/video/a.mkv BAD", "video", ["a.y4m"]),
    ("score nuclei BAD {}/labels.png", "table", ["a.csv"]),
    ("batch BAD --dry-run", "table", ["a.toml"]),
    (f"synth BAD --atlas {{}}/heads {QUICK} -o out.nii", "target", ["mr.nii.gz"]),
    (
        f"synth {{}}/target/mr.nii.gz --atlas . {QUICK} -o out.nii",
        "atlas",
        ["smalti-manifest.json"],
    ),
    (f"atlas evaluate . {QUICK} --targets 1 --counts 1", "heads", ["head02/ct.nii.gz"]),
]


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    write_inputs(folder)
    shutil.copy(folder / "mask.png", folder / "table")
    for line in ("nuclei slide/jpeg.svs -o table/a.sqlite", "atlas build heads --aligned -o atlas"):
        assert run(line.split(), folder).returncode == 0
    return folder


def corrupt(data, seed):
    """Even seeds aim at the header."""
    random = np.random.default_rng(seed)
    changed = np.frombuffer(data, np.uint8).copy()
    places = random.integers(4, len(data) if seed % 2 else min(len(data), 400), 1 + seed % 7)
    changed[places] = random.choice([0, 0x7F, 0x80, 0xFF, random.integers(256)], len(places))
    return changed.tobytes()


@pytest.mark.parametrize(
    ("line", "kind", "name"),
    [(line, kind, name) for line, kind, names in READERS for name in names],
)
def test_damage(inputs, tmp_path, line, kind, name):
    words = [name if word == "BAD" else word.format(inputs) for word in line.split()]
    if "." in words:
        shutil.copytree(inputs / kind, tmp_path, dirs_exist_ok=True)
    output = tmp_path / (words[-1] if "-o" in words else "none")
    words += ["--force"] * ("-o" in words)

    def outcome(data):
        (tmp_path / name).write_bytes(data)
        output.write_bytes(b"old")
        before = contents(tmp_path)
        done = run(words, tmp_path, caps={resource.RLIMIT_CPU: 5})
        assert done.returncode in (0, 2), done.stderr
        assert done.megabytes < 300 + resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
        if done.returncode == 2:
            assert contents(tmp_path) == before
        return done

    def refuses(data):
        done = outcome(data)
        assert done.returncode == 2
        assert name in done.stderr

    sound = (inputs / kind / name).read_bytes()
    done = outcome(sound)
    assert done.returncode == 0, done.stderr
    refuses(sound[:20])
    refuses(sound[: len(sound) * 2 // 3])
    if (absurd := inputs / kind / f"absurd-{name}").exists():
        refuses(absurd.read_bytes())
    for seed in range(2, 2 + int(os.environ.get("CORRUPTIONS", 2))):
        outcome(corrupt(sound, seed))
