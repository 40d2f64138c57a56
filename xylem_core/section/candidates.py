"""A section's candidates for vessels: what the user has said of them, and what a lesson makes of the rest."""

from contextlib import nullcontext
from typing import NamedTuple

import numpy as np
import shapely

from xylem_core.anatomy.area import exclusion_columns, is_excluded, is_ticked, on_edge
from xylem_core.anatomy.shape import shape_columns
from xylem_core.detection.cells.detector import LEAST_CONFIDENCE
from xylem_core.detection.teaching.classifier import Examples, balanced_sample, log_odds, most_instructive
from xylem_core.detection.teaching.traits import COUNT, traits
from xylem_core.imaging.image import open_section_image
from xylem_core.inference.view import View
from xylem_core.schema.coordinates import to_pixels
from xylem_core.schema.flags import NARROW_PX
from xylem_core.schema.settings import Answer, Example, Lesson
from xylem_core.section.features import annotated, layer_area, numbering, vessel_chunks
from xylem_core.section.geopackage import Rows, select
from xylem_core.section.merging import SHARED_WITH_CORRECTED
from xylem_core.section.model_output import WOOD
from xylem_core.section.results import clear_measurements
from xylem_core.section.store import SectionFile

SUREST = 2  # the log-odds of a confidence of 1


class Taught(NamedTuple):
    """How a lesson leaves a section."""

    set_aside: int  # of the model's vessels
    brought_in: int  # of the candidates that it doubted
    vessels: int

    def __str__(self) -> str:
        return (
            f"{self.vessels:,} vessels, with {self.set_aside:,} set aside and {self.brought_in:,} brought in"
        )


