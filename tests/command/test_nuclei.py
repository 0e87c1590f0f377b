"""`smalti nuclei` and `smalti score nuclei`, on a picture of dark ellipses."""

import csv
import gzip
import io
import json
import os
import resource
import shutil
import signal
import sqlite3
import struct
import subprocess
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from conftest import SMALTI, smalti, summary
from PIL import Image

MPP = ("--mpp", 0.25)
SIDE = 512
SLIDES = Path(os.environ.get("SMALTI_DATA", SMALTI.parents[3] / "shared/data")) / "nuclei/slides"


def draw_section():
    """64 nuclei: about 30 um^2 in the left half, and 70 in the right."""
    random = np.random.default_rng(1)
    y, x = np.mgrid[:SIDE, :SIDE] + 0.5
    labels = np.zeros((SIDE, SIDE), np.uint16)
    for i in range(64):
        centre = np.array([i % 8, i // 8]) * 64 + 32 + random.uniform(-6, 6, 2)
        turned = (x - centre[0] + 1j * (y - centre[1])) * np.exp(-1j * random.uniform(0, np.pi))
        radius = 12.4 if i % 8 < 4 else 18.9
        labels[np.hypot(turned.real / 1.15, turned.imag * 1.15) < radius] = i + 1
    grain = Image.fromarray(random.uniform(0.7, 1.3, (SIDE // 4, SIDE // 4)).astype(np.float32))
    density = np.where(labels[..., None] > 0, [0.55, 0.68, 0.28], [0.06, 0.25, 0.1])
    density = density * np.asarray(grain.resize((SIDE, SIDE), Image.BILINEAR))[..., None]
    return (242 * 10**-density).astype(np.uint8), labels


def rows(path):
    with open(path, newline="") as file:
        return [{name: float(text) for name, text in row.items()} for row in csv.DictReader(file)]


def box(path, left, right):
    ring = [[left, 0], [right, 0], [right, SIDE], [left, SIDE], [left, 0]]
    geometry = {"type": "Polygon", "coordinates": [ring]}
    path.write_text(json.dumps([{"type": "Feature", "geometry": geometry, "properties": {}}]))
    return path


def refused(folder, *arguments, saying, status=2, **keywords):
    before = {path: path.read_bytes() for path in folder.iterdir() if path.is_file()}
    done = smalti(*arguments, **keywords)
    assert done.returncode == status, done.stderr
    assert saying in done.stderr
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


FORMATS = ("csv", "geojson", "geojson.gz", "sqlite", "png", "tif", "jpg")


def write_every_format(folder, *words):
    """Writes a.csv and the like, and a.map.png. Returns the last summary."""
    for end in FORMATS:
        summary("nuclei", *words, "-o", folder / f"a.{end}")
    return summary("nuclei", *words, "--map", folder / "a.map.png")


@pytest.fixture(scope="module")
def detected(tmp_path_factory):
    folder = tmp_path_factory.mktemp("nuclei")
    picture, labels = draw_section()
    Image.fromarray(picture).save(folder / "section.png")
    Image.fromarray(labels).save(folder / "truth.png")
    return folder, write_every_format(folder, folder / "section.png", *MPP, "--normal-area", 30)


@pytest.fixture
def folder(detected, tmp_path):
    return Path(shutil.copytree(detected[0], tmp_path / "file:a 'study', été?"))


def test_finds_and_grades_the_nuclei(detected):
    folder, report = detected
    found = rows(folder / "a.csv")
    assert list(found[0])[:5] == ["x", "y", "semi_major", "semi_minor", "angle"]
    assert report["nuclei"] == len(found) == sum(report["area"]["histogram"])
    assert report["enlarged"] == sum(row["area"] > 45 for row in found)
    assert report["grade"] == 2
    scores = summary("score", "nuclei", folder / "a.csv", folder / "truth.png", *MPP)
    assert scores["f1"] > 0.9
    assert scores["f1_iou"] > 0.9
    assert scores["area_ratio"] == pytest.approx(1, abs=0.2)
    assert summary("score", "nuclei", folder / "a.sqlite", folder / "truth.png") == scores


def test_geojson_is_as_qupath_imports_it(detected):
    folder = detected[0]
    text = (folder / "a.geojson").read_bytes()
    assert gzip.decompress((folder / "a.geojson.gz").read_bytes()) == text
    for feature, row in zip(json.loads(text)["features"], rows(folder / "a.csv"), strict=True):
        assert feature["properties"]["objectType"] == "detection"
        assert feature["properties"]["measurements"]["Area um^2"] == row["area"]
        (ring,) = np.array(feature["geometry"]["coordinates"]) - [row["x"], row["y"]]
        assert (ring[0] == ring[-1]).all()
        x, y = ring.T
        assert (x[:-1] @ y[1:] - y[:-1] @ x[1:]) / 2 / 16 == pytest.approx(row["area"], rel=0.005)
        assert abs(np.sin(np.arctan2(y[0], x[0]) - row["angle"])) < 0.005


def test_database_says_what_it_holds(detected):
    folder = detected[0]
    with closing(sqlite3.connect(folder / "a.sqlite")) as database:
        slide = database.execute("SELECT path, width, mpp_x FROM slide").fetchall()
        assert slide == [(str(folder / "section.png"), SIDE, 0.25)]
        assert dict(database.execute("SELECT * FROM options"))["preset"] == "default"
        stored = database.execute("SELECT * FROM nuclei JOIN nuclei_index USING (id)").fetchall()
    for values, row in zip(sorted(stored), rows(folder / "a.csv"), strict=True):
        assert values[1:10] == tuple(row.values())
        turn = np.exp(1j * np.linspace(0, 2 * np.pi, 360))
        outline = row["semi_major"] * turn.real + 1j * row["semi_minor"] * turn.imag
        outline = outline * np.exp(1j * row["angle"]) + row["x"] + 1j * row["y"]
        sides = [outline.real.min(), outline.real.max(), outline.imag.min(), outline.imag.max()]
        assert (np.array(values[10:]) - sides) * [-1, 1, -1, 1] == pytest.approx(0.5, abs=0.51)


def test_pictures_show_each_nucleus(detected):
    folder = detected[0]
    labels = np.asarray(Image.open(folder / "a.png"))
    assert (labels == np.asarray(Image.open(folder / "a.tif"))).all()
    overlay = np.asarray(Image.open(folder / "a.jpg"), int)
    for label, row in enumerate(rows(folder / "a.csv"), 1):
        assert labels[int(row["y"]), int(row["x"])] == label
        tip = row["x"] + 1j * row["y"] + row["semi_major"] * np.exp(1j * row["angle"])
        red, green, blue = overlay[int(tip.imag), int(tip.real)]
        assert green > blue
        assert (red > 150) == (row["area"] > 45)


def test_a_database_converts_to_the_same_bytes(detected, tmp_path):
    folder, direct = detected
    report = write_every_format(tmp_path, folder / "a.sqlite", "--normal-area", 30)
    for end in (*FORMATS, "map.png"):
        assert (tmp_path / f"a.{end}").read_bytes() == (folder / f"a.{end}").read_bytes(), end
    assert report | {"outputs": direct["outputs"]} == {key: direct[key] for key in report}


def test_a_database_is_graded_afresh(folder):
    result = folder / "a.sqlite"
    assert summary("nuclei", result)["grade"] is None
    assert "none without --normal-area" in smalti("nuclei", result).stdout
    assert summary("nuclei", result, "--normal-area", 30, "--grade-factor", 4)["grade"] == 1
    normal = ("--normal-region", box(folder / "left.geojson", 0, SIDE / 2))
    report = summary("nuclei", result, *normal)
    assert report["grade"] == 3
    assert report["normal_nuclei"] + report["counted"] == report["nuclei"]
    text = smalti("nuclei", result, *normal, "--grade-min-area", 5).stdout
    assert "outside the normal region, of at least 5 um^2" in text
    assert "not for diagnosis" in text


def test_a_grade_that_fails_loses_no_nuclei(folder):
    normal = ("--normal-region", box(folder / "thin.geojson", 0, 2))
    done = smalti("nuclei", folder / "section.png", *MPP, *normal, "-o", folder / "b.csv")
    assert done.returncode == 2
    assert "thin.geojson holds 0 nuclei" in done.stderr
    assert rows(folder / "b.csv") == rows(folder / "a.csv")


def test_a_region_keeps_the_nuclei_centred_in_it(folder):
    region = ("--region", box(folder / "r.geojson", 160, 416))
    summary("nuclei", folder / "section.png", *MPP, *region, "-o", folder / "b.csv")
    summary("nuclei", folder / "a.sqlite", *region, "-o", folder / "c.csv")
    expected = [row for row in rows(folder / "a.csv") if 160 <= row["x"] < 416]
    assert len(expected) > 20
    assert rows(folder / "b.csv") == rows(folder / "c.csv") == expected


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_tiles_and_threads_change_no_byte(folder, preset):
    common = ("nuclei", folder / "section.png", *MPP, "--preset", preset)
    assert summary(*common, "-o", folder / "b.csv", "--threads", 1)["nuclei"] > 40
    assert summary(*common, "-o", folder / "c.csv", "--tile-size", 64)["tiles"] > 4
    assert (folder / "b.csv").read_bytes() == (folder / "c.csv").read_bytes()


def test_a_database_of_a_region_says_so(folder):
    left, right = box(folder / "l.geojson", 0, 300), box(folder / "r.geojson", 200, SIDE)
    result = folder / "b.sqlite"
    assert summary("nuclei", folder / "a.sqlite", "--region", left, "-o", result)["warnings"] == []
    assert f"only the nuclei in {left}" in smalti("nuclei", result).stdout
    assert summary("nuclei", result, "--region", left)["warnings"] == []
    for option in ("--region", "--grade-region", "--normal-region"):
        (warning,) = summary("nuclei", result, option, right)["warnings"]
        assert f"only the nuclei in {left}; any part of {right}" in warning


def test_a_grade_from_the_papers_preset_warns(folder):
    result, grade = folder / "b.sqlite", ("--normal-area", 30)
    direct = ("nuclei", folder / "section.png", *MPP, "--preset", "paper", "-o", result)
    for words in (direct, ("nuclei", result)):
        (warning,) = summary(*words, *grade)["warnings"]
        assert "--preset paper" in warning
    assert summary("nuclei", result)["warnings"] == []
    assert summary("nuclei", folder / "a.sqlite", *grade)["warnings"] == []


@pytest.mark.parametrize("end", ["csv", "sqlite"])
def test_takes_the_longest_names(folder, end):
    output, picture = (folder / f"{'é' * 124}.{its_end}" for its_end in (end, "png"))
    summary("nuclei", folder / "section.png", *MPP, "-o", output, "--map", picture)
    summary("nuclei", folder / "section.png", *MPP, "-o", folder / f"b.{end}")
    assert output.read_bytes() == (folder / f"b.{end}").read_bytes()


def write_tiled_tiff(path, pictures, encode=np.ndarray.tobytes, compression=1, description=""):
    """A page for each picture, whose sides are at least 256 pixels and multiples of 128."""
    data = bytearray(b"II*\0\0\0\0\0")

    def append(part):
        offset = len(data)
        data.extend(part + bytes(len(part) % 2))
        return offset

    link = 4
    for picture in pictures:
        height, width, samples = picture.shape
        corners = [(y, x) for y in range(0, height, 128) for x in range(0, width, 128)]
        tiles = [encode(picture[y : y + 128, x : x + 128]) for y, x in corners]
        tags = {256: [width], 257: [height], 258: [8 * picture.itemsize], 259: [compression]}
        tags |= {262: [2], 277: [samples], 322: [128], 323: [128]}
        tags |= {324: [append(tile) for tile in tiles], 325: [len(tile) for tile in tiles]}
        if samples == 4:
            tags[338] = [2]
        entries = {
            tag: (
                4,
                len(values),
                append(np.array(values, "<u4").tobytes()) if values[1:] else values[0],
            )
            for tag, values in tags.items()
        }
        if description:
            entries[270] = (2, len(description) + 1, append(description.encode() + b"\0"))
        table = b"".join(struct.pack("<HHII", tag, *entries[tag]) for tag in sorted(entries))
        struct.pack_into("<I", data, link, append(struct.pack("<H", len(entries)) + table))
        link = append(bytes(4))
    path.write_bytes(data)
    return path


@pytest.mark.parametrize("bits", [8, 10, 12, 14, 16])
def test_sixteen_bit_tiles_are_scaled_by_their_significant_bits(folder, bits):
    samples = np.rint(draw_section()[0] / 255 * (2**bits - 1)).astype("<u2")
    opaque = np.dstack([samples, np.full((SIDE, SIDE), 65535, "<u2")])
    for picture in (samples, opaque):
        slide = write_tiled_tiff(folder / "deep.tif", [picture])
        summary("nuclei", slide, *MPP, "-o", folder / "b.csv", "--force")
        assert rows(folder / "b.csv") == rows(folder / "a.csv")


def test_a_cut_jpeg_tile_of_four_samples_is_refused(folder):
    def encode(tile):
        stream = io.BytesIO()
        # Pillow inverts CMYK as it writes it.
        Image.frombytes("CMYK", (128, 128), (255 - tile).tobytes()).save(stream, "JPEG")
        return stream.getvalue()

    picture = np.dstack([draw_section()[0], np.full((SIDE, SIDE), 255, np.uint8)])
    whole = write_tiled_tiff(folder / "whole.tif", [picture], encode, 7)
    assert summary("nuclei", whole, *MPP, "-o", folder / "b.csv")["nuclei"] > 55
    cut = write_tiled_tiff(folder / "cut.tif", [picture], lambda tile: encode(tile)[:1500], 7)
    refused(folder, "nuclei", cut, *MPP, "-o", folder / "c.csv", saying="is corrupt")


@pytest.mark.parametrize(
    ("name", "height", "warnings"),
    [("scene 2", 256, 1), ("label image", 256, 0), (None, 256, 0), (None, 384, 1)],
)
def test_a_second_scene_is_not_skipped_silently(tmp_path, name, height, warnings):
    picture = np.tile(draw_section()[0], (2, 2, 1))
    image = "<Image Name='{}'><Pixels SizeX='{}' SizeY='{}'/></Image>".format
    ome = f"<OME>{image('scene 1', 1024, 1024)}{image(name, 256, height)}</OME>" if name else ""
    slide = write_tiled_tiff(tmp_path / "a.tif", [picture, picture[:height, :256]], description=ome)
    report = summary("nuclei", slide, *MPP, "-o", tmp_path / "a.csv")
    assert report["warnings"] == warnings * [f"{slide} holds 2 images; only image 1 was searched"]


def test_a_black_surround_has_no_nuclei_after_jpeg(tmp_path):
    picture = np.pad(draw_section()[0], ((301, 301), (301, 301), (0, 0)))
    Image.fromarray(picture).save(tmp_path / "a.jpg", quality=60)
    assert summary("nuclei", tmp_path / "a.jpg", *MPP, "-o", tmp_path / "a.csv")["nuclei"] > 50
    centres = np.array([(row["x"], row["y"]) for row in rows(tmp_path / "a.csv")])
    assert 301 < centres.min() < centres.max() < 301 + SIDE


def test_doubtful_pictures_warn(tmp_path):
    picture, labels = draw_section()
    Image.fromarray(picture).convert("L").save(tmp_path / "grey.png")
    blood = np.where(labels[..., None] > 0, [220, 60, 70], 240).astype(np.uint8)
    Image.fromarray(blood).save(tmp_path / "blood.png")
    for name, saying in [("grey", "is grey"), ("blood", "no nucleus was found")]:
        report = summary("nuclei", tmp_path / f"{name}.png", *MPP, "-o", tmp_path / f"{name}.csv")
        assert saying in report["warnings"][0]


def test_bare_glass_gives_valid_empty_files(tmp_path):
    Image.new("RGB", (300, 200), (240, 240, 240)).save(tmp_path / "glass.png")
    assert write_every_format(tmp_path, tmp_path / "glass.png", *MPP)["area"] is None
    assert rows(tmp_path / "a.csv") == []
    assert json.loads(gzip.decompress((tmp_path / "a.geojson.gz").read_bytes()))["features"] == []
    assert summary("nuclei", tmp_path / "a.sqlite")["nuclei"] == 0


@pytest.mark.parametrize(
    ("words", "saying"),
    [
        ("section.png -o b.csv", "--mpp"),
        ("section.png --mpp 0.25", "--output"),
        ("section.png --mpp 0.25 -o b.txt", ".geojson.gz"),
        ("section.png --mpp 0.25 -o b.csv --overlay a.jpg", "--force"),
        ("section.png --mpp 0.25 -o section.png --force", "is the input"),
        ("section.png --mpp 0.25 -o a.geojson --region a.geojson --force", "is the input"),
        ("section.png --mpp 0.25 -o b.csv --map b.jpg", ".png"),
        ("section.png --mpp 0.25 -o b.csv --region a.csv", "not JSON"),
        ("a.sqlite -o a.sqlite --force", "is the input"),
        ("a.sqlite -o b.csv --mpp 0.5 --preset default", "--mpp and --preset"),
        ("a.sqlite --normal-area 30 --normal-region a.geojson", "not both"),
        ("a.sqlite --normal-area 0", "normal-area"),
        ("none.sqlite", "none.sqlite"),
    ],
)
def test_refusals_change_nothing(folder, words, saying):
    refused(folder, "nuclei", *words.split(), saying=saying, cwd=folder)


@pytest.mark.parametrize("end", FORMATS)
def test_a_write_that_fails_is_reported(folder, end):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    result = shutil.copy(folder / "a.sqlite", folder / "b.sqlite")
    words = ("nuclei", result, "-o", folder / f"a.{end}", "--force")
    refused(folder, *words, saying="cannot write", status=1, preexec_fn=limit)


def test_a_killed_run_resumes_to_the_same_bytes(tmp_path):
    Image.fromarray(np.tile(draw_section()[0], (8, 8, 1))).save(tmp_path / "large.tif")
    (tmp_path / "out").mkdir()
    common = ["nuclei", tmp_path / "large.tif", *MPP, "--tile-size", 128, "--threads", 1, "-o"]
    summary(*common, tmp_path / "whole.csv")
    output = tmp_path / "out" / "a.csv"
    store = tmp_path / "out" / ".a.csv.resume"

    # The job runs a moment at a time, so that it cannot finish while this process waits for a core.
    def kill_part_way():
        with subprocess.Popen([SMALTI, *map(str, common), output]) as job:
            while job.poll() is None and not (store.exists() and store.stat().st_size > 10000):
                job.send_signal(signal.SIGCONT)
                time.sleep(0.002)
                job.send_signal(signal.SIGSTOP)
            job.kill()
        return job.returncode == -signal.SIGKILL and not output.exists()

    for _ in range(5):
        if kill_part_way():
            break
        output.unlink()
    report = summary(*common, output)
    assert report["resumed_tiles"] > 0
    assert output.read_bytes() == (tmp_path / "whole.csv").read_bytes()
    assert list(output.parent.iterdir()) == [output]


def test_folders_are_pooled_with_the_sets_pixel_sizes(folder):
    for name in ("results", "labels"):
        (folder / name).mkdir()
    for stem in ("one", "two", "three"):
        shutil.copy(folder / "truth.png", folder / "labels" / f"{stem}.png")
    shutil.copy(folder / "a.csv", folder / "results" / "one.csv")
    (folder / "results" / "two.csv").write_text("x,y,semi_major,semi_minor,angle\n")
    (folder / "mpp.csv").write_text("name,mpp\none,0.25\ntwo,0.5\n")
    done = smalti("score", "nuclei", folder / "results", folder / "labels", "--json")
    assert done.returncode == 2
    assert "three.png has no result" in done.stderr
    pooled = json.loads(done.stdout)
    one = summary("score", "nuclei", folder / "a.csv", folder / "truth.png")
    assert one["recall_by_size"] == []
    assert pooled["f1"] == 2 * one["found"] / (one["detections"] + 128)
    assert [size["truths"] for size in pooled["recall_by_size"]] == [0, 32, 32, 64]


def test_a_truth_that_is_no_label_image_is_refused(folder):
    labels = np.asarray(Image.open(folder / "truth.png"))
    Image.fromarray(labels > 0).save(folder / "mask.png")
    Image.fromarray(labels[:256].astype(np.uint8)).save(folder / "half.png")
    for result, truth, saying in [
        ("a.csv", "mask.png", "it is a mask"),
        ("a.csv", "a.jpg", "JPEG"),
        ("a.csv", "half.png", "outside"),
        ("a.sqlite", "half.png", "512 x 256"),
        ("a.geojson", "truth.png", "no header"),
    ]:
        refused(folder, "score", "nuclei", result, truth, saying=saying, cwd=folder)


@pytest.mark.skipif(not SLIDES.is_dir(), reason="needs the real data")
class TestRealSlides:
    @pytest.mark.parametrize(
        ("name", "options", "least"),
        [
            ("CMU-1-Small-Region.svs", (), 1900),
            ("CMU-1-Small-Region-level0.dcm", (), 1000),
            ("OS-1-detail.ome.tif", (), 50),
            ("tcga-cr-7395-j2k-no-mpp.svs", ("--mpp", 1), 5000),
        ],
    )
    def test_is_processed(self, tmp_path, name, options, least):
        report = summary("nuclei", SLIDES / name, *options, "-o", tmp_path / "a.csv")
        assert len(rows(tmp_path / "a.csv")) == report["nuclei"] > least
        assert 10 < report["area"]["median"] < 80

    @pytest.mark.parametrize(
        ("name", "output", "saying"),
        [
            ("tcga-cr-7395-j2k-no-mpp.svs", "a.csv", "--mpp"),
            ("boxes-generic-pyramid.tiff", "a.csv", "--mpp"),
            ("fluorescence-dapi.ndpi", "a.csv", "fluorescence"),
            ("CMU-1-Small-Region.svs", "a.png", "plain images"),
        ],
    )
    def test_is_refused(self, tmp_path, name, output, saying):
        refused(tmp_path, "nuclei", SLIDES / name, "-o", tmp_path / output, saying=saying)
