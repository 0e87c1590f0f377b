"""Times every feature through C++, Python and the command, at three sizes, beside its peers.

Prints a Markdown table, and then the goals that are missed, worst first. The columns are
explained in docs/benchmarks.md.
"""

import argparse
import contextlib
import importlib
import os
import tempfile
import warnings
from pathlib import Path

import report
from cases import SIZES, Feature, Size
from measuring import Result, Settings, measure

POOLS = ("ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS", "OMP_NUM_THREADS", "OPENCV_FOR_THREADS_NUM")


def limit_everybody(settings: Settings) -> None:
    """Libraries size their pools and choose their instructions as they load."""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-settings.threads :])
    for pool in POOLS:
        os.environ[pool] = str(settings.threads)
    if settings.avx2:
        os.environ.update(OPENCV_CPU_DISABLE="AVX512-SKX", OPENCV_IPP="avx2")


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run bench", description=__doc__)
    parser.add_argument("words", nargs="*", help="only the features whose names hold one of these")
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=SIZES)
    parser.add_argument("--threads", type=int, default=1, help="for Smalti and the peers")
    parser.add_argument("--avx2", action="store_true", help="time C++ alone, without AVX-512")
    parser.add_argument("--data", type=Path, help="real pictures, in place of the demo's")
    parser.add_argument("--folder", default="/dev/shm", help="for 2 GB of files, for the while")
    arguments = parser.parse_args()
    settings = Settings(arguments.threads, arguments.avx2)
    limit_everybody(settings)
    if arguments.data:
        importlib.import_module("samples").use_real_data(arguments.data)
    features: dict[str, Feature] = {
        name: feature
        for group in ("volume", "picture", "nuclei")
        for name, feature in importlib.import_module(f"{group}_features").FEATURES.items()
        if not arguments.words or any(word in name for word in arguments.words)
    }
    if not features:
        parser.error("no feature has such a name")

    warnings.simplefilter("ignore")
    gaps: list[tuple[float, str]] = []
    print(report.header())
    with tempfile.TemporaryDirectory(dir=arguments.folder) as folder, contextlib.chdir(folder):
        Path("out").mkdir()
        for name, feature in features.items():
            results: dict[Size, Result] = {}
            smaller = None
            for size in sorted(set(arguments.sizes), key=SIZES.index):
                smaller = results[size] = measure(feature(size), settings, smaller)
            print(report.row(name, results), flush=True)
            gaps += report.gaps(name, results)
    print("\nMissed goals, worst first:" if gaps else "\nEvery goal is met.")
    for _, gap in sorted(gaps, reverse=True):
        print(f"- {gap}")


if __name__ == "__main__":
    main()
