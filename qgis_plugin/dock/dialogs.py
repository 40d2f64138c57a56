"""The few questions that need a window of their own. Paths are empty if the user cancels."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import QgsSettings
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QFileDialog, QInputDialog, QMessageBox, QWidget

from ..errors import Cancelled

_FOLDER = "xylem/folder"
_IMAGES = (
    "*.tif *.tiff *.btf *.jpg *.jpeg *.png *.bmp *.jp2 *.svs *.ndpi *.mrxs *.scn *.bif *.vms  *.webp *.gif"
)
_ALL = "All files (*)"
_Answer = QMessageBox.StandardButton


def image_or_section(parent: QWidget) -> str:
    kinds = f"Images and sections ({_IMAGES} {_IMAGES.upper()} *.gpkg);;{_ALL}"
    start = QgsSettings().value(_FOLDER, "")
    path, _ = QFileDialog.getOpenFileName(parent, "Open an image or a saved section", start, kinds)
    if path:
        QgsSettings().setValue(_FOLDER, str(Path(path).parent))
    return path


def moved_image(parent: QWidget, image: str, section: str) -> str:
    title = f"Where is the image {Path(image).name} now?"
    kinds = f"Images ({_IMAGES} {_IMAGES.upper()});;{_ALL}"
    return QFileDialog.getOpenFileName(parent, title, str(Path(section).parent), kinds)[0]


def section_path(parent: QWidget, image: str) -> str:
    proposed = Path.home() / f"{Path(image).stem}.gpkg"
    return save_as(parent, "The section cannot be saved beside the image. Where should it go?", proposed)


def save_as(parent: QWidget, title: str, proposed: Path) -> str:
    dialog = QFileDialog(parent, title, str(proposed), f"*{proposed.suffix}")
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(proposed.suffix[1:])
    return dialog.selectedFiles()[0] if dialog.exec() else ""


def folder(parent: QWidget, title: str, start: Path) -> str:
    return QFileDialog.getExistingDirectory(parent, title, str(start))


def python(parent: QWidget) -> str:
    # Resolving links would lead out of a virtual environment.
    options = QFileDialog.Option.DontResolveSymlinks
    return QFileDialog.getOpenFileName(parent, "Choose a Python that has xylem-core", options=options)[0]


def whole_number(parent: QWidget, question: str, value: int, least: int, most: int) -> int:
    number, given = QInputDialog.getInt(parent, "Xylem", question, value, least, most)
    if not given:
        raise Cancelled
    return number


def save_first(parent: QWidget, name: str) -> bool:
    """Whether to save the edits of the section that is being left, rather than discard them."""
    answer = _ask(parent, f"Save your changes to {name}?", _Answer.Save | _Answer.Discard | _Answer.Cancel)
    if answer not in (_Answer.Save, _Answer.Discard):
        raise Cancelled
    return bool(answer == _Answer.Save)


def same_picture(parent: QWidget, name: str) -> bool:
    question = f"{name} is not the file that the section was made from. Is it the same picture, saved again?"
    return bool(_ask(parent, question, _Answer.Yes | _Answer.No) == _Answer.Yes)


def _ask(parent: QWidget, question: str, answers: Any) -> Any:
    box = QMessageBox(QMessageBox.Icon.Question, "Xylem", question, answers, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    return box.exec()
