"""Times the whole `smalti nuclei` command beside merely reading a slide through OpenSlide.

The slides are generated: 40x, JPEG-tiled and all tissue. Each time is the least of several runs of
a whole process. `--area` instead runs one slide of that side once, for processor time and memory.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

PROGRAMS = Path(__file__).resolve().parents[2] / "build" / "bin"
TILE = 256  # OpenSlide is fastest when it is asked for one stored tile at a time.
CODINGS = (("ycbcr", 80), ("rgb", 70))


@dataclass(frozen=True, order=True)
class Run:
    seconds: float
    processor_seconds: float
    megabytes: float
    output: bytes


def run(program: str, *arguments: object) -> Run:
    start = time.perf_counter()
    command = [str(PROGRAMS / program), *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout is not None
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit(f"{program} failed")
    seconds = time.perf_counter() - start
    return Run(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6, output)


def detect(slide: Path, folder: Path, threads: int) -> Run:
    options = ("--threads", threads, "--force", "--json", "--quiet")
    return run("smalti-nuclei", slide, "-o", folder / "nuclei.csv", *options)


def compare(name: str, slide: Path, folder: Path, runs: int) -> None:
    rounds = [
        (
            run("bench-openslide", slide, TILE),
            detect(slide, folder, 1),
            detect(slide, folder, 2),
        )
        for _ in range(runs)
    ]
    peer, one, two = (min(column) for column in zip(*rounds, strict=True))
    report = json.loads(one.output)
    megapixels = report["width"] * report["height"] / 1e6
    print(
        f"{name}: {megapixels:.0f} megapixels, {report['nuclei']} nuclei; megapixels a second: "
        f"OpenSlide {megapixels / peer.seconds:.0f}, "
        f"one thread {megapixels / one.seconds:.0f} ({peer.seconds / one.seconds:.2f}x), "
        f"two threads {megapixels / two.seconds:.0f} ({one.seconds / two.seconds:.2f}x one)",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("slides", nargs="*", type=Path, help="to time instead of generated ones")
    parser.add_argument("--side", type=int, default=16384, help="of the generated slides")
    parser.add_argument("--picture", type=Path, help="40x tissue to repeat instead")
    parser.add_argument("--runs", type=int, default=2)
    parser.add_argument("--area", type=int, nargs="+", metavar="SIDE")
    arguments = parser.parse_args()
    picture = [arguments.picture] if arguments.picture else []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        slide = folder / "slide.svs"
        if arguments.area:
            for side in arguments.area:
                run("bench-make-slide", slide, side, side, *CODINGS[0], *picture)
                done = detect(slide, folder, 2)
                print(
                    f"{side} x {side}: {json.loads(done.output)['nuclei']} nuclei, "
                    f"{done.processor_seconds:.1f} processor seconds "
                    f"({done.processor_seconds * 1e9 / side**2:.2f} a gigapixel), "
                    f"{done.megabytes:.0f} MB",
                    flush=True,
                )
        elif arguments.slides:
            for given in arguments.slides:
                compare(given.name, given, folder, arguments.runs)
        else:
            for coding in CODINGS:
                run("bench-make-slide", slide, arguments.side, arguments.side, *coding, *picture)
                compare("{} at quality {}".format(*coding), slide, folder, arguments.runs)


if __name__ == "__main__":
    main()
