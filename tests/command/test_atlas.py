"""`smalti atlas build` and `smalti atlas evaluate`, and the same from Python."""

import csv
import gzip
import json
import os
import shutil
import signal
import subprocess
import threading
import time
from xml.etree import ElementTree

import nibabel
import numpy as np
import pytest
from conftest import SMALTI, read, rewrite, smalti, summary
from nibabel.processing import resample_from_to
from scipy import ndimage
from test_results import rigid

import smalti as package

MANIFEST = "smalti-manifest.json"


def build(subjects, output, *options):
    return summary("atlas", "build", subjects, "-o", output, *options)


def refused(*arguments):
    done = smalti(*arguments)
    assert done.returncode == 2, done.stderr
    return done.stderr


def names_in(prepared):
    return [entry["name"] for entry in json.loads((prepared / MANIFEST).read_text())["subjects"]]


def keep_only(study, count):
    for subject in study.subjects[count:]:
        shutil.rmtree(subject)


@pytest.fixture(scope="module")
def built(original, tmp_path_factory):
    """The study's atlas, prepared; and the result from it."""
    folder = tmp_path_factory.mktemp("built")
    build(original.atlas, folder / "atlas")
    report = summary("synth", original.target, "--atlas", folder / "atlas", "-o", folder / "ct.nii")
    return folder / "atlas", folder / "ct.nii", report


@pytest.fixture
def prepared(built, study):
    return shutil.copytree(built[0], study.folder / "prepared")


def test_one_registration_is_as_accurate_as_one_for_each_view(built, original):
    _, result, report = built
    assert (report["registrations"], original.summary["registrations"]) == (1, 6)
    assert report["warnings"] == []
    assert summary("score", "synth", result, original.truth)["mae"] < 1.02 * original.mae


def test_each_subject_has_its_pictures(built):
    for name in ("head1", "head2", "head3"):
        for picture in (f"subjects/{name}/alignment.png", f"space-1/{name}.png"):
            assert (built[0] / picture).read_bytes().startswith(b"\x89PNG")


def test_a_ct_is_aligned_and_loses_its_couch_and_rest(study):
    keep_only(study, 1)
    path = study.subjects[0] / "ct.nii"
    clean = nibabel.load(path, mmap=False)
    clean = nibabel.Nifti1Image(clean.get_fdata(), clean.affine)
    head = ndimage.binary_fill_holes(clean.get_fdata() > -500)
    away = ndimage.distance_transform_edt(~head, clean.header.get_zooms())
    behind = np.indices(head.shape)[1]
    # The rest touches the scalp, and the couch is as thick as a neck.
    clutter = (~head & (away < 12) & (behind < 18)) | (~head & (behind < 4))
    rewrite(path, lambda ct: np.where(clutter, 400, ct))
    # On the MR's very grid, as a careless resampling leaves it.
    rewrite(path, move=rigid([5, 0, 4], [6, 0, -4]))
    nibabel.save(resample_from_to(nibabel.load(path), clean, 1, "nearest"), path)

    report = build(study.atlas, study.folder / "prepared")
    assert 6 < report["subjects"][0]["moved_mm"] < 16
    stored = nibabel.load(study.folder / "prepared/subjects/head1/ct.nii")
    result = resample_from_to(stored, clean, 1, "nearest").get_fdata()
    assert (result[clutter & (away > 6)] < -500).mean() > 0.98
    inside = ndimage.binary_erosion(head)
    assert np.corrcoef(result[inside], clean.get_fdata()[inside])[0, 1] > 0.9


def test_a_stripped_mr_does_not_cost_the_ct_its_skull(study):
    keep_only(study, 1)
    ct = read(study.subjects[0] / "ct.nii")
    core = ndimage.binary_erosion(ndimage.binary_fill_holes(ct > -500), iterations=5)
    rewrite(study.subjects[0] / "mr.nii", lambda mr: mr * core)
    build(study.atlas, study.folder / "prepared", "--aligned")
    kept = read(study.folder / "prepared/subjects/head1/ct.nii")
    assert (kept[ct > 300] == ct[ct > 300]).mean() > 0.99


