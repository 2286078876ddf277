#!/usr/bin/env python3
"""Draws the icons for Windows and macOS again, after assets/lookonce.svg has changed. Needs rsvg-convert and Pillow."""

import io
import subprocess
from pathlib import Path

from PIL import Image, ImageOps

HERE = Path(__file__).resolve().parent


def drawn(side: int) -> Image.Image:
    png = subprocess.check_output(["rsvg-convert", "--width", str(side), HERE.parent / "assets/lookonce.svg"])
    return Image.open(io.BytesIO(png))


def with_margin(side: int) -> Image.Image:
    """An icon in the Dock leaves a tenth free on each side."""
    return ImageOps.expand(drawn(side - side // 10 * 2), side // 10)


sides = (16, 24, 32, 48, 64, 256)
drawn(256).save(
    HERE / "windows/lookonce.ico", sizes=[(side, side) for side in sides], append_images=list(map(drawn, sides))
)
with_margin(1024).save(HERE / "macos/lookonce.icns", append_images=list(map(with_margin, (32, 64, 128, 256, 512))))
