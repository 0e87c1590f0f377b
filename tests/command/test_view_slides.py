import io
import json
import shutil
import socket
import sqlite3
import subprocess
import time
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlencode

import numpy as np
import pytest
from conftest import SMALTI, smalti
from PIL import Image
from view_client import Viewer, run, run_shown
from view_scenes import AWKWARD, MPP, box, make_result

WIDTH, HEIGHT = 1280, 768
LEFT, RIGHT = box(0, 0, 600, 700), box(700, 100, 1200, 600)


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    return make_result(tmp_path_factory.mktemp("slide"), WIDTH, HEIGHT, AWKWARD)


@pytest.fixture(scope="module")
def viewer(scene):
    with Viewer(scene[0].name, cwd=scene[0].parent) as started:
        yield started


def picture(viewer, route, **parameters):
    response = viewer.post(route, **parameters)
    assert response.status == 200, response.data
    return np.asarray(Image.open(io.BytesIO(response.data)))


def stitched(viewer, level, width, height):
    columns, rows = (range(-(-side // (512 << level))) for side in (width, height))
    return np.vstack(
        [
            np.hstack([picture(viewer, "tile", level=level, column=c, row=r) for c in columns])
            for r in rows
        ]
    )


def assert_tiles_show(viewer, pixels, level, tolerance):
    (height, width, _), step = pixels.shape, 1 << level
    means = pixels.reshape(height // step, step, width // step, step, 3).mean((1, 3))
    tiles = stitched(viewer, level, width, height)
    inside = tiles[: height // step, : width // step]
    assert np.abs(inside[..., :3] - means).mean() <= tolerance
    assert (inside[..., 3] == 255).all()
    assert np.count_nonzero(tiles[..., 3]) == inside[..., 3].size


@pytest.mark.parametrize("level", [0, 1, 2])
def test_tiles_are_means_of_the_picture(viewer, scene, level):
    pixels = np.asarray(Image.open(scene[0].with_suffix(".png")))
    assert_tiles_show(viewer, pixels, level, 0.02)


def test_a_pyramid_alone(scene, tmp_path):
    source, slide = scene[0].with_suffix(".png"), tmp_path / "slide.svs"
    arguments = [slide, 2 * WIDTH, 4 * HEIGHT, "ycbcr", 95, source]
    subprocess.run([SMALTI.with_name("bench-make-slide"), *map(str, arguments)], check=True)
    with Viewer(slide) as viewer:
        info = viewer.ask("info")
        assert (info["kind"], info["mpp"], "result" in info) == ("slide", [0.25, 0.25], False)
        for level in (1, 2, 3):
            assert_tiles_show(viewer, np.tile(Image.open(source), (4, 2, 1)), level, 2.5)
        assert "column" in viewer.refusal("tile", level=1, column=3, row=0)
        assert viewer.post("statistics").status == 404


def test_viewports_of_a_large_result(scene, tmp_path):
    random = np.random.default_rng(2)
    rows = random.uniform([0, 0, 2, 1, 0, 5], [WIDTH, HEIGHT, 9, 2, 3, 99], (200_001, 6)).round(2)
    rows = rows[rows[:, 1].argsort()]
    result = shutil.copy(scene[0], tmp_path)
    with closing(sqlite3.connect(result)) as database, database:
        database.execute("DELETE FROM nuclei")
        insert = "INSERT INTO nuclei VALUES (NULL, ?, ?, ?, ?, ?, ?, 0, 0, 0)"
        database.executemany(insert, rows.tolist())
    x, y, reach = np.rint(100 * rows[:, :3].T)
    with Viewer(result) as viewer:
        for left, top, width, height in random.integers(
            [-9, -9, 1, 1], [1200, 700, 99, 99], (20, 4)
        ):
            found = viewer.ask("nuclei", x=left, y=top, width=width, height=height)["ellipses"]
            across = (x + reach >= 100 * left) & (x - reach < 100 * (left + width))
            down = (y + reach >= 100 * top) & (y - reach < 100 * (top + height))
            expected = rows[across & down] - [left, top, 0, 0, 0, 0]
            np.testing.assert_allclose(found, expected, atol=1e-4)
        assert "zoom in" in viewer.refusal("nuclei", x=0, y=0, width=WIDTH, height=HEIGHT)


def test_counting_ends_when_its_client_leaves(scene, tmp_path):
    result = shutil.copy(scene[0], tmp_path)
    with closing(sqlite3.connect(result)) as database, database:
        insert = "INSERT INTO nuclei VALUES (NULL, 500, 400, 3, 2, 0, 20, 0, 0, 0)"
        database.executemany(insert, [()] * 200_000)
    # Each nucleus is tested against every tooth, which would take seconds.
    comb = [[495 + i % 10, 390 + i % 2 * 20] for i in range(20_000)]
    form = urlencode({"grade-region": json.dumps({"type": "Polygon", "coordinates": [comb]})})
    with Viewer(result) as viewer:
        viewer.ask("statistics")
        for route in ("statistics", "map"):
            with closing(HTTPConnection("127.0.0.1", viewer.port, timeout=60)) as connection:
                connection.request("POST", f"{viewer.root}api/{route}", form)
                time.sleep(0.1)
                connection.sock.shutdown(socket.SHUT_WR)
                assert b"cancelled" in connection.getresponse().read()


def test_a_nucleus_is_picked_by_a_pixel(viewer, scene):
    x, y, *_, area = scene[1][37]
    found = viewer.ask("nucleus", x=int(x) + 2, y=int(y) - 2)["nucleus"]
    assert (found["x"], found["y"], found["area"], found["score"]) == (x, y, area, 0.9)
    assert viewer.ask("nucleus", x=8, y=8)["nucleus"] is None


def test_a_region_is_counted(viewer, scene):
    x, y, *_, area = scene[1].T
    inside = area[(x >= 700) & (x < 1200) & (y >= 100) & (y < 600)]
    found = viewer.ask("statistics", grade_region=RIGHT)
    assert (found["nuclei"], found["counted"], "grade" in found) == (x.size, inside.size, False)
    assert found["area"]["histogram"] == np.bincount((inside // 5).astype(int)).tolist()


@pytest.mark.parametrize(
    ("options", "grade"),
    [
        ({"grade_region": RIGHT, "normal_region": LEFT}, 3),
        ({"normal_region": LEFT, "grade_factor": 2.9, "grade_min_area": 40.5}, 1),
        ({"normal_area": 50}, 2),
    ],
)
def test_the_command_gives_the_same_grade(viewer, tmp_path, options, grade):
    shown = viewer.ask("statistics", **options)
    again = json.loads(run_shown(shown["command"] + " --json", tmp_path))
    assert shown["grade"]["grade"] == again["grade"] == grade
    assert shown["grade"]["share"] == again["enlarged_share"]
    assert shown["counted"] == again["counted"]
    assert shown["area"].items() <= again["area"].items()


def test_too_little_normal_tissue_gives_no_grade(viewer):
    found = viewer.ask("statistics", normal_region=box(0, 0, 130, 130))
    assert "grade" not in found
    assert "the normal region holds 4 nuclei" in found["grade_failure"]


@pytest.mark.parametrize(
    ("text", "saying"),
    [("{", "not JSON"), ("[" * 5000 + "]" * 5000, "nested"), (box(-9, -9, -1, -1), "outside")],
    ids=["cut", "deep", "outside"],
)
def test_a_bad_region_is_refused(viewer, text, saying):
    assert saying in viewer.refusal("statistics", grade_region=text)
    assert saying in viewer.refusal("geojson", region=text)


def test_a_region_is_never_a_path(viewer, tmp_path):
    (tmp_path / "region.geojson").write_text(LEFT)
    assert "not JSON" in viewer.refusal("statistics", grade_region=tmp_path / "region.geojson")


def test_the_export_is_the_commands_file(viewer, scene, tmp_path):
    (tmp_path / "region.geojson").write_text(RIGHT)
    run("nuclei", scene[0], "--region", tmp_path / "region.geojson", "-o", tmp_path / "a.geojson")
    assert viewer.post("geojson", region=RIGHT).data == (tmp_path / "a.geojson").read_bytes()
    assert len(json.loads(viewer.post("geojson").data)["features"]) == len(scene[1])


def test_the_maps_follow_their_legends(viewer):
    result = viewer.ask("info")["result"]
    shares = picture(viewer, "map", above=85)
    assert shares.shape == (614, 1024, 4)
    assert shares[300, 200, :3].tolist() == result["share_colours"][0]
    assert shares[300, 800, :3].tolist() == result["share_colours"][-1]
    part = 1e6 / (64 * MPP) ** 2 / result["most_density"]
    expected = [np.interp(10 * part, range(11), c) for c in np.transpose(result["density_colours"])]
    middle = picture(viewer, "map")[100:500, 100:900, :3].mean((0, 1))
    np.testing.assert_allclose(middle, expected, atol=1)


def test_a_slide_that_has_moved(scene, tmp_path):
    result = shutil.copy(scene[0], tmp_path / "a.sqlite")
    with closing(sqlite3.connect(result)) as database, database:
        database.execute("UPDATE slide SET path = ?", (str(tmp_path / "gone.png"),))
    with Viewer(result) as viewer:
        (notice,) = viewer.ask("info")["notices"]
        assert viewer.ask("statistics")["counted"] == len(scene[1])
        assert viewer.post("tile", level=0, column=0, row=0).status == 404
    assert f"not at {tmp_path}/gone.png" in notice
    assert f"smalti view {result} --source SLIDE" in notice
    assert notice in viewer.stderr

    with Viewer(result, "--source", scene[0].with_suffix(".png")) as viewer:
        assert viewer.ask("info")["notices"] == []
        assert viewer.post("tile", level=0, column=0, row=0).status == 200

    Image.new("RGB", (90, 80)).save(tmp_path / "other.png")
    done = smalti("view", result, "--source", tmp_path / "other.png", "--no-browser", timeout=30)
    assert done.returncode == 2
    assert "90 x 80 pixels, but the nuclei were found in 1280 x 768" in done.stderr
