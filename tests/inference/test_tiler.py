"""The tiler and the vote, with a "network" whose right answer is known for every pixel."""

import numpy as np
import pytest
from scipy.ndimage import uniform_filter

from xylem_core.errors import InputError
from xylem_core.inference.card import Card
from xylem_core.inference.runtimes import OnnxRuntime
from xylem_core.inference.tiling import Tiling, predict_whole
from xylem_core.inference.view import ArrayPixels, View
from xylem_core.schema.options import NetworkOptions


class Filter(OnnxRuntime):
    def __init__(self, function):
        self.card, self.function = Card("filter", context=("red",)), function

    def run(self, tiles):
        tiles = tiles.astype(np.float32) / 255
        coarse = tiles[:, :1].reshape(len(tiles), 1, -1, 8, tiles.shape[3] // 8, 8).mean(axis=(3, 5))
        return [self.function(tiles), coarse]


def noise(height, width):
    return np.random.default_rng(height).integers(0, 256, (height, width, 3), np.uint8)


@pytest.mark.parametrize("tta", [False, True])
@pytest.mark.parametrize(
    "tiling", [Tiling(), Tiling(128), Tiling(96, 0), Tiling(224, 0.75), Tiling(100, 0.3)]
)
@pytest.mark.parametrize("shape", [(1, 1), (37, 301), (264, 200)])
def test_every_pixel_comes_back_in_its_place(shape, tiling, tta):
    image = noise(*shape)
    found = predict_whole(Filter(lambda tiles: tiles), View(ArrayPixels(image)), tiling, tta)
    assert np.array_equal([found["vessel"], found["outline"]], image.transpose(2, 0, 1)[1:])
    rows, columns = shape[0] // 8, shape[1] // 8
    means = image[: 8 * rows, : 8 * columns, 0].reshape(rows, 8, columns, 8).mean(axis=(1, 3))
    assert np.allclose(found["red"][:rows, :columns], means, atol=1)


def test_a_halo_leaves_no_seam_and_the_edge_is_mirrored():
    image = noise(300, 420)
    blur = Filter(lambda tiles: uniform_filter(tiles, (1, 1, 21, 21), mode="constant"))
    expected = uniform_filter(image.astype(float), (21, 21, 1), mode="reflect").transpose(2, 0, 1)[1]
    assert np.allclose(
        predict_whole(blur, View(ArrayPixels(image)), Tiling(160), False)["vessel"], expected, atol=0.6
    )


def test_the_vote_is_the_mean_over_all_eight_symmetries():
    image = np.zeros((64, 64, 3), np.uint8)
    image[30, 30] = 240
    knight = Filter(lambda tiles: np.roll(tiles, (1, 2), (2, 3)))
    votes = predict_whole(knight, View(ArrayPixels(image)), Tiling(), True)["vessel"]
    moves = {(30 + r, 30 + c) for r in (-2, -1, 1, 2) for c in (-2, -1, 1, 2) if abs(r) != abs(c)}
    assert set(zip(*np.nonzero(votes), strict=True)) == moves
    assert set(votes[votes > 0]) == {30}


@pytest.mark.parametrize("scale", [2, 0.75, 0.4, 1 / 3, 1 / 7])
def test_a_scaled_view_maps_back_onto_the_image(scale):
    image = np.zeros((500, 700, 3), np.uint8)
    image[300:342, 420:462] = 255
    view = View(ArrayPixels(image), scale, (20, 35, 470, 650))
    seen = predict_whole(Filter(lambda tiles: tiles), view, Tiling(256), False)["vessel"]
    centre = [np.average(axis + 0.5, weights=seen) for axis in np.indices(seen.shape)[::-1]]
    assert view.to_image(np.array(centre)) == pytest.approx((441, 321), abs=0.1)


@pytest.mark.parametrize("options", [(8, None), (100_000, None), (224, 1), (224, -0.1)])
def test_impossible_tilings_are_refused(options):
    with pytest.raises(InputError):
        NetworkOptions(tile_size=options[0], overlap=options[1])
