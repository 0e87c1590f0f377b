"""Fast imaging methods on NumPy arrays. The medical parts are for research, not diagnosis."""

from . import _core
from ._attenuation import attenuation
from ._bilateral import BilateralOptions, bilateral
from ._depth import DepthFilter, DepthOptions, DepthSummary, filter_depth
from ._nuclei import Nuclei, NucleiOptions, detect_nuclei, detect_nuclei_in_detail
from ._saliency import (
    Box,
    Saliency,
    SaliencyOptions,
    SaliencySteps,
    SuperpixelOptions,
    VideoSaliency,
    find_object,
    saliency,
    superpixels,
)
from ._synthesis import Synthesis, SynthesisOptions, synthesize, synthesize_in_detail
from ._workflows import (
    AtlasStudy,
    PreparedSubject,
    Score,
    SynthesisReport,
    Volume,
    Voter,
    build_atlas,
    evaluate_atlas,
    file_options,
    read_volume,
    synthesize_files,
)

__all__ = [
    "AtlasStudy",
    "BilateralOptions",
    "Box",
    "DepthFilter",
    "DepthOptions",
    "DepthSummary",
    "Nuclei",
    "NucleiOptions",
    "PreparedSubject",
    "Saliency",
    "SaliencyOptions",
    "SaliencySteps",
    "Score",
    "SuperpixelOptions",
    "Synthesis",
    "SynthesisOptions",
    "SynthesisReport",
    "VideoSaliency",
    "Volume",
    "Voter",
    "attenuation",
    "bilateral",
    "build_atlas",
    "detect_nuclei",
    "detect_nuclei_in_detail",
    "devices",
    "evaluate_atlas",
    "file_options",
    "filter_depth",
    "find_object",
    "read_volume",
    "saliency",
    "superpixels",
    "synthesize",
    "synthesize_files",
    "synthesize_in_detail",
]
__version__ = _core.version


def devices() -> dict[str, str]:
    """What `device=` can name on this machine, each with its description."""
    return {name: description for name, description, usable in _core.devices() if usable}
