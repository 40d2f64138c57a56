"""What looks like a vessel is none in the truth, and what hides a vessel leaves it one."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from xylem_core.simulation import Specimen, simulate_scene
from xylem_core.simulation.blemishes import add_blemishes
from xylem_core.simulation.framing import frame
from xylem_core.simulation.parenchyma import crowded_out
from xylem_core.simulation.rng import Rng
from xylem_core.simulation.vessels import Vessels


def test_swollen_cells_lie_in_the_wood_and_are_no_vessels():
    scenes = [simulate_scene(Rng(seed), (400, 400), 11, Specimen("sparse", "wood")) for seed in range(6)]
    assert sum(scene.swollen.any() for scene in scenes) >= 3
    for scene in scenes:
        assert scene.wood[scene.swollen].all()
        assert not scene.labels[scene.swollen].any()


def test_swollen_cells_make_room_for_themselves():
    points = np.indices((20, 20)).reshape(2, -1).T.astype(float)
    left = points[:, 0] < 10
    stays = ~crowded_out(Rng(0), points, 1.5 * left)
    assert pdist(points[stays & left]).min() > 2
    assert stays[points[:, 0] > 11].all()


def test_tyloses_and_gum_darken_lumina_and_leave_the_walls():
    labels = (np.hypot(*np.indices((120, 120)) - 60) < 40).astype(np.int32)
    vessel = Vessels(np.array([[12.0, 12.0]]), np.array([8.0]), np.ones(1), np.zeros(1))
    pictures = np.full((40, 120, 120, 3), 200, np.uint8)
    for seed, picture in enumerate(pictures):
        add_blemishes(Rng(seed), picture, labels, vessel, np.ones((3, 3)), 5)
    darkened = pictures[..., 0] < 200
    assert darkened[:, labels == 1].mean(axis=1).max() > 0.5
    assert darkened[:, labels == 0].mean() < 0.02  # dust falls anywhere


@pytest.mark.parametrize("seed", range(6))
def test_a_frame_hides_what_its_mask_says(seed):
    picture = np.full((200, 200, 3), (200, 0, 0), np.uint8)
    hidden = frame(Rng(seed), picture)
    red = picture[..., 0].astype(int) - picture[..., 1]
    assert red[hidden].max(initial=0) <= 100
    assert red[~hidden].min() >= 70
