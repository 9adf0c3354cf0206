"""The manual's pictures, which the browser tests redraw into the folder that MANUAL_IMAGES names."""

import io
import os
from pathlib import Path

from PIL import Image


def picture(page, name):
    if folder := os.environ.get("MANUAL_IMAGES"):
        page.wait_for_timeout(1500)
        shot = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
        shot.quantize(method=Image.Quantize.FASTOCTREE).save(Path(folder) / name, optimize=True)