class Candidates:
    """Every vessel of a section, every one that was deleted, and the model's spare output.

    A lesson moves only free candidates: those that the user has not drawn, deleted, reviewed or written on.
    """

    def __init__(self, store: SectionFile) -> None:
        self._info = store.info
        self._rows = rows = _read(store)
        self._outlines, self._tree = rows["geometry"], shapely.STRtree(rows["geometry"])
        self._pixels = to_pixels(self._outlines, store.info.pixel_size)
        self._described = np.full((len(self._outlines), COUNT), np.nan)

        x, y = shapely.get_coordinates(shapely.centroid(self._outlines)).T
        reviewed = shapely.intersects_xy(layer_area(store, "reviewed"), x, y)
        self._outside = is_excluded(x, y, layer_area(store, "wood"), layer_area(store, "exclusions"))
        # Where the user has redrawn a vessel, the model's outline was wrong, but not its verdict.
        covered = np.zeros(len(x), bool)
        covered[self._rivals(np.flatnonzero(~rows["taken"]), rows["taken"])[0]] = True
        self._shown = (rows["drawn"] | rows["deleted"] | reviewed) & ~covered & ~rows["ticked"]
        self._free = ~(rows["drawn"] | rows["deleted"] | rows["noted"] | rows["ticked"] | reviewed)
        odds = SUREST * (np.nan_to_num(rows["confidence"], nan=1) - LEAST_CONFIDENCE) / (1 - LEAST_CONFIDENCE)
        self._prior = (
            np.where(rows["doubtful"], np.minimum(odds, -1e-6), np.maximum(odds, 0)) * ~rows["drawn"]
        )
        self._odds = self._prior

    def examples(self, answers: list[Answer]) -> list[Example]:
        """What the user's corrections, reviewed areas and answers show."""
        answered, said = self._answered(answers)
        shown = np.flatnonzero(self._shown)
        shown = shown[balanced_sample(self._rows["taken"][shown])]
        cells, verdicts = np.append(shown, answered), np.append(self._rows["taken"][shown], said)
        columns = (verdicts, self._prior[cells].round(2), self._traits(cells).round(2))
        image = self._info.checksum[:12]
        return [Example(image, *row) for row in zip(*(column.tolist() for column in columns), strict=True)]

    def apply(self, store: SectionFile) -> Taught:
        """Move the free candidates in or out of the vessel layer, as the section's lesson has it."""
        lesson, taken, free = store.info.settings.lesson, self._rows["taken"], np.flatnonzero(self._free)
        self._odds = self._prior.copy()
        if lesson.examples:
            self._odds[free] = log_odds(_arrays(lesson), self._traits(free), self._prior[free])
        answered, said = self._answered(lesson.answers)
        self._odds[answered] = np.where(said, np.inf, -np.inf)
        wanted = np.where(self._free, self._odds >= 0, taken)
        # A candidate comes in only where there is room: nothing lies there, or was deleted there.
        rank = self._odds + 100 * taken  # only an answer displaces a vessel
        newcomer, other = self._rivals(np.flatnonzero(wanted & ~taken), wanted | self._rows["deleted"])
        wanted[newcomer[(rank[other] >= rank[newcomer]) | ~self._free[other]]] = False
        replaced = other[wanted[newcomer]]
        wanted[replaced] = False
        leaving, coming = np.flatnonzero(taken & ~wanted), np.flatnonzero(wanted & ~taken)
        if len(leaving) or len(coming):
            table = store.writable("vessels")
            with table.reindexed() if len(coming) > len(table) / 20 else nullcontext():
                self._set_aside(store, leaving)
                self._bring_in(store, coming)
            clear_measurements(store)
        self._rows["taken"] = wanted
        doubtful = self._rows["doubtful"]
        changes = (self._free & ~wanted & ~doubtful, wanted & doubtful, wanted)
        return Taught(*(int(cells.sum()) for cells in changes))

    def question(self, lesson: Lesson) -> shapely.Polygon | None:
        """The outline in mm of the candidate whose verdict would teach most. None if none is left."""
        open_to_doubt = (
            self._free & ~self._outside & (shapely.area(self._pixels) >= np.pi * (NARROW_PX / 2) ** 2)
        )
        open_to_doubt[self._answered(lesson.answers)[0]] = False
        if not len(pool := np.flatnonzero(open_to_doubt)):
            return None
        return self._outlines[pool[most_instructive(_arrays(lesson), self._traits(pool), self._odds[pool])]]

    def _traits(self, cells: np.ndarray) -> np.ndarray:
        if len(new := cells[np.isnan(self._described[cells, 0])]):
            with open_section_image(self._info) as image:
                self._described[new] = traits(
                    self._pixels[new], View(image, self._info.settings.segment.scale or 1)
                )
        return self._described[cells]

    def _answered(self, answers: list[Answer]) -> tuple[np.ndarray, np.ndarray]:
        """The free candidates that were answered for, and the verdicts. Segmenting again changes outlines."""
        found, step = {}, self._info.pixel_size / 1000
        for answer in answers:
            there = self._tree.query(shapely.Point(answer.column * step, -answer.row * step), "within")
            there = there[self._free[there]]
            misfit = np.abs(np.log2(shapely.area(self._pixels[there]) / answer.area))
            if misfit.min(initial=1) < 1:
                found[there[misfit.argmin()]] = answer.is_vessel
        return np.array(list(found), int), np.array(list(found.values()), bool)

    def _rivals(self, cells: np.ndarray, among: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Pairs of one of the cells and another that lies on it."""
        own, other = self._tree.query(self._outlines[cells])
        own, other = np.array([cells[own], other])[:, among[other] & (cells[own] != other)]
        pairs = self._outlines[own], self._outlines[other]
        clash = shapely.intersects(*pairs)
        pairs = pairs[0][clash], pairs[1][clash]
        clash[clash] = shapely.area(shapely.intersection(*pairs)) > SHARED_WITH_CORRECTED * np.minimum(
            *shapely.area(pairs)
        )
        return own[clash], other[clash]

    def _set_aside(self, store: SectionFile, cells: np.ndarray) -> None:
        rows = select(self._rows, cells)
        store.writable("vessels").delete(rows["fid"])
        store.model_output.remove(rows["vessel_id"])
        store.spare_output.add(rows["vessel_id"], rows["geometry"], rows["confidence"], rows["doubtful"])

    def _bring_in(self, store: SectionFile, cells: np.ndarray) -> None:
        table, rows, info = store.writable("vessels"), select(self._rows, cells), store.info
        outlines, outside = rows["geometry"], self._outside[cells]
        ids = self._rows["vessel_id"][cells] = numbering(store, table)(rows["vessel_id"])
        store.spare_output.remove(rows["vessel_id"])
        # A doubtful one stays on record, so that it goes again when the lesson is forgotten.
        store.spare_output.add(
            *(column[rows["doubtful"]] for column in (ids, outlines, rows["confidence"], rows["doubtful"]))
        )
        store.model_output.add(ids, outlines)
        fields = {"vessel_id": ids, "origin": np.full(len(ids), "mask" if info.model == "mask" else "model")}
        fields["on_edge"] = on_edge(shapely.bounds(outlines), info.frame, info.pixel_size / 1000)
        fields |= exclusion_columns(np.zeros(len(ids), bool), outside) | shape_columns(outlines)
        table.write(fields | {"confidence": rows["confidence"], "geometry": outlines})
        self._rows["fid"][cells] = table.read([])["fid"][len(table) - len(cells) :]


def _arrays(lesson: Lesson) -> Examples:
    return Examples(
        np.array([example.traits for example in lesson.examples]).reshape(-1, COUNT),
        np.array([example.prior for example in lesson.examples]),
        np.array([example.is_vessel for example in lesson.examples], bool),
    )


def _read(store: SectionFile) -> Rows:
    """The vessels, then those that were deleted, then the spare ones."""
    table, recorded, spare = store.writable("vessels"), store.model_output.ids(), store.spare_output.rows()
    noted = annotated(table)
    parts = [
        {name: rows[name] for name in ("fid", "vessel_id", "confidence", "geometry")}
        | {
            "drawn": rows["origin"] == "user",
            "ticked": is_ticked(rows["excluded"], rows["excluded_by"]),
            "noted": np.isin(rows["fid"], noted),
            "taken": np.ones(len(rows["fid"]), bool),
        }
        for rows in vessel_chunks(store, table)
    ]
    gone = np.setdiff1d(recorded, np.concatenate([[WOOD], *(rows["vessel_id"] for rows in parts)]))
    parts.append({"vessel_id": gone, "geometry": store.model_output.polygons(gone), "deleted": gone > 0})
    aside = select(spare, ~np.isin(spare["vessel_id"], recorded))
    parts.append(aside | {"geometry": store.spare_output.polygons(aside["vessel_id"])})
    empty = {"fid": 0, "vessel_id": 0, "confidence": np.nan, "geometry": None}
    empty |= dict.fromkeys(["drawn", "ticked", "noted", "taken", "deleted"], False)
    rows = {
        name: np.concatenate([part.get(name, np.full(len(part["geometry"]), value)) for part in parts])
        for name, value in empty.items()
    }
    rows["confidence"] = rows["confidence"].astype(float)
    rows["doubtful"] = np.isin(rows["vessel_id"], spare["vessel_id"][spare["doubtful"]])
    return select(rows, shapely.area(rows["geometry"]) > 0)
