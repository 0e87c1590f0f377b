"""--record, `smalti record` and --help-json."""

import json
import shutil

import nibabel
import numpy as np
import pytest
from conftest import SMALTI, read, smalti, summary
from photos import names, save, scene
from PIL import Image
from test_nuclei import MPP, draw_section


@pytest.fixture
def photo(tmp_path):
    return save(tmp_path / "private/secret.png", scene()[0])


@pytest.mark.parametrize("extension", ["png", "jpg", "tif"])
def test_a_picture_holds_its_record_and_the_same_pixels(photo, tmp_path, extension):
    plain, recorded = tmp_path / f"plain.{extension}", tmp_path / f"recorded.{extension}"
    summary("bilateral", photo, "-o", plain, "--radius", 2)
    summary("bilateral", photo, "-o", recorded, "--radius", 2, "--record")
    assert names(tmp_path) == [plain.name, "private", recorded.name]
    assert "no record" in smalti("record", plain).stderr
    Image.open(recorded).verify()
    with Image.open(recorded) as image:
        assert np.array_equal(image, Image.open(plain))
        text = image.tag_v2[270] if extension == "tif" else image.info.get("smalti")
        record = json.loads(text or image.info["comment"])
    assert record == summary("record", recorded)
    assert f"smalti {record['version']}\n" == smalti("--version").stdout
    assert (record["smalti_record"], record["device"], record["output"]) == (1, "cpu", "output")
    assert (record["options"], record["defaults"]["window"]) == ({"radius": "2"}, "square")
    assert b"private" not in recorded.read_bytes()
    assert b"secret" not in recorded.read_bytes()

    again = tmp_path / f"again.{extension}"
    options = [f"--{name}={value}" for name, value in record["options"].items()]
    copy = shutil.copy(photo, tmp_path)
    summary(*record["command"].split()[1:], copy, "-o", again, *options, "--record", "--threads=1")
    assert again.read_bytes() == recorded.read_bytes()

    summary("bilateral", recorded, "-o", again, "--force")
    assert b"smalti_record" not in again.read_bytes()
    edited = bytearray(recorded.read_bytes())
    edited[len(edited) // 2] ^= 1
    recorded.write_bytes(edited)
    assert "has changed" in smalti("record", recorded).stderr


def test_a_record_names_the_device_that_ran(photo, tmp_path):
    words = ("bilateral", photo, "-o", tmp_path / "a.png", "--record", "--force", "--device")
    for device in ["cpu", *["opencl"] * ("opencl:0" in smalti("devices").stdout)]:
        ran_on = summary(*words, device)["device"]
        record = summary("record", tmp_path / "a.png")
        assert (record["device"], record["ran_on"]) == (device, ran_on)


def test_a_record_beside_a_file_goes_when_the_file_is_replaced(photo, tmp_path):
    output, beside = tmp_path / "out.pfm", tmp_path / "out.pfm.smalti.json"
    summary("bilateral", photo, "-o", output, "--record", "--guide", photo)
    record = json.loads(beside.read_text())
    assert record == summary("record", output)
    assert record["inputs"]["guide"] == record["inputs"]["IN"]
    kept = beside.read_bytes()
    summary("bilateral", photo, "-o", output, "--force", "--radius", 1)
    assert not beside.exists()
    beside.write_bytes(kept)
    assert "has changed" in smalti("record", output).stderr


def test_an_input_has_the_checksum_that_xxhsum_prints(tmp_path):
    (tmp_path / "in.pfm").write_bytes(b"Pf\n2 2\n-1.0\n" + np.arange(4, dtype="<f4").tobytes())
    summary("bilateral", tmp_path / "in.pfm", "-o", tmp_path / "out.pfm", "--record")
    inputs = summary("record", tmp_path / "out.pfm")["inputs"]
    assert inputs == {"IN": {"files": 1, "checksum": "2c785e21c24fb70c586d06864c9b071a"}}


def test_a_folder_of_recorded_results_is_read_like_any(tmp_path):
    for name in "ab":
        save(tmp_path / f"in/{name}.tif", scene()[0][..., 0])
    summary("bilateral", tmp_path / "in", "-o", tmp_path / "out/%d.pfm", "--record")
    assert len(names(tmp_path / "out")) == 4
    assert summary("score", "depth", tmp_path / "out", tmp_path / "out")["warnings"] == []


def test_nuclei_are_the_same_bytes_and_each_slide_has_its_own_record(tmp_path):
    slides, section = tmp_path / "slides", draw_section()[0]
    save(slides / "a.png", section[:128, :128])
    save(slides / "b.png", section[:128, -128:])
    summary("nuclei", slides / "a.png", "-o", tmp_path / "plain.csv", *MPP)
    summary("nuclei", slides / "a.png", "-o", tmp_path / "a.csv", *MPP, "--record")
    summary("nuclei", slides, "-o", tmp_path / "out", *MPP, "--record")
    assert (tmp_path / "a.csv").read_bytes() == (tmp_path / "plain.csv").read_bytes()
    alone, a, b = (summary("record", tmp_path / f"{name}.csv") for name in ("a", "out/a", "out/b"))
    assert list(a["inputs"]) == ["SLIDE"]
    assert alone == a
    assert a["inputs"] != b["inputs"]


def test_volumes_hold_their_records_and_no_subject(study, original):
    nrrd, dicom = study.folder / "doubt.nrrd", study.folder / "series"
    mu = study.folder / "mu.nii.gz"
    assert np.array_equal(
        study.run("--record", "--uncertainty", nrrd, "--mu-map", mu), original.result
    )
    record = summary("record", study.output)
    assert json.loads(nibabel.load(study.output).header.extensions[0].get_content()) == record
    assert record["inputs"]["atlas"]["files"] == 6
    assert not any(word in json.dumps(record) for word in ("head1", "study", "/"))
    assert summary("record", nrrd)["output"] == "uncertainty"
    assert summary("score", "synth", nrrd, nrrd)["mae"] == 0
    assert summary("record", mu)["output"] == "mu-map"
    assert 0.1 < read(mu).max() < 0.3
    assert not list(study.folder.glob("*.json"))

    for i, subject in enumerate(study.subjects):
        subject.rename(study.atlas / f"patient{i}")
    study.output = f"{dicom}/"
    summary(*study.arguments("--record"))
    assert summary("record", dicom / "ct_00001.dcm")["inputs"] == record["inputs"]
    assert summary("score", "synth", dicom, study.folder / "out.nii")["mae"] < 1


@pytest.mark.parametrize("program", sorted(SMALTI.parent.glob("smalti-*")), ids=lambda p: p.name)
def test_every_command_describes_the_options_of_its_help(program):
    words = program.name.removesuffix("-mpi").split("-")[1:]
    described = json.loads(smalti(*words, "--help-json").stdout)
    page = smalti(*words, "--help").stdout
    assert described["command"] == " ".join(["smalti", *words])
    for option in described["options"]:
        assert f"--{option['name']} " in page
        if option["name"] in ("output", "plot", "overlay", "map", "mu-map", "cutout"):
            assert option["file"] == "output"
        if option["name"] in ("atlas", "guide", "prior", "region", "mu-reference"):
            assert option["file"] == "input"
