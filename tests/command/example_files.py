"""What the examples in the docs take for granted, made small from the demo's files."""

import shutil

import numpy as np
from conftest import read, rewrite, shrink, summary
from dicom_files import as_dicom
from doc_blocks import ROOT, blocks
from launch import make_slide
from media import encode, ffmpeg, load, save, save_all

H264 = ("-c:v", "libx264", "-pix_fmt", "yuv420p")
CPP_NAMES = """
extern smalti::PictureView image, picture, guide;
extern smalti::ImageView<const std::uint8_t> depth;
extern smalti::ImageView<std::uint8_t> out;
extern smalti::ImageView<const std::uint16_t> millimetres;
extern smalti::ImageView<std::uint16_t> clean;
extern struct Camera { bool read(decltype(millimetres)&, smalti::PictureView&); } camera;
extern const std::uint8_t* pixels;
extern int width, height, count, group_size;
extern double total;
extern smalti::Context context;
extern std::string text;
extern std::vector<float> values;
"""


def labels_of(ct):
    return np.digitize(ct, [-500, 300])


def python_names(folder):
    rgb = load(folder / "tile.png").copy()
    depth = load(folder / "depth.png").copy()
    sources, outputs = (
        [read(path) for path in sorted(folder.glob(f"atlas/*/{name}.nii.gz"))]
        for name in ("mr", "ct")
    )
    return {
        "rgb": rgb,
        "image": rgb.copy(),
        "mask": rgb[..., 0].copy(),
        "frames": [rgb, rgb],
        "depth": depth,
        "guide": load(folder / "colour.png"),
        "clean": np.empty_like(depth),
        "target": read(folder / "mr.nii.gz"),
        "sources": sources,
        "outputs": outputs,
        "labels": [labels_of(ct) for ct in outputs],
    }


def copy(folder, name, *copies):
    for path in (folder / other for other in copies):
        path.parent.mkdir(parents=True, exist_ok=True)
        (shutil.copytree if (folder / name).is_dir() else shutil.copy)(folder / name, path)


def make_heads(demo, folder):
    for subject in sorted((demo / "atlas").iterdir())[:3]:
        own = folder / "subjects" / subject.name
        own.mkdir(parents=True)
        for name, other in (("mr", "flair"), ("ct", "t1")):
            shrink(subject / f"{name}.nii.gz", 4, own / f"{name}.nii.gz")
            copy(own, f"{name}.nii.gz", f"{other}.nii.gz")
        rewrite(own / "ct.nii.gz", labels_of, to=own / "label.nii.gz")
    for name in ("head1", "head2"):
        copy(folder, f"subjects/{name}", f"atlas/{name}")
    summary("atlas", "build", folder / "atlas", "-o", folder / "prepared")
    shrink(demo / "target/mr.nii.gz", 4, folder / "mr.nii.gz")
    shrink(demo / "target/ct.nii.gz", 4, folder / "true_ct.nii.gz")
    copy(folder, "mr.nii.gz", "patient.nii.gz", "flair.nii.gz", "patients/p01/mr.nii.gz")
    copy(folder, "true_ct.nii.gz", "patients/p01/ct.nii.gz")
    as_dicom(folder / "mr.nii.gz", folder / "patient")


def make_photos(demo, folder):
    for source, names in {
        "photo.jpg": ("photo.jpg", "extra.jpg", "photos/a.jpg"),
        "map.png": ("map.png", "maps/a.png"),
        "true_mask.png": ("mask.png", "masks/a.png"),
    }.items():
        copy(folder, demo / "saliency" / source, *names)
    encode(
        folder / "clip.mp4",
        np.stack([load(folder / "photo.jpg")[::4, ::4][:128]] * 2),
        "rgb24",
        *H264,
    )
    copy(folder, "clip.mp4", "in.mp4", "in.mov")


def make_depth(demo, folder):
    depth, colour = (load(demo / "depth" / name) for name in ("coded.png", "colour.png"))
    for name in ("depth.png", "clean.png", "valid.png"):
        save(folder / name, depth)
    for name in ("colour.png", "colour.jpg"):
        save(folder / name, colour)
    copy(folder, demo / "depth/levels.png", "truth.png")
    depths, colours = np.stack([depth] * 2), np.stack([colour] * 2)
    save_all(folder, "d_%04d.png", depths)
    save_all(folder, "c_%04d.jpg", colours)
    videos = (
        encode(folder / "colour.mp4", colours, "rgb24", *H264),
        encode(folder / "depth.mp4", depths, "gray", *H264),
    )
    both = ("-i", videos[0], "-i", videos[1])
    ffmpeg(*both, "-map", 0, "-map", 1, "-c", "copy", folder / "both.mkv")
    ffmpeg(*both, "-filter_complex", "hstack", *H264, folder / "rgbd.mp4")
    for video in videos:
        ffmpeg("-i", video, "-frames:v", 1, "-s", "1920x1088", video.with_suffix(".yuv"))


def make_slides(demo, folder):
    make_slide(folder / "slide.svs", 1024, 1024, demo / "nuclei/section.png")
    copy(folder, "slide.svs", "slides/a.svs")
    save(folder / "tile.png", load(demo / "nuclei/section.png")[:256, :256])
    for name in ("normal.geojson", "tumour.geojson"):
        copy(folder, demo / "nuclei" / name, name)


def make_files(demo, folder):
    for name in ("depth", "nuclei", "saliency", "target", "synthetic_ct.nii.gz"):
        (folder / name).symlink_to(demo / name)
    for make in (make_heads, make_photos, make_depth, make_slides):
        make(demo, folder)
    (folder / "jobs.toml").write_text(blocks("toml", pages=[ROOT / "docs/batch.md"])[0].text)
