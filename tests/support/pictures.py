"""The manual's pictures, which the browser tests redraw into the folder that MANUAL_IMAGES names."""

import io
import os
from pathlib import Path

from PIL import Image


def picture(page, name, selector=None, tallest=900):
    """Save the page or one part of it, in a palette that keeps the file small."""
    if folder := os.environ.get("MANUAL_IMAGES"):
        page.mouse.move(0, 0)
        page.wait_for_load_state("networkidle")
        page.wait_for_timeout(1500)
        shot = Image.open(io.BytesIO((page.locator(selector).first if selector else page).screenshot())).convert("RGB")
        shot = shot.crop((0, 0, shot.width, min(shot.height, tallest)))
        shot.quantize(256, Image.Quantize.MAXCOVERAGE).save(Path(folder) / name, optimize=True)
