"""OpenCV's nearest filters, as calls and as the short program that its user would write.

opencv_peers.py FILTER IPP RADIUS OUT IN [GUIDE]
"""

import sys
from collections.abc import Callable
from typing import Any

import cv2


def bilateral(radius: int, image: Any) -> Any:
    """Over a disc, which has fewer taps than Smalti's square."""
    levels = 257 if image.dtype == "uint16" else 1
    if levels > 1:  # OpenCV takes bytes and floats.
        image = image.astype("float32")
    smooth = cv2.bilateralFilter(image, 2 * radius + 1, 25 * levels, 0.75 * radius)
    return smooth.astype("uint16") if levels > 1 else smooth


def joint_bilateral(radius: int, image: Any, guide: Any) -> Any:
    if image.shape[:2] != guide.shape[:2]:
        image = cv2.resize(image, guide.shape[1::-1])
    kind = image.dtype
    if kind != "uint8":  # The two must have one type.
        image, guide = image.astype("float32"), guide.astype("float32")
    smooth = cv2.ximgproc.jointBilateralFilter(guide, image, 2 * radius + 1, 25, 0.75 * radius)
    return smooth.astype(kind, copy=False)


def saliency(_: int, photo: Any) -> Any:
    _, salient = cv2.saliency.StaticSaliencyFineGrained_create().computeSaliency(photo)
    return cv2.convertScaleAbs(salient, alpha=255)


FILTERS: dict[str, Callable[..., Any]] = {
    function.__name__: function for function in (bilateral, joint_bilateral, saliency)
}


def call(name: str, ipp: bool, radius: int, *pictures: Any) -> Any:
    cv2.ipp.setUseIPP(ipp)
    return FILTERS[name](radius, *pictures)


def filter_video(job: Callable[..., Any], output: str, inputs: list[str]) -> None:
    """To FFV1, as Smalti's .mkv is. With a guide, the first input is grey."""
    readers, writer = [cv2.VideoCapture(path) for path in inputs], None
    while (frames := [reader.read()[1] for reader in readers])[0] is not None:
        if len(frames) > 1:
            frames[0] = cv2.extractChannel(frames[0], 0)
        result = job(*frames)
        if writer is None:
            codec = cv2.VideoWriter_fourcc(*"FFV1")
            writer = cv2.VideoWriter(output, codec, 25, result.shape[1::-1], result.ndim == 3)
        writer.write(result)
    assert writer is not None and writer.isOpened()
    writer.release()


def main(name: str, ipp: str, radius: str, output: str, *inputs: str) -> None:
    def job(*pictures: Any) -> Any:
        return call(name, ipp == "True", int(radius), *pictures)

    if output.endswith(".mkv"):
        filter_video(job, output, list(inputs))
    elif not cv2.imwrite(output, job(*(cv2.imread(path, cv2.IMREAD_UNCHANGED) for path in inputs))):
        raise SystemExit(f"cannot write {output}")


if __name__ == "__main__":
    main(*sys.argv[1:])
