"""`smalti batch`, mostly with `smalti bilateral`, the quickest command."""

import csv
import json
import os
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from conftest import SMALTI, smalti, summary
from dicom_files import save as save_slices
from dicom_files import slices
from photos import names, save, scene
from PIL import Image

ONE = '[[job]]\ncommand = "bilateral"\ninput = "in/a.png"\noutput = "out/a.png"\n'
EACH = '[[job]]\ncommand = "bilateral"\ninput = "in/*.png"\noutput = "out/{stem}.png"\n'


class Batch:
    def __init__(self, folder):
        self.folder = folder
        self.file = folder / "jobs.toml"
        for seed, name in enumerate("ab"):
            save(folder / f"in/{name}.png", scene(seed=seed)[0][..., 0])

    def write(self, text):
        self.file.write_bytes(text if isinstance(text, bytes) else text.encode())

    def run(self, text=None, *options):
        """The numbers of jobs that ran, were skipped and failed."""
        if text:
            self.write(text)
        self.done = smalti("batch", self.file, "--json", *options)
        assert self.done.stdout, self.done.stderr
        report = json.loads(self.done.stdout)
        assert self.done.returncode == (2 if report["failed"] else 0)
        return report["ran"], report["skipped"], report["failed"]

    def rows(self):
        with open(self.folder / "jobs.csv", newline="", encoding="utf-8") as file:
            return list(csv.DictReader(file))

    def refuses(self, text, *saying):
        self.write(text)
        before = sorted(self.folder.rglob("*"))
        done = smalti("batch", self.file, "--force")
        assert done.returncode == 2
        for words in saying:
            assert words in done.stderr
        assert sorted(self.folder.rglob("*")) == before


@pytest.fixture
def batch(tmp_path):
    return Batch(tmp_path / "a [batch], été")


def test_sweeps_globs_and_scores_match_the_plain_commands(batch, tmp_path):
    text = """
        [[job]]
        name = "sweep"
        command = "bilateral"
        input = "in/*.png"
        radius = [1, 3]
        sigma_range = [2.5, 40]
        output = "out/r{radius}/{stem}-{sigma-range}.png"
        truth = "{dir}/{name}"
        score.command = "score depth"
        score.peak = 100
    """
    assert batch.run(text) == (8, 0, 0)
    rows = batch.rows()
    assert [(row["radius"], row["sigma-range"], row["input"]) for row in rows] == [
        (r, s, f"in/{name}.png") for r in "13" for s in ("2.5", "40") for name in "ab"
    ]
    last, plain, source = rows[-1], tmp_path / "plain.png", batch.folder / "in/b.png"
    summary("bilateral", source, "-o", plain, "--radius", 3, "--sigma-range", 40)
    assert last["output"] == "out/r3/b-40.png"
    assert np.array_equal(Image.open(batch.folder / last["output"]), Image.open(plain))
    scores = summary("score", "depth", plain, source, "--peak", 100)
    assert float(last["score.psnr"]) == scores["psnr"]
    assert (last["job"], last["status"], last["ran_on"]) == ("sweep", "done", "cpu")
    assert float(last["seconds"]) > float(last["result.filter_seconds"]) > 0
    record = summary("record", batch.folder / last["output"])
    assert record["options"] == {"radius": "3", "sigma-range": "40"}
    assert batch.run() == (0, 8, 0)
    assert batch.rows() == rows


