"""Smalti beside ANTs' joint fusion, for accuracy and for speed.

Each tool goes from the unregistered files to its result, ANTs by N4, its affine registration and
antsJointFusion. For the ratio of times, Smalti's kernel is then given the very volumes, mask and
threads that antsJointFusion had.
"""

import argparse
import itertools
import os
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from datasets import DATA_SETS, Case, DataSet, head, read, run_smalti
from numpy.typing import NDArray
from scipy import ndimage

import smalti


def fuse_with_ants(
    data_set: DataSet, case: Case, scratch: Path, threads: int
) -> tuple[NDArray[Any], float, float]:
    """Returns ANTs' result, the seconds of its fusion, and the seconds of Smalti's kernel."""
    os.environ["ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS"] = str(threads)
    import ants  # It reads its number of threads when it is imported.

    labels = data_set.kind == "labels"

    def levelled(image: Any, inside: NDArray[np.bool_]) -> Any:
        return image / float(np.median(image.numpy()[inside]))

    def prepared(subject: Path) -> tuple[Any, NDArray[np.bool_]]:
        image = ants.image_read(str(data_set.source_of(subject)))
        inside = np.ones(image.shape, bool) if labels else head(image.numpy())
        if not labels:
            region = image.new_image_like((inside & (image.numpy() > 0)).astype(np.float32))
            image = ants.n4_bias_field_correction(image, region)
        return levelled(image, inside), inside

    def saved(image: Any, name: str) -> str:
        ants.image_write(image, str(scratch / name))
        return str(scratch / name)

    target, inside = prepared(case.target)
    thick = max(target.spacing) > 2 * min(target.spacing)
    # The default pyramid shrinks a crop to a few voxels.
    pyramid = {
        "aff_shrink_factors": (2, 1),
        "aff_smoothing_sigmas": (1, 0),
        "aff_iterations": (200, 50),
    }
    sources, outputs = [], []
    arguments = ["-d", "3", "-t", saved(target, "target.nii")]
    for i, subject in enumerate(case.atlas):
        source, its_head = prepared(subject)
        output = ants.image_read(str(data_set.output_of(subject)))
        if data_set.kind == "mr":
            output = levelled(output, its_head)
        fit = ants.registration(
            target,
            source,
            "Affine",
            outprefix=str(scratch / f"fit{i}"),
            **(pyramid if labels else {}),
        )
        sources.append(fit["warpedmovout"])
        outputs.append(
            ants.apply_transforms(
                target, output, fit["fwdtransforms"], "genericLabel" if labels else "linear"
            )
        )
        pair = saved(sources[-1], f"source{i}.nii"), saved(outputs[-1], f"output{i}.nii")
        arguments += ["-g", pair[0], "-l", pair[1]] if labels else ["-g", f"[{pair[0]},{pair[1]}]"]
    inside = ndimage.binary_dilation(inside, np.ones((3, 3, 1), bool))
    arguments += ["-x", saved(target.new_image_like(inside.astype(np.float32)), "mask.nii")]
    if thick:
        arguments += ["-p", "2x2x1", "-s", "3x3x1"]
    arguments += ["-o", str(scratch / ("fused2.nii" if labels else "fused%d.nii"))]

    start = time.perf_counter()
    status = ants.internal.get_lib_fn("antsJointFusion")(arguments)
    ants_seconds = time.perf_counter() - start
    if status != 0:
        raise RuntimeError("antsJointFusion failed")

    scan, *atlas = (np.asfortranarray(image.numpy()) for image in [target, *sources, *outputs])
    start = time.perf_counter()
    smalti.synthesize(
        scan,
        atlas[: len(sources)],
        atlas[len(sources) :],
        kind="labels" if labels else "mr",
        mask=inside,
        spacing=target.spacing,
        threads=threads,
    )
    return read(scratch / "fused2.nii"), ants_seconds, time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the data sets")
    parser.add_argument("--sets", nargs="+", choices=DATA_SETS, default=list(DATA_SETS))
    parser.add_argument("--targets", type=int, help="the most targets of each set")
    parser.add_argument("--threads", type=int, default=1)
    arguments = parser.parse_args()
    print(f"{'':28} score: Smalti   ANTs   fusion seconds: Smalti     ANTs  ratio")
    for name in arguments.sets:
        data_set = DATA_SETS[name]
        rows = {}
        for case in itertools.islice(data_set.cases(arguments.data), arguments.targets):
            with tempfile.TemporaryDirectory() as folder:
                summary = run_smalti(
                    data_set, case, Path(folder), [f"--threads={arguments.threads}"]
                )
                ours = data_set.score(read(Path(summary["output"])), case.target)
                fused, slow, fast = fuse_with_ants(data_set, case, Path(folder), arguments.threads)
            rows[case.target.name] = ours, data_set.score(fused, case.target), fast, slow
        rows["mean"] = tuple(np.mean(list(rows.values()), axis=0))
        for target, (ours, theirs, fast, slow) in rows.items():
            print(
                f"{name:18}{target:10} {ours:13.3f} {theirs:6.3f}",
                f"{fast:24.2f} {slow:8.1f} {slow / fast:6.0f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
