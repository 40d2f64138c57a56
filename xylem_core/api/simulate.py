"""Simulated micrographs, saved with their truth."""

from pathlib import Path

import cv2
import numpy as np

from xylem_core.atomic import atomic_path
from xylem_core.errors import InputError
from xylem_core.imaging.checksum import checksum
from xylem_core.schema.keywords import takes
from xylem_core.schema.options import SimulateOptions
from xylem_core.schema.settings import Settings
from xylem_core.section import Section, SectionInfo, write_section
from xylem_core.simulation import Specimen, simulate_scene
from xylem_core.simulation.camera import photograph
from xylem_core.simulation.rng import Rng
from xylem_core.simulation.truth import true_section

TYPICAL_FIBRE_UM = 14
MOST_FIBRES, MOST_PIXELS = 1_000_000, 64_000_000


@takes(options=SimulateOptions)
def simulate(
    output: str | Path | None = None, *, options: SimulateOptions, overwrite: bool = False
) -> tuple[np.ndarray, Section]:
    """Make a simulated micrograph with its truth.

    Parameters
    ----------
    output
        Where to save the picture, if anywhere. The truth goes beside it as NAME_truth.gpkg.
    overwrite
        Replace existing files.

    Returns
    -------
    picture
        ndarray: RGB, as uint8.
    truth
        Section: Its vessels, boundaries, damage and wood, in mm.
    """
    ring_width = options.ring_width and options.ring_width / TYPICAL_FIBRE_UM
    specimen = Specimen(
        options.porosity, options.view, options.pith, options.stain, ring_width, options.damages
    )
    width, height, cell_px = options.width, options.height, TYPICAL_FIBRE_UM / options.pixel_size
    if width * height > min(MOST_PIXELS, MOST_FIBRES * cell_px**2):
        raise InputError(
            f"The limits are {MOST_PIXELS:,} pixels and {MOST_FIBRES:,} fibres. Give a smaller size."
        )
    if output is not None:
        _check_free(Path(output), overwrite)
    rng = Rng([0, options.seed])
    painted = min(11, cell_px * max(1, (MOST_PIXELS / width / height) ** 0.5 // 1))
    scene = simulate_scene(rng, (height, width), cell_px, specimen, painted)
    picture = photograph(rng, scene.picture, cell_px)
    settings = Settings(simulate={"seed": options.seed})
    truth = true_section(
        scene, SectionInfo(None, "", width, height, options.pixel_size, "simulation", settings)
    )
    if output is not None:
        _save(picture, truth, Path(output))
    return picture, truth


def truth_path(image: Path) -> Path:
    """The section file that holds a simulated image's truth."""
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
