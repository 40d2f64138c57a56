"""Puts a section's layers into the project, and finds those that are there."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import (
    QgsBilinearRasterResampler,
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsGeometry,
    QgsLayerTreeGroup,
    QgsMapLayer,
    QgsProject,
    QgsProviderRegistry,
    QgsRasterLayer,
    QgsUnitTypes,
    QgsVectorLayer,
)

# The layers that the user edits, from the top of the map down.
TITLES = {
    "pith": "Pith",
    "suggested_pith": "Suggested pith",
    "boundaries": "Ring boundaries",
    "suggested_boundaries": "Suggested boundaries",
    "exclusions": "Exclusions",
    "suggested_exclusions": "Suggested exclusions",
    "reviewed": "Reviewed areas",
    "wood": "Wood outline",
    "vessels": "Vessels",
}
SECTION = ("xylem", "section")  # project entry: the id of a layer of the section that is open
_MADE = "xylem/made"  # property of what the dock makes anew at each opening
IMAGE = "xylem/image"  # layer property: the image that a display copy stands for


def layer_uri(path: str, name: str) -> str:
    return f"{path}|layername={name}"


def file_of(layer: QgsMapLayer) -> dict[str, Any]:
    """The layer's "path" and its "layerName" in that file."""
    return dict(QgsProviderRegistry.instance().decodeUri("ogr", layer.source()))


def loaded_layers(project: QgsProject, path: str) -> list[tuple[str, QgsVectorLayer]]:
    """The project's layers that come from this file, each with its name in the file."""
    found = []
    for layer in project.mapLayers().values():
        if layer.providerType() == "ogr" and layer.isValid():
            parts = file_of(layer)
            if Path(parts["path"]).resolve() == Path(path).resolve():
                found.append((parts.get("layerName") or "", layer))
    return found


def add_group(project: QgsProject, title: str) -> QgsLayerTreeGroup:
    group = project.layerTreeRoot().insertGroup(0, title)
    group.setCustomProperty(_MADE, 1)
    return group


def add_to(group: QgsLayerTreeGroup, layer: QgsMapLayer, index: int = -1) -> None:
    QgsProject.instance().addMapLayer(layer, False)
    group.insertLayer(index, layer).setExpanded(False)


def add_section(group: QgsLayerTreeGroup, path: str) -> dict[str, QgsVectorLayer]:
    """Gather the section's layers in the group. Loaded ones are kept, with their edits.

    All are held open for writing until `let_go`. One that is not fails to read, without a word, as soon as
    another is edited, since QGIS opens it in a way that cannot follow the file into WAL mode.
    """
    project = QgsProject.instance()
    for _, layer in loaded_layers(project, path):
        layer.dataProvider().enterUpdateMode()
    loaded, layers = dict(loaded_layers(project, path)), {}
    for name, title in TITLES.items():
        if name not in loaded:
            loaded[name] = QgsVectorLayer(layer_uri(path, name), title)
            loaded[name].dataProvider().enterUpdateMode()
        layers[name] = loaded[name]
        layers[name].reload()
        earlier = project.layerTreeRoot().findLayer(layers[name].id())
        add_to(group, layers[name])
        if earlier is not None:
            earlier.parent().removeChildNode(earlier)
    if "rings" in loaded and (node := project.layerTreeRoot().findLayer(loaded["rings"].id())):
        node.setItemVisibilityChecked(False)  # the stored rings would lag behind the dock's
    return layers


def let_go(layers: dict[str, QgsVectorLayer]) -> None:
    for layer in layers.values():
        layer.setReadOnly(False)
        layer.dataProvider().leaveUpdateMode()


def leftovers(project: QgsProject) -> set[str]:
    """The ids of the layers that the dock makes anew at each opening."""
    return {key for key, layer in project.mapLayers().items() if layer.customProperty(_MADE)}


def remove(project: QgsProject, ids: set[str]) -> None:
    """The ids are a set because QGIS crashes on a layer that is named twice: it reads it after freeing it."""
    project.removeMapLayers(list(ids))


def remove_empty_groups(project: QgsProject) -> None:
    for group in project.layerTreeRoot().findGroups():
        if group.customProperty(_MADE) and not group.children():
            group.parent().removeChildNode(group)


def image_layer(display: str, image: str) -> QgsRasterLayer:
    layer = QgsRasterLayer(display, "Image")
    layer.setCustomProperty(IMAGE, image)
    layer.resampleFilter().setZoomedInResampler(QgsBilinearRasterResampler())
    layer.resampleFilter().setZoomedOutResampler(QgsBilinearRasterResampler())
    return _made(layer)


def _made(layer: QgsMapLayer) -> QgsMapLayer:
    layer.setCustomProperty(_MADE, 1)
    return layer


def scratch_layer(
    title: str, fields: str, crs: QgsCoordinateReferenceSystem, kind: str = "MultiPolygon"
) -> QgsVectorLayer:
    """A layer in memory, for results that can be computed again."""
    layer = QgsVectorLayer(f"{kind}?{fields}", title, "memory", _without_crs_prompt())
    layer.setCrs(crs)
    layer.setReadOnly(True)
    layer.setCustomProperty("skipMemoryLayersCheck", 1)
    return _made(layer)


def fill(scratch: QgsVectorLayer, rows: list[tuple[QgsGeometry, list[Any]]]) -> None:
    """Replace the features of a scratch layer by these outlines and attributes."""
    features = []
    for outline, attributes in rows:
        outline.convertToMultiType()
        features.append(QgsFeature(scratch.fields()))
        features[-1].setGeometry(outline)
        features[-1].setAttributes(attributes)
    scratch.removeSelection()
    scratch.dataProvider().truncate()
    scratch.dataProvider().addFeatures(features)
    scratch.updateExtents()
    scratch.triggerRepaint()


def measure_in_millimetres(project: QgsProject, crs: QgsCoordinateReferenceSystem) -> None:
    project.setCrs(crs)
    project.setEllipsoid("NONE")
    project.setDistanceUnits(QgsUnitTypes.DistanceUnit.DistanceMillimeters)
    project.setAreaUnits(QgsUnitTypes.AreaUnit.AreaSquareMillimeters)


def _without_crs_prompt() -> QgsVectorLayer.LayerOptions:
    options = QgsVectorLayer.LayerOptions()
    options.skipCrsValidation = True
    return options
