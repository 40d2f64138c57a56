"""Files written by Pillow and tifffile, as microscopes and people save them, read as the clean picture."""

import io
import struct
import tempfile
import zlib
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image as Pillow

from xylem_core.errors import ImageError
from xylem_core.imaging import raster
from xylem_core.imaging.image import open_image, resolve_pixel_size

RGB = cv2.resize(np.random.default_rng(0).integers(0, 256, (9, 12, 3), np.uint8), (210, 150))
GREY = RGB[..., 1]
PICTURE = Pillow.fromarray(RGB)


def whole(source):
    with open_image(source) as image:
        return image.read(0, 0, image.height, image.width)


def pyramid(path):
    with tifffile.TiffWriter(path) as tiff:
        tiff.write(RGB, tile=(64, 64), subifds=1)
        tiff.write(RGB[::2, ::2], tile=(64, 64), subfiletype=1)
        tiff.write(RGB[::8, ::8])


def with_world_file(path):
    PICTURE.save(path)
    path.with_suffix(".pgw").write_text("2\n0.5\n0.5\n2\n100\n200\n")


LOSSLESS = {
    "plain.png": PICTURE.save,
    "UPPER.TIF": PICTURE.save,
    "Fagus forêt 木材 #1 50%.bmp": PICTURE.save,
    "opaque.png": PICTURE.convert("RGBA").save,
    "world.png": with_world_file,
    "tiled.tif": lambda path: tifffile.imwrite(path, RGB, tile=(64, 64), compression="zlib"),
    "striped.tif": lambda path: tifffile.imwrite(path, RGB, rowsperstrip=7, compression="zlib"),
    "planar.tif": lambda path: tifffile.imwrite(path, np.moveaxis(RGB, 2, 0), photometric="rgb"),
    "big.tif": lambda path: tifffile.imwrite(path, RGB, bigtiff=True),
    "pyramid.tif": pyramid,
    "geo.tif": lambda path: tifffile.imwrite(
        path, RGB, extratags=[(33550, "d", 3, (2, 2, 0)), (33922, "d", 6, (0, 0, 0, 500, 900, 0))]
    ),
    "16bit.tif": lambda path: tifffile.imwrite(path, RGB.astype(np.uint16) * 257),
    "16bit.png": lambda path: cv2.imwrite(str(path), RGB[..., ::-1].astype(np.uint16) * 257),
    "12bit.tif": lambda path: tifffile.imwrite(path, np.rint(RGB * (4095 / 255)).astype(np.uint16)),
    "8in16.tif": lambda path: tifffile.imwrite(path, RGB.astype(np.uint16)),
    "float.tif": lambda path: tifffile.imwrite(path, (RGB / 255).astype(np.float32), photometric="rgb"),
    "cmyk.tif": PICTURE.convert("CMYK").save,
}


@pytest.fixture(params=["in memory", "too large for memory"])
def any_size(request, monkeypatch):
    if request.param != "in memory":
        monkeypatch.setattr(raster, "MEMORY_BYTES", 0)
        monkeypatch.setattr(raster, "STRIP_BYTES", 10_000)


@pytest.mark.parametrize("name", LOSSLESS)
def test_lossless_files_read_exactly(name, tmp_path, any_size):
    LOSSLESS[name](tmp_path / name)
    before = set(tmp_path.iterdir())
    np.testing.assert_array_equal(whole(tmp_path / name), RGB)
    assert set(tmp_path.iterdir()) == before  # so a read-only folder will do


@pytest.mark.parametrize(("mode", "options"), [("RGB", {}), ("RGB", {"progressive": True}), ("CMYK", {})])
def test_jpeg(mode, options, tmp_path, any_size):
    PICTURE.convert(mode).save(tmp_path / "a.jpg", quality=98, subsampling=0, **options)
    assert np.abs(whole(tmp_path / "a.jpg").astype(int) - RGB).mean() < 1


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.bmp"])
@pytest.mark.parametrize("mode", ["L", "P", "1"])
def test_grey_palette_and_bilevel(mode, name, tmp_path):
    picture = PICTURE.convert(mode)
    picture.save(tmp_path / name)
    np.testing.assert_array_equal(whole(tmp_path / name), picture.convert("RGB"))


