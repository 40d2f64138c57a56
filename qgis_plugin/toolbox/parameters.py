"""The algorithms' parameters. In lower case, each name is the core's name for that option."""

from __future__ import annotations

import shutil
from hashlib import sha256
from pathlib import Path
from typing import Any

from qgis.core import (
    NULL,
    QgsProcessing,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterFile,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterNumber,
    QgsProcessingParameterRasterLayer,
    QgsProcessingParameterString,
)
from qgis.core import QgsProcessingParameterDefinition as Parameter

from ..about import private_folder
from ..section.layers import IMAGE

_Number = QgsProcessingParameterNumber
_Source = QgsProcessing.SourceType
_SECTIONS = "Xylem sections (*.gpkg)"


def advanced(*parameters: Parameter) -> list[Parameter]:
    for parameter in parameters:
        parameter.setFlags(parameter.flags() | Parameter.Flag.FlagAdvanced)
    return list(parameters)


def number(name: str, title: str, default: float | None = None) -> Parameter:
    return _Number(name, title, _Number.Type.Double, default, optional=default is None, minValue=0)


def switch(name: str, title: str, default: bool = False) -> Parameter:
    return QgsProcessingParameterBoolean(name, title, default)


def one_of(name: str, title: str, options: list[str]) -> Parameter:
    return QgsProcessingParameterEnum(name, title, options, defaultValue=options[0], usesStaticStrings=True)


def text(name: str, title: str) -> Parameter:
    return QgsProcessingParameterString(name, title, optional=True)


def destination(title: str, kinds: str = _SECTIONS) -> Parameter:
    return QgsProcessingParameterFileDestination("OUTPUT", title, kinds)


def section() -> Parameter:
    return QgsProcessingParameterFile("INPUT", "Section file", fileFilter=_SECTIONS)


def sections() -> Parameter:
    return QgsProcessingParameterMultipleLayers("INPUT", "Section files", _Source.TypeFile)


def image() -> list[Parameter]:
    return [
        QgsProcessingParameterRasterLayer("INPUT", "Image"),
        number("PIXEL_SIZE", "Pixel size in µm (needed unless the image is calibrated)"),
    ]


def mask() -> Parameter:
    return QgsProcessingParameterRasterLayer("MASK", "Binary or label mask")


def model(title: str = "Model (the default if empty)") -> Parameter:
    return QgsProcessingParameterFile("MODEL", title, optional=True, fileFilter="Xylem models (*.onnx)")


def network() -> list[Parameter]:
    return [
        switch("TTA", "Best accuracy (looks from eight sides; slower)", True),
        *advanced(
            model(),
            one_of("DEVICE", "Device", ["auto", "cpu", "cuda", "mps"]),
            number("SCALE", "Working scale (chosen from the image if empty)"),
        ),
    ]


def new_section() -> list[Parameter]:
    return [
        *advanced(
            number("MIN_AREA", "Least vessel area in µm²"), number("MAX_AREA", "Greatest vessel area in µm²")
        ),
        switch("OVERWRITE", "Update an existing section, keeping what was drawn and corrected"),
        destination("Section file"),
    ]


def rings() -> list[Parameter]:
    lines, areas = [_Source.TypeVectorLine], [_Source.TypeVectorPolygon]
    return [
        QgsProcessingParameterFeatureSource("BOUNDARIES", "Ring boundaries to add", lines, optional=True),
        QgsProcessingParameterFeatureSource("EXCLUSIONS", "Exclusions to add", areas, optional=True),
        text("PITH", "Pith (top, bottom, left, right, or column,row in pixels)"),
        _Number("LAST_YEAR", "Year of the last complete ring", _Number.Type.Integer, optional=True),
        *advanced(
            switch("PIXELS", "The boundaries and exclusions are in pixels, with y downwards"),
            switch("SEEN", "I have checked the suggestions that were accepted unseen"),
            switch("REDATE", "Replace the years that the section has"),
            switch("CAMBIUM", "Make the bark edge a boundary"),
            switch("PITH_EDGE", "Make the pith edge a boundary"),
            number("GROUP_DISTANCE", "Grouping distance in µm"),
            _Number(
                "SECTORS", "Sectors of a ring's profile", _Number.Type.Integer, optional=True, minValue=1
            ),
            number("EARLYWOOD_AREA", "Earlywood: least vessel area in µm²"),
            number("EARLYWOOD_POSITION", "Earlywood: greatest relative position, 0 to 1"),
        ),
    ]


def value(
    parameter: Parameter,
    given: dict[str, Any],
    context: QgsProcessingContext,
    feedback: QgsProcessingFeedback,
) -> Any:
    """The parameter as the engine takes it: None if it is left empty, and a path for any layer."""
    read, kind, arguments = parameter.algorithm(), parameter.type(), (given, parameter.name(), context)
    if given.get(parameter.name()) in (None, NULL, "") and parameter.defaultValue() in (None, NULL):
        return None
    if kind == "raster":
        layer = read.parameterAsRasterLayer(*arguments)
        if layer is None:
            raise QgsProcessingException(f"{given[parameter.name()]} is missing or is not an image.")
        return layer.customProperty(IMAGE) or layer.source()
    if kind == "source":  # always a copy, which has the layer's unsaved edits and honours a selection
        copy = Path(read.parameterAsCompatibleSourceLayerPath(*arguments, [], "gpkg", feedback))
        # The core replaces what the same path brought before, so each layer's copy has a path of its own.
        layer = read.parameterAsVectorLayer(*arguments)
        known_by = layer.source() if layer else read.parameterAsSource(*arguments).sourceName()
        kept = private_folder("drawings") / f"{sha256(known_by.encode()).hexdigest()[:16]}.gpkg"
        kept.parent.mkdir(parents=True, exist_ok=True)
        return str(shutil.move(copy, kept))
    if kind == "number":
        whole = parameter.dataType() == _Number.Type.Integer
        return (read.parameterAsInt if whole else read.parameterAsDouble)(*arguments)
    return {
        "boolean": read.parameterAsBoolean,
        "enum": read.parameterAsEnumString,
        "file": read.parameterAsFile,
        "fileDestination": read.parameterAsFileOutput,
        "multilayer": read.parameterAsFileList,
        "string": read.parameterAsString,
    }[kind](*arguments)
