import geopandas
import numpy as np
import pytest
import shapely
from PIL import Image as Pillow

from xylem_core.errors import InputError
from xylem_core.formats.overlay import overlay, write_overlay
from xylem_core.imaging.image import open_image
from xylem_core.section import Section, write_section


@pytest.fixture
def section(tmp_path):
    Pillow.new("RGB", (800, 400), (100, 100, 100)).save(tmp_path / "a.png")
    with open_image(tmp_path / "a.png") as image:
        info = image.section_info(2)
    return Section(
        info,
        vessels=geopandas.GeoDataFrame(geometry=[shapely.box(0.2, -0.3, 0.4, -0.1)]),
        boundaries=geopandas.GeoDataFrame(geometry=[shapely.LineString([(1.002, 0), (1.002, -0.8)])]),
    )


def test_things_are_drawn_where_they_lie_in_the_image(section, tmp_path):
    write_section(tmp_path / "a.gpkg", section)
    write_overlay(tmp_path / "a.gpkg", tmp_path / "overlay.PNG", max_side=400)
    picture = np.asarray(Pillow.open(tmp_path / "overlay.PNG"))
    np.testing.assert_array_equal(picture, overlay(section, 400))
    assert picture.shape == (200, 400, 3)
    rows, columns = np.nonzero(picture[..., 0] > 130)
    assert [rows.min(), rows.max(), columns.min(), columns.max()] == pytest.approx([25, 74, 50, 99], abs=1)
    assert np.nonzero(picture[..., 2] > 200)[1].mean() == pytest.approx(250, abs=0.3)


def test_a_missing_image_is_named_and_the_drawing_still_made(section, caplog):
    section.info.image.unlink()
    assert overlay(section)[100, 150, 0] > overlay(section)[300, 150, 0]
    assert "a.png is gone" in caplog.text


def test_an_unknown_format_is_refused(section, tmp_path):
    with pytest.raises(InputError, match=r"\.png"):
        write_overlay(section, tmp_path / "a.gpkg")
