"""What the pages share: the open image and section, the two engine processes, and messages."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Callable

from qgis.core import QgsCoordinateReferenceSystem, QgsGeometry, QgsProject, QgsRectangle
from qgis.gui import QgisInterface
from qgis.PyQt.QtCore import QObject, QTimer, pyqtSignal
from qgis.PyQt.QtGui import QColor

from ..about import private_folder
from ..engine.jobs import Jobs
from ..engine.process import Done, Engine
from ..errors import Refusal
from ..section import layers
from ..section.edits import Edits
from ..section.opened import OpenSection
from ..tools.spotlight import Spotlight
from . import dialogs

SELECTION = QColor(255, 255, 0, 90)  # QGIS's own would hide the wood of a selected ring


class Workbench(QObject):
    opening = pyqtSignal()
    opened = pyqtSignal()  # another image or section, or none
    outdated = pyqtSignal()
    measured = pyqtSignal(object)
    said = pyqtSignal(str, str)  # text, and its tone: hint, done, warning or problem

    def __init__(self, iface: QgisInterface, parent: QObject) -> None:
        super().__init__(parent)
        self.iface, self.canvas = iface, iface.mapCanvas()
        self.jobs = Jobs(self)
        self.jobs.failed.connect(self.refuse)
        self.helper = Engine(self)  # for quick answers, also while a job runs
        self.spotlight = Spotlight(self.canvas)
        self.image: dict[str, Any] | None = None  # as the engine's `open_file` describes it
        self.section: OpenSection | None = None
        project = QgsProject.instance()
        project.layersWillBeRemoved["QStringList"].connect(self._layers_leaving)
        project.cleared.connect(self._release)
        project.readProject.connect(self._project_read)
        project.projectSaved.connect(self._project_saved)

    def say(self, text: str, tone: str = "done") -> None:
        self.said.emit(text, tone)

    def refuse(self, refusal: Refusal) -> None:
        self.say(str(refusal), "problem")

    def attempt(self, action: Callable[..., Any], *arguments: Any) -> None:
        try:
            action(*arguments)
        except Refusal as refusal:
            self.refuse(refusal)

    def require_section(self) -> OpenSection:
        if self.section is None:
            raise Refusal("Open an image and give its pixel size first, in step 1.")
        return self.section

    def require_image(self) -> dict[str, Any]:
        if self.image is None:
            raise Refusal("Open an image first, in step 1.")
        return self.image

    def require_millimetres(self) -> None:
        if self.canvas.mapSettings().destinationCrs() != self.require_image()["crs"]:
            raise Refusal("The project's coordinate system was changed. Open the section again, in step 1.")

    @property
    def edits(self) -> Edits:
        return self.require_section().edits

    @property
    def frame(self) -> QgsGeometry:
        return QgsGeometry.fromRect(QgsRectangle(*self.require_image()["bounds"]))

    def open(self, path: str) -> None:
        """Open an image or a section file in place of the present one."""
        self.jobs.require_idle()
        if self.section is not None and self.edits.modified:
            if dialogs.save_first(self.iface.mainWindow(), Path(self.section.path).name):
                self.edits.commit()
            else:
                self.edits.discard()
        self._open("Opening", "open_file", path=path)

    def offer(self, path: str) -> None:
        """Show a section that Processing has loaded, on its image."""
        if not self.jobs.running:
            self.attempt(self.open, path)

    def reopen(self, path: str) -> None:
        """Processing has rewritten a section, which may be the open one."""
        if self.section is not None and Path(path).resolve() == Path(self.section.path):
            self.section.live.reread()
            self.offer(path)

    def calibrate(self, pixel_size: float) -> None:
        """Start a section for the open image, or rescale the open section with all that is drawn."""
        self.jobs.require_idle()
        image = self.require_image()
        if self.section is None:
            path = image["proposed_section"] or dialogs.section_path(self.iface.mainWindow(), image["image"])
            if path:
                self._open(
                    "Starting the section", "create", path=path, image=image["image"], pixel_size=pixel_size
                )
            return
        path = self.section.path
        self.edits.commit()
        self._close()  # whatever becomes of the job, no layer is left at the old scale
        self._open("Rescaling", "recalibrate", path=path, pixel_size=pixel_size, open_in_qgis=True)

    def save(self, then: Callable[[], None] | None = None) -> None:
        """Write the edits, and then the measurements that follow from them."""
        section = self.require_section()
        if then is not None:
            self.jobs.require_idle()
        section.edits.commit()
        saved = f"Saved {Path(section.path).name}."
        self.say(saved)

        def measured(problem: str) -> None:
            if problem:
                self.say(f"{saved} It has no ring statistics yet. {problem}", "problem" if then else "hint")
            elif then:
                then()

        if not self.jobs.running:
            self.rewrite("Saving", "save", {"options": section.live.options}, measured)

    def rewrite(self, title: str, method: str, parameters: dict[str, Any], done: Done) -> None:
        """Run a job that writes the section file, which QGIS must not be editing meanwhile."""
        section = self.require_section()
        self.jobs.require_idle()
        section.edits.commit()
        self.canvas.stopRendering()
        section.edits.lock(True)
        self.jobs.start(
            title,
            method,
            {"path": section.path, "open_in_qgis": True, **parameters},
            self.while_open(done),
            self.while_open(section.unlock),
        )

    def ask(self, method: str, done: Done, **parameters: Any) -> None:
        """Put a quick question about the section as it is on screen."""

        def answered(outcome: Any) -> None:
            if isinstance(outcome, Refusal):
                raise outcome
            done(outcome)

        self.helper.call(method, self.require_section().request(**parameters), self.while_open(answered))

    def while_open(self, action: Callable[..., Any]) -> Callable[..., None]:
        """Wrap a callback, so that an answer never lands in a section that was opened later."""
        section = self.section
        return lambda *arguments: self.attempt(action, *arguments) if self.section is section else None

    def shut_down(self) -> None:
        self.jobs.shut_down()
        self.helper.shut_down()
        self._release()
        project = QgsProject.instance()
        project.layersWillBeRemoved["QStringList"].disconnect(self._layers_leaving)
        project.cleared.disconnect(self._release)
        project.readProject.disconnect(self._project_read)
        project.projectSaved.disconnect(self._project_saved)

    def _open(self, title: str, method: str, **parameters: Any) -> None:
        self.opening.emit()
        self.jobs.start(title, method, {"cache": str(private_folder("images")), **parameters}, self._show)

    def _show(self, image: dict[str, Any]) -> None:
        if self.section is not None and self.edits.modified:  # edited while the other was opening
            self.edits.commit()
        self._close()
        project = QgsProject.instance()
        group = layers.add_group(project, Path(image["section"] or image["image"]).stem)
        if image["section"]:
            self.section = OpenSection(image["section"], group, self.helper, self)
            self.section.live.outdated.connect(self.outdated)
            self.section.live.measured.connect(self.measured)
            self.section.edits.standard_fields = image["standard_fields"]
            self.section.edits.warned.connect(lambda text: self.say(text, "warning"))
            self.section.edits.edited.connect(self.iface.setActiveLayer)  # for QGIS's own Undo
            project.writeEntry(*layers.SECTION, self.section.layers["vessels"].id())
        if image["display"]:
            layers.add_to(group, layers.image_layer(image["display"], image["image"]))
        layers.remove_empty_groups(project)
        self.image = {**image, "crs": QgsCoordinateReferenceSystem.fromWkt(image["crs"])}
        self.opened.emit()
        self._frame_image()
        QTimer.singleShot(0, self._frame_image)  # QGIS resets units and view after a project's first layer
        if not image["display"]:
            self._ask_for_image(image)

    def _frame_image(self) -> None:
        if self.image is not None:
            layers.measure_in_millimetres(QgsProject.instance(), self.image["crs"])
            self.canvas.setDestinationCrs(QgsProject.instance().crs())
            self.canvas.setSelectionColor(SELECTION)
            self.canvas.setExtent(self.frame.boundingBox().scaled(1.03))
            self.canvas.refresh()

    def _ask_for_image(self, image: dict[str, Any]) -> None:
        window = self.iface.mainWindow()

        def relink(force: bool) -> None:
            self.rewrite("Checking the image", "relink", {"image": found, "force": force}, relinked)

        def relinked(accepted: bool) -> None:
            if accepted:
                self.open(image["section"])
            elif dialogs.same_picture(window, Path(found).name):
                relink(force=True)

        lost = f"The image {image['image']} is gone, or is not the same file any more."
        self.say(f"{lost} To look for it, open the section again.", "problem")
        if found := dialogs.moved_image(window, image["image"], image["section"]):
            relink(force=False)

    def _close(self) -> None:
        """Take the open work off the map. It has no unsaved edits."""
        project = QgsProject.instance()
        leaving = self.section.layer_ids if self.section is not None else set()
        self._release()
        layers.remove(project, leaving | layers.leftovers(project))
        project.removeEntry(*layers.SECTION)
        layers.remove_empty_groups(project)

    def _release(self) -> None:
        if self.section is not None:
            self.section.release()
        self.spotlight.clear()
        self.section = self.image = None
        self.opened.emit()

    def _layers_leaving(self, ids: list[str]) -> None:
        if self.section is not None and self.section.layer_ids.intersection(ids):
            if self.jobs.running:
                self.jobs.engine.cancel()
            self._release()
            self.say("The section was closed with its layers. Open it again to go on.", "hint")

    def _project_read(self) -> None:
        project = QgsProject.instance()
        if (layer := project.mapLayer(project.readEntry(*layers.SECTION)[0])) is not None:
            self.jobs.shut_down()  # a job that is still running belongs to the project before
            self.open(layers.file_of(layer)["path"])

    def _project_saved(self) -> None:
        if self.section is not None and self.edits.modified:
            self.attempt(self.save)
