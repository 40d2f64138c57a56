"""What all algorithms share: one call of the engine, with progress, cancel and styled results."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any, ClassVar

from qgis.core import (
    QgsMapLayer,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingLayerPostProcessorInterface,
    QgsProcessingOutputFile,
    QgsProcessingOutputNumber,
    QgsProcessingOutputVectorLayer,
    QgsProcessingProvider,
    QgsProject,
)
from qgis.PyQt import sip
from qgis.PyQt.QtGui import QIcon

from ..about import ICON
from ..engine.process import Engine
from ..errors import Refusal
from ..section.layers import TITLES, layer_uri, loaded_layers
from .parameters import Parameter, value

Values = dict[str, Any]
_TITLES = {**TITLES, "rings": "Rings"}


class Algorithm(QgsProcessingAlgorithm):
    NAME: ClassVar[str]
    TITLE: ClassVar[str]
    METHOD: ClassVar[str]  # of the engine
    LAYERS: ClassVar[tuple[str, ...]] = ()  # of the section that it writes
    REWRITES_INPUT: ClassVar[bool] = False  # every section that it is given
    NUMBERS: ClassVar[dict[str, str]] = {}

    def parameters(self) -> list[Parameter]:
        raise NotImplementedError

    def name(self) -> str:
        return self.NAME

    def displayName(self) -> str:
        return self.TITLE

    def shortHelpString(self) -> str:
        return "\n".join(" ".join(paragraph.split()) for paragraph in (self.__doc__ or "").split("\n\n"))

    def shortDescription(self) -> str:
        return self.shortHelpString().splitlines()[0]

    def icon(self) -> QIcon:
        return QIcon(ICON)

    def createInstance(self) -> Algorithm:
        return type(self)()

    def initAlgorithm(self, configuration: Values | None = None) -> None:
        for parameter in self.parameters():
            self.addParameter(parameter)
        if self.parameterDefinition("OUTPUT") is None and self.LAYERS:
            self.addOutput(QgsProcessingOutputFile("OUTPUT", "Section file"))
        for name in self.LAYERS:
            self.addOutput(QgsProcessingOutputVectorLayer(name.upper(), _TITLES[name]))
        for name, title in self.NUMBERS.items():
            self.addOutput(QgsProcessingOutputNumber(name, title))

    def prepareAlgorithm(
        self, given: Values, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> bool:
        """Runs on the main thread, where the project's layers may be looked at."""
        self._request = {
            p.name().lower(): value(p, given, context, feedback) for p in self.parameterDefinitions()
        }
        inputs = self._request["input"]
        self._section = (self._request.get("output") or inputs) if self.LAYERS else ""
        self._written = inputs if self.REWRITES_INPUT else [self._section] * bool(self._section)
        project = QgsProject.instance()
        self._request["open_in_qgis"] = any(loaded_layers(project, path) for path in self._written)
        self._being_edited = [
            path
            for path in (*self._written, *(inputs if isinstance(inputs, list) else [inputs]))
            for _, layer in loaded_layers(project, path)
            if layer.isModified() or (layer.isEditable() and path in self._written)
        ]
        return True

    def processAlgorithm(
        self, given: Values, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Values:
        if self._being_edited:
            raise QgsProcessingException(
                f"{Path(self._being_edited[0]).name} is being edited. Press Save in the Xylem panel, or save"
                " its layers and stop editing them, so that the result has your changes."
            )
        results = self._run(feedback)
        results["OUTPUT"] = results.get("OUTPUT") or self._request.get("output") or self._section
        for name in self.LAYERS:
            results[name.upper()] = layer_uri(self._section, name)
            details = QgsProcessingContext.LayerDetails(_TITLES[name], context.project(), name.upper())
            details.forceName = True
            styler = _Styler(self.provider(), self._section)
            details.setPostProcessor(styler)
            sip.transferto(styler, self.provider())  # or its Python half dies with `details`
            context.addLayerToLoadOnCompletion(results[name.upper()], details)
        return results

    def postProcessAlgorithm(self, context: QgsProcessingContext, feedback: QgsProcessingFeedback) -> Values:
        for path in self._written:
            for _, layer in loaded_layers(QgsProject.instance(), path):
                layer.reload()
                layer.triggerRepaint()
            self.provider().written.emit(path)
        return {}

    def _run(self, feedback: QgsProcessingFeedback) -> Values:
        stages: set[str] = set()

        def progressed(stage: str, fraction: float) -> None:
            if stage not in stages:
                stages.add(stage)
                feedback.setProgressText(stage)
            feedback.setProgress(100 * fraction)

        engine = Engine()
        engine.progressed.connect(progressed)
        engine.noted.connect(feedback.pushInfo)
        engine.warned.connect(feedback.pushWarning)
        request = {name: option for name, option in self._request.items() if option is not None}
        try:
            return dict(engine.run(self.METHOD, request, feedback))
        except Refusal as refusal:
            raise QgsProcessingException(
                re.sub(r"--([a-z][a-z-]+)", self._parameter_title, str(refusal))
            ) from None
        finally:
            engine.shut_down()
            sip.delete(engine)  # on the thread that made it

    def _parameter_title(self, flag: re.Match[str]) -> str:
        """The core's messages name the options of its command line."""
        parameter = self.parameterDefinition(flag[1].replace("-", "_").upper())
        return flag[0] if parameter is None else f"“{re.split('[,(]', parameter.description())[0].strip()}”"


class _Styler(QgsProcessingLayerPostProcessorInterface):
    """Processing loads results without the style that their file holds."""

    def __init__(self, provider: QgsProcessingProvider, section: str) -> None:
        super().__init__()
        self._provider, self._section = provider, section

    def postProcessLayer(
        self, layer: QgsMapLayer, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> None:
        layer.loadDefaultStyle()
        self._provider.loaded.emit(self._section)