def test_a_killed_build_keeps_its_subjects_and_ends_as_if_whole(study, built):
    output = study.folder / "prepared"
    command = [SMALTI, "atlas", "build", study.atlas, "-o", output, "--threads", "1"]
    with subprocess.Popen(command) as job:
        while job.poll() is None and not ((output / MANIFEST).exists() and names_in(output)):
            time.sleep(0.005)
        job.send_signal(signal.SIGSTOP)
        second = smalti(*command[1:])
        job.kill()
    assert "another build" in second.stderr
    kept = names_in(output)
    study.atlas, subjects = output, study.atlas
    study.run("--search", 1)
    assert study.summary["atlases"] == len(kept)

    report = build(subjects, output)
    assert [entry["name"] for entry in report["subjects"] if not entry["added"]] == kept
    np.testing.assert_array_equal(study.run(), read(built[1]))


def test_subjects_are_replaced_only_with_force_and_can_be_taken_out(study, prepared):
    rewrite(study.subjects[1] / "ct.nii", lambda ct: ct + 1)
    before = (prepared / MANIFEST).read_text()
    assert "--force" in refused("atlas", "build", study.atlas, "-o", prepared)
    assert (prepared / MANIFEST).read_text() == before

    shutil.rmtree(study.subjects[0])
    shutil.rmtree(prepared / "subjects/head1")
    assert "head1 is gone" in refused("synth", study.target, "--atlas", prepared, "-o", "x.nii")
    report = build(study.atlas, prepared, "--force")
    assert [(s["name"], s["added"]) for s in report["subjects"]] == [
        ("head2", True),
        ("head3", False),
    ]
    assert not list(prepared.rglob("head1*"))


def test_a_damaged_subject_is_named_and_mended_with_force(study, prepared, built):
    os.truncate(prepared / "subjects/head2/ct.nii", 1000)
    subjects, study.atlas = study.atlas, prepared
    study.refuses(saying=["Prepare subject head2 again"])
    assert "head2 is left as it was" in refused("atlas", "build", subjects, "-o", prepared)
    report = build(subjects, prepared, "--force")
    assert [subject["added"] for subject in report["subjects"]] == [False, True, False]
    path = "subjects/head2/ct.nii"
    np.testing.assert_array_equal(read(prepared / path), read(built[0] / path))


def test_a_lost_template_is_made_again_and_the_users_files_stay(study, prepared, built):
    (prepared / "space-1/template.nii").unlink()
    (prepared / "work/.smalti-part.running").mkdir(parents=True)
    own = {prepared / "space-1" / name for name in ("notes.txt", "figure.png")}
    for path in own:
        path.touch()
    shutil.copytree(prepared / "subjects/head1", prepared / "subjects/copied")
    study.atlas = prepared
    study.refuses(saying=["makes the template again"])
    (warning,) = build(prepared, prepared)["warnings"]
    assert "copied is not in the manifest" in warning
    np.testing.assert_array_equal(
        read(prepared / "space-2/template.nii"), read(built[0] / "space-1/template.nii")
    )
    assert set((prepared / "space-1").iterdir()) == own
    assert (prepared / "work/.smalti-part.running").exists()


def test_a_change_of_aligned_is_not_lost(study):
    keep_only(study, 1)
    rewrite(study.subjects[0] / "ct.nii", move=rigid([0, 0, 0], [12, 0, 0]))
    output = study.folder / "prepared"
    output.mkdir()
    (output / ".DS_Store").touch()
    assert build(study.atlas, output, "--aligned")["subjects"][0]["moved_mm"] == 0
    assert "with --aligned" in build(study.atlas, output)["warnings"][0]
    assert build(study.atlas, output, "--force")["subjects"][0]["moved_mm"] > 8
    assert build(study.atlas, output, "--aligned", "--force")["subjects"][0]["moved_mm"] == 0


