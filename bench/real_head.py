"""The default on a real head beside the published method with no air to skip, through Python.

The LGG heads are interpolated to the thesis's 222x222x112 voxels, and repeated to make 10 atlases.
"""

import argparse
import time
from pathlib import Path

import numpy as np
from datasets import DATA_SETS, head, read
from numpy.typing import NDArray
from scipy import ndimage

import smalti


def resized(path: Path) -> NDArray[np.float32]:
    volume = read(path)
    scale = np.divide((222, 222, 112), volume.shape)
    return np.asfortranarray(ndimage.zoom(volume, scale, order=1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the data sets")
    lgg = DATA_SETS["lgg"]
    case = list(lgg.cases(parser.parse_args().data))[-1]
    target = resized(lgg.source_of(case.target))
    sources = [resized(lgg.source_of(subject)) for subject in (case.atlas * 2)[:10]]
    outputs = [resized(lgg.output_of(subject)) for subject in (case.atlas * 2)[:10]]
    mask = head(target)

    def seconds(options: smalti.SynthesisOptions) -> float:
        start = time.perf_counter()
        smalti.synthesize(target, sources, outputs, **options)
        return time.perf_counter() - start

    paper = min(seconds({"preset": "paper", "sigma": 30}) for _ in range(3))
    default = min(seconds({"mask": mask}) for _ in range(3))
    print(f"paper, every voxel: {paper:.2f} s")
    print(f"default, the head ({mask.mean():.0%}): {default:.2f} s, {default / paper:.2f} times")


if __name__ == "__main__":
    main()
