"""format_1.gpkg must open in every later release. Never write it again.

It holds nine squares of 40 µm from the model. The user deleted the first, enlarged the second to 50 µm and
noted a tylosis on the third. The fifth is under an exclusion, and the ninth outside the wood.
"""

import shutil
from pathlib import Path

import numpy as np
import pytest
import shapely

import xylem_core
from xylem_core.section.writing import write_segmentation


@pytest.fixture
def path(tmp_path):
    return Path(shutil.copy(Path(__file__).with_name("format_1.gpkg"), tmp_path))


def test_it_reads_and_measures(path):
    section = xylem_core.read_section(path)
    assert (section.info.image, section.info.pixel_size) == (path.with_name("absent.png"), 1)
    assert section.vessels.area_um2.tolist() == pytest.approx([2500, *[1600] * 7])
    assert section.vessels.vessel_id[section.vessels.excluded].tolist() == [5, 9]
    for rings in (section.rings, xylem_core.measure(path).rings):
        complete = rings[rings.complete]
        assert complete.year.tolist() == [2019, 2020]
        assert complete.width_um.tolist() == pytest.approx([300, 400])
        assert complete.area_mm2.tolist() == pytest.approx([0.3, 0.38])
        assert complete.vessel_count.tolist() == [2, 3]


def test_its_corrections_outlast_a_new_segmentation(path):
    x = np.arange(1, 5) / 10
    chunk = {"origin": np.full(4, "model"), "geometry": shapely.box(x, -0.5, x + 0.03, -0.47)}
    write_segmentation(path, xylem_core.read_section(path).info, [chunk], overwrite=True)
    vessels = xylem_core.read_section(path).vessels
    assert vessels.area_um2.tolist() == pytest.approx([2500, 900, 900])
    assert vessels.note.tolist() == [None, "tylosis", None]