def test_a_manifest_that_was_edited_by_hand(study, prepared):
    manifest = json.loads((prepared / MANIFEST).read_text())
    entries = manifest["subjects"]
    for entry in entries:
        del entry["aligned"]

    def save(**changes):
        (prepared / MANIFEST).write_text(json.dumps({**manifest, **changes}), "utf-8-sig")

    save(subjects=entries[::-1])
    report = build(study.atlas, prepared)
    assert [subject["added"] for subject in report["subjects"]] == [False] * 3
    assert report["warnings"] == []
    study.atlas = prepared
    for changes, saying in [
        ({"subjects": [*entries, entries[0]]}, "head1 is listed twice"),
        ({"space": -1}, "'space'"),
        ({"to": "mr"}, "repeat a name"),
    ]:
        save(**changes)
        study.refuses(saying=[saying])


def test_cts_on_different_scales_are_not_averaged(study):
    rewrite(study.subjects[1] / "ct.nii", lambda ct: ct + 1024)
    study.refuses("--aligned", saying=["cannot be averaged", "head2"])
    assert "cannot be averaged" in refused("atlas", "evaluate", study.atlas, "--aligned")


def test_a_copy_of_the_target_is_no_test_of_accuracy(study):
    options = ("--aligned", "--targets", 1, "--counts", 1, "--search", 1)
    alone = summary("atlas", "evaluate", study.atlas, *options)
    shutil.copytree(study.subjects[0], study.atlas / "head1 copy")
    report = summary("atlas", "evaluate", study.atlas, *options)
    assert report["cells"] == alone["cells"]
    assert "the same scan" in report["warnings"][0]
    shutil.copy(study.subjects[1] / "mr.nii", study.target)
    study.run("--aligned", "--search", 1)
    assert "own subject head2" in study.summary["warnings"][0]


def test_a_target_that_is_more_like_the_outputs_is_warned_of(study):
    keep_only(study, 1)
    source, output = study.subjects[0] / "mr.nii", study.subjects[0] / "t1.nii"
    shutil.copy(source, output)
    texture = ndimage.gaussian_filter(np.random.default_rng(1).normal(size=read(source).shape), 1.5)
    rewrite(source, lambda mr: mr * np.exp(0.2 * texture / texture.std()))
    study.run("--to", "t1", "--kind", "mr", "--search", 1)
    assert "'t1' more than its 'mr'" in study.summary["warnings"][0]
    study.run("--from", "t1", "--to", "mr", "--kind", "mr", "--search", 1)
    assert study.summary["warnings"] == []


def test_synthrads_layout_and_one_bad_subject(study):
    keep_only(study, 2)
    for subject in study.subjects[:2]:
        for name in ("mr", "ct"):
            (subject / f"{name}.nii.gz").write_bytes(
                gzip.compress((subject / f"{name}.nii").read_bytes(), 1)
            )
            (subject / f"{name}.nii").unlink()
        rewrite(subject / "mr.nii.gz", lambda mr: mr > 100, to=subject / "mask.nii.gz")
    (study.atlas / "overview").mkdir()
    (study.atlas / "overview/head1_train.png").touch()
    os.truncate(study.subjects[1] / "ct.nii.gz", 100_000)
    output = study.atlas / "prepared"
    for _ in range(2):
        assert "head2 is left out" in refused("atlas", "build", study.atlas, "-o", output)
        assert names_in(output) == ["head1"]


def test_a_list_as_a_spreadsheet_saves_it(study, original):
    rows = [f'{s.name};"atlas\\{s.name}\\ct.nii";"a; b";{s / "mr.nii"}' for s in study.subjects]
    text = "\r\n".join(["My atlas;;;", "Subject;CT;notes;MR", *reversed(rows), ";;;"])
    study.atlas = study.folder / "list.csv"
    study.atlas.write_text(text, "utf-8-sig", newline="")
    np.testing.assert_array_equal(study.run(), original.result)


