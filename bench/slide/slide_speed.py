"""Time and peak memory of `smalti nuclei` on whole slides, on one thread and on two.

The slides are generated: 40x, JPEG-tiled and all tissue. 100,000 pixels a side take 2 GB of disk.
"""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path

PROGRAMS = Path(__file__).resolve().parents[2] / "build" / "bin"


def detect(slide: Path, threads: int) -> str:
    options = ["-o", str(slide.with_suffix(".csv")), f"--threads={threads}", "--force", "--json"]
    command = [str(PROGRAMS / "smalti"), "nuclei", str(slide), *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout is not None
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit("smalti nuclei failed")
    report = json.loads(output)
    return f"{report['nuclei']} nuclei, {report['seconds']:.2f} s, {usage.ru_maxrss / 976.6:.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sides", nargs="+", metavar="SIDE")
    parser.add_argument("--picture", help="40x tissue to repeat; its sides are multiples of 256")
    arguments = parser.parse_args()
    picture = [arguments.picture] if arguments.picture else []
    with tempfile.TemporaryDirectory() as folder:
        slide = Path(folder, "slide.svs")
        for side in arguments.sides:
            recipe = [side, side, "ycbcr", "80", *picture]
            subprocess.run([PROGRAMS / "bench-make-slide", slide, *recipe], check=True)
            for threads in (1, 2):
                print(f"{side} x {side}, {threads} threads: {detect(slide, threads)}", flush=True)


if __name__ == "__main__":
    main()
