"""Scores `smalti saliency` on data sets, through the command.

By default: both presets, and the default on each half of the images. The constants were tuned on
the first, third, fifth... images by name, and the others are held out. With --table: the thesis's
Table 4.1, of three models at 300, 450 and 600 superpixels.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from saliency_sets import ROOT, pairs

COLUMNS = ("mean_precision", "mean_recall", "mean_f_thesis", "mae")


def score(chosen: list[tuple[Path, Path]], *options: str) -> dict[str, Any]:
    """What `smalti score saliency --json` says of the photos' maps."""
    smalti = ROOT / "build/bin/smalti"
    with tempfile.TemporaryDirectory() as name:
        photos, masks, maps = (Path(name, part) for part in ("photos", "masks", "maps"))
        for folder, paths in zip((photos, masks), zip(*chosen, strict=True), strict=True):
            folder.mkdir()
            for path in paths:
                (folder / path.name).symlink_to(path.resolve())
        subprocess.run([smalti, "saliency", photos, "-o", maps, "--quiet", *options], check=True)
        scores: dict[str, Any] = json.loads(
            subprocess.check_output([smalti, "score", "saliency", maps, masks, "--json"])
        )
    return scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", type=Path, help="folders with images/ and masks/")
    parser.add_argument("--table", action="store_true")
    arguments = parser.parse_args()
    everything = slice(None)
    runs = [
        ("paper", everything, ["--preset=paper"]),
        ("default", everything, []),
        ("default, tuned on", slice(0, None, 2), []),
        ("default, held out", slice(1, None, 2), []),
    ]
    if arguments.table:
        runs = [
            (
                f"{model} {count}",
                everything,
                ["--preset=paper", f"--model={model}", f"--superpixels={count}"],
            )
            for model in ("nll0", "nltv", "salterm")
            for count in (300, 450, 600)
        ]
    print("| set | run | images |", " | ".join(COLUMNS), "|\n|" + " --- |" * (3 + len(COLUMNS)))
    for folder in arguments.sets:
        for name, part, options in runs:
            chosen = pairs(folder)[part]
            scores = score(chosen, *options)
            cells = " | ".join(f"{scores[column]:.3f}" for column in COLUMNS)
            print(f"| {folder.name} | {name} | {len(chosen)} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
