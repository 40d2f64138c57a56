"""Teaching with the keys and in Processing. The grid's mask has a false vessel on plain ground at x = 1.6."""

import processing
from qgis.core import QgsPointXY
from qgis.PyQt.QtCore import Qt

from qgis_plugin.section.edits import from_hex
from qgis_plugin.tools.vessels import at

FALSE_ONE = QgsPointXY(1.6, -0.5)


def test_answers_take_a_false_vessel_out_and_can_be_undone(user, grid, plugin):
    user.open(grid)
    user.press("Correct")
    box = plugin.dock.pages[3].teach
    user.key(Qt.Key.Key_T)
    for _ in range(8):
        if from_hex(box._question).contains(FALSE_ONE):
            break
        user.key(Qt.Key.Key_Y)
    user.key(Qt.Key.Key_O)
    assert "80 vessels, with 1 set aside" in user.message
    assert not at(user.bench.edits, FALSE_ONE)
    assert user.rings[0]["vessel_count"] == 80

    user.press("Take back")
    assert user.rings[0]["vessel_count"] == 81
    user.key(Qt.Key.Key_O)
    user.press("Done")
    assert processing.run("xylem:teach", {"INPUT": [str(grid)]})["SET_ASIDE"] == 1
    user.settle()
    user.press("Correct", "Forget")
    assert at(user.bench.edits, FALSE_ONE)
    assert user.rings[0]["vessel_count"] == 81
