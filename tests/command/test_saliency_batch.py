"""`smalti saliency` on folders and on several inputs."""

import json
import os
import resource
import signal
import subprocess
import time

import numpy as np
from conftest import SMALTI, smalti, summary
from media import load
from photos import names, overlap, save, scene


def test_a_folder_gives_what_its_photos_give_alone(tmp_path):
    photos = [save(tmp_path / "in" / f"{i}.x.JPG", scene(left=20 * i)[0]) for i in range(1, 5)]
    for name in ("._1.x.JPG", ".DS_Store", "notes.txt"):
        (tmp_path / "in" / name).write_text("not a photo")
    save(tmp_path / "in" / "sub" / "deeper.png", scene()[0])
    os.mkfifo(tmp_path / "in" / "pipe")
    maps = tmp_path / "new" / "maps"
    report = summary("saliency", tmp_path / "in", photos[0], "-o", maps, "--mask", tmp_path / "m")
    assert names(maps) == names(tmp_path / "m") == [f"{i}.x.png" for i in range(1, 5)]
    assert [found["input"] for found in report["results"]] == list(map(str, photos))
    assert report["skipped"] == [str(tmp_path / "in" / n) for n in ("notes.txt", "pipe", "sub")]
    for photo in photos:
        summary("saliency", photo, "-o", tmp_path / "alone", "--threads", 1)
        name = photo.stem + ".png"
        assert np.array_equal(load(tmp_path / "alone" / name), load(maps / name))


def test_inputs_with_one_stem_keep_their_own_results(tmp_path):
    inputs = ["x/a.jpg", "x/a.png", "x/A.JPG", "y/a.jpg", "y/a.png.tif", "x/é.png", "y/É.tif"]
    masks = {}
    for i, name in enumerate(inputs):
        rgb, masks[str(tmp_path / name)] = scene(left=15 + 13 * i)
        save(tmp_path / name, rgb)
    report = summary("saliency", tmp_path / "x", tmp_path / "y", "-o", tmp_path / "out", "--force")
    assert len({name.casefold() for name in names(tmp_path / "out")}) == len(inputs)
    assert len(report["warnings"]) == len(inputs) - 1
    for found in report["results"]:
        assert overlap(load(found["outputs"]["map"]) >= 128, masks[found["input"]]) > 0.8


def test_bad_inputs_are_reported_and_the_rest_go_on(tmp_path):
    whole = [save(tmp_path / "in" / name, scene()[0]) for name in ("a.jpg", "d.jpg")]
    (tmp_path / "in" / "b.jpg").write_bytes(whole[0].read_bytes()[:1000])
    (tmp_path / "in" / "c.png").write_text("<html>")
    done = smalti("saliency", "in", "missing.jpg", "-o", "out", "--json", cwd=tmp_path)
    assert done.returncode == 2
    assert names(tmp_path / "out") == ["a.png", "d.png"]
    failures = json.loads(done.stdout)["failures"]
    for failure, name in zip(failures, ["in/b.jpg", "in/c.png", "missing.jpg"], strict=True):
        assert name in failure
        assert failure in done.stderr


def test_priors_are_matched_by_stem(tmp_path):
    (first, first_mask), (second, second_mask) = scene(), scene(left=15, colour=(60, 70, 200))
    for stem in "abc":
        save(tmp_path / "in" / f"{stem}.png", np.where(first_mask[..., None], first, second))
    save(tmp_path / "priors" / "a.png", first_mask)
    save(tmp_path / "priors" / "b.jpg", second_mask)
    done = smalti("saliency", "in", "--prior", "priors", "-o", "out", cwd=tmp_path)
    assert done.returncode == 2
    assert "c.png has no prior" in done.stderr
    assert overlap(load(tmp_path / "out" / "a.png") >= 128, first_mask) > 0.85
    assert overlap(load(tmp_path / "out" / "b.png") >= 128, second_mask) > 0.85


def test_a_refusal_comes_before_any_work(tmp_path):
    for name in ("in/a.jpg", "in/b.png", "old/b.png"):
        save(tmp_path / name, scene()[0])
    (tmp_path / "empty").mkdir()
    before = sorted(tmp_path.rglob("*"))
    for arguments, saying in [
        (["in", "-o", "old", "--mask", "new"], "--force"),
        (["in", "-o", "in", "--force"], "it is the input"),
        (["in", "-o", "new", "--mask", "new/"], "two outputs"),
        (["in", "-o", "map.png"], "each output is a folder"),
        (["empty", "-o", "new"], "holds no JPEG"),
    ]:
        done = smalti("saliency", *arguments, cwd=tmp_path)
        assert done.returncode == 2
        assert saying in done.stderr
        assert sorted(tmp_path.rglob("*")) == before


def test_finished_results_outlast_a_full_disk(tmp_path):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    save(tmp_path / "in" / "a.png", scene()[0][:8, :8])
    save(tmp_path / "in" / "b.png", scene()[0])
    arguments = ["saliency", "in", "--cutout", "out", "--threads", 1]
    assert smalti(*arguments, cwd=tmp_path, preexec_fn=limit_files).returncode == 1
    assert names(tmp_path / "out") == ["a.png"]


def test_finished_results_outlast_ctrl_c(tmp_path):
    first = save(tmp_path / "in" / "0.png", scene()[0])
    for i in range(1, 3000):
        os.link(first, first.with_stem(str(i)))
    command = [SMALTI, "saliency", "in", "-o", "out", "--threads", "2"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL) as process:
        while not (tmp_path / "out" / "0.png").exists() and process.poll() is None:
            time.sleep(0.002)
        process.send_signal(signal.SIGINT)
    assert process.returncode == -signal.SIGINT
    kept = list((tmp_path / "out").iterdir())
    assert 0 < len(kept) < 3000
    assert all(load(path).shape == (120, 160) for path in kept)
