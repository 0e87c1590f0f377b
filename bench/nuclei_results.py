"""Time and memory of writing nuclei in each format, by converting a large generated result.

bench/nuclei_results.py [--millions 2] [--folder DIR]
"""

import argparse
import os
import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing
from pathlib import Path

from PIL import Image

SMALTI = Path(__file__).parents[1] / "build" / "bin" / "smalti"

# Top to bottom, at 500 nuclei a megapixel.
FILL = """
WITH RECURSIVE counter(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM counter WHERE i < :count)
INSERT INTO nuclei SELECT i, abs(random() % (100 * :width)) / 100.0, i * 2000.0 / :width,
  18 + random() % 400 / 100.0, 10 + random() % 400 / 100.0, abs(random() % 31415) / 1e4,
  50 + random() % 4000 / 100.0, abs(random() % 9000) / 1e4, abs(random() % 9000) / 1e4,
  abs(random() % 9000) / 1e4
FROM counter
"""


def make_result(folder: Path, count: int, width: int = 100_000) -> Path:
    glass, result = folder / "glass.png", folder / "source.sqlite"
    Image.new("RGB", (64, 64), "white").save(glass)
    subprocess.run(
        [SMALTI, "nuclei", glass, "--mpp", "0.25", "-o", result], check=True, capture_output=True
    )
    with closing(sqlite3.connect(result)) as database, database:
        database.execute("UPDATE slide SET width = ?, height = ?", (width, count * 2000 // width))
        database.execute(FILL, {"count": count, "width": width})
    return result


def measure(arguments: list[str | Path]) -> tuple[float, float]:
    """Seconds, and peak megabytes."""
    start = time.perf_counter()
    job = os.posix_spawn(SMALTI, (SMALTI, "nuclei", "--quiet", *arguments), os.environ)
    _, status, usage = os.wait4(job, 0)
    if status != 0:
        raise SystemExit("smalti failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--millions", type=float, default=2)
    parser.add_argument("--folder", help="where the files go for the while")
    options = parser.parse_args()
    count = int(options.millions * 1e6)
    with tempfile.TemporaryDirectory(dir=options.folder) as name:
        result = make_result(Path(name), count)
        print("output        bytes a nucleus   us a nucleus: 1 thread, 2   peak MB")
        for end in ("", "csv", "geojson", "geojson.gz", "sqlite", "png"):
            output = Path(name) / f"a.{end}"
            words: list[str | Path] = ["--map" if end == "png" else "-o", output] if end else []
            runs = []
            for threads in ("1", "2"):
                runs.append(measure([result, "--threads", threads, *words]))
                size = output.stat().st_size if end else 0
                output.unlink(missing_ok=True)
            times = "".join(f"{seconds / count * 1e6:8.2f}" for seconds, _ in runs)
            print(f"{end or 'none':14}{size / count:15.0f}{times:>30}{runs[-1][1]:10.0f}")


if __name__ == "__main__":
    main()
