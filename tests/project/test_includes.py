"""Includes point one way: apps and python, workflows, methods and io, gpu and simd, core."""

import os
import re
from pathlib import Path, PurePosixPath

import pytest

ROOT = Path(__file__).parents[2]

# A part includes itself and lower levels. Each method is a part of its own.
LEVELS = {
    "apps": 4,
    "python": 4,
    "workflows": 3,
    "methods": 2,
    "io": 2,
    "gpu": 1,
    "simd": 1,
    "core": 0,
}
# The part that implements a public header, by the first pattern that its stem matches.
PUBLIC_HEADERS = {
    "context|error|huge_pages|image|nucleus|options|volume": "core",
    "devices": "gpu",
    ".*_file": "io",
    ".*_files|atlas|nuclei_results|nuclei_statistics": "workflows",
    "superpixels": "methods/saliency",
    "([a-z]+).*": r"methods/\1",
}
METHOD_LIBRARIES = ("fmt/", "hwy/", "tbb/")
STANDARD_FILE_HEADERS = ("cstdio", "filesystem", "fstream", "iostream")


def part_of(path):
    top, *below = path.parts
    if top == "include":
        for pattern, part in PUBLIC_HEADERS.items():
            if match := re.fullmatch(pattern, path.stem):
                return match.expand(part)
    if top == "src":
        return "/".join(below[: 2 if below[0] == "methods" else 1])
    return top


def find(header, source):
    """The project's file that the name stands for, if any."""
    for folder in (source.parent, "include", "src", "apps"):
        path = PurePosixPath(os.path.normpath(PurePosixPath(folder, header)))
        if (ROOT / path).is_file():
            return path
    return None


def may_include(source, header):
    part, target = part_of(source), find(header, source)
    standard = target is None and re.fullmatch("[a-z_]+", header)
    if source.parts[0] == "include" and not (standard or header.startswith("smalti/")):
        return False
    if target is not None:
        other = part_of(target)
        own, theirs = (LEVELS.get(name.split("/")[0]) for name in (part, other))
        lower = theirs is not None and theirs < own
        return other == part or lower
    if not part.startswith("methods/"):
        return True
    if standard:
        return header not in STANDARD_FILE_HEADERS
    return header.startswith(METHOD_LIBRARIES) or header.endswith(".inc")  # Embedded by CMake.


def test_includes_point_one_way():
    includes = [
        (PurePosixPath(path.relative_to(ROOT)), header)
        for top in ("apps", "include", "python", "src")
        for path in sorted((ROOT / top).rglob("*"))
        if path.suffix in (".cc", ".h")
        for header in re.findall(r'^\s*#\s*include\s*["<](.*?)[">]', path.read_text(), re.M)
    ]
    assert includes
    wrong = [f"{path}: {header}" for path, header in includes if not may_include(path, header)]
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize(
    ("source", "header"),
    [
        ("src/core/a.cc", "gpu/device.h"),
        ("src/core/a.cc", "smalti/depth.h"),
        ("src/gpu/a.cc", "io/output_file.h"),
        ("src/io/a.cc", "smalti/atlas.h"),
        ("src/io/a.cc", "smalti/saliency.h"),
        ("src/io/nuclei/a.cc", "smalti/nuclei.h"),
        ("src/methods/depth/a.cc", "methods/bilateral/direct.h"),
        ("src/methods/depth/a.cc", "../bilateral/direct.h"),
        ("src/methods/depth/a.cc", "smalti/superpixels.h"),
        ("src/methods/depth/a.cc", "smalti/photo_file.h"),
        ("src/methods/depth/a.cc", "tiffio.h"),
        ("src/methods/depth/a.cc", "fstream"),
        ("src/workflows/a.cc", "../../apps/command.h"),
        ("src/workflows/a.cc", "../../tests/support/files.h"),
        ("python/bindings/a.cc", "command.h"),
        ("include/smalti/atlas.h", "core/box.h"),
        ("include/smalti/depth.h", "fmt/format.h"),
        ("include/smalti/depth.h", "smalti/filter_files.h"),
    ],
)
def test_a_wrong_include_is_found(source, header):
    assert not may_include(PurePosixPath(source), header)
