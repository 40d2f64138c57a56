"""Lines, the pith and damage from evidence that was painted from known geometry."""

import numpy as np
import pytest
import shapely

from xylem_core.detection.boundaries.pith import locate_pith
from xylem_core.detection.boundaries.tracing import trace_boundaries
from xylem_core.detection.damage import outline_damage
from xylem_core.detection.evidence import Evidence
from xylem_core.evaluation import boundary_scores
from xylem_core.inference.view import ArrayPixels, View
from xylem_core.schema.vocabulary import DAMAGE
from xylem_core.training.curriculum import side_classes

SIDE = 480
FRAME = shapely.box(0, 0, SIDE, SIDE)


def ring(centre, radius, squash=1.0):
    turn = np.linspace(0, 2 * np.pi, int(4 * radius))
    points = np.column_stack([np.cos(turn), squash * np.sin(turn)]) * radius + centre
    return np.vstack([points[:-1], points[0]])


def evidence_of(lines):
    _, end, start = side_classes(lines, (SIDE, SIDE)).transpose(2, 0, 1).copy()
    coarse = np.zeros((len(DAMAGE), SIDE // 8, SIDE // 8), np.uint8)
    return Evidence(View(ArrayPixels(np.zeros((SIDE, SIDE, 3), np.uint8))), end, start, ~coarse[0], coarse)


def check(boundaries, lines, tolerance):
    truth = shapely.get_parts(shapely.line_merge([shapely.LineString(line) & FRAME for line in lines]))
    found = [boundary.line & FRAME for boundary in boundaries]
    scores = boundary_scores(truth, found, tolerance)
    assert (scores["missed"], scores["invented"]) == (0, 0)
    assert sum(shapely.length(found)) == pytest.approx(sum(shapely.length(truth)), rel=0.02)


@pytest.mark.parametrize("degrees", [0, 40, 90, 200])
def test_open_lines_bridge_gaps_and_tell_the_pith_side(degrees):
    away = np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
    lines = [ring(SIDE / 2 - 3000 * away, 3000 + offset) for offset in (-150, -60, -40, 70, 160)]
    evidence = evidence_of(lines)
    evidence.end[180:300, 180:300] = evidence.start[180:300, 180:300] = 0
    boundaries = trace_boundaries(evidence, FRAME.buffer(3))
    check(boundaries, lines, 3)
    pith, _ = locate_pith(boundaries, SIDE * 2**0.5)
    towards = np.array(pith.coords[0]) - SIDE / 2
    assert towards @ away / np.hypot(*towards) < -0.98


def test_eccentric_rings_close_across_a_faint_sector_with_some_sides_mistaken():
    lines = [ring((200 + radius / 6, 240), radius, 0.9) for radius in (50, 95, 130, 195)]
    evidence = evidence_of(lines)
    evidence.end[:240, 170:250] = evidence.start[:240, 170:250] = 0
    evidence.end[400:], evidence.start[400:] = evidence.start[400:].copy(), evidence.end[400:].copy()
    boundaries = trace_boundaries(evidence, FRAME)
    check(boundaries, lines, 3)
    assert all(boundary.line.is_closed for boundary in boundaries)
    assert locate_pith(boundaries, SIDE)[0].distance(shapely.Point(208, 240)) < 3


def test_a_scrap_and_the_cambium_are_no_boundaries():
    lines = [ring((240, 240), 90), ring((240, 240), 200)]
    evidence = evidence_of([*lines, ring((240, 240), 150)[:50]])
    evidence.wood[np.hypot(*(np.indices(evidence.wood.shape) * 8 - 236)) > 200] = 0
    check(trace_boundaries(evidence, FRAME), lines[:1], 1)
    assert trace_boundaries(evidence_of([]), FRAME) == []


def test_no_pith_is_proposed_where_the_side_is_in_doubt():
    evidence = evidence_of([ring((-1e5, 240), 1e5 + 200)[np.r_[-300:-1, 0:300]]])
    evidence.end[:] = evidence.start[:] = (evidence.end + evidence.start) // 2
    boundaries = trace_boundaries(evidence, FRAME)
    assert len(boundaries) == 1
    assert locate_pith(boundaries, SIDE) is None


def test_sure_damage_is_outlined_with_its_reason():
    evidence = evidence_of([])
    evidence.damage[DAMAGE.index("fold"), 10:20, 30:35] = 240
    evidence.damage[DAMAGE.index("tear"), 40:50, 30:35] = 120
    ((area, reason, confidence),) = outline_damage(evidence)
    assert (reason, confidence) == ("fold", pytest.approx(240 / 255))
    assert area.bounds == pytest.approx((240, 80, 280, 160), abs=2)
