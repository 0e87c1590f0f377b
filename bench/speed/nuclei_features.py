"""Nuclei in pictures and slides, their results and their scores."""

from functools import partial
from typing import Any

import samples
from cases import PROGRAMS, Case, Feature, Size, dimensions, on_arrays, on_files, words
from versus_watershed import watershed_labels

import smalti

TILE, TINY = (1023, 1025), (131, 127)


def in_picture(size: Size, mpp: float = 0.25, **more: Any) -> Case:
    """The peer works at 0.5 um, as Smalti does, and stops at its label image."""
    tissue = samples.mirrored("tissue", *samples.sides(size, TILE, TINY))
    options, step = {"mpp": mpp, **more}, round(0.5 / mpp)
    return Case(
        dimensions(tissue),
        tissue.size,
        on_arrays("detect_nuclei", [tissue], options),
        partial(smalti.detect_nuclei, tissue, **options),
        ["nuclei", samples.saved("tissue.png", tissue), "-o", "out/a.csv", *words(options)],
        {"scikit-image": partial(watershed_labels, tissue[::step, ::step], 0.5)},
    )


def in_slide(size: Size, colours: str, **options: object) -> Case:
    """The peer only reads the slide, a stored tile at a time, which is its fastest."""
    path, width, height = samples.slide(size, colours)
    case = on_files(f"{width}x{height}", width * height, "nuclei_files", "nuclei", [path], options)
    case.programs = {"OpenSlide": [str(PROGRAMS / "bench-openslide"), path, "256"]}
    return case


def convert(size: Size) -> Case:
    path, width, height = samples.slide(size, "ycbcr")
    result = f"{size}.sqlite"
    samples.run(PROGRAMS / "smalti", "nuclei", path, "-o", result)
    options = {"output": "out/a.geojson", "map": "out/map.png", "normal_area": 30}
    return on_files(
        f"{width}x{height}", width * height, "convert_nuclei_result", "nuclei", [result], options
    )


def score(size: Size) -> Case:
    sides = samples.sides(size, TILE, TINY)
    tissue = samples.saved("tissue.png", samples.mirrored("tissue", *sides))
    # Mirrored nuclei would share their numbers, so the truth is a result too.
    found, truth = f"found-{size}.csv", f"truth-{size}.png"
    for output, preset in ((found, "paper"), (truth, "default")):
        options = words({"mpp": 0.25, "preset": preset, "output": output})
        samples.run(PROGRAMS / "smalti", "nuclei", tissue, *options)
    described, amount = "{}x{}".format(*sides), sides[0] * sides[1]
    return on_files(
        described, amount, "score_nuclei_files", "score nuclei", [found, truth], {"mpp": 0.25}
    )


FEATURES: dict[str, Feature] = {
    "nuclei": in_picture,
    "nuclei, paper": partial(in_picture, preset="paper"),
    "nuclei, 0.5 um": partial(in_picture, mpp=0.5),
    "nuclei, YCbCr slide to CSV": partial(in_slide, colours="ycbcr", output="out/a.csv"),
    "nuclei, RGB slide to SQLite": partial(in_slide, colours="rgb", output="out/a.sqlite"),
    "nuclei, slide at 20x": partial(in_slide, colours="ycbcr", output="out/a.csv", mpp=0.5),
    "nuclei, SQLite to GeoJSON and a map": convert,
    "score nuclei": score,
}
