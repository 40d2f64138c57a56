"""Suggestions from the shipped model, on the simulated samples."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import shapely

import xylem_core
from xylem_core.detection.boundaries.follow import follow_boundary
from xylem_core.evaluation import boundary_scores

SAMPLES = Path(__file__).parents[2] / "data_samples"
TOLERANCE_MM = 0.04  # three fibres


def truth_of(name):
    return xylem_core.read_section(SAMPLES / f"{name}_truth.gpkg")


@pytest.fixture(scope="module")
def segmented(tmp_path_factory):
    path = tmp_path_factory.mktemp("suggest") / "section.gpkg"
    xylem_core.segment(SAMPLES / "diffuse_porous.jpg", 2.5, path, tta=False)
    return path


@pytest.fixture
def path(segmented, tmp_path):
    return Path(shutil.copy(segmented, tmp_path))


@pytest.mark.parametrize("name", ["diffuse_porous", "ring_porous", "branch_disc"])
def test_the_samples_boundaries_are_found(name):
    truth = truth_of(name)
    found = xylem_core.suggest(xylem_core.Section(truth.info))
    scores = boundary_scores(truth.boundaries.geometry, found.boundaries.geometry, TOLERANCE_MM)
    assert (scores["missed"], scores["invented"]) == (0, 0)
    (pith,) = found.pith.geometry
    assert pith.distance(truth.pith.geometry.iloc[0]) < 0.2 if name == "branch_disc" else pith.x < 0


def test_suggestions_count_only_once_accepted(path):
    truth = truth_of("diffuse_porous")
    xylem_core.suggest(path)
    section = xylem_core.read_section(path)
    assert (len(section.suggested_boundaries), len(section.boundaries), len(section.exclusions)) == (5, 0, 0)
    assert section.suggested_exclusions.reason.tolist() == ["tear"]
    assert not xylem_core.measure(path).rings.complete.any()

    xylem_core.suggest(path, accept=True)
    section = xylem_core.read_section(path)
    assert section.suggested_boundaries.empty
    assert [len(layer) for layer in (section.boundaries, section.exclusions, section.pith)] == [5, 1, 1]
    assert (
        truth.exclusions.union_all() - section.exclusions.union_all()
    ).area < 0.1 * truth.exclusions.area.sum()
    widths, true_widths = (xylem_core.measure(s).rings.width_um.dropna().to_numpy() for s in (path, truth))
    assert widths == pytest.approx(true_widths, rel=0.02)

    found = xylem_core.measure(path)
    assert all(
        table["flags"].str.contains("unseen").all() for table in (found.rings, found.profiles, found.vessels)
    )
    assert "unseen" in found.summary["flags"]
    xylem_core.measure(path, seen=True)
    assert not xylem_core.measure(path).rings["flags"].str.contains("unseen").any()


def test_drawn_work_is_neither_changed_nor_doubled(path):
    drawn = truth_of("diffuse_porous").boundaries.iloc[[2]].assign(year=2001).reset_index(drop=True)
    xylem_core.update_section(path, {"boundaries": drawn})
    for _ in range(2):
        xylem_core.suggest(path, accept=True)
        section = xylem_core.read_section(path)
        assert (len(section.boundaries), len(section.exclusions), len(section.pith)) == (5, 1, 1)
        assert (
            section.boundaries.geometry[section.boundaries.year == 2001].tolist() == drawn.geometry.tolist()
        )


@pytest.mark.parametrize(
    ("name", "shares"), [("diffuse_porous", [0.02, 0.98]), ("branch_disc", [0, 0.25, 0.5])]
)
def test_a_few_clicks_follow_a_boundary(name, shares):
    truth = truth_of(name)
    line = truth.boundaries.geometry.iloc[1]
    clicks = shapely.get_coordinates(shapely.line_interpolate_point(line, shares, normalized=True))
    followed = follow_boundary(truth.info, clicks)
    assert followed.within(line.buffer(TOLERANCE_MM))
    assert np.allclose(shapely.get_coordinates(followed)[[0, -1]], clicks[[0, -1]])
