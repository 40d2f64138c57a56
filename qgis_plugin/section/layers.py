"""Puts a section's layers into the project, and finds those that are there."""

from __future__ import annotations

from pathlib import Path

from qgis.core import (
    QgsCoordinateReferenceSystem,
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
    "boundaries": "Ring boundaries",
    "suggested_boundaries": "Suggested boundaries",
    "exclusions": "Exclusions",
    "suggested_exclusions": "Suggested exclusions",
    "reviewed": "Reviewed areas",
    "wood": "Wood outline",
    "vessels": "Vessels",
}
SECTION = "xylem/section"  # project entry: the section that the dock had open
ROLE = "xylem/role"  # layer property of what the dock makes anew at each opening
IMAGE = "xylem/image"  # layer property: the image that a display copy stands for


def layer_uri(path: str, name: str) -> str:
    return f"{path}|layername={name}"


def loaded_layers(project: QgsProject, path: str) -> list[tuple[str, QgsVectorLayer]]:
    """The project's layers that come from this file, each with its name in the file."""
    found = []
    for layer in project.mapLayers().values():
        if layer.providerType() == "ogr":
            parts = QgsProviderRegistry.instance().decodeUri("ogr", layer.source())
            if Path(parts["path"]).resolve() == Path(path).resolve():
                found.append((parts.get("layerName") or "", layer))
    return found


def add_group(project: QgsProject, title: str) -> QgsLayerTreeGroup:
    group = project.layerTreeRoot().insertGroup(0, title)
    group.setCustomProperty(ROLE, "section")
    return group


def add_to(group: QgsLayerTreeGroup, layer: QgsMapLayer, index: int = -1) -> None:
    QgsProject.instance().addMapLayer(layer, False)
    group.insertLayer(index, layer).setExpanded(False)


def add_section(group: QgsLayerTreeGroup, path: str) -> dict[str, QgsVectorLayer]:
    """Gather the section's layers in the group. Loaded ones are kept, with their edits."""
    project = QgsProject.instance()
    loaded = {name: layer for name, layer in loaded_layers(project, path) if layer.isValid()}
    layers = {}
    for name, title in TITLES.items():
        layer = loaded[name] if name in loaded else QgsVectorLayer(layer_uri(path, name), title)
        earlier = project.layerTreeRoot().findLayer(layer.id())
        add_to(group, layer)
        if earlier is not None:
            earlier.parent().removeChildNode(earlier)
        layers[name] = layer
    return layers


def remove_leftovers(project: QgsProject, keep: QgsLayerTreeGroup) -> None:
    """Drop what the dock left in a saved project, now that `keep` replaces it."""
    made = [key for key, layer in project.mapLayers().items() if layer.customProperty(ROLE)]
    project.removeMapLayers(made)
    for group in project.layerTreeRoot().findGroups():
        if group is not keep and group.customProperty(ROLE) and not group.children():
            group.parent().removeChildNode(group)


def image_layer(display: str, image: str) -> QgsRasterLayer:
    layer = QgsRasterLayer(display, "Image")
    layer.setCustomProperty(ROLE, "image")
    layer.setCustomProperty(IMAGE, image)
    return layer


def scratch_layer(title: str, fields: str, crs: QgsCoordinateReferenceSystem) -> QgsVectorLayer:
    """A layer in memory, for results that can be computed again."""
    layer = QgsVectorLayer(f"MultiPolygon?{fields}", title, "memory", _without_crs_prompt())
    layer.setCrs(crs)
    layer.setReadOnly(True)
    layer.setCustomProperty(ROLE, "result")
    layer.setCustomProperty("skipMemoryLayersCheck", 1)
    return layer


def measure_in_millimetres(project: QgsProject, crs: QgsCoordinateReferenceSystem) -> None:
    project.setCrs(crs)
    project.setEllipsoid("NONE")
    project.setDistanceUnits(QgsUnitTypes.DistanceUnit.DistanceMillimeters)
    project.setAreaUnits(QgsUnitTypes.AreaUnit.AreaSquareMillimeters)


def _without_crs_prompt() -> QgsVectorLayer.LayerOptions:
    options = QgsVectorLayer.LayerOptions()
    options.skipCrsValidation = True
    return options
