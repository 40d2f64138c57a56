"""Proposed ring boundaries, pith and exclusions for a section."""

from pathlib import Path

import geopandas
import pandas

from xylem_core.detection.evidence import ring_evidence
from xylem_core.detection.suggestions import Suggestions, suggestions_for
from xylem_core.progress import Progress, silent
from xylem_core.schema.layers import LAYERS
from xylem_core.schema.options import DeviceOptions
from xylem_core.schema.provenance import with_source
from xylem_core.schema.vocabulary import SUGGESTION
from xylem_core.section import Section, read_section, update_section
from xylem_core.section.reading import read_info
from xylem_core.section.store import check_writable, undisturbed


def suggest(
    section: Section | str | Path,
    accept: bool = False,
    progress: Progress | None = None,
    device: str = DeviceOptions.device,
) -> Suggestions:
    """Propose ring boundaries, damaged areas and the pith.

    Parameters
    ----------
    section
        A file, which gets them in layers that enter no statistic, or a `Section`, which only `accept`
        changes.
    accept
        Add them to the drawn layers instead, where they flag their rings as `unseen`.
    progress, device
        As for `segment`.

    Returns
    -------
    Suggestions
        `boundaries`, `exclusions` and `pith` in mm, each with a `confidence` from 0 to 1.
    """
    if not isinstance(section, Section):
        check_writable(section, overwrite=True)
    info = section.info if isinstance(section, Section) else read_info(section)
    evidence = ring_evidence(info, None, device, progress or silent)

    def add() -> Suggestions:
        # Read only now, so that what was drawn while the network ran is taken into account.
        drawn = section if isinstance(section, Section) else read_section(section, vessels=False)
        found = suggestions_for(drawn, evidence)
        layers = {
            f"suggested_{name}": layer.iloc[:0] if accept else layer for name, layer in vars(found).items()
        }
        for name, new in vars(found).items():
            if accept and len(new):
                layers[name] = _joined(
                    name, getattr(drawn, name), with_source(new, SUGGESTION, drawn.info.pixel_size)
                )
        if not isinstance(section, Section):
            update_section(section, layers)
        elif accept:
            vars(section).update(layers)
        return found

    return add() if isinstance(section, Section) else undisturbed(section, add)


def _joined(name: str, drawn: geopandas.GeoDataFrame, new: geopandas.GeoDataFrame) -> geopandas.GeoDataFrame:
    first = max(drawn.index, default=0) + 1
    new = new.filter([*LAYERS[name].fields, "geometry"]).set_axis(pandas.RangeIndex(first, first + len(new)))
    return pandas.concat([drawn, new]).rename_axis("fid")
