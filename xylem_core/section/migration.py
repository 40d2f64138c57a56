"""What format 1 kept in its settings, moved onto the features that it is about."""

from hashlib import sha256
from typing import Any

import numpy as np
import shapely

from xylem_core.anatomy.polygons import repaired
from xylem_core.schema.provenance import FILE, fingerprints
from xylem_core.schema.section import SectionInfo
from xylem_core.schema.vocabulary import SUGGESTION
from xylem_core.section.geopackage import Table, select

# Format 1 emptied `group` of the vessels that it excluded, so one that has a group was ticked by the user.
_EXCLUDED_BY = """CASE WHEN excluded AND "group" NOTNULL THEN 'user' WHEN excluded THEN 'area' END"""


def upgrade_from_1(tables: dict[str, Table], settings: dict[str, Any], info: SectionInfo) -> None:
    """`tables` are the standard layers with all their fields. The keys used are taken out of `settings`."""
    unseen, imported = settings.pop("accepted_unseen", {}), settings.pop("imported", {})
    for name in ("boundaries", "exclusions", "pith"):
        rows = tables[name].read(["geometry"])
        # It only counted what was accepted unseen, so all of that layer needs a look.
        sources = np.full(len(rows["fid"]), SUGGESTION if unseen.get(name) else None, object)
        shapes = repaired(rows["geometry"])
        marks = [sha256(shape or b"").hexdigest()[:16] for shape in shapely.to_wkb(shapely.normalize(shapes))]
        for key, brought in imported.items():
            if key.startswith(f"{name} from "):  # it knew only a file's name, which now means one beside it
                sources[np.isin(marks, brought)] = FILE + key.removeprefix(f"{name} from ")
        marked = {"fid": rows["fid"], "source": sources, "fingerprint": fingerprints(shapes, info.pixel_size)}
        tables[name].update(select(marked, sources.astype(bool)))
    db = tables["vessels"].db
    db.execute("UPDATE boundaries SET last_year = year WHERE year = ?", [info.settings.batch.last_year])
    db.execute(f"UPDATE vessels SET excluded_by = {_EXCLUDED_BY} WHERE excluded")  # nosec B608
