import numpy as np
import pytest

import smalti

VOLTAGES = [80, 100, 110, 120, 130, 140]


def test_air_water_and_bone():
    values = smalti.attenuation([-2000, -1000, -500, 0, 1000, np.nan])
    np.testing.assert_allclose(values, [0, 0, 0.048, 0.096, 0.1491, np.nan], atol=1e-7)


@pytest.mark.parametrize("kvp", VOLTAGES)
def test_the_two_lines_meet(kvp):
    """A mistyped constant would leave a step, of more than the few HU that rounding leaves."""
    steps = np.diff(smalti.attenuation(np.arange(-1000, 3000), kvp=kvp))
    assert np.abs(steps - 7e-5).max() < 3e-4


def test_a_harder_beam_needs_more_attenuation_for_the_same_hu():
    bone = [smalti.attenuation(1500, kvp=kvp).item() for kvp in VOLTAGES]
    assert (np.diff(bone) > 0).all()


def test_any_layout_and_number_of_threads():
    ct = np.random.default_rng(0).integers(-1024, 3000, (50, 61, 47), np.int16)
    expected = np.where(ct > 47, 5.1e-5 * (ct + 1000) + 0.0471, 9.6e-5 * (ct + 1000)).clip(0)
    for view in (lambda a: a, lambda a: a.T, lambda a: a[::-2, :, 3]):
        np.testing.assert_allclose(smalti.attenuation(view(ct)), view(expected), atol=1e-7)
    np.testing.assert_array_equal(smalti.attenuation(ct, threads=1), smalti.attenuation(ct))


def test_bad_input():
    with pytest.raises(ValueError, match="kvp must be one of 80"):
        smalti.attenuation([0], kvp=90)
    with pytest.raises(TypeError):
        smalti.attenuation(["bone"])
