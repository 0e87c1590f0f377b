import numpy as np
import pytest
from PIL import Image
from view_client import run_shown
from view_scenes import make_depth, save_frames


def test_the_wipe_the_strength_and_the_frames(view, tmp_path):
    _, depth, colour = make_depth(5)
    folders = save_frames(tmp_path / "depth", depth), save_frames(tmp_path / "colour", colour)
    tab = view(folders[0], "--guide", folders[1])

    def grain():
        """Of the background, on the left and on the right of the screen."""
        screen = tab.screen()
        return [np.abs(np.diff(screen[560:620, x : x + 200], axis=1)).sum() for x in (150, 600)]

    noisy, smooth = grain()
    assert smooth < noisy / 2
    tab.drag((480, 300), (900, 300))
    assert grain()[1] == pytest.approx(noisy, rel=0.3)
    tab.drag((900, 300), (480, 300))
    tab.slide("Strength", 0)
    assert " --strength 0 " in tab.commands()[0]
    np.testing.assert_array_equal(tab.canvas(".depth.right"), tab.canvas(".depth.left"))

    tab.slide("Strength", 0.5)
    tab.page.get_by_text("More options").click()
    tab.press("Temporal", "switch")
    tab.slide("Frame", 0.75)
    assert tab.text("#frame") == "Frame 4 of 5"
    assert tab.page.locator(".wipe span").all_inner_texts() == ["Before", "After"]
    np.testing.assert_array_equal(tab.canvas(".guide"), colour[3, ..., 0])
    run_shown(tab.commands()[0], tmp_path / "elsewhere")
    written = np.asarray(Image.open(sorted((tmp_path / "elsewhere").iterdir())[3]))
    box = tab.page.locator(".depth.right").bounding_box()
    for x, y in ((60, 20), (70, 50), (40, 30)):
        tab.page.mouse.move(*(box["x"], box["y"]) + np.add((x, y), 0.5) * box["width"] / 96)
        assert tab.fact("Before") == [f"{depth[3, y, x]:,}"]
        assert tab.fact("After") == [f"{written[y, x]:,}"]

    tab.press("Guide")
    assert tab.screen()[600, 200].tolist() == colour[3, -1, 0].tolist()
