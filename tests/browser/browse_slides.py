import json
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from scipy import ndimage
from view_client import run_shown
from view_scenes import AWKWARD, MPP, STAIN, make_result

WIDTH, HEIGHT = 3584, 2560
# A part of the screen that no control floats over.
TOP, LEFT = 200, 40
CLEAR = np.s_[TOP:660, LEFT:740]


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    return make_result(tmp_path_factory.mktemp("slide"), WIDTH, HEIGHT, AWKWARD)


def stained(screen):
    return np.abs(screen - STAIN).sum(-1) < 215


def blobs(mask):
    """The labels of the pieces, and the centre (x, y) of each that lies well inside."""
    labels, count = ndimage.label(mask)
    centres = np.array(ndimage.center_of_mass(mask, labels, range(1, count + 1)))
    whole = ((centres > 30) & (centres < np.array(mask.shape) - 30)).all(1)
    return labels, centres[whole, ::-1]


def bare_screen(tab):
    tab.press("None")
    screen = tab.screen()[CLEAR]
    tab.press("Nuclei")
    return screen


def assert_ellipses_sit_on_their_nuclei(tab):
    """From the screen alone. Returns the nuclei's spacing on it."""
    bare = bare_screen(tab)
    outlines = np.abs(tab.screen()[CLEAR] - bare).sum(-1) > 60
    nuclei, centres = blobs(stained(bare))
    ellipses, drawn = blobs(ndimage.binary_fill_holes(outlines))
    assert len(centres) >= 20
    assert abs(len(drawn) - len(centres)) <= 3
    for x, y in centres:
        at = round(y), round(x)
        assert ellipses[at] > 0
        nucleus, ellipse = nuclei == nuclei[at], ellipses == ellipses[at]
        assert np.hypot(*(np.argwhere(ellipse).mean(0) - (y, x))) < 1
        assert ellipse[nucleus].mean() > 0.98
        assert ndimage.binary_dilation(nucleus, iterations=3)[ellipse].all()
    return np.median([np.sort(np.hypot(*(centres - one).T))[1:3].mean() for one in centres])


def scale_bar(tab):
    """Pixels of the screen for one of the slide."""
    micrometres = float(tab.text(".scale-bar").removesuffix(" µm"))
    return tab.page.locator(".scale-bar div").bounding_box()["width"] * MPP / micrometres


def test_ellipses_sit_on_their_nuclei_at_two_zooms_and_after_a_pan(view, scene):
    tab = view(scene[0])
    tab.press("Zoom in")
    tab.press("Zoom in")
    assert tab.text(".key").startswith("Area")
    far = assert_ellipses_sit_on_their_nuclei(tab)
    assert far / 61 == pytest.approx(scale_bar(tab), rel=0.04)

    before, frame = tab.screen(), tab.page.locator(".overview div").bounding_box()
    tab.drag((600, 500), (591, 500), (463, 431))
    after = tab.screen()
    # The first few pixels of a drag only start it.
    moved = (after[231:531, x : x + 500] - before[300:600, 200:700] for x in range(63, 73))
    assert min(np.abs(difference).mean() for difference in moved) < 0.5
    assert tab.page.locator(".overview div").bounding_box()["x"] > frame["x"] + 5

    tab.page.mouse.wheel(0, -60)
    tab.settle()
    near = assert_ellipses_sit_on_their_nuclei(tab)
    assert near > 1.3 * far
    assert near / 61 == pytest.approx(scale_bar(tab), rel=0.04)


def test_a_click_gives_that_nucleus(view, scene):
    tab = view(scene[0])
    tab.press("Zoom in")
    tab.press("Zoom in")
    x, y = blobs(stained(bare_screen(tab)))[1][30] + (LEFT, TOP)
    tab.page.mouse.click(x, y)
    tab.settle()
    stage = tab.page.locator("#stage").bounding_box()
    middle = np.array([stage["width"] / 2, stage["y"] + stage["height"] / 2])
    place = ((x, y) - middle) / scale_bar(tab) + (WIDTH / 2, HEIGHT / 2)
    nearest = scene[1][np.hypot(*(scene[1][:, :2] - place).T).argmin()]
    assert tab.fact("Area") == [f"{nearest[5]:.2f} µm²"]


