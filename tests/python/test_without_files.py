"""The array API does not need the file libraries."""

import subprocess
import sys

import pytest

import smalti


def test_importing_the_package_loads_no_file_library():
    script = "import smalti; print(open('/proc/self/maps').read())"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert "/_core." in loaded
    for name in ("/_files.", "libvips", "libnifti", "libITK"):
        assert name not in loaded


def test_a_call_that_needs_them_says_so(monkeypatch):
    monkeypatch.setitem(sys.modules, "smalti._files", None)
    with pytest.raises(ImportError, match="file libraries"):
        smalti.read_volume("scan.nii")
