import os

import numpy as np
import pytest
import rasterio

from xylem_core.imaging import display
from xylem_core.imaging.image import open_image
from xylem_core.progress import silent


def copy_of(pixels, cache, checksum="a", pixel_size=2.0):
    with open_image(pixels) as image:
        return display.display_copy(image, checksum, pixel_size, cache, silent)


def test_the_copy_is_the_image_in_millimetres(tmp_path):
    pixels = np.random.default_rng(0).integers(0, 256, (600, 2100, 3), np.uint8)
    with rasterio.open(copy_of(pixels, tmp_path)) as placed:
        assert placed.bounds == pytest.approx((0, -1.2, 4.2, 0))
        assert np.array_equal(placed.read().transpose(1, 2, 0), pixels)
    with rasterio.open(tmp_path / "a.tif") as copy:
        assert copy.overviews(1) == [2, 4]
    assert copy_of(pixels, tmp_path, pixel_size=1.0) != copy_of(pixels, tmp_path)


def test_a_large_twelve_bit_image_is_compressed_and_looks_right(tmp_path, monkeypatch):
    monkeypatch.setattr(display, "LOSSLESS_PIXELS", 1000)
    ramp = np.tile(np.linspace(0, 4095, 9000).astype(np.uint16), (40, 1))
    with rasterio.open(copy_of(ramp, tmp_path)) as placed:
        assert np.abs(placed.read(2) - ramp / 4095 * 255).max() < 4
    assert (tmp_path / "a.tif").stat().st_size < ramp.size


def test_the_copies_opened_longest_ago_make_room(tmp_path, monkeypatch):
    pixels = np.zeros((10, 10), np.uint8)
    for age, name in enumerate("ab"):
        copy_of(pixels, tmp_path, name)
        os.utime(tmp_path / f"{name}.tif", (age, age))
    monkeypatch.setattr(display, "CACHE_BYTES", (tmp_path / "a.tif").stat().st_size)
    copy_of(pixels, tmp_path, "a")
    copy_of(pixels, tmp_path, "c")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a-2.0.vrt", "a.tif", "c-2.0.vrt", "c.tif"]
