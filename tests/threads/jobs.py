"""Runs small jobs of several tiles, files and frames through the programs in build/threads.

Usage: jobs.py SCRATCH_FOLDER
"""

import subprocess
import sys
import time
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
sys.path.append(str(ROOT / "tests/faults"))

import samples  # noqa: E402

JOBS = """
smalti-synth target/mr.nii.gz --atlas heads --aligned --search 3 -o series/ --mu-map mu.nii.gz
smalti-synth target/mr.nii.gz --atlas one --search 1 --preset paper -o a.nii.gz
smalti-score-synth series target/ct.nii.gz
smalti-saliency photos -o maps --cutout cut --superpixels 40
smalti-saliency video/a.mkv -o map.mkv --superpixels 20
smalti-bilateral large.png --radius 3 -o direct.png
smalti-bilateral large.png --radius 5 --method histogram -o histogram.png
smalti-bilateral video/a.mp4 -o smooth.mkv
smalti-depth video/a.y4m --guide video/a.mkv --qp 35 --temporal -o depth_%d.png
smalti-depth holes.png --guide large.png -o filled.png
smalti-depth holes.png --guide large.png --preset paper -o paper.png
smalti-nuclei slide.svs --tile-size 96 -o a.sqlite
smalti-nuclei large.png --mpp 0.5 --tile-size 96 --preset paper -o a.geojson.gz --overlay a.png
smalti-nuclei photos --mpp 0.5 --format csv -o found
"""

folder = Path(sys.argv[1])
samples.write_inputs(folder)
large = np.tile(samples.RGB, (2, 3, 1))
(folder / "large.png").write_bytes(samples.picture(large, "PNG"))
holes = (large[..., 0].astype(np.uint16) * 9) * (large[..., 1] % 16 > 0)
(folder / "holes.png").write_bytes(samples.picture(holes, "PNG"))
tools = ROOT / "build/bin"
subprocess.run(
    [tools / "bench-make-slide", "slide.svs", "768", "512", "ycbcr", "80"], cwd=folder, check=True
)
(folder / "one").mkdir()
(folder / "one/head").symlink_to(folder / "heads/head02")

failed = False
for job in JOBS.strip().splitlines():
    program, *words = job.split()
    start = time.monotonic()
    done = subprocess.run([ROOT / "build/threads" / program, *words, "--quiet"], cwd=folder)
    print(f"{time.monotonic() - start:4.1f} s, status {done.returncode}: {job}", flush=True)
    failed |= done.returncode != 0
sys.exit(failed)
