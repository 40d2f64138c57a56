"""Step 3: boundaries, dates, exclusions and the wood outline."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsGeometry, QgsPointXY
from qgis.PyQt.QtCore import QDate
from qgis.PyQt.QtWidgets import QComboBox, QLineEdit, QSpinBox

from ...section.edits import from_hex, to_hex, values_of
from ...tools import rings
from ...vocabulary import DAMAGE, GAP
from .. import dialogs
from ..page import Page
from ..workbench import Workbench
from .suggestions import SuggestionsBox

REASONS = [*DAMAGE, GAP, "tyloses", "other"]
MOST_CLICKS = 20
YEARS = (-15000, 2100)
LINE = "Drag along it, or click point by point and right-click to finish. End at the start to close it."
AREA = "Drag round it, or click its corners and right-click to finish."


class RingsPage(Page):
    HINT = "Let Xylem suggest the boundaries, or draw them. Then set the year of the last complete ring."

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.heading("Suggestions")
        self.suggestions = SuggestionsBox(bench)
        self.column.addWidget(self.suggestions)
        self.heading("Boundaries")
        self.row(
            self.tool("Draw", self._draw, f"A ring boundary. {LINE}", "mActionCaptureLine", "B"),
            self.tool(
                "Follow",
                self._follow,
                "Click two or three points on a boundary, then right-click. Xylem follows it between them.",
                "mActionTracing",
                "F",
            ),
        )
        self.row(
            self.tool(
                "Pith",
                lambda points: rings.set_pith(bench.edits, QgsGeometry.fromPointXY(points[-1])),
                "Click on the pith. If it is not in the image, click near the edge on its side.",
                "mActionCapturePoint",
                "P",
                clicks=1,
            ),
            self.tool(
                "Erase",
                lambda points: rings.erase(bench.edits, points[0], self.reach()),
                "Click on a boundary, the pith, an exclusion or a reviewed area to erase it.",
                "mActionDeleteSelected",
                "E",
                clicks=1,
            ),
        )
        self.row(
            self.button(
                "Add bark edge", lambda: self._add_edge("cambium"), "Make the wood's outer edge a boundary"
            ),
            self.button(
                "Add pith edge", lambda: self._add_edge("pith"), "Make the wood's inner edge a boundary"
            ),
        )
        self._add_years()
        self._add_areas()

    def _add_years(self) -> None:
        self.heading("Years")
        self.last_year = QSpinBox()
        self.last_year.setRange(*YEARS)
        self.last_year.setValue(QDate.currentDate().year() - 1)
        self.last_year.findChild(QLineEdit).returnPressed.connect(
            lambda: self.bench.attempt(self._set_last_year)
        )
        self.row("Last complete ring", self.last_year, self.button("Set year", self._set_last_year))
        self.row(
            self.tool(
                "Date a boundary",
                self._date,
                "Click on a boundary to give the year of the ring it closes.",
                "",
                clicks=1,
            ),
            self.tool(
                "Missing ring",
                self._missing,
                "Click on the boundary after which a ring is absent.",
                "",
                clicks=1,
            ),
            self.button("Clear", lambda: rings.clear_years(self.bench.edits), "Take all years off"),
        )

    def _add_areas(self) -> None:
        bench = self.bench
        self.heading("Leave out damage")
        self.reason = QComboBox(
            editable=True, toolTip=f"Choose a reason, or type your own. A “{GAP}” comes off the ring's width."
        )
        self.reason.addItems(REASONS)
        self.row(
            "Reason",
            self.reason,
            self.tool(
                "Exclude",
                lambda points: rings.add_area(
                    bench.edits, "exclusions", points, reason=self.reason.currentText()
                ),
                f"A damaged area. {AREA}",
                "mActionCapturePolygon",
                "X",
                area=True,
            ),
        )
        self.heading("Wood outline")
        self.row(
            self.tool(
                "Redraw",
                lambda points: rings.draw_wood(bench.edits, points),
                f"All the wood to analyse. {AREA}",
                "",
                area=True,
            ),
            self.tool(
                "Extend",
                lambda points: rings.add_wood(bench.edits, points, bench.frame),
                f"Wood that the outline left out; its vessels come back. {AREA}",
                "",
                area=True,
            ),
            self.tool(
                "Trim",
                lambda points: rings.remove_wood(bench.edits, points, bench.frame),
                f"Bark, pith or empty slide. {AREA}",
                "",
                area=True,
            ),
        )

    def _draw(self, points: list[QgsPointXY]) -> None:
        rings.add_boundary(self.bench.edits, QgsGeometry.fromPolylineXY(points))

    def _add_line(self, wkb: str) -> None:
        rings.add_boundary(self.bench.edits, from_hex(wkb))

    def _follow(self, points: list[QgsPointXY]) -> None:
        if len(points) > MOST_CLICKS:  # a drag, whose every point would pin the line
            points = [*points[: -1 : len(points) // 4], points[-1]]
        self.bench.ask("follow", self._add_line, line=to_hex(QgsGeometry.fromPolylineXY(points)))

    def _add_edge(self, edge: str) -> None:
        self.bench.ask("wood_edge", lambda features: rings.add_edge(self.bench.edits, features), edge=edge)

    def _set_last_year(self) -> None:
        def dated(years: list[Any]) -> None:
            rings.set_years(self.bench.edits, dict(years))

        self.bench.say("", "hint")
        self.bench.ask("last_year", dated, year=self.last_year.value())

    def _date(self, points: list[QgsPointXY]) -> None:
        boundary = rings.boundary_at(self.bench.edits, points[0], self.reach())
        question = "Year of the ring that ends at this boundary\n(the ring on its pith side):"
        year = dialogs.whole_number(
            self, question, values_of(boundary).get("year", self.last_year.value()), *YEARS
        )
        rings.set_years(self.bench.edits, {boundary.id(): {"year": year, "last_year": None}})

    def _missing(self, points: list[QgsPointXY]) -> None:
        boundary = rings.boundary_at(self.bench.edits, points[0], self.reach())
        question = "How many rings are missing just after this boundary\n(on its bark side)?"
        count = dialogs.whole_number(self, question, values_of(boundary).get("missing", 1), 0, 99)
        rings.set_missing(self.bench.edits, boundary, count)
