"""The panel under the map: every ring's figures, and a chart of one of them."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsGeometry, QgsPointXY
from qgis.gui import QgsDockWidget
from qgis.PyQt.QtCore import QAbstractTableModel, QModelIndex, Qt
from qgis.PyQt.QtWidgets import QComboBox, QSplitter, QTableView

from ..errors import Refusal
from ..rounding import readable
from .chart import Chart, Point
from .page import Page
from .workbench import Workbench

Role = Qt.ItemDataRole


class RingModel(QAbstractTableModel):
    def __init__(self, parent: QTableView) -> None:
        super().__init__(parent)
        self.columns: list[dict[str, Any]] = []
        self.rows: list[dict[str, Any]] = []

    def replace(self, columns: list[dict[str, Any]], rows: list[dict[str, Any]]) -> None:
        self.beginResetModel()
        self.columns, self.rows = columns, rows
        self.endResetModel()

    def rowCount(self, parent: QModelIndex | None = None) -> int:
        return len(self.rows)

    def columnCount(self, parent: QModelIndex | None = None) -> int:
        return len(self.columns)

    def data(self, index: QModelIndex, role: int = Role.DisplayRole) -> Any:
        if role == Role.DisplayRole:
            return readable(self.rows[index.row()][self.columns[index.column()]["name"]])
        return Qt.AlignmentFlag.AlignCenter if role == Role.TextAlignmentRole else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Vertical:
            row = self.rows[section]
            return row["label"] if role == Role.DisplayRole else None
        column = self.columns[section]
        texts = {
            Role.DisplayRole: f"{column['label']}\n{column['unit']}",
            Role.ToolTipRole: column["meaning"],
        }
        return texts.get(role)


class RingPanel(QgsDockWidget):
    def __init__(self, bench: Workbench) -> None:
        super().__init__("Xylem rings")
        self.setObjectName("XylemRings")
        self.bench = bench
        self._place: list[float] | None = None
        left, right = Page(bench), Page(bench)
        self.status = left.text()
        self._where = left.button("Show me where", self._show_place, icon="mActionZoomToSelected")
        self._again = left.button("Measure again", lambda: bench.require_section().live.reread())
        self._remedies = left.row(self._where, self._again)
        self.view = QTableView(alternatingRowColors=True, minimumHeight=90)
        self.model = RingModel(self.view)
        self.view.setModel(self.model)
        self.view.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.view.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.view.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.view.horizontalHeader().setResizeContentsPrecision(0)
        self.view.horizontalHeader().setHighlightSections(False)
        self.view.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 5)
        self.view.selectionModel().currentRowChanged.connect(self._select)
        left.column.addWidget(self.view, 1)
        self.variable = QComboBox(maxVisibleItems=20)
        self.variable.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.variable.currentIndexChanged.connect(self._plot)
        right.row("Chart", self.variable)
        self.chart = Chart()
        self.chart.picked.connect(self.view.selectRow)
        right.column.addWidget(self.chart, 1)
        splitter = QSplitter(childrenCollapsible=False, handleWidth=8)
        splitter.setContentsMargins(4, 0, 4, 0)
        splitter.addWidget(left)
        splitter.addWidget(right)
        splitter.setSizes([2000, 1000])
        self.setWidget(splitter)
        self._warnings: dict[str, None] = {}
        bench.helper.warned.connect(self._warnings.setdefault)
        bench.opened.connect(self._clear)
        bench.outdated.connect(lambda: self.setWindowTitle("Xylem rings: measuring…"))
        bench.measured.connect(self._measured)
        self._clear()

    def _clear(self) -> None:
        self._show([], [], "", None)
        self._remedies.hide()

    def _measured(self, answer: dict[str, Any] | Refusal) -> None:
        failed = isinstance(answer, Refusal)
        if isinstance(answer, Refusal):
            self._show([], [], str(answer), answer.place)
        else:
            self._show(
                answer["columns"], answer["rings"], answer["problem"] or answer["status"], answer["place"]
            )
        self.status.setStyleSheet("color: #d62d20" if failed or self._place else "")
        self._again.setVisible(failed)
        self._where.setVisible(bool(self._place))
        self._remedies.setVisible(failed or bool(self._place))

    def _show(
        self,
        columns: list[dict[str, Any]],
        rows: list[dict[str, Any]],
        status: str,
        place: list[float] | None,
    ) -> None:
        self.setWindowTitle("Xylem rings")
        if self._place:
            self.bench.spotlight.clear()
        self._place = place
        self.status.setText(" ".join([status, *self._warnings]))
        self._warnings.clear()
        scroll = self.view.horizontalScrollBar().value(), self.view.verticalScrollBar().value()
        self.model.replace(columns, rows)
        self.view.resizeColumnsToContents()
        self.view.horizontalScrollBar().setValue(scroll[0])
        self.view.verticalScrollBar().setValue(scroll[1])
        if not self.variable.count():
            for column in columns:
                if column["numeric"]:
                    self.variable.addItem(column["title"], column["name"])
        self.chart.select(-1)
        self._plot()

    def _plot(self) -> None:
        name = self.variable.currentData()
        self.chart.plot([Point(row["label"], row[name], row["complete"]) for row in self.model.rows])

    def _select(self, index: QModelIndex) -> None:
        self.chart.select(index.row())
        if index.isValid() and self.bench.section is not None:
            live = self.bench.section.live
            live.select(self.model.rows[index.row()]["ring"])
            ring = live.rings.boundingBoxOfSelected()
            if not ring.isEmpty() and not self.bench.canvas.extent().intersects(ring):
                self.bench.canvas.panToSelected(live.rings)

    def _show_place(self) -> None:
        radius = self.bench.frame.area() ** 0.5 / 60
        self.bench.spotlight.zoom_to(
            QgsGeometry.fromPointXY(QgsPointXY(*self._place or ())).buffer(radius, 8), 6 * radius
        )