@pytest.mark.parametrize(
    ("rows", "saying"),
    [
        (["a,{mr},{ct}", "a,{mr},{ct}"], "line 3: subject a is listed above"),
        (["a,{mr},"], "line 2: 'ct' is empty"),
        (["a,{mr},lost.nii"], "lost.nii"),
        (["../a,{mr},{ct}"], "cannot name a file"),
        ([], "lists no subject"),
    ],
)
def test_bad_lists_leave_nothing(study, rows, saying):
    text = "\n".join(["subject,mr,ct", *rows]).format(mr="target/mr.nii", ct="target/ct.nii")
    (study.folder / "list.csv").write_text(text)
    assert saying in refused("atlas", "build", study.folder / "list.csv", "-o", study.folder / "p")
    assert not (study.folder / "p").exists()


def test_what_a_prepared_atlas_refuses(study, prepared):
    assert "neither empty" in refused("atlas", "build", study.atlas, "-o", study.atlas, "--force")
    study.atlas = prepared
    study.refuses("--to", "t1", saying=["prepared with --from mr --to ct"])
    study.output = prepared / "subjects/head2/ct.nii"
    study.refuses("--force", saying=["input"])
    study.output = study.folder / "out.nii"
    study.target = study.truth
    study.refuses(saying=["resembles no atlas"])
    manifest = prepared / MANIFEST
    manifest.write_text(manifest.read_text().replace('"version": 1', '"version": 2'))
    study.refuses(saying=["version 2"])
    os.truncate(manifest, 100)
    study.refuses(saying=[manifest])


def test_no_output_names_a_subject(study, prepared):
    study.atlas = prepared
    files = [study.folder / name for name in ("doubt.nii", "mu.mha", "study.csv", "study.svg")]
    study.run("--search", 1, "--uncertainty", files[0], "--mu-map", files[1])
    options = ("--targets", 1, "--counts", 1, "--search", 1, "-o", files[2], "--plot", files[3])
    summary("atlas", "evaluate", prepared, *options)
    for path in (study.output, *files):
        assert b"head1" not in path.read_bytes()
        assert b"head2" not in path.read_bytes()


def test_a_second_contrast_tells_what_the_first_cannot(study):
    for path in study.folder.rglob("ct.nii"):
        rewrite(path, lambda ct: np.clip(ct, 0, None) + 200 * (ct > -500), to=path.parent / "z.nii")
    study.run("--search", 3)
    alone = study.error()
    second = study.target.with_name("z.nii")
    study.refuses("--from", "mr,z", saying=["one target for each"])
    study.refuses(second, "--from", "mr,z", "--device", "opencl", saying=["several contrasts"])
    build(study.atlas, study.folder / "prepared", "--from", "mr,z")
    study.atlas = study.folder / "prepared"
    study.run(second, "--search", 3)
    assert study.error() < 0.9 * alone
    cells = summary("atlas", "evaluate", study.atlas, "--targets", 1, "--search", 1)["cells"]
    assert cells[-1]["scores"]["mae"]["mean"] < cells[-2]["scores"]["mae"]["mean"]


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_a_cell_of_the_study_is_what_synth_scores(study, preset):
    table, plot = study.folder / "study.csv", study.folder / "study.svg"
    options = ("--search", "1,3", "--targets", 1, "--preset", preset, "-o", table, "--plot", plot)
    report = summary("atlas", "evaluate", study.atlas, *options)
    cells = {(cell["atlases"], cell["search"]): cell["scores"] for cell in report["cells"]}
    assert list(cells) == [(count, search) for count in (1, 2) for search in (None, "1", "3")]

    held_out = study.subjects[0].rename(study.folder / "held out")
    study.target = held_out / "mr.nii"
    result, truth = study.run("--search", 3, "--preset", preset), read(held_out / "ct.nii")
    scores = {name: score["mean"] for name, score in cells[2, "3"].items()}
    whole = np.corrcoef(result.ravel(), truth.ravel())[0, 1]
    assert scores["ncc_whole"] == pytest.approx(whole, abs=1e-4)
    bone = (result - truth)[truth >= 300]
    assert scores["mae_bone"] == pytest.approx(np.abs(bone).mean(), rel=0.02)
    assert scores["bias_bone"] == pytest.approx(bone.mean(), rel=0.05)
    assert scores["bone_dice"] > cells[2, None]["bone_dice"]["mean"]

    rows = list(csv.DictReader(table.read_text().splitlines()))
    assert [row["method"] for row in rows[:2]] == ["mean", "patches"]
    assert float(rows[-1]["mae"]) == pytest.approx(scores["mae"], rel=1e-5)
    assert len(ElementTree.parse(plot).findall(".//{*}circle")) == len(cells)


