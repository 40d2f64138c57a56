"""Sections made of known geometry, in mm."""

from pathlib import Path

import geopandas
import numpy as np
import pytest
import shapely

from xylem_core import measure
from xylem_core.schema.coordinates import SLIDE_CRS
from xylem_core.section import Section, SectionInfo


def layer(shapes, **fields):
    return geopandas.GeoDataFrame(fields, geometry=list(shapes), crs=SLIDE_CRS).set_axis(
        range(1, len(shapes) + 1)
    )


def section(lines=(), size=(2, 4), vessels=(), exclusions=(), wood=None, pixel_size=1.0, **fields):
    """`fields` are those of the boundaries."""
    width, height = (round(side * 1000 / pixel_size) for side in size)
    return Section(
        SectionInfo(None, "", width, height, pixel_size),
        vessels=layer(vessels),
        boundaries=layer(lines, **fields),
        exclusions=layer(exclusions),
        wood=layer([] if wood is None else [wood]),
    )


def rings(lines, pith="top", last_year=None, **parts):
    return measure(section(lines, **parts), pith=pith, last_year=last_year).rings


def widths(lines, **parts):
    found = rings(lines, **parts)
    return found.width_um[found.complete].tolist()


def close(expected, rel=0.005):
    return pytest.approx(expected, rel=rel, nan_ok=True)


def line(*points):
    return shapely.LineString(points)


def level(depth, left=0, right=2, slope=0):
    """A straight line that is `depth` below the top at x = 0."""
    return line((left, -depth - slope * left), (right, -depth - slope * right))


def arc(radius, centre=(2, -2), start=0, stop=360, count=361):
    angles = np.radians(np.linspace(start, stop, count))
    points = np.add(centre, radius * np.column_stack([np.cos(angles), np.sin(angles)]))
    if stop - start == 360:
        points[-1] = points[0]
    return shapely.LineString(points)


def ellipses(x, y, a, b=None, angle=0, count=48):
    """Polygons with exactly the ellipses' areas."""
    x, y, a, b, angle = (
        v[:, None] for v in np.broadcast_arrays(np.ravel(x), np.ravel(y), a, a if b is None else b, angle)
    )
    turn = np.arange(count) * 2 * np.pi / count
    swell = np.sqrt(turn[1] / np.sin(turn[1]))
    points = x + 1j * y + swell * (a * np.cos(turn) + 1j * b * np.sin(turn)) * np.exp(1j * np.radians(angle))
    return shapely.polygons(np.stack([points.real, points.imag], axis=-1))


def jittered(shape, random, spacing=0.01, noise=0.003):
    count = round(shape.length / spacing)
    points = shapely.get_coordinates(
        shapely.line_interpolate_point(shape, np.linspace(0, 1, count), normalized=True)
    )
    return shapely.LineString(points + random.normal(0, noise, points.shape))


def real_table(name):
    path = Path(__file__).resolve().parents[2] / "shared/data/tables" / name
    if not path.exists():
        pytest.skip("needs other programs' real files in ../shared/data")
    return path


def damaged(data, random):
    """The bytes with a few changed, removed or repeated."""
    data = bytearray(data)
    for _ in range(random.integers(1, 4)):
        at, span = random.integers(len(data) + 1), random.choice([1, 1, 2, 6, 200])
        data[at : at + span] = [b"", random.bytes(span), data[at : at + span] * 2, b"-", b"9" * span][
            random.integers(5)
        ]
    return bytes(data)
