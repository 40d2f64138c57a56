"""The Processing algorithms."""

import pytest
from qgis.core import (
    QgsApplication,
    QgsFeature,
    QgsGeometry,
    QgsProcessingAlgRunnerTask,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
    QgsProject,
    QgsVectorLayer,
)
from user import wait_until

NAMES = {
    "segment",
    "vesselsfrommask",
    "suggest",
    "ringstatistics",
    "analyze",
    "export",
    "report",
    "teach",
    "finetune",
}


@pytest.fixture
def processing(qgis_processing, user):
    import processing

    return processing


def lines_at(section, *heights):
    layer = QgsVectorLayer("LineString", "lines", "memory")
    layer.setCrs(QgsVectorLayer(f"{section}|layername=vessels").crs())
    for y in heights:
        feature = QgsFeature()
        feature.setGeometry(QgsGeometry.fromWkt(f"LineString (0 {y}, 2 {y})"))
        layer.dataProvider().addFeature(feature)
    return layer


def test_every_algorithm_has_help(processing):
    algorithms = QgsApplication.processingRegistry().providerById("xylem").algorithms()
    assert {algorithm.name() for algorithm in algorithms} == NAMES
    assert all(len(algorithm.shortHelpString()) > 100 for algorithm in algorithms)


def test_ring_statistics_load_styled_and_open_in_the_dock(processing, user, grid):
    given = {
        "INPUT": str(grid),
        "BOUNDARIES": lines_at(grid, -0.4, -0.8, -1.2),
        "PITH": "top",
        "LAST_YEAR": 2020,
    }
    results = processing.runAndLoadResults("xylem:ringstatistics", given)
    assert (results["RING_COUNT"], results["VESSEL_COUNT"]) == (2, 81)
    (rings,) = QgsProject.instance().mapLayersByName("Rings")
    assert rings.renderer().type() == "categorizedSymbol"
    assert rings.labelsEnabled()
    complete = [(f["year"], f["vessel_count"], round(f["width_um"])) for f in rings.getFeatures('"complete"')]
    assert sorted(complete) == [(2019, 21, 400), (2020, 20, 400)]
    user.settle()
    assert [ring["year"] for ring in user.rings] == [2018, 2019, 2020, 2021]

    processing.run("xylem:ringstatistics", {"INPUT": str(grid), "LAST_YEAR": 1900, "REDATE": True})
    user.settle()
    assert [ring["year"] for ring in user.rings] == [1898, 1899, 1900, 1901]


def test_a_model_chains_mask_rings_export_and_report(processing, grid, tmp_path):
    source, model = QgsProcessingModelChildParameterSource, QgsProcessingModelAlgorithm()
    lines = QgsProject.instance().addMapLayer(lines_at(grid, -0.4, -0.7))
    steps = {
        "vesselsfrommask": {
            "INPUT": str(grid.with_suffix(".png")),
            "MASK": str(grid.with_name("mask.png")),
            "PIXEL_SIZE": 2,
            "OUTPUT": str(tmp_path / "chain.gpkg"),
        },
        "ringstatistics": {
            "INPUT": "vesselsfrommask",
            "BOUNDARIES": lines.id(),
            "PITH": "top",
            "LAST_YEAR": 2020,
        },
        "export": {"INPUT": "ringstatistics", "FORMAT": "rwl", "OUTPUT": str(tmp_path / "chain.rwl")},
        "report": {"INPUT": "ringstatistics", "OUTPUT": str(tmp_path / "chain.html")},
    }
    for name, inputs in steps.items():
        child = QgsProcessingModelChildAlgorithm(f"xylem:{name}")
        child.setChildId(name)
        for key, value in inputs.items():
            origin = (
                source.fromChildOutput(value, "OUTPUT") if value in steps else source.fromStaticValue(value)
            )
            child.addParameterSources(key, [origin])
        model.addChildAlgorithm(child)
    processing.run(model, {})
    assert (tmp_path / "chain.rwl").read_text().split()[-3:] == ["2020", "300", "-9999"]
    assert "2020" in (tmp_path / "chain.html").read_text(encoding="utf-8")


def test_the_whole_analysis_runs_in_the_background_with_progress(processing, sample, tmp_path):
    given = {"INPUT": str(sample), "PIXEL_SIZE": 2.5, "TTA": False, "OUTPUT": str(tmp_path / "out.gpkg")}
    ok, results, stages = run_in_background("xylem:analyze", given)
    assert ok
    assert {"Segmenting", "Measuring"} <= set(stages)
    assert QgsVectorLayer(results["VESSELS"]).featureCount() >= results["VESSEL_COUNT"] > 50
    assert (tmp_path / "out.html").exists()


def test_accepted_suggestions_become_boundaries(processing, sample):
    section = str(sample.with_suffix(".gpkg"))
    processing.run(
        "xylem:segment", {"INPUT": str(sample), "PIXEL_SIZE": 2.5, "TTA": False, "OUTPUT": section}
    )
    results = processing.run("xylem:suggest", {"INPUT": section, "ACCEPT": True})
    assert QgsVectorLayer(f"{section}|layername=boundaries").featureCount() == results["BOUNDARY_COUNT"] > 0


def test_cancelling_leaves_no_file(processing, sample):
    given = {"INPUT": str(sample), "PIXEL_SIZE": 2.5, "OUTPUT": str(sample.with_name("out.gpkg"))}
    ok, _, _ = run_in_background("xylem:segment", given, cancel=True)
    assert not ok
    assert [path.name for path in sample.parent.iterdir() if path.suffix != ".xml"] == [sample.name]


def test_errors_name_the_parameter(processing, grid):
    with pytest.raises(QgsProcessingException, match="“Pixel size in µm”"):
        processing.run(
            "xylem:segment", {"INPUT": str(grid.with_suffix(".png")), "OUTPUT": "TEMPORARY_OUTPUT"}
        )


def test_unsaved_edits_are_never_left_out_of_an_export(processing, user, grid, tmp_path):
    user.open(grid)
    user.press("Correct", "Delete")
    user.click((0.1, -0.1))
    with pytest.raises(QgsProcessingException, match="Press Save"):
        processing.run(
            "xylem:export", {"INPUT": str(grid), "FORMAT": "xlsx", "OUTPUT": str(tmp_path / "a.xlsx")}
        )
    user.press("Save")
    assert processing.run("xylem:ringstatistics", {"INPUT": str(grid)})["VESSEL_COUNT"] == 80


def run_in_background(name, given, cancel=False):
    """Gives whether it succeeded, its results, and the stages that it reported."""
    stages, outcome = [], []

    class Feedback(QgsProcessingFeedback):
        def setProgressText(self, stage):
            stages.append(stage)
            if cancel:
                self.cancel()

    context, feedback = QgsProcessingContext(), Feedback()
    context.setProject(QgsProject.instance())
    task = QgsProcessingAlgRunnerTask(
        QgsApplication.processingRegistry().algorithmById(name), given, context, feedback
    )
    task.executed.connect(lambda *ended: outcome.extend(ended))
    QgsApplication.taskManager().addTask(task)
    wait_until(lambda: outcome)
    return *outcome, stages
