"""Tone curves, as look-up tables of 256 levels."""

import numpy as np

MOST_GAIN = 8  # more would only make a texture of noise


def stretched_tones(sample: np.ndarray) -> np.ndarray:
    """The curve that spreads the tones of a uint8 `sample` over nearly all levels, alike in all channels."""
    darkest, brightest = np.percentile(sample, (1, 99))
    gain = min(MOST_GAIN, 235 / max(1, brightest - darkest))
    return np.clip(127.5 + gain * (np.arange(256) - (darkest + brightest) / 2), 0, 255).astype(np.uint8)
