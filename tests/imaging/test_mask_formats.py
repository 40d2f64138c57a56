import cv2
import numpy as np
import pytest
import shapely
import tifffile
from PIL import Image as Pillow

import xylem_core
from xylem_core.errors import ImageError
from xylem_core.imaging.mask import open_mask
from xylem_core.schema.coordinates import to_pixels, to_section

LABELS = np.zeros((90, 120), np.uint8)
for label, centre in enumerate([(30, 30), (62, 30), (90, 80)], 1):
    cv2.circle(LABELS, centre, 18, label, -1)
BINARY = np.uint8(LABELS > 0) * 255
COLOURS = np.array([[0, 0, 0], [255, 0, 0], [0, 255, 0], [0, 0, 255]], np.uint8)


def whole(source):
    with open_mask(source) as mask:
        labels = mask.read(0, 0, mask.height, mask.width)
    assert labels.dtype.kind in "iu"
    return labels


def save(array, **options):
    return lambda path: Pillow.fromarray(array).save(path, **options)


def paletted(values, palette):
    def write(path):
        picture = Pillow.fromarray(values)
        picture.putpalette(np.ravel(palette).tolist())
        picture.save(path)

    return write


FILES = {
    "ones.png": (save(BINARY // 255), BINARY),
    "255.bmp": (save(BINARY), BINARY),
    "bilevel.png": (save(LABELS > 0), BINARY),
    "bilevel.tif": (save(LABELS > 0), BINARY),
    "rgb.png": (save(np.dstack([BINARY] * 3)), BINARY),
    "lossy.jpg": (save(BINARY, quality=90), BINARY),
    "transparent.png": (save(np.dstack([np.full_like(BINARY, 255)] * 3 + [BINARY])), BINARY),
    "black_second.png": (paletted(np.uint8(LABELS == 0), [[255] * 3, [0] * 3]), BINARY),
    "imagej.png": (paletted(BINARY, np.arange(256)[::-1].repeat(3)), BINARY),
    "imagej.tif": (lambda path: tifffile.imwrite(path, BINARY, photometric="miniswhite"), BINARY),
    "labels.png": (save(LABELS.astype(np.uint16) * 1000), LABELS),
    "labels.tif": (save(LABELS.astype(np.int32) * 100_000), LABELS),
    "float.tif": (save(LABELS.astype(np.float32)), LABELS),
    "colours.png": (save(COLOURS[LABELS]), LABELS),
    "palette.png": (paletted(LABELS, COLOURS), LABELS),
}


@pytest.mark.parametrize("name", FILES)
def test_masks_give_the_same_regions(name, tmp_path):
    write, expected = FILES[name]
    write(tmp_path / name)
    labels = whole(tmp_path / name)
    np.testing.assert_array_equal(labels > 0, expected > 0)
    pairs = set(zip(labels.ravel().tolist(), expected.ravel().tolist(), strict=True))
    assert len(pairs) == len(np.unique(expected)) == len(np.unique(labels))


@pytest.mark.parametrize("scale", [np.uint8(1), 1 / 255])
def test_soft_edges_are_not_labels(scale):
    labels = whole(cv2.GaussianBlur(BINARY, (3, 3), 0.7) * scale)
    assert labels.max() == 1
    assert labels.sum() == pytest.approx(np.count_nonzero(BINARY), rel=0.01)


@pytest.mark.parametrize(
    "mask", [255 - BINARY, BINARY // 255 + 1, 2 - BINARY // 255, np.where(LABELS, LABELS, 255)]
)
def test_the_value_that_surrounds_the_others_is_background(mask):
    np.testing.assert_array_equal(whole(mask) > 0, LABELS > 0)


def test_lumina_may_cover_most_of_a_mask():
    lumina = np.tile(np.pad(np.full((16, 16), 255, np.uint8), 1), (6, 8))[4:-4, 4:-4]
    for mask in (lumina, 255 - lumina):
        np.testing.assert_array_equal(whole(mask) > 0, lumina > 0)


@pytest.mark.parametrize("method", [cv2.INTER_LINEAR, cv2.INTER_CUBIC, cv2.INTER_LANCZOS4, cv2.INTER_AREA])
@pytest.mark.parametrize("factor", [0.6, 2, 3.3])
def test_a_resized_binary_mask_keeps_its_area(method, factor):
    labels = whole(cv2.resize(BINARY, None, fx=factor, fy=factor, interpolation=method))
    assert len(np.unique(labels)) == 2
    assert np.count_nonzero(labels) == pytest.approx(factor**2 * np.count_nonzero(BINARY), rel=0.03)


def test_a_label_image_that_was_resized_smoothly_is_refused():
    with pytest.raises(ImageError, match="nearest neighbour"):
        whole(cv2.resize(LABELS * 80, None, fx=2, fy=2, interpolation=cv2.INTER_LINEAR))


@pytest.mark.parametrize("values", [[0, 1, 2], [0, 255, 128], [0, 128, 255], COLOURS[:3], COLOURS[1:]])
@pytest.mark.parametrize("width", [1, 3])
def test_an_outline_class_belongs_to_the_lumen_and_parts_neighbours(values, width):
    classes = np.zeros(LABELS.shape, int)
    for label in (1, 2, 3):
        classes[label == LABELS] = 2
        classes[cv2.erode(np.uint8(label == LABELS), np.ones((2 * width + 1,) * 2)) > 0] = 1
    found = xylem_core.segment(
        np.full(LABELS.shape, 128, np.uint8), 1, mask=np.array(values, np.uint8)[classes]
    )
    assert sorted(found.area_um2) == pytest.approx(sorted(np.bincount(LABELS.ravel())[1:]), rel=0.03)


def test_section_coordinates_run_down_from_the_top_left_corner():
    point = to_section(shapely.Point(400, 100), 2.5)
    assert (point.x, point.y) == pytest.approx((1, -0.25))
    assert to_pixels(point, 2.5).equals_exact(shapely.Point(400, 100), 1e-9)
