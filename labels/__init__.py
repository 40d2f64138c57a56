"""Model-labelled outlines for public micrographs, in their pixels. See README.md."""

import csv
import json
from collections import defaultdict
from pathlib import Path

import numpy as np
import shapely

from xylem_core.evaluation.labelled import Labelled

FOLDER = Path(__file__).parent
CHECKS = ("acsa_branch", "diffuse_porous", "tilia_stem")  # never trained on


def shapes(image: Path) -> dict[str, np.ndarray]:
    """The geometries of each kind for an image, which lies in its specimen's folder."""
    features = json.loads((FOLDER / image.parent.name / f"{image.stem}.geojson").read_text())["features"]
    parts = {
        f["properties"]["kind"]: shapely.get_parts(shapely.geometry.shape(f["geometry"])) for f in features
    }
    return defaultdict(lambda: np.empty(0, object), parts)


def labelled_images(micrographs: Path, specimen: str) -> list[Path]:
    return [
        next((micrographs / specimen).glob(f"{file.stem}.*"))
        for file in sorted((FOLDER / specimen).iterdir())
    ]


def labelled(image: Path) -> Labelled:
    kinds = shapes(image)
    unsure = shapely.union_all(shapely.buffer(kinds["unsure"], 1.5, quad_segs=2))
    wood = shapely.union_all(shapely.make_valid(kinds["wood"])) if len(kinds["wood"]) else None
    return Labelled(image, shapely.union_all(kinds["reviewed"]) - unsure, kinds["vessel"], wood=wood)


def reviewed(micrographs: Path, specimen: str) -> list[Labelled]:
    """The images of a specimen in which vessels are labelled."""
    return [x for x in map(labelled, labelled_images(micrographs, specimen)) if not x.region.is_empty]


def species(micrographs: Path, use: str) -> dict[str, Labelled]:
    """The labelled field of each species whose use is "training", "tuning" or "held out"."""
    with (FOLDER / "species.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["use"] == use]
    return {
        row["species"]: labelled(next((micrographs / row["specimen"]).glob(f"{row['image']}.*")))
        for row in rows
    }
