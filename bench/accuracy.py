"""Scores `smalti synth` on the real data sets, from their unregistered files.

Unknown options, such as `--preset paper`, go to `smalti synth`.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from datasets import DATA_SETS, read, run_smalti


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("data", type=Path, help="the folder that holds the data sets")
    parser.add_argument("--sets", nargs="+", choices=DATA_SETS, default=list(DATA_SETS))
    parser.add_argument("--prepared", action="store_true", help="build each target's atlas first")
    arguments, options = parser.parse_known_args()
    for name in arguments.sets:
        data_set = DATA_SETS[name]
        scores, summaries = [], []
        for case in data_set.cases(arguments.data):
            with tempfile.TemporaryDirectory() as scratch:
                summary = run_smalti(data_set, case, Path(scratch), options, arguments.prepared)
                scores.append(data_set.score(read(Path(summary["output"])), case.target))
                summaries.append(summary)
        preparing, matching, total = (
            np.mean([summary[key] for summary in summaries])
            for key in ("preparation_seconds", "synthesis_seconds", "seconds")
        )
        print(
            f"{name:18} {np.mean(scores):.4f}  {total:5.2f} s ({preparing:.2f} preparing, "
            f"{matching:.2f} matching)  " + " ".join(f"{score:.3f}" for score in scores),
            flush=True,
        )


if __name__ == "__main__":
    main()
