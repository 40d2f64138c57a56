"""Follows docs/qgis.md in the real desktop, and takes its screenshots.

    xvfb-run -s '-screen 0 1400x900x24 -dpi 96' python scripts/in_qgis.py \\
        python tests/plugin/tutorial.py docs/images

With --set-up the engine is built by the set-up button, which needs the internet.
"""

import argparse
import shutil
import sys
from pathlib import Path

import desktop

SAMPLES = desktop.ROOT / "data_samples"


def play(iface, user, folder, pictures):
    import processing
    from processing.gui.BatchAlgorithmDialog import BatchAlgorithmDialog
    from qgis.core import QgsApplication, QgsProject, QgsVectorLayer
    from qgis.PyQt.QtCore import Qt
    from qgis.PyQt.QtWidgets import QDockWidget, QToolBar
    from user import pause, wait_until

    window, canvas, pages = iface.mainWindow(), iface.mapCanvas(), user.dock.pages
    window.showNormal()
    window.setGeometry(0, 0, 1366, 860)
    window.findChild(QDockWidget, "Browser").hide()
    for bar in window.findChildren(QToolBar, options=Qt.FindChildOption.FindDirectChildrenOnly):
        bar.setVisible(
            bar.objectName() in ("mFileToolBar", "mMapNavToolBar", "mAttributesToolBar", "mPluginToolBar")
        )
    window.insertToolBar(iface.attributesToolBar(), iface.pluginToolBar())
    window.resizeDocks([window.findChild(QDockWidget, "Layers")], [255], Qt.Orientation.Horizontal)
    pause(300)

    def shoot(name, widget=window):
        pause(400)
        wait_until(lambda: not canvas.isDrawing())
        assert user.dock.footer.tone != "problem", user.message
        widget.grab().save(f"{pictures}/qgis-{name}.jpg", quality=72)

    user.open(shutil.copy(SAMPLES / "diffuse_porous.jpg", folder))
    shoot("1-image")
    user.type_into(pages[0].pixel_size, "2.5")
    user.press("Vessels", "Segment the image")
    shoot("2-vessels")

    user.press("Rings")
    user.press("Suggest boundaries and damage")
    shoot("3-suggestions")
    user.press("Accept all", "Draw")
    for true in QgsVectorLayer(f"{SAMPLES}/diffuse_porous_truth.gpkg|layername=boundaries").getFeatures():
        if all(true.geometry().distance(line.geometry()) > 0.1 for line in user.features("boundaries")):
            user.drag(*[(p.x(), p.y()) for p in true.geometry().vertices()])
    user.press("Pith")
    user.click((0.05, -0.8))
    user.type_into(pages[2].last_year, "2024")
    shoot("3-rings")

    user.press("Correct")
    user.key(Qt.Key.Key_N)
    user.key(Qt.Key.Key_D)
    shoot("4-correct")
    counts = [ring["vessel_count"] for ring in user.rings]
    user.click(tuple(canvas.extent().center()))
    assert sum(ring["vessel_count"] for ring in user.rings) == sum(counts) - 1
    user.key(Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)  # QGIS's own undo
    assert [ring["vessel_count"] for ring in user.rings] == counts

    user.press("Results")
    canvas.setExtent(user.bench.frame.boundingBox().scaled(1.03))
    pages[4].colour_by.setCurrentText("Size")
    user.settle()
    user.dock.rings.view.selectRow(2)
    shoot("5-results")

    user.press("Export", "Excel workbook…", answers=[folder / "rings.xlsx"])
    assert (folder / "rings.xlsx").exists()
    shoot("6-export")

    for algorithm in QgsApplication.processingRegistry().providerById("xylem").algorithms():
        for dialog in (BatchAlgorithmDialog(algorithm.create()), processing.createAlgorithmDialog(algorithm)):
            assert algorithm.displayName() in dialog.windowTitle()
        if algorithm.name() == "segment":
            dialog.show()
            dialog.resize(860, 440)
            shoot("7-processing", dialog)
            dialog.close()

    assert QgsProject.instance().write(str(folder / "study.qgz"))
    assert iface.newProject(False)
    assert iface.addProject(str(folder / "study.qgz"))
    user.settle()
    assert [ring["vessel_count"] for ring in user.rings] == counts
    assert QgsProject.instance().ellipsoid() == "NONE"
    assert user.asked == ["Open an image or a saved section", "Excel workbook"]  # and no CRS prompt
    assert not iface.messageBar().items()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pictures", type=Path, help="folder for the screenshots")
    parser.add_argument("--set-up", action="store_true")
    given = parser.parse_args()
    given.pictures.mkdir(parents=True, exist_ok=True)
    sys.exit(desktop.launch(__file__, given.pictures.resolve(), set_up=given.set_up))
