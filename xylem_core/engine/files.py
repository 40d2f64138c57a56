"""Whole jobs from file to file. Names in capitals are outputs of the Processing algorithms."""

import logging
from importlib.util import find_spec
from itertools import count
from pathlib import Path
from typing import Any

import xylem_core
from xylem_core.errors import InputError
from xylem_core.progress import Progress

_log = logging.getLogger(__name__)
Results = dict[str, Any]


def segment(
    input: str,
    output: str,
    progress: Progress,
    pixel_size: float | None = None,
    overwrite: bool = False,
    **options: Any,
) -> Results:
    """As `xylem segment`."""
    from xylem_core.api.segment import segment_to_file
    from xylem_core.schema.options import SegmentOptions

    found = segment_to_file(input, output, pixel_size, SegmentOptions(**options), overwrite, progress)
    return {"VESSEL_COUNT": found}


def measure(input: str, progress: Progress, **options: Any) -> Results:
    """As `xylem measure`."""
    return _counts(xylem_core.measure(input, progress=progress, **options))


def analyze(input: str, progress: Progress, **options: Any) -> Results:
    """As `xylem analyze`."""
    return _counts(xylem_core.analyze(input, progress=progress, **options))


def suggest(input: str, accept: bool, progress: Progress) -> Results:
    """As `xylem suggest`."""
    found = xylem_core.suggest(input, accept=accept, progress=progress)
    return {"BOUNDARY_COUNT": len(found.boundaries), "EXCLUSION_COUNT": len(found.exclusions)}


def export(input: list[str], format: str, output: str, progress: Progress, **options: Any) -> Results:
    """As `xylem export`."""
    return {"FILES": xylem_core.export(input, format, output, progress=progress, **options)}


def report(input: str, output: str, progress: Progress) -> Results:
    """As `xylem report`."""
    xylem_core.report(input, output, progress=progress)
    return {"FILES": [output]}


def teach(input: list[str], forget: bool, progress: Progress) -> Results:
    """As `xylem teach`."""
    taught = xylem_core.teach(input, forget=forget, progress=progress).values()
    return {
        "SET_ASIDE": sum(each.set_aside for each in taught),
        "BROUGHT_IN": sum(each.brought_in for each in taught),
    }


def fine_tune(
    input: list[str], minutes: float, progress: Progress, output: str | None = None, model: str | None = None
) -> Results:
    """Without `output`, the model goes beside the first section, under a name that is free."""
    if not find_spec("torch"):
        raise InputError(
            "Fine-tuning needs PyTorch. Press “Set-up…” in the Xylem panel, and tick fine-tuning."
        )
    names = (Path(input[0]).with_name(f"{Path(input[0]).stem}_model{number}.onnx") for number in count(1))
    output = output or str(next(name for name in names if not name.exists()))
    scores = xylem_core.fine_tune(input, output, minutes, progress, model=model, overwrite=True)
    before, after = scores["before"], scores["after"]
    comparison = (
        f"On {before['vessels']:.0f} vessels that were held out: {before['errors']:.0f} errors before and "
        f"{after['errors']:.0f} after; F1 {before['f1']:.3f} before and {after['f1']:.3f} after."
    )
    _log.info(comparison)
    return {"OUTPUT": output, "F1_BEFORE": before["f1"], "F1_AFTER": after["f1"], "COMPARISON": comparison}


def _counts(measured: Any) -> Results:
    summary = measured.summary
    return {"VESSEL_COUNT": int(summary["vessel_count"]), "RING_COUNT": int(summary["complete_rings"])}
