"""Simulated micrographs, saved with their truth."""

from pathlib import Path

import cv2
import geopandas
import numpy as np
import shapely

from xylem_core.errors import InputError
from xylem_core.formats.atomic import atomic_path
from xylem_core.imaging.checksum import checksum
from xylem_core.imaging.coordinates import SLIDE_CRS, to_section
from xylem_core.learning.curriculum import visible_labels
from xylem_core.learning.simulation import Scene, Specimen, simulate_scene
from xylem_core.learning.simulation.camera import photograph
from xylem_core.learning.simulation.chance import Chance
from xylem_core.section import Section, SectionInfo, write_section
from xylem_core.suggestions.classes import REASONS
from xylem_core.vessels.detection import label_outlines
from xylem_core.vessels.regions import regions
from xylem_core.vessels.shape import shape_columns

FIBRE_UM = 14
MOST_FIBRES, MOST_PIXELS = 1_000_000, 64_000_000


def simulate(
    output: str | Path | None = None,
    *,
    seed: int = 0,
    width: int = 1200,
    height: int = 800,
    pixel_size: float = 3,
    porosity: str | None = None,
    view: str = "wood",
    pith: str | None = None,
    stain: str | None = None,
    ring_width: float | None = None,
    damages: int = 0,
    overwrite: bool = False,
) -> tuple[np.ndarray, Section]:
    """An RGB picture and its true section. With `output`, saved there and in NAME_truth.gpkg beside it.

    `pixel_size` and the typical `ring_width` are in µm. The options are those of `xylem simulate`.
    """
    specimen = Specimen(porosity, view, pith, stain, ring_width and ring_width / FIBRE_UM, damages)
    if not (
        0.1 <= pixel_size <= 20 and min(width, height) >= 64 and min(seed, damages, ring_width or 0) >= 0
    ):
        raise InputError(
            "Give a pixel size of 0.1 to 20 µm, sides of at least 64 px, and no negative number."
        )
    cell_px = FIBRE_UM / pixel_size
    if width * height > min(MOST_PIXELS, MOST_FIBRES * cell_px**2):
        raise InputError(
            f"The limits are {MOST_PIXELS:,} pixels and {MOST_FIBRES:,} fibres. Give a smaller size."
        )
    if output is not None:
        _check_free(Path(output), overwrite)
    chance = Chance([0, seed])
    painted = min(11, cell_px * max(1, (MOST_PIXELS / width / height) ** 0.5 // 1))
    scene = simulate_scene(chance, (height, width), cell_px, specimen, painted)
    picture = photograph(chance, scene.picture, cell_px)
    truth = _truth(
        scene, SectionInfo(None, "", width, height, pixel_size, "simulation", {"simulate": {"seed": seed}})
    )
    if output is not None:
        _save(picture, truth, Path(output))
    return picture, truth


def truth_path(image: Path) -> Path:
    return image.with_name(f"{image.stem}_truth.gpkg")


def _check_free(image: Path, overwrite: bool) -> None:
    if not cv2.haveImageWriter(image.suffix):
        raise InputError(f"{image} is no image name. End it in .png, .jpg or .tif.")
    for path in (image, truth_path(image)):
        if path.exists() and not overwrite:
            raise InputError(f"{path} exists. Choose another name, or use --overwrite.")


def _save(picture: np.ndarray, truth: Section, image: Path) -> None:
    with atomic_path(image) as temporary:
        temporary.write_bytes(cv2.imencode(image.suffix, picture[..., ::-1])[1].tobytes())
    truth.info.image, truth.info.checksum = Path(image.name), checksum(image)
    with atomic_path(truth_path(image)) as temporary:
        write_section(temporary, truth)
    truth.info.image = image.resolve()


def _truth(scene: Scene, info: SectionInfo) -> Section:
    def layer(geometries: object, **fields: object) -> geopandas.GeoDataFrame:
        in_mm = to_section(np.asarray(geometries, object), info.pixel_size)
        return geopandas.GeoDataFrame(fields, geometry=in_mm, crs=SLIDE_CRS)

    def areas(mask: np.ndarray) -> np.ndarray:
        parts = shapely.get_parts(shapely.intersection(regions(mask * np.uint8(255), 20, 20), frame))
        return shapely.simplify(parts[shapely.area(parts) > 0], 0.5)

    frame = shapely.box(0, 0, info.width, info.height)
    vessels = shapely.transform(
        label_outlines(visible_labels(scene)), lambda points: points / scene.oversampling
    )
    vessels = vessels[shapely.area(vessels) > 2]
    on_edge = shapely.dwithin(frame.exterior, vessels, 1e-6)
    shape = shape_columns(to_section(vessels, info.pixel_size))
    ids = np.arange(len(vessels)) + 1
    lines = [shapely.line_merge(_line(points) & frame) for points in scene.boundaries]
    lines = [part.simplify(0.2) for part in shapely.get_parts(lines) if part.length > 10 * scene.cell_px]
    harmed = [(area, reason) for i, reason in enumerate(REASONS) for area in areas(scene.damage == i + 1)]
    return Section(
        info,
        vessels=layer(vessels, vessel_id=ids, origin=np.full(len(ids), "mask"), on_edge=on_edge, **shape),
        boundaries=layer(lines, year=[None] * len(lines)),
        exclusions=layer([area for area, _ in harmed], reason=[reason for _, reason in harmed]),
        pith=layer([shapely.Point(scene.pith)]),
        wood=layer([shapely.multipolygons(areas(scene.wood))], origin=["user"]),
        reviewed=layer([frame]),
    )


def _line(points: np.ndarray) -> shapely.LineString:
    """A whole circle comes back to its start but for rounding."""
    return shapely.LineString(
        [*points[:-1], points[0]] if np.allclose(points[0], points[-1], atol=0.01) else points
    )
