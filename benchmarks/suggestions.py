"""Suggested boundaries and exclusions against the truth, on sections that were not trained on.

    python -m benchmarks.suggestions MICROGRAPHS

MICROGRAPHS holds the public images named in labels/README.md.
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas
import rasterio.features
import shapely

import labels
import xylem_core
from xylem_core.evaluation import boundary_scores, filament_scores
from xylem_core.imaging.image import open_image
from xylem_core.schema.coordinates import to_pixels
from xylem_core.section import Section, SectionInfo
from xylem_core.simulation.specimen import POROSITIES

SPECIMENS = ("acsa_branch", "diffuse_porous", "whole_discs", "peanut_roots")
TOLERANCE = 10  # px
SHORTEST = 150  # px; a shorter simulated line only cuts a corner, and is neither missed nor invented


def line_scores(
    info: SectionInfo, clear: np.ndarray, doubtful: np.ndarray, found: np.ndarray
) -> dict[str, float]:
    """A line that runs along most of a doubtful one counts for nothing."""
    along = shapely.length(shapely.intersection(doubtful, shapely.buffer(found, TOLERANCE)[:, None]))
    found = found[~(along > 0.7 * shapely.length(doubtful)).any(axis=1)]
    # True lines are one pixel wide. Found ones are given the width of the tolerance.
    true, given = np.zeros((2, info.height, info.width), np.uint8)
    for plane, shapes in ((true, clear), (given, shapely.buffer(found, TOLERANCE / 2))):
        rasterio.features.rasterize(shapes, out=plane)
    counts = boundary_scores(clear, found, TOLERANCE)
    f1 = filament_scores(true, given, tolerance=TOLERANCE)["f1"]
    return {key: counts[key] for key in ("found", "missed", "invented")} | {"tolerance_f1": round(f1, 3)}


def in_pixels(layer, info: SectionInfo) -> np.ndarray:
    return to_pixels(shapely.intersection(layer.geometry.to_numpy(), info.frame), info.pixel_size)


def simulated(folder: Path, seed: int, damages: int) -> Section:
    image = folder / f"{seed}.png"
    options = {
        "porosity": POROSITIES[seed % 5],
        "view": "disc" if seed % 7 == 6 else "wood",
        "damages": damages,
    }
    _, truth = xylem_core.simulate(
        image, seed=seed, width=840, height=640, pixel_size=4.2, ring_width=750, **options
    )
    return truth


def boundaries(folder: Path, count: int) -> None:
    rows, width_errors = [], []
    for seed in range(2000, 2000 + count):
        truth = simulated(folder, seed, damages=seed % 2)
        found = xylem_core.suggest(Section(truth.info, wood=truth.wood))
        true = in_pixels(truth.boundaries, truth.info)
        long = shapely.length(true) >= SHORTEST
        rows.append(line_scores(truth.info, true[long], true[~long], in_pixels(found.boundaries, truth.info)))
        if len(true) == len(found.boundaries) and not rows[-1]["missed"]:
            sections = (truth, replace(truth, boundaries=found.boundaries.drop(columns="confidence")))
            true_widths, widths = (
                xylem_core.measure(section).rings.width_um.dropna().to_numpy() for section in sections
            )
            width_errors += list(np.abs(widths / true_widths - 1))
    table = pandas.DataFrame(rows)
    print(f"Simulated: {table.iloc[:, :3].sum().to_dict()}, tolerance F1 {table.tolerance_f1.mean():.3f}")
    print(
        f"Widths of {len(width_errors)} rings: mean error {np.mean(width_errors):.2%}, "
        f"largest {max(width_errors):.2%}"
    )


def damage(folder: Path, count: int) -> None:
    """Against the same sections before they were damaged, measured over the same area."""
    errors: dict[str, list[np.ndarray]] = {"no": [], "suggested": [], "true": []}
    for seed in range(3000, 3000 + count):
        truth = simulated(folder, seed, damages=4)
        xylem_core.segment(truth.info.image, truth.info.pixel_size, folder / f"{seed}.gpkg")
        section = replace(
            xylem_core.read_section(folder / f"{seed}.gpkg"),
            boundaries=truth.boundaries,
            pith=truth.pith,
            wood=truth.wood,
        )
        whole = simulated(folder / "whole", seed, damages=0)
        for name, exclusions in (
            ("no", section.exclusions),
            ("suggested", xylem_core.suggest(section).exclusions),
            ("true", truth.exclusions),
        ):
            given, true = (
                xylem_core.measure(replace(s, exclusions=exclusions)).rings for s in (section, whole)
            )
            rings = true.complete & (true.vessel_count >= 10)
            errors[name] += list(
                (given[["density_mm2", "ks"]] / true[["density_mm2", "ks"]] - 1)[rings].abs().to_numpy()
            )
    for name, values in errors.items():
        density, ks = np.nanmean(values, axis=0)
        print(f"Mean error of {len(values)} rings with {name} exclusions: density {density:.1%}, Ks {ks:.1%}")


def real(micrographs: Path) -> None:
    for image in (image for specimen in SPECIMENS for image in labels.labelled_images(micrographs, specimen)):
        with open_image(image) as opened:
            info = opened.section_info(1)
        lines, found = labels.shapes(image), xylem_core.suggest(Section(info))
        scores = line_scores(info, lines["boundary"], lines["faint"], in_pixels(found.boundaries, info))
        print(image.stem, scores, f"{len(found.exclusions)} exclusions", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("micrographs", type=Path)
    real(parser.parse_args().micrographs)
    with tempfile.TemporaryDirectory() as folder:
        boundaries(Path(folder), 21)
        damage(Path(folder), 10)


if __name__ == "__main__":
    main()
