"""How well a model, or an existing result, agrees with the truth."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas

from xylem_core.detection.cells.detector import check_fit
from xylem_core.errors import InputError
from xylem_core.evaluation.filaments import disc_region, filament_scores
from xylem_core.evaluation.labelled import Labelled, base_name, mask_vessels, read_labelled, vessels_in_wood
from xylem_core.evaluation.scoring import Evaluation, Predictor, score_vessels
from xylem_core.imaging.image import open_image
from xylem_core.imaging.mask import open_mask
from xylem_core.progress import Progress, silent
from xylem_core.schema.keywords import takes
from xylem_core.schema.options import FilamentOptions, NetworkOptions
from xylem_core.section import read_section

Data = str | Path | Iterable[str | Path]
OVERLAPS = (0, 0.25, 0.5, 0.75)


@takes(options=NetworkOptions)
def evaluate(
    data: Data,
    *,
    options: NetworkOptions,
    predicted: str | Path | None = None,
    least_width: float = 0,
    error_maps: str | Path | None = None,
    progress: Progress | None = None,
) -> Evaluation:
    """Score vessels and pixels against the truth.

    Parameters
    ----------
    data
        Section files with reviewed areas, or folders of images with masks.
    predicted
        A section file or mask, or a folder of them named as the images, to score in place of a model. The
        truth may then be a lone mask.
    least_width
        Vessels narrower than this many pixels do not count.
    error_maps
        A folder for pictures of the errors.
    progress
        As for `segment`.

    Returns
    -------
    Evaluation
        The scores of each image and of all together, as shares of 1.
    """
    if predicted is None:
        truths, predict = read_labelled(data), Predictor(options).vessels
    else:
        truths = read_labelled(data, lone_masks=True)

        def predict(labelled: Labelled) -> np.ndarray:
            return _stored_vessels(_partner(Path(predicted), labelled.image, len(truths)), labelled)

    return score_vessels(
        truths, predict, least_width, Path(error_maps) if error_maps else None, progress or silent
    )


@takes(options=NetworkOptions)
def overlap_table(
    data: Data, *, options: NetworkOptions, progress: Progress | None = None
) -> pandas.DataFrame:
    """Compare four overlaps of the tiles, each without and with TTA.

    Tiles have the paper's 224 px unless `tile_size` is given. `overlap` and `tta` are what is varied.

    Parameters
    ----------
    data, progress
        As for `evaluate`.

    Returns
    -------
    DataFrame
        The mean and SD of each score over the images.
    """
    truths, tile_size = read_labelled(data), options.tile_size or 224
    rows: dict[tuple[float, bool], pandas.Series] = {}
    for overlap in OVERLAPS:
        for tta in (False, True):
            (progress or silent)("Scoring", len(rows) / 2 / len(OVERLAPS))
            predictor = Predictor(replace(options, tile_size=tile_size, overlap=overlap, tta=tta))
            summary = score_vessels(truths, predictor.vessels).summary
            rows[overlap, tta] = summary.loc[["pa", "mpa", "miou", "fwiou", "f1"], ["mean", "sd"]].stack()
    table = pandas.DataFrame(rows).T.rename_axis(["overlap", "tta"])
    return table.set_axis([name if kind == "mean" else f"{name}_sd" for name, kind in table.columns], axis=1)


@takes(network=NetworkOptions, options=FilamentOptions)
def evaluate_filaments(
    data: Data, *, network: NetworkOptions, options: FilamentOptions, predicted: str | Path | None = None
) -> Evaluation:
    """Score thin structures against the truth.

    Parameters
    ----------
    data
        Folders of images with masks. With `predicted`, lone masks will do, also as .npy arrays in 3D.
    predicted
        A mask, or a folder of them, to score in place of a model.

    Returns
    -------
    Evaluation
        F1, precision, recall, specificity and MCC of each image.
    """
    predictor = Predictor(network) if predicted is None else None
    region, disc = options.region, options.disc
    truths, rows = read_labelled(data, lone_masks=predicted is not None), {}
    for labelled in truths:
        if labelled.mask is None:
            raise InputError("Filaments are scored against masks, not section files. Give masks.")
        truth = _array(labelled.mask)
        given, valid = (
            p and _array(_partner(Path(p), labelled.image, len(truths))) for p in (predicted, region)
        )
        valid = np.ones_like(truth) if region is None else np.asarray(valid)
        rows[labelled.image.name] = filament_scores(
            truth,
            predictor.filaments(labelled.image) if predictor else np.asarray(given),
            disc_region(valid, disc[:-1], disc[-1]) if disc else valid,
            options.tolerance,
            options.rule,
        )
    return Evaluation(pandas.DataFrame(rows).T.rename_axis("image"))


def _partner(given: Path, image: Path, images: int) -> Path:
    if not given.is_dir() and images == 1:
        return given
    files = [file for file in given.glob("*") if base_name(file) == base_name(image) and file != image]
    if len(files) != 1:
        raise InputError(
            f"Give a folder in place of {given} that has exactly one file named as {image.stem}."
        )
    return files[0]


def _stored_vessels(path: Path, labelled: Labelled) -> np.ndarray:
    with open_image(labelled.image) as image:
        if path.suffix.lower() == ".gpkg":
            section = read_section(path)
            check_fit(section.info, image)
            return vessels_in_wood(section)
        with open_mask(path) as mask:
            check_fit(mask, image)
    return mask_vessels(path)


def _array(path: Path) -> np.ndarray:
    if path.suffix.lower() == ".npy":
        try:
            return np.load(path) > 0
        except (ValueError, EOFError) as error:
            raise InputError(f"{path} is not an array of numbers. Save it with numpy.save.") from error
    with open_mask(path) as mask:
        return mask.read_binary()
