"""One small generated file of each format that Smalti reads, for the fault tests and as the
fuzzer's seeds; and for each, the same file with a header that claims an absurd size."""

import gzip
import io
import json
import re
import struct
import subprocess
import zlib

import nibabel
import numpy as np
import pydicom
from capped import BUILD
from PIL import Image

SIDE = 96
TILE = 48
Y, X = np.mgrid[:SIDE, :SIDE]
SPOT = np.hypot(X % 32 - 16, Y % 32 - 16) < 9
LABELS = (SPOT * (1 + X // 32 + Y // 32 * 3)).astype(np.uint8)
GRAIN = np.random.default_rng(0).integers(0, 16, (SIDE, SIDE, 1))
RGB = (np.where(SPOT[..., None], [70, 50, 130], [225, 170, 205]) + GRAIN).astype(np.uint8)
VOXELS = (RGB[:12, :16].reshape(6, 8, 12).astype("<i2") * 8 - 1000).T
HUGE = 20000

APERIO = "Aperio Image Library\n96x96|AppMag = 20|MPP = 0.5"
OME = (
    '<?xml version="1.0"?><OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06">'
    '<Image Name="a"><Pixels SizeX="96" SizeY="96" SizeC="3" PhysicalSizeX="500"'
    ' PhysicalSizeXUnit="nm" PhysicalSizeY="0.5"><Channel SamplesPerPixel="3"/></Pixels></Image>'
    "</OME>"
)


def picture(pixels, kind, **options):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, kind, **options)
    return file.getvalue()


def patched(data, at, layout, *values):
    new = struct.pack(layout, *values)
    return data[:at] + new + data[at + len(new) :]


def tiles():
    return [RGB[y : y + TILE, x : x + TILE] for y in (0, TILE) for x in (0, TILE)]


def tiled_tiff(description, compression, encode, side=SIDE):
    coded = [encode(tile) for tile in tiles()]
    sizes = [len(one) for one in coded]
    text = description.encode() + b"\0"
    arrays = 8 + 2 + 11 * 12 + 4
    offsets = arrays + 32 + len(text) + np.cumsum([0, *sizes[:-1]])
    tags = [
        *[(256, 4, 1, side), (257, 4, 1, side), (258, 3, 1, 8), (259, 3, 1, compression)],
        *[(262, 3, 1, 6 if compression == 7 else 2), (270, 2, len(text), arrays + 32)],
        *[(277, 3, 1, 3), (322, 4, 1, TILE), (323, 4, 1, TILE)],
        *[(324, 4, 4, arrays), (325, 4, 4, arrays + 16)],
    ]
    directory = b"".join(struct.pack("<2H2I", *tag) for tag in tags)
    head = b"II*\0" + struct.pack("<IH", 8, len(tags)) + directory + bytes(4)
    return head + struct.pack("<8I", *offsets, *sizes) + text + b"".join(coded)


def item(**attributes):
    one = pydicom.Dataset()
    one.update(attributes)
    return one


def dicom(syntax, **attributes):
    image = item(SOPInstanceUID="1.2.3", SeriesInstanceUID="1.2.4", **attributes)
    image.file_meta = pydicom.dataset.FileMetaDataset()
    image.file_meta.TransferSyntaxUID = syntax
    file = io.BytesIO()
    image.save_as(file, enforce_file_format=True)
    return file.getvalue()


def dicom_volume(side=None):
    width, height, frames = VOXELS.shape
    shared = item(
        PlaneOrientationSequence=[item(ImageOrientationPatient=[1, 0, 0, 0, 1, 0])],
        PixelMeasuresSequence=[item(PixelSpacing=[2, 2], SliceThickness=2)],
        PixelValueTransformationSequence=[item(RescaleSlope=1, RescaleIntercept=0)],
    )
    places = [item(ImagePositionPatient=[0, 0, 2 * z]) for z in range(frames)]
    return dicom(
        pydicom.uid.ExplicitVRLittleEndian,
        SOPClassUID=pydicom.uid.EnhancedCTImageStorage,
        Modality="CT",
        SeriesDescription="head",
        Rows=side or height,
        Columns=side or width,
        NumberOfFrames=frames,
        SamplesPerPixel=1,
        PhotometricInterpretation="MONOCHROME2",
        BitsAllocated=16,
        BitsStored=16,
        HighBit=15,
        PixelRepresentation=1,
        SharedFunctionalGroupsSequence=[shared],
        PerFrameFunctionalGroupsSequence=[item(PlanePositionSequence=[one]) for one in places],
        PixelData=VOXELS.T.tobytes(),
    )


def dicom_slide(side=SIDE):
    places = [
        item(ColumnPositionInTotalImagePixelMatrix=x, RowPositionInTotalImagePixelMatrix=y)
        for y in (1, TILE + 1)
        for x in (1, TILE + 1)
    ]
    spacing = item(PixelMeasuresSequence=[item(PixelSpacing=[0.0005, 0.0005])])
    return dicom(
        pydicom.uid.JPEGBaseline8Bit,
        SOPClassUID=pydicom.uid.VLWholeSlideMicroscopyImageStorage,
        ImageType=["ORIGINAL", "PRIMARY", "VOLUME", "NONE"],
        DimensionOrganizationType="TILED_SPARSE",
        Rows=TILE,
        Columns=TILE,
        NumberOfFrames=4,
        SamplesPerPixel=3,
        PhotometricInterpretation="YBR_FULL_422",
        BitsAllocated=8,
        TotalPixelMatrixColumns=side,
        TotalPixelMatrixRows=side,
        SharedFunctionalGroupsSequence=[spacing],
        PerFrameFunctionalGroupsSequence=[item(PlanePositionSlideSequence=[p]) for p in places],
        PixelData=pydicom.encaps.encapsulate([picture(tile, "JPEG") for tile in tiles()]),
    )


def volumes():
    one, two = (
        kind(VOXELS, np.diag([-2.0, -2, 2, 1])).to_bytes()
        for kind in (nibabel.Nifti1Image, nibabel.Nifti2Image)
    )
    yield "a.nii", one, patched(one, 42, "<3h", *[HUGE] * 3)
    # Within the limits, and far more than the file holds.
    large = patched(one, 42, "<3h", 1000, 1000, 400)
    yield "a.nii.gz", gzip.compress(one, mtime=0), gzip.compress(large, mtime=0)
    yield "two.nii", two, patched(two, 24, "<3q", *[1 << 40] * 3)
    nrrd = (
        b"NRRD0004\ntype: short\ndimension: 3\nspace: left-posterior-superior\nsizes: %b\n"
        b"space directions: (2,0,0) (0,2,0) (0,0,2)\nspace origin: (0,0,0)\nendian: little\n"
        b"encoding: gzip\n\n%b"
    )
    mha = (
        b"ObjectType = Image\nNDims = 3\nBinaryData = True\nCompressedData = True\n"
        b"TransformMatrix = 1 0 0 0 1 0 0 0 1\nOffset = 0 0 0\nElementSpacing = 2 2 2\n"
        b"DimSize = %b\nElementType = MET_SHORT\nElementDataFile = LOCAL\n%b"
    )
    sizes = (b"12 8 6", b"4294967296 4294967296 2")
    yield "a.nrrd", *(nrrd % (size, gzip.compress(VOXELS.T.tobytes(), mtime=0)) for size in sizes)
    yield "a.mha", *(mha % (size, zlib.compress(VOXELS.T.tobytes())) for size in sizes)
    yield "a.dcm", dicom_volume(), dicom_volume(HUGE)


def photos():
    png = picture(RGB, "PNG")
    huge = patched(png, 16, ">2I", HUGE, HUGE)
    yield "a.png", png, patched(huge, 29, ">I", zlib.crc32(huge[12:29]))
    for name, marker in (("a.jpg", b"\xff\xc0"), ("progressive.jpg", b"\xff\xc2")):
        jpeg = picture(RGB, "JPEG", progressive=name != "a.jpg")
        yield name, jpeg, patched(jpeg, jpeg.index(marker) + 5, ">2H", HUGE, HUGE)
    webp = picture(RGB, "WEBP")
    yield "a.webp", webp, patched(webp, 26, "<2H", 16000, 16000)
    tiff = picture(RGB, "TIFF")
    yield "a.tif", tiff, patched(patched(tiff, 18, "<I", HUGE), 30, "<I", HUGE)
    samples = (RGB[:24, :24] / 255).astype("<f4").tobytes()
    yield "a.pfm", *(b"PF\n%d %d\n-1.0\n%b" % (side, side, samples) for side in (24, HUGE))


def slides():
    for name, *recipe in [
        ("jpeg.svs", APERIO, 7, lambda tile: picture(tile, "JPEG")),
        ("jpeg2000.svs", APERIO, 33005, lambda tile: picture(tile, "JPEG2000", no_jp2=True)),
        ("a.ome.tif", OME, 8, lambda tile: zlib.compress(tile.tobytes())),
    ]:
        yield name, tiled_tiff(*recipe), tiled_tiff(*recipe, side=HUGE)
    yield "slide.dcm", dicom_slide(), dicom_slide(4_000_000_000)


def videos(folder):
    frames = np.stack([np.roll(RGB, shift, 1)[:32, :48] for shift in range(4)])
    codecs = {"y4m": "wrapped_avframe", "mkv": "ffv1", "nut": "ffv1", "avi": "mjpeg"}
    codecs |= {"mp4": "libx264", "flv": "flv"}
    command = ["ffmpeg", "-v", "error", "-y", "-f", "rawvideo", "-pix_fmt", "rgb24"]
    command += ["-s", "48x32", "-i", "-"]
    for end, codec in codecs.items():
        samples = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        command += ["-c:v", codec, "-pix_fmt", samples, "-bitexact", folder / f"a.{end}"]
    subprocess.run(command, input=frames.tobytes(), check=True)
    made = {end: (folder / f"a.{end}").read_bytes() for end in codecs}
    absurd = {
        "mp4": patched(made["mp4"], made["mp4"].index(b"stco") + 8, ">I", 1 << 28),
        "y4m": made["y4m"].replace(b"W48 H32", b"W16000 H16000"),
        "avi": re.sub(rb"(?<=\xff\xc0\x00\x11\x08)....", b"\xea\x60" * 2, made["avi"], flags=re.S),
    }
    for end in codecs:
        yield f"a.{end}", made[end], absurd.get(end)


def tables():
    rows = [f"{x};{y};9,5;8;0,1\r\n" for x in (16, 48, 80) for y in (16, 48, 80)]
    table = '\ufeffx;y;"semi_major";semi_minor;angle\r\n' + "".join(rows)
    yield "a.csv", table.encode(), table.replace("9,5", "1e300").encode()
    ring = [[0, 0], [64.5, 0], [64.5, 96], [0, 96], [0, 0]]
    geometry = {"type": "MultiPolygon", "coordinates": [[ring]]}
    features = [{"type": "Feature", "geometry": geometry}]
    region = json.dumps({"type": "FeatureCollection", "features": features}).encode()
    yield "a.geojson", region, region.replace(b"64.5", b"1e300")
    job = '[[job]]\ncommand = "bilateral"\nradius = %s\ninput = "a.toml"\noutput = "%s"\n'
    output = "out/{stem}-{radius}-{bins}-{sigma-range}-" + "long" * 40 + ".png"
    sweeps = [f"{[1, 2]}\nbins = [16]\nsigma-range = 9", "{0}\nbins = {0}\nsigma-range = {0}"]
    yield "a.toml", *((job % (one.format([*range(16, 200)]), output)).encode() for one in sweeps)
    nested = gzip.compress(b"[" * 10**6, mtime=0) * 20
    yield "a.geojson.gz", gzip.compress(region, mtime=0), nested


def write_samples(folder):
    """Makes FOLDER/KIND/NAME, and beside most of them absurd-NAME."""
    kinds = {"volume": volumes(), "photo": photos(), "slide": slides(), "table": tables()}
    for kind, files in (kinds | {"video": videos(folder / "video")}).items():
        (folder / kind).mkdir(parents=True, exist_ok=True)
        for name, sound, absurd in files:
            (folder / kind / name).write_bytes(sound)
            if absurd:
                (folder / kind / f"absurd-{name}").write_bytes(absurd)


def write_inputs(folder):
    """The samples, with what else the commands need."""
    write_samples(folder)
    (folder / "labels.png").write_bytes(picture(LABELS, "PNG"))
    (folder / "mask.png").write_bytes(picture(LABELS > 0, "PNG"))
    (folder / "photos").mkdir()
    for i in range(3):
        (folder / f"photos/{i}.png").write_bytes(picture(np.roll(RGB, i, 0), "PNG"))
    subprocess.run([BUILD / "bin/bench-heads", folder / "heads", "3", "6"], check=True)
    (folder / "heads/head01").rename(folder / "target")
