"""Cuts docs/overview.jpg from what the demo wrote: overview_picture.py DEMO_FOLDER OUTPUT."""

import sys
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

SIDE, GAP, MARGIN, TITLE, CAPTION = 288, 28, 32, 50, 42
INK, GREY = "#1f2328", "#59636e"
demo, output = map(Path, sys.argv[1:])


def cut(name: str, left: int, top: int, side: int) -> Image.Image:
    """A square of a picture. A negative top is measured from the bottom, below any captions."""
    picture = Image.open(demo / name).convert("RGBA")
    top %= picture.height
    square = picture.crop((left, top, left + side, top + side))
    flat = Image.alpha_composite(Image.new("RGBA", square.size, "#eef1f4"), square)
    return flat.resize((SIDE, SIDE), Image.Resampling.LANCZOS)


JOBS = {
    "Synthesis": {
        "MR": cut("synthesis.png", 10, -284, 268),
        "Synthetic CT": cut("synthesis.png", 302, -284, 268),
    },
    "Saliency": {
        "Photo": cut("saliency/photo.jpg", 212, 30, 440),
        "Its object": cut("saliency/cutout.png", 212, 30, 440),
    },
    "Depth": {
        "Noise and holes": cut("depth.png", 444, -584, 192),
        "Filtered": cut("depth.png", 768, -584, 192),
    },
    "Nuclei": {
        "H&E section": cut("nuclei/section.png", 250, 230, 480),
        "An ellipse for each": cut("nuclei/overlay.png", 250, 230, 480),
    },
}

size = (2 * MARGIN + 4 * SIDE + 3 * GAP, MARGIN + TITLE + 2 * (SIDE + CAPTION) + 8)
sheet = Image.new("RGB", size, "white")
draw = ImageDraw.Draw(sheet)
bold, plain = ImageFont.truetype("DejaVuSans-Bold", 25), ImageFont.truetype("DejaVuSans", 19)
for column, (title, panels) in enumerate(JOBS.items()):
    x = MARGIN + column * (SIDE + GAP)
    draw.text((x, MARGIN - 8), title, INK, bold)
    for row, (caption, panel) in enumerate(panels.items()):
        y = MARGIN + TITLE - 14 + row * (SIDE + CAPTION + 4)
        sheet.paste(panel, (x, y))
        draw.text((x, y + SIDE + 7), caption, GREY, plain)
sheet.save(output, quality=82, subsampling=0, optimize=True)
