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
        if rng.bernoulli(0.25):
            image = _print(rng, image)
    coarse = rng.normal(1, rng.uniform(0, 0.07), (3, 3)).astype(np.float32)
    light: np.ndarray = cv2.resize(coarse, image.shape[1::-1], interpolation=cv2.INTER_CUBIC)
    if wild and rng.bernoulli(0.12):  # a vignette
        y, x = (np.linspace(-1, 1, side) + rng.normal(0, 0.6) for side in light.shape)
        light /= 1 + rng.uniform(0.05, 0.4) * np.add.outer(y**2, x**2)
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
    saturation = 0 if rng.bernoulli(0.3) else rng.uniform(0.6, 1.25)
    image = cv2.transform(image, grey + saturation * (np.eye(3) - grey))
    contrast = rng.uniform(0.25, 0.8) if rng.bernoulli(0.18) else rng.uniform(0.9, 1.15)
    return np.clip(1 - (1 - image) * contrast, 0, 1) ** np.float32(rng.log_uniform(0.8, 1.25))


def _print(rng: Rng, image: np.ndarray) -> np.ndarray:
    """A hard tone curve, which burns out thin walls or blocks up narrow lumina, and perhaps a halftone."""
    middle = np.clip(np.median(image[::8, ::8]) + rng.normal(0, 0.1), 0.2, 0.8)
    if rng.bernoulli(0.4):
        turn, pitch = rng.uniform(0, np.pi), rng.uniform(2.1, 3.2)
        rows, columns = np.indices(image.shape[:2], np.float32) * np.float32(2 * np.pi / pitch)
        across, along = (rows * np.cos(a) + columns * np.sin(a) for a in (turn, turn + np.pi / 2))
        image = image + (rng.uniform(0.005, 0.03) * (np.sin(across) + np.sin(along)))[..., None]
    curve = np.tanh(rng.uniform(1.5, 5) * (np.linspace(0, 1, 256) - middle))
    curve = ((curve - curve[0]) / (curve[-1] - curve[0])).astype(np.float32)
    return curve[cv2.convertScaleAbs(image.clip(0, 1), alpha=255)]