def test_the_plain_mean_is_the_mean(study):
    options = ("--aligned", "--targets", 1, "--search", 1, "--counts", 2)
    cell = summary("atlas", "evaluate", study.atlas, *options)["cells"][0]
    truth, *others = (read(subject / "ct.nii") for subject in study.subjects)
    errors = np.abs(np.mean(others, 0) - truth)[truth >= 300]
    assert cell["scores"]["mae_bone"]["mean"] == pytest.approx(errors.mean(), rel=0.01)


@pytest.mark.parametrize(
    ("options", "saying"),
    [
        (["--counts", "1-3"], "may reach 2"),
        (["--counts", "2-1"], "counts must be"),
        (["--search", "3,4"], "search must be odd"),
        (["--plot", "p.png"], ".svg"),
    ],
)
def test_bad_studies(study, options, saying):
    assert saying in refused("atlas", "evaluate", study.atlas, *options)


def test_python_does_what_the_command_does(study, prepared, built):
    report = package.synthesize_files(study.target, prepared, study.output, from_="mr", threads=1)
    assert [voter.failure for voter in report.subjects] == [None] * 3
    volume = package.read_volume(study.output)
    np.testing.assert_array_equal(volume.voxels, read(built[1]))
    np.testing.assert_allclose(volume.affine, nibabel.load(study.target).affine)
    assert [subject.added for subject in package.build_atlas(study.atlas, prepared)] == [False] * 3
    result = package.evaluate_atlas(prepared, counts=[1], search=[1, (3, 3, 1)], targets=1)
    assert list(result.cells) == [(1, "mean"), (1, "1"), (1, "3x3x1")]
    assert f"{result.cells[1, '1']['ncc_masked'].mean:.4f}" in str(result)
    assert "mu_map (FILE)" in package.file_options("synthesize_files")
    with pytest.raises(ValueError, match="exists already"):
        package.synthesize_files(study.target, prepared, study.output)
    with pytest.warns(UserWarning, match="own subject head1"):
        own = study.subjects[0] / "mr.nii"
        package.synthesize_files(own, prepared, study.output, force=True, search=1)


def test_python_takes_names_that_are_not_utf8(study):
    keep_only(study, 1)
    name = os.fsdecode(b"M\xfcller")
    subject = study.subjects[0].rename(study.atlas / name)
    output = study.folder / f"{name}.nii"
    with pytest.warns(UserWarning, match=f"own subject {name}"):
        report = package.synthesize_files(
            subject / "mr.nii", study.atlas, output, aligned=True, search=1
        )
    assert report.subjects[0].name == name
    np.testing.assert_array_equal(package.read_volume(output).voxels, read(output))


def test_ctrl_c_stops_python_and_leaves_nothing(study, prepared):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    # The timer's thread runs only if the GIL is released.
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        package.synthesize_files(study.target, prepared, study.output, search=31, aligned=True)
    assert not study.output.exists()
