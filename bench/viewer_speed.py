"""What the viewer's requests take, and its memory, with 50,000 nuclei and with 5 million.

bench/viewer_speed.py [--folder DIR]

Both slides have 500 nuclei a megapixel, so that a viewport holds as many in each. Their files take
2 GB; with --folder they are kept for the next run. Exits with 1 if a goal is missed.
"""

import argparse
import json
import math
import random
import re
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

from nuclei_results import SMALTI, make_result

COUNTS = (50_000, 5_000_000)
VIEWPORT = (3840, 2160)  # A screen of 1920 x 1080, at half of the slide's resolution.
MOST_RATIO, MOST_MEGABYTES = 2, 500


class Case:
    def __init__(self, folder: Path, count: int, stack: ExitStack) -> None:
        self.side = math.isqrt(2000 * count)
        result, slide = folder / f"{count}.sqlite", folder / f"{count}.svs"
        if not result.exists():
            side = str(self.side)
            maker = SMALTI.with_name("bench-make-slide")
            subprocess.run([maker, slide, side, side, "ycbcr", "70"], check=True)
            draft = make_result(folder, count, self.side)
            subprocess.run([SMALTI, "nuclei", draft, "-o", result, "--quiet"], check=True)
            draft.unlink()
        command: list[str | Path] = [SMALTI, "view", result, "--source", slide, "--no-browser"]
        start = time.perf_counter()
        self.server = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE))
        stack.callback(self.server.terminate)
        assert self.server.stdout is not None
        self.address = self.server.stdout.readline().decode().strip()
        self.times = {"start": [time.perf_counter() - start]}
        self.opener = build_opener(ProxyHandler({}))
        self.ask("reading the nuclei, once", "statistics", {})

    def ask(self, label: str, route: str, parameters: dict[str, object]) -> None:
        start = time.perf_counter()
        with self.opener.open(f"{self.address}api/{route}?{urlencode(parameters)}") as response:
            while response.read(1 << 20):
                pass
        self.times.setdefault(label, []).append(time.perf_counter() - start)

    def viewport(self, label: str = "a viewport's nuclei") -> None:
        x, y = (random.randrange(self.side - size) for size in VIEWPORT)
        self.ask(label, "nuclei", {"x": x, "y": y, "width": VIEWPORT[0], "height": VIEWPORT[1]})

    def tile(self, label: str = "a tile of the slide") -> None:
        level = random.randrange(5)
        column, row = (random.randrange(self.side // (512 << level)) for _ in range(2))
        self.ask(label, "tile", {"level": level, "column": column, "row": row})

    def the_rest(self) -> None:
        corners = [[1000, 1000], [9000, 2000], [5000, 9000]]
        region = json.dumps({"type": "Polygon", "coordinates": [corners]})
        top = math.ceil(math.log2(self.side / 512))
        self.ask("the overview", "tile", {"level": top, "column": 0, "row": 0})
        for _ in range(3):
            self.ask("a region's statistics", "statistics", {"grade-region": region})
            self.ask("the map", "map", {"above": 75})
        self.ask("a region's export", "geojson", {"region": region})
        with ThreadPoolExecutor(6) as browser:
            list(browser.map(lambda i: (self.tile if i % 2 else self.viewport)(""), range(120)))
        del self.times[""]

    def megabytes(self) -> float:
        status = Path(f"/proc/{self.server.pid}/status").read_text()
        return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024 / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path)
    options = parser.parse_args()
    random.seed(1)
    with ExitStack() as stack:
        folder = options.folder or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        cases = [Case(folder, count, stack) for count in COUNTS]
        for _ in range(100):
            for case in cases:
                case.viewport()
                case.tile()
        for case in cases:
            case.the_rest()
        megabytes = [case.megabytes() for case in cases]

    rows = {
        f"{label}, ms": [1000 * statistics.median(case.times[label]) for case in cases]
        for label in cases[0].times
    } | {"peak memory, MB": megabytes}
    print(f"{'nuclei':30}" + "".join(f"{count:12,}" for count in COUNTS))
    for label, values in rows.items():
        print(f"{label:30}" + "".join(f"{value:12.1f}" for value in values))
    few, many = rows["a viewport's nuclei, ms"]
    print(f"A viewport takes {many / few:.2f} times as long.")
    if many / few > MOST_RATIO or megabytes[1] > MOST_MEGABYTES:
        raise SystemExit(f"The goals are {MOST_RATIO} times and {MOST_MEGABYTES} MB.")


if __name__ == "__main__":
    main()
