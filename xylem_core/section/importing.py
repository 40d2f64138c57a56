"""Adding features from a file or the wood outline, in place of those that came from there before."""

import numpy as np
import pandas as pd
import shapely
from geopandas import GeoDataFrame

from xylem_core.rings.dating import derived_years
from xylem_core.schema.provenance import FILE, fingerprints, sources_of, with_source


def with_features_from(
    layer: GeoDataFrame, new: GeoDataFrame, source: str, pixel_size: float
) -> GeoDataFrame:
    """The layer with the features that `source` now gives, in place of those that it gave before.

    A feature that is there already stays, and takes the new values. One that has moved passes on its number,
    its date and the user's fields to the nearest new one.
    """
    new = with_source(new, source, pixel_size).drop_duplicates("fingerprint")
    marks, is_file = fingerprints(layer.geometry, pixel_size), source.startswith(FILE)
    gone = layer.index[
        (sources_of(layer, pixel_size) == (source or None)) & ~np.isin(marks, new["fingerprint"])
    ]
    ids = new["fingerprint"].map(dict(zip(marks, layer.index, strict=True))).to_numpy(float, copy=True)
    fresh = np.flatnonzero(np.isnan(ids))
    new.loc[new.index[~np.isnan(ids)], ["source", "fingerprint"]] = None  # it keeps the source that it has
    apart = shapely.hausdorff_distance(new.geometry.to_numpy()[fresh, None], layer.geometry[gone].to_numpy())
    for heir, old in zip(*np.unravel_index(np.argsort(apart, axis=None), apart.shape), strict=True):
        others = shapely.hausdorff_distance(new.geometry.iloc[fresh[heir]], layer.geometry.to_numpy())
        if (
            np.isnan(ids[fresh[heir]])
            and gone[old] not in ids
            and (apart[heir, old] <= others.min() or not is_file)
        ):
            ids[fresh[heir]] = gone[old]
    ids[np.isnan(ids)] = max([0, *layer.index]) + 1 + np.arange(np.isnan(ids).sum())
    new = new.set_axis(ids.astype(int)).replace({"source": {"": None}})
    merged = layer.drop(gone.difference(new.index)).reindex(
        columns=layer.columns.union(new.columns, sort=False)
    )
    merged = pd.concat([merged, new[~new.index.isin(merged.index)]]).astype(new.dtypes)
    merged.update(new.replace({"reason": {"unspecified": None}}))
    if source and source in set(layer.get("source", [])) and (dated := derived_years(layer)).any():
        # The last year was given for what came from there, so it is for these lines too.
        year = layer["year"][dated].iloc[0]
        merged.loc[new.index, "last_year"] = year
        if len(new) and not derived_years(merged).any():
            merged.loc[new.index[new["year"].isna()][:1], "year"] = year
    return merged.rename_axis(layer.index.name)
