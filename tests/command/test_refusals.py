"""Bad input gets status 2 and a message that names the cause, and leaves nothing behind."""

import os
import pty
import resource
import shutil
import signal
import struct
import subprocess

import numpy as np
import pytest
from conftest import SMALTI, rewrite, smalti


def test_an_empty_atlas(study):
    for subject in study.subjects:
        shutil.rmtree(subject)
    (study.atlas / "notes.txt").touch()
    (study.atlas / ".git").mkdir()
    study.refuses(saying=[study.atlas, "empty"])


def test_a_missing_volume(study):
    (study.subjects[1] / "ct.nii").unlink()
    study.refuses(saying=[study.subjects[1], "'ct'", "mr.nii"])


def test_two_volumes_of_one_name(study):
    rewrite(study.subjects[1] / "ct.nii", to=study.subjects[1] / "ct.nii.gz")
    study.refuses(saying=[study.subjects[1], "ct.nii, ct.nii.gz"])


def claim_absurd_size(path):
    with path.open("r+b") as file:
        file.seek(42)
        file.write(struct.pack("<3h", 30000, 30000, 30000))


DAMAGE = {
    "NaN": lambda path: rewrite(path, lambda v: np.where(v == v.max(), np.nan, v)),
    "constant": lambda path: rewrite(path, lambda v: v * 0 + 7),
    "truncated": lambda path: os.truncate(path, 200_000),
    "30000": claim_absurd_size,
}


@pytest.mark.parametrize("cause", DAMAGE)
@pytest.mark.parametrize("name", ["target/mr.nii", "atlas/head1/mr.nii", "atlas/head2/ct.nii"])
def test_a_damaged_volume(study, name, cause):
    DAMAGE[cause](study.folder / name)
    study.refuses("--aligned", saying=[study.folder / name, cause])


@pytest.mark.parametrize(
    ("options", "saying"),
    [
        (["--search", "8"], ["search must be odd"]),
        (["--patch", "3x4x3"], ["patch must be odd"]),
        (["--to", "mr"], ["--kind"]),
        (["--kind", "labels"], ["ct.nii", "whole numbers"]),
        (["--probabilities", "p.nii"], ["--kind labels"]),
        (["--uncertainty", "u.png"], ["u.png"]),
        (["--device", "cuda:99"], ["no device cuda:99"]),
        (["--threads", "many"], ["threads must be"]),
        (["--serach", "3"], ["--serach"]),
    ],
)
def test_bad_options(study, options, saying):
    study.refuses(*options, saying=saying)


def test_a_target_of_another_modality(study):
    study.target = study.truth
    study.refuses(saying=[study.truth, "resembles no atlas"])


def test_a_target_of_inverted_contrast(study):
    rewrite(study.target, lambda mr: np.where(mr > 150, 1300 - mr, mr))
    study.refuses(saying=[study.target, "resembles no atlas"])


def test_an_aligned_ct_that_lies_elsewhere(study):
    away = np.eye(4)
    away[0, 3] = 400
    rewrite(study.subjects[1] / "ct.nii", move=away)
    study.refuses("--aligned", saying=[study.subjects[1] / "ct.nii", "outside"])


def test_an_atlas_too_large_for_memory(study):
    for i in range(2000):
        (study.atlas / f"copy{i}").symlink_to(study.subjects[0])
    limit = (2_000_000_000,) * 2
    done = smalti(
        *study.arguments("--threads", 1),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, limit),
    )
    assert done.returncode == 2
    assert "GB of memory" in done.stderr


def test_outputs_are_replaced_only_with_force_and_inputs_never(study):
    study.output.write_text("precious")
    study.refuses(saying=[study.output, "--force"])
    assert study.output.read_text() == "precious"
    study.output = study.subjects[2] / "ct.nii"
    study.refuses("--force", saying=[study.output, "input"])


def test_progress_shows_on_a_terminal_and_ctrl_c_leaves_nothing(study):
    before = sorted(study.folder.rglob("*"))
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        [SMALTI, *study.arguments("--aligned", "--search", "63")], stderr=theirs
    ) as job:
        os.close(theirs)
        shown = b""
        while b"matching patches" not in shown:
            shown += os.read(ours, 1000)
        job.send_signal(signal.SIGINT)
    os.close(ours)
    assert job.returncode == -signal.SIGINT
    assert sorted(study.folder.rglob("*")) == before


def test_quiet_prints_nothing(study):
    done = smalti(*study.arguments("--aligned", "--quiet"))
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_scores_need_one_grid(study):
    rewrite(study.truth, move=np.diag([1.1, 1, 1, 1]), to=study.output)
    done = smalti("score", "synth", study.output, study.truth)
    assert done.returncode == 2
    assert "different grids" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "status"), [([], 2), (["sinth"], 2), (["score"], 2), (["--help"], 0)]
)
def test_the_front_lists_the_commands(arguments, status):
    done = smalti(*arguments)
    assert done.returncode == status
    assert "score synth" in done.stdout + done.stderr
