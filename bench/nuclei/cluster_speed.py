"""Two ranks beside one thread, and a projection to many cores. The slides are generated.

speed-up    times whole commands on a slide with uneven tissue.
projection  measures a strip, a sixteenth of a 100,000 x 100,000 slide that is all crowded tissue.
            Two ranks over TCP give the leader's serial work. A sixteenth of the ranks, sharing this
            machine's cores, give the hands, bands, bytes and imbalance that all would have.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

PROGRAMS = Path(__file__).resolve().parents[2] / "build" / "bin"
SIDE = 100_000
STRIPS = 16
LINK = 1.25e9  # Bytes a second into the leader: 10 Gb/s is assumed.
STAGES = ("search", "competition", "formatting", "writing")
Report = dict[str, Any]


def make_slide(path: Path, height: int, *more: object) -> Path:
    words = (PROGRAMS / "bench-make-slide", path, SIDE, height, "ycbcr", 80, *more)
    subprocess.run(list(map(str, words)), check=True)
    return path


def draw_crowd(path: Path) -> Path:
    """A nucleus in every square of 8 um: ten million on the whole slide."""
    random = np.random.default_rng(1)
    y, x = np.mgrid[:1024, :1024] % 32 - 15.5
    turn, size, stain = (np.kron(random.random((32, 32)), np.ones((32, 32))) for _ in range(3))
    turned = (x + 1j * y) * np.exp(1j * np.pi * turn)
    inside = np.hypot(turned.real / 1.15, turned.imag * 1.15) < 10 + 2.5 * size
    density = np.where(inside[..., None], [0.55, 0.68, 0.28], [0.02, 0.2, 0.06])
    grain = Image.fromarray(random.uniform(0.7, 1.3, (256, 256)).astype(np.float32))
    shade = np.asarray(grain.resize((1024, 1024), Image.Resampling.BILINEAR)) * (0.8 + 0.4 * stain)
    Image.fromarray((250 * 10 ** -(density * shade[..., None])).astype(np.uint8)).save(path)
    return path


def detect(ranks: int, slide: Path, output: Path, *options: str) -> Report:
    """With one thread a rank. `wall` is the whole command's time, with mpirun's."""
    launcher = ["mpirun", "--oversubscribe", "--mca", "pml", "ob1", "--mca", "btl", "self,tcp"]
    launcher += ["--mca", "btl_tcp_if_include", "lo", "-n", str(ranks)]
    command = [str(PROGRAMS / "smalti"), "nuclei", str(slide), "-o", str(output), *options]
    allowed = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
    output.unlink(missing_ok=True)
    start = time.perf_counter()
    printed = subprocess.check_output(
        [*(launcher if ranks > 1 else []), *command, "--threads", "1", "--json", "--quiet"],
        env=os.environ | allowed,
    )
    return {"wall": time.perf_counter() - start, **json.loads(printed)}


def total(report: Report, group: str, key: str) -> float:
    return float(sum(rank[group][key] for rank in report["ranks"]))


def shared_work(report: Report) -> list[float]:
    """Each rank's processor seconds, less the leader's writing."""
    return [sum(rank["processor_seconds"][s] for s in STAGES[:3]) for rank in report["ranks"]]


def message_seconds(rank: Report) -> float:
    seconds = rank["processor_seconds"]
    return float(seconds["all"] - sum(seconds[stage] for stage in STAGES))


def keeps_tiles(two: Report, cores: int) -> bool:
    """What is_worth_keeping() would say of the average tile, on so many cores."""
    most = max(256 * 1024 * two["tiles"], 1e9 * total(two, "processor_seconds", "search") / cores)
    return bool(total(two, "bytes_sent", "finished_tiles") <= most)


def speed_up(folder: Path) -> None:
    slide = make_slide(folder / "uneven.svs", SIDE, "--uneven")
    one, two = (detect(ranks, slide, folder / f"{ranks}.csv") for ranks in (1, 2))
    if (folder / "1.csv").read_bytes() != (folder / "2.csv").read_bytes():
        raise SystemExit("the outputs differ")
    memory = max(rank["peak_memory"] for rank in two["ranks"]) / 1e6
    print(
        f"{one['tissue_mm2']:.0f} mm^2 of tissue, {one['nuclei']} nuclei: one thread "
        f"{one['wall']:.2f} s, two ranks {two['wall']:.2f} s ({one['wall'] / two['wall']:.2f}x), "
        f"of which start and end {two['wall'] - two['seconds']:.2f} s; "
        f"tiles {[rank['tiles'] for rank in two['ranks']]}, at most {memory:.0f} MB a rank"
    )


def project(two: Report, plain: Report, many: Report) -> str:
    """`plain` is as `two`, but for the CSV that `many` wrote too. No overlap is credited."""
    cores = STRIPS * len(many["ranks"])
    formatting = [total(run, "processor_seconds", "formatting") for run in (two, plain)]
    work = STRIPS * (sum(shared_work(many)) + formatting[0] - formatting[1])
    imbalance = max(shared_work(many)) / np.mean(shared_work(many))
    # The last band can start only when the last tile is done.
    bands = STRIPS * sum(rank["bands"] for rank in many["ranks"])
    last_band = (work - STRIPS * total(many, "processor_seconds", "search")) / bands
    leader, other = two["ranks"]
    # Of two ranks' messages, half are the leader's own and cross no network.
    messages = 2 * message_seconds(leader)
    tiles, results = (STRIPS * total(two, "bytes_sent", k) for k in ("finished_tiles", "results"))
    inflow = tiles + results
    if not keeps_tiles(two, cores):
        # The leader is left with the results' share, and every rank still exchanges births.
        messages *= results / inflow
        inflow = results
        work += STRIPS * 2 * message_seconds(other)
    serial = max(STRIPS * (leader["processor_seconds"]["writing"] + messages), inflow / LINK)
    start = two["wall"] - two["seconds"] + two["prepare_seconds"]
    finish = STRIPS * two["finish_seconds"]
    shared = work / cores * imbalance + last_band
    borders, candidates = (STRIPS * total(many, "bytes_sent", k) for k in ("borders", "candidates"))
    return (
        f"  {cores} cores: {start + shared + serial + finish:.1f} s = start {start:.2f} + shared "
        f"{shared:.2f} + leader {serial:.2f} + flush {finish:.2f}; work {work:.0f} s, serial share "
        f"{(start + serial + finish) / (work + start + serial + finish):.1%}, "
        f"imbalance {imbalance:.2f}; MB: candidates {candidates / 1e6:.0f}, borders "
        f"{borders / 1e6:.0f}, to the leader {inflow / 1e6:.0f}"
    )


def projection(folder: Path, preset: str, formats: list[str], cores: list[int]) -> None:
    slide = make_slide(folder / "strip.svs", SIDE // STRIPS, draw_crowd(folder / "crowd.png"))

    def run(ranks: int, extension: str) -> Report:
        return detect(ranks, slide, folder / f"a.{extension}", "--preset", preset)

    plain = run(2, "csv")
    crowds = [run(count // STRIPS, "csv") for count in cores]
    for extension in formats:
        two = plain if extension == "csv" else run(2, extension)
        print(f"{preset}, .{extension}, {STRIPS * two['nuclei']} nuclei (a projection):")
        for many in crowds:
            print(project(two, plain, many), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("what", choices=("speed-up", "projection"))
    parser.add_argument("--preset", default="default")
    parser.add_argument("--formats", nargs="+", default=["csv", "geojson.gz", "geojson", "sqlite"])
    parser.add_argument("--cores", nargs="+", type=int, default=[64, 512])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        if arguments.what == "speed-up":
            speed_up(Path(name))
        else:
            projection(Path(name), arguments.preset, arguments.formats, arguments.cores)


if __name__ == "__main__":
    main()
