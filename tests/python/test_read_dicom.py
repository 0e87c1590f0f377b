from pathlib import Path

import pytest

import smalti

FILES = Path(__file__).parents[1] / "io" / "dicom"


@pytest.mark.parametrize("name", ["explicit", "jpeg_lossless", "jpeg_ls", "jpeg_2000"])
def test_a_folder_is_read_and_a_damaged_file_is_a_value_error(name, tmp_path):
    whole = (FILES / f"{name}.dcm").read_bytes()
    (tmp_path / "one.dcm").write_bytes(whole)
    assert smalti.read_volume(tmp_path).voxels[8, 2, 0] == -7600
    (tmp_path / "one.dcm").write_bytes(whole[:-60] + bytes(20))
    with pytest.raises(ValueError, match=r"one\.dcm"):
        smalti.read_volume(tmp_path)


def test_an_error_keeps_its_cause_when_the_name_is_not_utf8(tmp_path):
    with pytest.raises(ValueError, match=r"cannot read .*ller\.nii"):
        smalti.read_volume(tmp_path / "M\udcfcller.nii")
