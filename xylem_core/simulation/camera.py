"""What a microscope, a camera and an image editor do to a picture. Also the training augmentation."""

import cv2
import numpy as np

from xylem_core.simulation.rng import Rng


def photograph(rng: Rng, picture: np.ndarray, cell_px: float, wild: bool = False) -> np.ndarray:
    """Blur, light, noise and compression; `wild` adds colours that no common stain gives."""
    image: np.ndarray = picture.astype(np.float32) / 255
    if rng.bernoulli(0.75):
        image = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.25, 0.55 + 0.11 * cell_px))
    if rng.bernoulli(0.25):
        image += rng.uniform(0.3, 1.2) * (image - cv2.GaussianBlur(image, (0, 0), rng.uniform(0.8, 2.5)))
    if wild:
        image = _recolour(rng, image)
    coarse = rng.normal(1, rng.uniform(0, 0.07), (3, 3)).astype(np.float32)
    light: np.ndarray = cv2.resize(coarse, image.shape[1::-1], interpolation=cv2.INTER_CUBIC)
    if rng.bernoulli(0.15):  # a stitching seam
        (light if rng.bernoulli(0.5) else light.T)[: rng.integers(min(light.shape))] *= rng.uniform(
            0.88, 1.05
        )
    if rng.bernoulli(0.12):  # the marks of a nicked knife
        heading = rng.uniform(0, np.pi)
        rows, columns = np.ogrid[: light.shape[0], : light.shape[1]]
        across = rows * np.cos(heading) + columns * np.sin(heading)
        for mark in rng.uniform(across.min(), across.max(), rng.integers(1, 4)).tolist():
            light += rng.uniform(-0.25, 0.1) * np.clip(
                1 - np.abs(across - mark) / rng.log_uniform(1, 5), 0, 1
            )
    white = rng.lognormal(0, rng.choice([0.01, 0.06]), 3) * (1.04 - rng.exponential(0.09))
    flare = rng.uniform(0, 0.2) * rng.random()
    image = (
        (image * np.float32(1 - flare) + np.float32(flare))
        * light[..., None]
        * white.clip(0.5).astype(np.float32)
    )
    grain = rng.standard_normal((*image.shape[:2], 1), np.float32) * np.float32(rng.log_uniform(0.002, 0.025))
    result = (np.clip(image + grain, 0, 1) * 255 + 0.5).astype(np.uint8)
    if rng.bernoulli(0.45):
        _, jpeg = cv2.imencode(".jpg", result, [cv2.IMWRITE_JPEG_QUALITY, int(rng.uniform(45, 96))])
        result = np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))
    return result


def _recolour(rng: Rng, image: np.ndarray) -> np.ndarray:
    image = np.clip(image, 0, 1)
    if rng.bernoulli(0.25):
        image = np.ascontiguousarray(image[..., rng.permutation(3)])
    grey = rng.dirichlet([3, 6, 2]) * np.ones((3, 1))
    saturation = 0 if rng.bernoulli(0.12) else rng.uniform(0.6, 1.25)
    image = cv2.transform(image, grey + saturation * (np.eye(3) - grey))
    contrast = rng.uniform(0.35, 0.8) if rng.bernoulli(0.15) else rng.uniform(0.9, 1.15)
    return np.clip(1 - (1 - image) * contrast, 0, 1) ** np.float32(rng.log_uniform(0.8, 1.25))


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