@pytest.mark.parametrize("scale", [np.uint8(1), np.uint16(257)])
def test_zero_is_white(scale, tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", (255 - GREY) * scale, photometric="miniswhite")
    assert np.abs(whole(tmp_path / "a.tif")[..., 0].astype(int) - GREY).max() <= 1


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
def test_transparent_is_empty_slide(mode, tmp_path):
    rgba = np.dstack([RGB, np.full_like(GREY, 255)])
    rgba[:50] = 0
    picture = Pillow.fromarray(rgba)
    (picture.quantize() if mode == "P" else picture.convert(mode)).save(tmp_path / "a.png")
    with open_image(tmp_path / "a.png") as image:
        assert (image.read(0, 0, 50, 210) == 255).all()
        assert image.read(50, 0, 100, 210).mean() < 200
        np.testing.assert_array_equal(image.read_opacity(0, 0, 150, 210), rgba[..., 3])


def test_exif_rotation_is_named_and_pixels_stay_as_qgis_shows_them(tmp_path, caplog):
    exif = Pillow.Exif()
    exif[274] = 6
    PICTURE.save(tmp_path / "turned.jpg", exif=exif)
    PICTURE.save(tmp_path / "plain.jpg")
    np.testing.assert_array_equal(whole(tmp_path / "turned.jpg"), whole(tmp_path / "plain.jpg"))
    assert caplog.text.count("EXIF rotation") == 1


@pytest.mark.parametrize("name", ["plain.png", "tiled.tif", "striped.tif", "12bit.tif"])
def test_windows_in_any_order_from_many_threads(name, tmp_path, any_size):
    LOSSLESS[name](tmp_path / name)
    windows = np.random.default_rng(1).integers([0, 0, 1, 1], [100, 150, 50, 60], (60, 4)).tolist()
    with open_image(tmp_path / name) as image, ThreadPoolExecutor(4) as pool:
        for (top, left, height, width), pixels in zip(
            windows, pool.map(lambda window: image.read(*window), windows), strict=True
        ):
            np.testing.assert_array_equal(pixels, RGB[top : top + height, left : left + width])


def test_a_large_file_is_decoded_once_into_a_copy_that_goes_with_it(tmp_path, monkeypatch):
    monkeypatch.setattr(raster, "MEMORY_BYTES", 0)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    wide = np.tile(RGB, (1, 3, 1))
    Pillow.fromarray(wide).save(tmp_path / "a.png")
    with open_image(tmp_path / "a.png") as image:
        image.read(0, 0, 1, 1)
        (tmp_path / "a.png").write_bytes(b"")
        np.testing.assert_array_equal(image.read(100, 300, 50, 50), wide[100:, 300:350])
    assert [path.name for path in tmp_path.iterdir()] == ["a.png"]


@pytest.mark.parametrize("shape", [(1, 1), (13, 29), (70, 100), (139, 199), (140, 7), (300, 421)])
def test_resized_windows_match_opencv_also_when_gdal_reduces_them(shape, tmp_path, monkeypatch):
    method = cv2.INTER_CUBIC if shape[0] > 140 else cv2.INTER_AREA
    expected = cv2.resize(RGB[5:145, 3:203], shape[::-1], interpolation=method)
    with open_image(RGB) as image:
        np.testing.assert_array_equal(image.read(5, 3, 140, 200, shape), expected)
    monkeypatch.setattr(raster, "MEMORY_BYTES", 0)
    PICTURE.save(tmp_path / "a.png")
    with open_image(tmp_path / "a.png") as image:
        np.testing.assert_allclose(image.read(5, 3, 140, 200, shape).astype(int), expected, atol=1)


@pytest.mark.parametrize("kept", [0.02, 0.5, 0.97])
@pytest.mark.parametrize("name", ["a.jpg", "progressive.jpg", "a.png", "a.bmp", "a.tif", "tiled.tif"])
def test_truncated_files_are_refused(name, kept, tmp_path, any_size):
    path = tmp_path / name
    LOSSLESS.get(name, lambda path: PICTURE.save(path, progressive="progressive" in name))(path)
    data = path.read_bytes()
    path.write_bytes(data[: int(len(data) * kept)])
    with pytest.raises(ImageError, match=r"truncated|not an image"):
        whole(path)


def test_absurd_header_is_refused(tmp_path):
    buffer = io.BytesIO()
    PICTURE.save(buffer, "png")
    data = bytearray(buffer.getvalue())
    data[16:24] = struct.pack(">II", 900_000, 900_000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    (tmp_path / "a.png").write_bytes(data)
    with pytest.raises(ImageError, match="limit is 20 gigapixels"):
        whole(tmp_path / "a.png")


@pytest.mark.parametrize(
    ("name", "write", "message"),
    [
        ("a.png", lambda path: None, "does not exist"),
        ("a.png", lambda path: path.mkdir(), "folder"),
        ("a.png", lambda path: path.touch(), "not an image"),
        ("a.jpg", lambda path: path.write_text("year,width\n"), "not an image"),
        (
            "a.tif",
            lambda path: path.write_text('<VRTDataset rasterXSize="9" rasterYSize="9"/>'),
            "not an image",
        ),
        ("a.CZI", lambda path: path.write_bytes(b"ZISRAWFILE"), "OME-TIFF"),
        ("a.tif", lambda path: tifffile.imwrite(path, np.stack([RGB] * 5)), "stack of 5"),
        ("a.tif", lambda path: tifffile.imwrite(path, np.stack([GREY] * 3), imagej=True), "stack of 3"),
        (
            "a.tif",
            lambda path: tifffile.imwrite(
                path, np.dstack([GREY] * 5), photometric="minisblack", planarconfig="contig"
            ),
            "5 channels",
        ),
    ],
)
def test_unusable_files_name_the_cause(name, write, message, tmp_path):
    write(tmp_path / name)
    with pytest.raises(ImageError, match=message):
        whole(tmp_path / name)


def imagej(unit, x, y=None):
    return {"imagej": True, "resolution": (x, y or x), "metadata": {"unit": unit}}


def ome(size, **more):
    return {"ome": True, "metadata": {"PhysicalSizeX": size, "PhysicalSizeY": size, **more}}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (imagej("micron", 1 / 0.88), 0.88),
        (imagej("\\u00B5m", 2), 0.5),
        (imagej("mm", 400), 2.5),
        (ome(0.88), 0.88),
        (ome(440, PhysicalSizeXUnit="nm", PhysicalSizeYUnit="nm"), 0.44),
        (ome(0.5, PhysicalSizeXUnit="µm", PhysicalSizeYUnit="µm"), 0.5),
        (imagej("inch", 1200), None),
        (imagej("pixel", 1), None),
        (ome(352.78), None),
        ({"resolution": (10_000, 10_000), "resolutionunit": "centimeter"}, None),
    ],
)
def test_calibration(options, expected, tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", RGB, **options)
    with open_image(tmp_path / "a.tif") as image:
        assert image.pixel_size == expected
        assert resolve_pixel_size(image, 3) == 3
        if expected is None:
            with pytest.raises(ImageError, match="--pixel-size"):
                resolve_pixel_size(image, None)


def test_unequal_pixel_sides_are_refused(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", RGB, **imagej("um", 2, 1))
    with open_image(tmp_path / "a.tif") as image, pytest.raises(ImageError, match=r"0\.5 × 1 µm"):
        resolve_pixel_size(image, 0.5)


@pytest.mark.parametrize("given", [0, -1, float("nan"), float("inf")])
def test_impossible_pixel_sizes(given):
    with open_image(RGB) as image, pytest.raises(ImageError, match="positive"):
        resolve_pixel_size(image, given)


def pages(*each):
    def write(path):
        with tifffile.TiffWriter(path) as tiff:
            for page in each:
                tiff.write(**{"metadata": None} | page)

    return write


PLANES = np.moveaxis(RGB, 2, 0)
BGR = {"axes": "CYX", "Channel": {"Name": ["Blue", "Green", "Red"]}}
APERIO = "Aperio Image Library v12\r\n210x150 (64x64)|AppMag = 4|MPP = 2.5"
PICTURES = {
    "thumbnail.tif": pages({"data": RGB[::3, ::3]}, {"data": RGB}),
    "label.tif": pages({"data": RGB[:90, :90], "description": "Label Image"}, {"data": RGB}),
    "composite.tif": lambda path: tifffile.imwrite(
        path, PLANES, imagej=True, metadata={"axes": "CYX", "mode": "composite"}
    ),
    "planes.ome.tif": lambda path: tifffile.imwrite(
        path, PLANES[::-1], photometric="minisblack", metadata=BGR
    ),
    "slide.svs": pages({"data": RGB, "tile": (64, 64), "description": APERIO}),
}


@pytest.mark.parametrize("name", PICTURES)
def test_the_picture_is_found_among_the_pages(name, tmp_path, any_size):
    PICTURES[name](tmp_path / name)
    np.testing.assert_array_equal(whole(tmp_path / name), RGB)


def test_a_slide_gives_its_pixel_size_and_reduced_windows(tmp_path, any_size):
    PICTURES["slide.svs"](tmp_path / "slide.svs")
    with open_image(tmp_path / "slide.svs") as image:
        assert image.pixel_size == 2.5
        expected = cv2.resize(RGB[10:130, 20:200], (60, 40), interpolation=cv2.INTER_AREA)
        np.testing.assert_allclose(image.read(10, 20, 120, 180, (40, 60)).astype(int), expected, atol=1)


@pytest.mark.parametrize("name", ["a.tif", "a.ome.tif"])
def test_a_second_scene_is_refused(name, tmp_path):
    pages({"data": RGB[:, :120], "metadata": {}}, {"data": RGB[:, 120:], "metadata": {}})(tmp_path / name)
    with pytest.raises(ImageError, match="2 scenes"):
        whole(tmp_path / name)


@pytest.mark.parametrize("bright", [np.s_[40, 60], np.s_[-30:, :80]])
def test_what_is_brighter_than_the_cameras_white_does_not_darken_the_rest(bright):
    deep, expected = np.rint(RGB * (4095 / 255)).astype(np.uint16), RGB.copy()
    deep[bright], deep[0, 0], expected[bright], expected[0, 0] = 65535, 30000, 255, 255
    np.testing.assert_array_equal(whole(deep), expected)
