import numpy as np
from PIL import Image
from view_client import run_shown
from view_scenes import AWKWARD, make_photo


def assert_commands_give_the_maps(tab, folder):
    for nth, command in enumerate(tab.commands()):
        run_shown(command, folder)
        written = max(folder.iterdir(), key=lambda path: len(path.name))
        np.testing.assert_array_equal(tab.canvas(".final", nth), Image.open(written))


def test_sliders_neighbours_and_two_models(view, tmp_path):
    make_photo(tmp_path / f"{AWKWARD}.png", tmp_path / "mask.png")
    tab = view(tmp_path / f"{AWKWARD}.png", "--truth", tmp_path / "mask.png")
    np.testing.assert_array_equal(tab.canvas(".truth"), Image.open(tmp_path / "mask.png"))
    assert float(tab.fact("Dice")[0]) > 0.8

    before = tab.canvas(".final")
    tab.press("paper")
    tab.slide("Superpixels", 0.4)
    count = tab.page.get_by_label("Superpixels, as a number").input_value()
    assert 20 < int(count) < 100
    assert f"--preset paper --superpixels {count} " in tab.commands()[0]
    assert abs(int(tab.text(".picked-note").split()[0]) - int(count)) < 20
    assert "50 iterations" in tab.page.locator(".curves").text_content()
    assert (tab.canvas(".final") != before).any()
    assert_commands_give_the_maps(tab, tmp_path / "one")

    plain = tab.screen(".superpixels")
    tab.page.locator(".superpixels").hover()
    assert tab.text(".picked-note").startswith("5 neighbours")
    lit = (tab.screen(".superpixels") == plain).all(-1)[60:-60]
    assert 0.03 < lit.mean() < 0.3

    box = tab.page.get_by_label("Lambda, as a number")
    box.fill("-1")
    box.press("Enter")
    tab.settle()
    assert tab.text("#error").startswith("Lambda must be a number from")
    tab.press("Reset Lambda")
    assert tab.page.locator("#error").is_hidden()

    tab.press("Two models side by side", "switch")
    tab.press("nll0")
    assert ["nll0" in command for command in tab.commands()] == [False, True]
    assert len(tab.fact("Dice")) == 2
    assert_commands_give_the_maps(tab, tmp_path / "two")


def test_a_data_set(view, tmp_path):
    for seed, stem in enumerate(["a", "b <i>"]):
        make_photo(tmp_path / f"images/{stem}.png", tmp_path / f"masks/{stem}.png", seed)
    tab = view(tmp_path)
    first = float(tab.fact("MAE")[0])
    tab.press("Next photo")
    assert tab.page.locator("option").all_inner_texts() == ["a.png", "b <i>.png"]
    np.testing.assert_array_equal(tab.canvas(".truth"), Image.open(tmp_path / "masks/b <i>.png"))
    assert_commands_give_the_maps(tab, tmp_path / "one")
    tab.press("Score all 2")
    second, both = map(float, tab.fact("MAE"))
    assert abs(both - (first + second) / 2) < 0.0011