def test_runs_again_only_what_has_changed(batch, tmp_path):
    assert batch.run(EACH) == (2, 0, 0)
    source = batch.folder / "in/a.png"
    source.touch()
    assert batch.run() == (0, 2, 0)
    before = source.stat()
    save(source, scene(seed=5)[0][..., 0])
    os.utime(source, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert batch.run() == (1, 1, 0)
    (batch.folder / "out/b.png").unlink()
    assert batch.run() == (1, 1, 0)
    assert batch.run(EACH + "radius = 2") == (2, 0, 0)
    assert batch.run(EACH) == (2, 0, 0)
    moved = Batch(batch.folder.rename(tmp_path / "moved"))
    assert moved.run() == (1, 1, 0)  # Batch() puts the first a.png back.


def test_a_new_truth_is_scored_without_running_the_job(batch):
    text = ONE + 'score.command = "score depth"\ntruth = "in/%s.png"'
    batch.run(text % "a")
    first, made = batch.rows()[0], (batch.folder / "out/a.png").stat()
    batch.run(text % "b")
    assert batch.rows()[0]["score.psnr"] != first["score.psnr"]
    assert (batch.folder / "out/a.png").stat().st_ino == made.st_ino


def test_scorings_against_one_folder_of_truths_follow_it(batch):
    mask = scene()[1].astype(np.uint8) * 255
    for name in ["a", "b", *range(300)]:
        save(batch.folder / f"truths/{name}.png", mask if name in ("a", "b") else mask[:1, :1])
    text = '[[job]]\ncommand = "score saliency"\ninput = "in/*.png"\ntruth = "truths"'
    assert batch.run(text) == (2, 0, 0)
    assert batch.run() == (0, 2, 0)
    before = batch.rows()[1]["score.mae"]
    save(batch.folder / "truths/b.png", 255 - mask)
    batch.run()
    assert batch.rows()[1]["score.mae"] != before


def test_nuclei_are_scored_again_with_new_pixel_sizes(batch):
    save(batch.folder / "labels/e\u0301.png", scene()[1].astype(np.uint16) * 300)
    (batch.folder / "found.csv").write_text("x,y,semi_major,semi_minor,angle\n105,58,28,25,0\n")
    text = '[[job]]\ncommand = "score nuclei"\ninput = "found.csv"\ntruth = "labels/\u00e9.png"'
    assert batch.run(text) == (1, 0, 0)
    assert "no pixel size" in batch.rows()[0]["message"]
    (batch.folder / "mpp.csv").write_text("name;mpp\n\u00e9;0,25\n", encoding="utf-8")
    assert batch.run() == (1, 0, 0)
    assert (batch.rows()[0]["message"], batch.rows()[0]["score.f1"]) == ("", "1.0")


def test_a_score_follows_the_voxels_that_a_header_names(batch):
    (batch.folder / "a.mhd").write_text(
        "NDims = 3\nDimSize = 4 4 4\nElementType = MET_UCHAR\nElementDataFile = voxels.bin\n"
    )
    text = '[[job]]\ncommand = "score synth"\ninput = "a.mhd"\ntruth = "a.mhd"\nkind = "labels"'
    for label in (1, 2):
        (batch.folder / "voxels.bin").write_bytes(bytes([label]) * 64)
        assert batch.run(text) == (1, 0, 0)
    assert batch.run() == (0, 1, 0)


def test_a_series_that_gains_a_slice_is_read_again(batch):
    files = save_slices(batch.folder / "scan", slices(np.ones((4, 4, 5)), np.eye(4)))
    late = files[-1].rename(batch.folder / "late")
    first = f'"scan/{files[0].name}"'
    text = f'[[job]]\ncommand = "score synth"\ninput = {first}\ntruth = {first}\nkind = "labels"'
    assert batch.run(text) == (1, 0, 0)
    (batch.folder / "scan/notes.txt").write_text("no slice" * 50)
    assert batch.run() == (0, 1, 0)
    late.rename(files[-1])
    assert batch.run() == (1, 0, 0)


def test_an_earlier_runs_result_is_not_scored_with_this_ones(batch):
    for name in "ab":
        save(batch.folder / f"masks/{name}.png", scene()[1].astype(np.uint8) * 255)
    text = '[[job]]\ncommand = "saliency"\ninput = "in"\noutput = "maps"\ntruth = "masks"\n'
    assert batch.run(text) == (1, 0, 0)
    (batch.folder / "in/b.png").unlink()
    for _ in range(2):
        assert batch.run(text + "superpixels = 50") == (0, 0, 1)
        assert "maps/b.png is left from" in batch.done.stderr
    made = (batch.folder / "maps/a.png").stat()
    for folder in ("maps", "masks"):
        (batch.folder / folder / "b.png").unlink()
    assert batch.run() == (1, 0, 0)
    assert batch.rows()[0]["score.images"] == "1"
    assert (batch.folder / "maps/a.png").stat().st_ino == made.st_ino


def test_slides_that_a_failed_run_finished_are_scored(batch):
    for name in "ab":
        save(batch.folder / f"in/{name}.png", scene()[0])
        save(batch.folder / f"labels/{name}.png", scene()[1].astype(np.uint16))
    (batch.folder / "in/b.png").write_text("no picture")
    text = '[[job]]\ncommand = "nuclei"\ninput = "in"\nmpp = 0.5\noutput = "out"\ntruth = "labels"'
    assert batch.run(text) == (0, 0, 1)
    made = (batch.folder / "out/a.csv").stat()
    save(batch.folder / "in/b.png", scene()[0])
    assert batch.run() == (1, 0, 0)
    assert (batch.folder / "out/a.csv").stat().st_ino == made.st_ino
    (batch.folder / "out/a.csv").unlink()
    assert batch.run() == (1, 0, 0)


def test_goes_on_past_a_failure_and_keeps_the_earlier_result(batch):
    batch.run(EACH)
    earlier = (batch.folder / "out/a.png").read_bytes()
    (batch.folder / "in/a.png").write_text("no picture")
    assert batch.run(EACH + "radius = 1") == (1, 0, 1)
    assert [row["status"] for row in batch.rows()] == ["failed", "done"]
    assert "in/a.png" in batch.rows()[0]["message"]
    assert (batch.folder / "out/a.png").read_bytes() == earlier
    assert batch.run() == (0, 1, 1)


@pytest.mark.parametrize("made_first", [False, True])
@pytest.mark.parametrize("output", ["out/a.png", "out"])
def test_replaces_only_its_own_files(batch, output, made_first):
    text = ONE.replace("out/a.png", output).replace(
        "in/a.png", "in" if output == "out" else "in/a.png"
    )
    if made_first:
        batch.run(text)
    mine = save(batch.folder / "out/a.png", np.zeros((2, 2), np.uint8))
    assert batch.run(text) == (0, 0, 1)
    assert "--force" in batch.done.stderr
    assert Image.open(mine).size == (2, 2)
    assert batch.run(text, "--force") == (1, 0, 0)
    assert batch.run(text + "radius = 1") == (1, 0, 0)


def test_keeps_a_csv_that_was_edited(batch):
    batch.run(ONE)
    (batch.folder / "jobs.csv").write_text("my notes")
    done = smalti("batch", batch.file)
    assert (done.returncode, (batch.folder / "jobs.csv").read_text()) == (2, "my notes")


def test_a_dry_run_changes_nothing(batch):
    batch.write(ONE + "radius = 2")
    done = smalti("batch", batch.file, "--dry-run")
    assert done.stdout.startswith("smalti bilateral in/a.png --output=out/a.png --radius=2\n")
    assert names(batch.folder) == ["in", "jobs.toml"]


def test_names_stay_names(batch):
    odd = ["-", "--force", "=1+1", "+x", "@x", "$(touch x); y", 'a,"b"', "[a,b]", "{stem}", "é t"]
    for name in odd:
        shutil.copy(batch.folder / "in/a.png", batch.folder / f"{name}.png")
    text = '[[job]]\nname = "=x"\ncommand = "bilateral"\ninput = "*.png"\noutput = "{stem}.tif"'
    assert batch.run(text) == (len(odd), 0, 0)
    assert {path.stem for path in batch.folder.glob("*.tif")} == set(odd)
    assert {row["input"] for row in batch.rows()} == {
        "'" * (name[0] in "=+-@") + name + ".png" for name in odd
    }
    assert batch.rows()[0]["job"] == "'=x"
    assert batch.run() == (0, len(odd), 0)


@pytest.mark.parametrize("separator", ";\t")
def test_no_formula_appears_where_a_spreadsheet_splits_at_another_separator(batch, separator):
    for name in (f"x{separator}=1+1{separator}y", "x\n =1+1", f'x{separator}"@y'):
        shutil.copy(batch.folder / "in/a.png", batch.folder / f"in/{name}.png")
    assert batch.run(EACH) == (5, 0, 0)
    with open(batch.folder / "jobs.csv", newline="", encoding="utf-8") as file:
        cells = [cell for row in csv.reader(file, delimiter=separator) for cell in row]
    assert len(cells) > 6
    assert not any(cell.lstrip(' "').startswith(tuple("=+-@")) for cell in cells)


@pytest.mark.parametrize(("glob", "jobs"), [("\u00e9*", 2), ("?1", 1)])
def test_a_glob_finds_every_accented_name(batch, glob, jobs):
    (batch.folder / "in/a.png").rename(batch.folder / "in/\u00e91.png")
    (batch.folder / "in/b.png").rename(batch.folder / "in/e\u03012.png")
    assert batch.run(EACH.replace("*", glob)) == (jobs, 0, 0)


@pytest.mark.parametrize("row", ['"1,234",58,28,25,0', "1.234;58;28;25;0"])
def test_a_number_that_may_be_thousands_is_not_guessed(batch, row):
    save(batch.folder / "labels.png", scene()[1].astype(np.uint16))
    header = "x,y,semi_major,semi_minor,angle\n".replace(",", row[-2])
    text = '[[job]]\ncommand = "score nuclei"\ninput = "found.csv"\ntruth = "labels.png"'
    (batch.folder / "found.csv").write_text(header + row)
    assert batch.run(text) == (0, 0, 1)
    assert "line 2" in batch.done.stderr and "thousands" in batch.done.stderr
    (batch.folder / "found.csv").write_text(f"{header}{row}\n{row.replace('234', '5')}")
    assert batch.run() == (1, 0, 0)


def test_a_file_from_windows_is_the_same_batch(batch):
    batch.run(EACH)
    text = "\n\n" + EACH.replace("/", "\\").replace('"', "'")
    assert batch.run(text.replace("\n", "\r\n").encode("utf-8-sig")) == (0, 2, 0)


def test_accents_match_however_they_are_encoded(batch):
    (batch.folder / "in").rename(batch.folder / "e\u0301")
    assert batch.run(EACH.replace("in/", "\u00e9/") + "guide = '\u00e9/a.png'") == (2, 0, 0)


@pytest.mark.parametrize(
    ("text", "saying"),
    [
        (ONE + "raduis = 2", ["line 5", "nearest is 'radius'"]),
        (ONE.replace("bilateral", "bilatral"), ["line 2", "nearest is 'bilateral'"]),
        (ONE.replace("bilateral", "batch"), ["line 2", "no command"]),
        (ONE.replace("job", "jobs"), ["line 1", "nearest is 'job'"]),
        (ONE.replace("[[job]]", "[job]"), ["line 1", "double brackets"]),
        (ONE.replace("out/a", "out/{stme}"), ["line 4", "nearest is 'stem'"]),
        (ONE + "radius = [1, -1]", ["line 5", "from 0 to"]),
        (ONE.replace("bilateral", "nuclei") + "mpp = [0.5, -1]", ["line 5", "mpp"]),
        (ONE + "window = 'round'", ["line 5", "square|disc"]),
        (ONE + "sigma-range = 2,5", ["line 5", "decimal point"]),
        (ONE + "window = “disc”", ["line 5", "straight"]),
        (ONE + "force = true", ["line 5", "no key"]),
        (ONE + "truth = 'in/b.png'", ["line 5", "score.command"]),
        (ONE.replace("in/a", "in\\a"), ["line 3", "single quotes"]),
        (ONE.replace("in/a", "in\\b"), ["line 3", "single quotes"]),
        (ONE.replace("in/a", "C:/in/a"), ["line 3", "Windows"]),
        ((ONE + "name = 'été'").encode("latin-1"), ["line 5", "UTF-8"]),
        (ONE.encode("utf-16"), ["UTF-8"]),
        (EACH.replace("*.png", "*.jpg"), ["line 3", "nothing matches"]),
        (ONE + "radius = [1, 2]", ["out/a.png would be written twice"]),
        (ONE + ONE.replace("out/", "out/../out/"), ["line 5", "clashes", "line 1"]),
        (ONE + ONE.replace("out/a.png", "out"), ["clashes"]),
        (ONE.replace("t/a", "t/1") + ONE.replace("t/a", "t/%d"), ["clashes"]),
        (ONE.replace("out/", "in/"), ["the input in/a.png"]),
        (ONE.replace("out/a", "in/b") + ONE.replace("in/a", "in/b"), ["the input in/b.png"]),
        (ONE.replace("out/a.png", "in"), ["the input in/a.png"]),
        (EACH.replace("out/{stem}", "in/{stem}2"), ["an input next time"]),
        (EACH.replace("in/*", "*/a").replace("{stem}", "a"), ["an input next time"]),
        ("results = 'jobs.toml'\n" + ONE, ["the input jobs.toml"]),
    ],
)
def test_refuses_before_anything_runs(batch, text, saying):
    batch.refuses(text, *saying)


# It stands in for `smalti bilateral`, and is that program unless a file tells it otherwise.
STAND_IN = """#!{python}
import os, pathlib, subprocess, sys, time
if sys.argv[1] == "--help-json":
    text = subprocess.check_output([{real!r}, "--help-json"], text=True)
    print(text.replace('"version": "', '"version": "' + "9" * os.path.exists("new")))
    sys.exit()
if "in/b.png" in sys.argv and os.path.exists("hang"):
    subprocess.run([{real!r}, *sys.argv[1:]], close_fds=False)
    pathlib.Path("hang").rename("hanging")
    time.sleep(60)
if os.path.exists("swap"):
    os.rename("swap", "in/a.png")
os.execv({real!r}, sys.argv)
"""


@pytest.fixture
def front(tmp_path):
    program = tmp_path / "smalti-bilateral"
    program.write_text(STAND_IN.format(python=sys.executable, real=f"{SMALTI}-bilateral"))
    program.chmod(0o755)
    return shutil.copy(f"{SMALTI}-batch", tmp_path)


def test_a_new_version_runs_again(batch, front):
    batch.run(EACH)
    for expected in (0, 2):
        assert json.loads(subprocess.check_output([front, batch.file, "--json"]))["ran"] == expected
        (batch.folder / "new").touch()


def test_a_result_of_an_input_that_changed_meanwhile_is_not_kept_for_the_old_one(batch, front):
    batch.write(ONE)
    source = batch.folder / "in/a.png"
    old = source.read_bytes()
    shutil.copy(batch.folder / "in/b.png", batch.folder / "swap")
    subprocess.run([front, batch.file], check=True)
    source.write_bytes(old)
    assert batch.run() == (1, 0, 0)


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_survives_a_kill_between_an_output_and_its_report(batch, front, stop):
    batch.write(EACH)
    (batch.folder / "hang").touch()
    with subprocess.Popen([front, batch.file]) as process:
        while not (batch.folder / "hanging").exists():
            assert process.poll() is None
            time.sleep(0.01)
        assert "another batch" in smalti("batch", batch.file).stderr
        process.send_signal(stop)
        assert process.wait() == -stop
    assert batch.rows()[1]["status"] == "waiting"
    with open(batch.folder / ".jobs.toml.journal", "a") as journal:
        journal.write("\ndone\tcut sh")
    assert batch.run() == (1, 1, 0)
    assert batch.run() == (0, 2, 0)


def list_subjects(study, count=3):
    rows = [f"{s.name},atlas/{s.name}/mr.nii,atlas/{s.name}/ct.nii\n" for s in study.subjects]
    (study.folder / "atlas.csv").write_text("subject,mr,ct\n" + "".join(rows[:count]))


def edit_first_subject(study):
    with open(study.subjects[0] / "ct.nii", "r+b") as file:
        file.seek(148)  # The description.
        file.write(b"edited")


def test_a_study_that_writes_nothing_follows_its_listed_volumes(study):
    batch = Batch(study.folder)
    list_subjects(study)
    text = '[[job]]\ncommand = "atlas evaluate"\ninput = "atlas.csv"\naligned = true\n'
    assert batch.run(text + "search = 1\npatch = 1\ntargets = 1\ncounts = 1") == (1, 0, 0)
    assert batch.run() == (0, 1, 0)
    edit_first_subject(study)
    assert batch.run() == (1, 0, 0)


def test_an_atlas_that_was_added_to_follows_its_earlier_subjects(study):
    batch = Batch(study.folder)
    text = '[[job]]\ncommand = "atlas build"\ninput = "atlas.csv"\naligned = true\noutput = "made"'
    for count in (1, 2):
        list_subjects(study, count)
        assert batch.run(text) == (1, 0, 0)
    assert batch.run() == (0, 1, 0)
    edit_first_subject(study)
    assert summary("batch", batch.file, "--dry-run")["waiting"] == 1


def test_synthesis_with_a_list_of_subjects(study):
    batch = Batch(study.folder)
    list_subjects(study)
    text = """
        [[job]]
        command = "synth"
        input = "target/mr.nii"
        atlas = "atlas.csv"
        search = 3
        output = "{parent}-{atlas}.nii.gz"
        truth = "{dir}/ct.nii"
    """
    assert batch.run(text) == (1, 0, 0)
    result = study.folder / "target-atlas.nii.gz"
    mae = summary("score", "synth", result, study.truth)["mae"]
    assert float(batch.rows()[0]["score.mae"]) == mae
    assert batch.run() == (0, 1, 0)
    edit_first_subject(study)
    assert batch.run() == (1, 0, 0)