def test_zoomed_out_there_is_a_map(view, scene):
    tab = view(scene[0])
    assert tab.text(".key").startswith("Share of nuclei over")
    screen = tab.screen()
    (red, _, blue), (other_red, _, other_blue) = (
        screen[300:500, x : x + 100].mean((0, 1)) for x in (200, 650)
    )
    assert blue > red + 50
    assert other_red > other_blue
    tab.press("Density")
    assert tab.text(".key").startswith("Nuclei per mm²")
    red, green, _ = tab.screen()[300:500, 650:750].mean((0, 1))
    assert green > red + 20


def download(tab, name):
    with tab.page.context.expect_event("download") as started:
        tab.page.get_by_role("button", name=name).last.click()
    return json.loads(started.value.path().read_text())


def test_regions_are_counted_graded_and_exported(view, scene, tmp_path):
    tab = view(scene[0])
    x, y = scene[1].T[:2]
    assert tab.text("#count") == f"{x.size:,}"
    zoom = scale_bar(tab)

    tab.press("Draw box")
    tab.drag((100, 200), (400, 500))
    corners = np.array(download(tab, "Outline")["geometry"]["coordinates"][0])
    (left, top), (right, bottom) = corners.min(0), corners.max(0)
    assert (left - WIDTH / 2) * zoom == pytest.approx(100 - 480, abs=2)
    assert (bottom - top) * zoom == pytest.approx(300, abs=2)
    count = ((x >= left) & (x < right) & (y >= top) & (y < bottom)).sum()
    assert tab.text("#count") == str(count)
    bars = tab.page.locator(".chart rect title").all_text_contents()
    assert sum(int(bar.split()[-1]) for bar in bars) == count
    assert len(download(tab, "Nuclei")["features"]) == count

    tab.press("Normal")
    assert tab.text("#count") == f"{x.size - count:,}"
    tab.press("Draw outline")
    for corner in ((550, 250), (750, 300), (600, 600), (551, 251)):
        tab.page.mouse.click(*corner)
    tab.settle()
    again = json.loads(run_shown(tab.commands()[0] + " --json", tmp_path))
    assert again["counted"] == pytest.approx(33750 / zoom**2 / 64**2, rel=0.1)
    assert tab.text("#count") == str(again["counted"])
    assert tab.text("#grade") == str(again["grade"]) == "3"

    tab.page.get_by_text("More options").click()
    tab.slide("Factor", 0.9)
    assert tab.text("#grade") == "1"
    assert "normal" not in tab.page.locator("section:has(#count) h2").text_content()
    tab.press("Draw box")
    tab.drag((300, 300), (500, 400))
    assert "less any normal tissue" in tab.page.locator("section:has(#count) h2").text_content()
    tab.press("Remove Region 1")
    assert tab.page.locator("#grade").count() == 0


def test_names_are_text_and_a_moved_slide_is_explained(view, scene, tmp_path):
    result = shutil.copy(scene[0], tmp_path)
    with closing(sqlite3.connect(result)) as database, database:
        database.execute("UPDATE slide SET path = ?", (str(tmp_path / "<h1>gone.png"),))
    tab = view(result)
    assert tab.text("h1") == scene[0].name
    assert "<h1>gone.png" in tab.text("#notices")
    assert "--source SLIDE" in tab.text("#notices")
    assert tab.page.locator("img").count() == 1


def test_a_slide_alone(view, scene):
    tab = view(scene[0].with_suffix(".png"), "--as", "slide")
    assert tab.text(".scale-bar").endswith(" px")
    assert len(blobs(stained(tab.screen()[CLEAR]))[1]) > 500
    assert tab.commands()[0].startswith("smalti nuclei ")
