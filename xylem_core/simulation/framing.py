"""What surrounds or covers the wood in a picture: a field stop, margins, a caption, a scale bar."""

import cv2
import numpy as np

from xylem_core.simulation.rng import Rng

_LETTERS = list("abcdeghmnopqrsuOQDBPC 0689.,  ")


def frame(rng: Rng, picture: np.ndarray) -> np.ndarray:
    """Give `picture` a round field or a straight margin, in place, and return the mask of what that hides."""
    height, width = picture.shape[:2]
    rows, columns = np.ogrid[:height, :width]
    if rng.bernoulli(0.55):
        radius = max(height, width) * rng.log_uniform(0.45, 2.5)
        distance = max(0, radius - min(height, width) * rng.uniform(0, 0.45))
        centre = complex(width, height) / 2 + distance * np.exp(2j * np.pi * rng.random())
        beyond = np.hypot(columns - centre.real, rows - centre.imag) - radius
    else:
        heading = rng.uniform(0, 2 * np.pi) if rng.bernoulli(0.3) else rng.integers(4) * np.pi / 2
        beyond = (columns - width / 2) * np.cos(heading) + (rows - height / 2) * np.sin(heading)
        beyond -= min(height, width) * rng.uniform(0, 0.4)
    tone = int(rng.choice([255, 0, int(rng.integers(256))], p=[0.45, 0.45, 0.1]))
    margin = np.full_like(picture, tone)
    for _ in range(rng.integers(4)):
        corner = (rng.uniform(-0.2, 0.9, 2) * (width, height)).astype(int).tolist()
        caption, ink = "".join(rng.choice(_LETTERS, 20)), (255 * (tone < 128),) * 3
        cv2.putText(
            margin, caption, corner, cv2.FONT_HERSHEY_COMPLEX, rng.uniform(0.4, 1.3), ink, 1, cv2.LINE_AA
        )
    cover = np.clip(0.5 + beyond / (1 if tone else rng.log_uniform(1, 25)), 0, 1).astype(np.float32)
    field = cv2.convertScaleAbs(picture, alpha=rng.uniform(0.75, 1))  # paper is whiter than a lumen
    picture[:] = cv2.blendLinear(margin, field, cover, 1 - cover)
    return beyond > 0


def annotate(rng: Rng, picture: np.ndarray) -> np.ndarray:
    """Draw a scale bar with its text, in place, and give the mask of what it hides."""
    height, width = picture.shape[:2]
    mask = np.zeros((height, width), np.uint8)
    x, y = (rng.uniform(0, 0.8, 2) * (width, height)).astype(int).tolist()
    size = rng.uniform(0.4, 1.8)
    colour = [(0, 0, 0), (0, 0, 0), (255, 0, 0), (255, 255, 255)][rng.integers(4)]
    text, boxed = f"{rng.choice([100, 200, 500, 800, 1000, 60])} um", rng.bernoulli(0.5)
    for canvas, paper, ink in ((picture, (255, 255, 255), colour), (mask, (1,), (1,))):
        if boxed:
            cv2.rectangle(canvas, (x - 8, y - int(34 * size)), (x + int(150 * size), y + 22), paper, -1)
        cv2.putText(canvas, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, size, ink, int(2 * size + 1), cv2.LINE_AA)
        cv2.line(canvas, (x, y + 12), (x + int(140 * size), y + 12), ink, int(3 * size))
    return mask.view(bool)
