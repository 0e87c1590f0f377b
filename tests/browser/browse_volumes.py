import numpy as np
import pytest
from view_scenes import make_head


def cell(role, plane):
    return f"[data-role={role}] [data-plane={plane}]"


def test_left_is_marked_left_and_the_planes_are_linked(view, tmp_path):
    # The bone is on the left, in front and above; the files store it in other ways.
    result = make_head(tmp_path / "a.nii", np.diag([-2, 2, 3]), offset=25)
    source = make_head(tmp_path / "b.nii", [[0, 0, 3], [-2, 0, 0], [0, 2, 0]])
    truth = make_head(tmp_path / "c.nii", np.diag([-2, 2, 3]))
    tab = view(result, "--source", source, "--truth", truth)
    assert [tab.fact(it) for it in ("Synthetic CT", "True CT", "Difference")] == [
        ["65 HU"],
        ["40 HU"],
        ["25 HU"],
    ]

    def bone(role, plane):
        """Its centre on the page, and the two sides' marks that are nearest to it."""
        box = tab.page.locator(cell(role, plane)).bounding_box()
        y, x = np.argwhere(tab.screen(cell(role, plane)).min(-1) > 240).mean(0)
        sides = ["left" if x < box["width"] / 2 else "right"]
        sides += ["top" if y < box["height"] / 2 else "bottom"]
        marks = "".join(tab.text(f"{cell(role, plane)} .{side}") for side in sides)
        return (box["x"] + x, box["y"] + y), marks

    tab.page.locator(cell("result", "Axial")).hover()
    for _ in range(3):
        tab.page.mouse.wheel(0, -100)
    tab.settle()
    assert [bone(role, "Axial")[1] for role in ("source", "result", "truth")] == ["LA"] * 3

    tab.page.mouse.click(*bone("result", "Axial")[0])
    tab.settle()
    assert tab.fact("Synthetic CT") == ["1,500 HU"]
    place = tab.fact("Place, mm")[0].split()
    assert place[::2] == ["L", "A", "S"]
    assert [float(it) for it in place[1::2]] == pytest.approx([20, 14, 9], abs=3)
    assert (bone("truth", "Coronal")[1], bone("truth", "Sagittal")[1]) == ("LS", "AS")

    def tissue():
        screen = tab.screen(cell("truth", "Axial"))
        return screen[screen.shape[0] // 2 + 20, screen.shape[1] // 2 - 20, 0]

    assert tissue() == pytest.approx(255 * (40 + 500) / 2000, abs=1)
    tab.press("Brain")
    assert tissue() == pytest.approx(127.5, abs=1)
    assert float(tab.fact("MAE")[0]) == pytest.approx(25, abs=3)
