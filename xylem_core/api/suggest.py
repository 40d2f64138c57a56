"""Proposed ring boundaries, pith and exclusions for a section."""

from pathlib import Path

import geopandas
import pandas

from xylem_core.detection.evidence import ring_evidence
from xylem_core.detection.suggestions import Suggestions, suggestions_for
from xylem_core.progress import Progress, silent
from xylem_core.schema.layers import LAYERS
from xylem_core.schema.options import DeviceOptions
from xylem_core.section import Section, read_section, update_section
from xylem_core.section.store import check_writable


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
        Add them to the drawn layers instead, and record that nobody looked at them.
    progress, device
        As for `segment`.

    Returns
    -------
    Suggestions
        `boundaries`, `exclusions` and `pith` in mm, each with a `confidence` from 0 to 1.
    """
    path = None if isinstance(section, Section) else Path(section)
    if not isinstance(section, Section):
        check_writable(section, overwrite=True)
        section = read_section(section, vessels=False)
    found = suggestions_for(section, ring_evidence(section.info, None, device, progress or silent))
    layers = {f"suggested_{name}": layer.iloc[:0] if accept else layer for name, layer in vars(found).items()}

    if accept:
        layers |= {
            name: _joined(name, getattr(section, name), new) for name, new in vars(found).items() if len(new)
        }
        earlier = section.info.settings.accepted_unseen
        unseen = {name: len(new) + earlier.get(name, 0) for name, new in vars(found).items()}
        vars(section).update(layers, info=section.with_settings(accepted_unseen=unseen).info)
    if path:
        update_section(path, layers, accepted_unseen=section.info.settings.accepted_unseen)
    return found


def _joined(name: str, drawn: geopandas.GeoDataFrame, new: geopandas.GeoDataFrame) -> geopandas.GeoDataFrame:
    first = max(drawn.index, default=0) + 1
    new = new.filter([*LAYERS[name].fields, "geometry"]).set_axis(pandas.RangeIndex(first, first + len(new)))
    return pandas.concat([drawn, new]).rename_axis("fid")
