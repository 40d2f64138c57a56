"""Training: its loss, its data, and the files that it writes."""

from pathlib import Path

import cv2
import numpy as np
import pytest
import shapely
import torch

import xylem_core
from xylem_core.errors import InputError, ModelError
from xylem_core.evaluation.labelled import Labelled, read_labelled
from xylem_core.evaluation.rasters import rasterize_labels
from xylem_core.inference.card import PUBLISHED, Card
from xylem_core.inference.model import load_model
from xylem_core.inference.networks import build_network
from xylem_core.inference.runtimes import open_runtime
from xylem_core.inference.tta import vote
from xylem_core.inference.view import ArrayPixels, View
from xylem_core.inference.weights import new_network, save_model
from xylem_core.schema.coordinates import to_pixels
from xylem_core.schema.options import TrainOptions
from xylem_core.training import loop
from xylem_core.training.datasets import paper_patches, vessel_examples
from xylem_core.training.examples import Example
from xylem_core.training.loss import class_loss
from xylem_core.training.recipes import plan_training
from xylem_core.training.schedule import Schedule
from xylem_core.training.splits import fold_numbers, hold_out

TESTS = Path(__file__).parents[1]
TRUTH = TESTS.parent / "data_samples" / "diffuse_porous_truth.gpkg"
TINY = Card("tiny", widths=(8, 16, 16))


def discs(seed, side=96, thickness=-1):
    random, mask = np.random.default_rng(seed), np.zeros((side, side), np.uint8)
    for x in range(16, side, 32):
        for y in range(16, side, 32):
            cv2.circle(mask, (x, y), int(random.integers(6, 14)), 255, thickness)
    return np.dstack([60 + mask // 2] * 3) + random.integers(0, 30, (side, side, 3), np.uint8), mask


def folder_of(folder, names, **options):
    for seed, name in enumerate(names):
        for kind, array in zip(("Images", "Masks"), discs(seed, **options), strict=True):
            (folder / kind).mkdir(exist_ok=True)
            cv2.imwrite(str(folder / kind / f"{name}.png"), array)
    return folder


def test_the_loss_by_hand_and_what_it_ignores():
    logits = torch.tensor([[0.8, 0.4, 0.9], [0.2, 0.6, 0.1]]).log().view(1, 2, 1, 3).repeat(1, 1, 10_000, 1)
    truth = torch.tensor([[1.0, 0, 0], [0, 1, 1]]).view(1, 2, 1, 3).expand_as(logits)
    weight = torch.tensor([1.0, 1, 0]).expand(1, 1, 10_000, 3)
    expected = -np.log(0.8 * 0.6) / 2 + 1 - (0.8 / 1.4 + 0.6 / 1.2) / 2
    assert class_loss(logits, truth, weight).item() == pytest.approx(expected, abs=1e-3)


def test_an_interrupted_run_ends_where_a_whole_one_does(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    (example,) = vessel_examples(read_labelled(folder_of(tmp_path, "a"))[0], 1)

    def run(checkpoint, progress=None):
        return loop.fit(
            new_network(TINY, 0), lambda _: example, Schedule(40, 2, 32, 0.02), "cpu", checkpoint, progress
        )

    def interrupt(stage, done):
        if done > 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(tmp_path / "checkpoint", interrupt)
    whole = run(None)
    assert run(tmp_path / "checkpoint") == pytest.approx(whole, rel=1e-3)
    assert np.mean(whole[-5:]) < 0.7 * whole[0]


@pytest.mark.parametrize("architecture", PUBLISHED)
def test_published_networks_agree_on_both_runtimes(architecture, tmp_path):
    card = Card(architecture, architecture, "tu-resnet34")
    torch.manual_seed(0)
    network = build_network(card)
    network(255 * torch.rand(2, 3, 64, 64))  # moves the running statistics, which must be saved too
    save_model(network, card, tmp_path / "model.onnx")
    model, tiles = load_model(tmp_path / "model.onnx"), discs(0)[0][None, :64]
    onnx, pytorch = (
        vote(open_runtime(model, device), tiles, False)["vessel"] for device in ("cpu", "torch-cpu")
    )
    assert np.allclose(onnx, pytorch, atol=1)
    assert onnx.std() > 0


def test_the_paper_preset_is_the_papers_recipe(tmp_path):
    data = read_labelled(folder_of(tmp_path, "a", side=448))
    card, start, _, schedule = plan_training(TrainOptions(preset="paper", architecture="fpn"), data, "mine")
    assert (card.architecture, card.encoder, start) == ("fpn", "tu-resnet34", None)
    assert schedule == Schedule(16, 32, 224, 1e-3, plain_adam=True, recolour=False)  # 20 × 25 patches / 32


def test_patches_need_a_fifth_of_vessel():
    classes = np.full((224, 448, 3), (255, 0, 0), np.uint8)
    classes[:, :105] = (0, 255, 0)
    example = Example(classes, classes, np.ones((224, 448), np.uint8), classes)
    assert len(paper_patches([example], 0.2)) == 2  # they cover 105 and 49 of 224 columns
    with pytest.raises(InputError, match="least-cover"):
        paper_patches([example], 0.5)


def test_exclusions_and_unreviewed_areas_have_no_weight(tmp_path):
    _, section = xylem_core.simulate(tmp_path / "a.png", width=200, height=200, pixel_size=5)
    reviewed, exclusions = (section.reviewed.set_geometry([shapely.box(0, y, 0.5, 0)]) for y in (-1, -0.25))
    xylem_core.update_section(tmp_path / "a_truth.gpkg", {"reviewed": reviewed, "exclusions": exclusions})
    (example,) = vessel_examples(read_labelled(tmp_path)[0], 1)
    assert example.weight[50:, :100].all()
    assert np.count_nonzero(example.weight) == 150 * 100
    xylem_core.update_section(tmp_path / "a_truth.gpkg", {"reviewed": reviewed.iloc[:0]})
    with pytest.raises(InputError, match="no reviewed area"):
        read_labelled(tmp_path)


def test_folds_keep_specimens_together():
    data = [Labelled(Path(f"{tree}-{core}.png")) for tree in ("Oak1", "oak1", "oak2", "ash") for core in "ab"]
    numbers = fold_numbers(data, 3)
    assert [len(set(part)) for part in (numbers[:4], numbers[4:6], numbers[6:], numbers)] == [1, 1, 1, 3]
    with pytest.raises(InputError, match="3 specimens"):
        fold_numbers(data, 4)


def test_the_held_out_part_is_apart():
    (labelled,) = read_labelled(TRUTH)
    (learned,), (held,) = hold_out([labelled])
    assert (learned.region & held.region).area == 0
    assert learned.region.area + held.region.area == pytest.approx(labelled.region.area)
    assert shapely.within(shapely.centroid(labelled.vessels), held.region).mean() == pytest.approx(
        0.25, abs=0.02
    )


def test_filaments_are_learned_and_cross_validated(tmp_path):
    data, output = folder_of(tmp_path, ["a_1", "a_2", "b_1"], thickness=2), tmp_path / "out" / "lines.onnx"
    scores = xylem_core.train(data, output, filaments=True, epochs=150, folds=2)
    assert scores.fold["a_1.png"] == scores.fold["a_2.png"] != scores.fold["b_1.png"]
    assert xylem_core.evaluate_filaments(data, model=output, tolerance=2).images.f1.min() > 0.8
    written = {path.name.removeprefix("lines") for path in output.parent.iterdir()}
    assert written == {".onnx", "_fold1.onnx", "_fold2.onnx", "_loss.csv", "_loss.png"}
    with pytest.raises(ModelError, match="finds filaments"):
        xylem_core.segment(discs(0)[0], 1, model=output)
    with pytest.raises(InputError, match="exists"):
        xylem_core.train(data, output)


def test_fine_tuning_mends_the_held_out_part(tmp_path):
    """The vessels are filled with dark green, which the default model has never met."""
    picture, truth = xylem_core.simulate(
        tmp_path / "a.png", seed=12, width=900, height=500, porosity="diffuse"
    )
    odd = rasterize_labels(to_pixels(truth.vessels.geometry.to_numpy(), 3), View(ArrayPixels(picture))) > 0
    picture[odd] = (0, 90, 0)
    cv2.imwrite(str(tmp_path / "a.png"), picture[..., ::-1])
    xylem_core.relink_image(tmp_path / "a_truth.gpkg", tmp_path / "a.png", force=True)
    scores = xylem_core.fine_tune(tmp_path / "a_truth.gpkg", tmp_path / "mine.onnx", steps=100)
    before, after = scores["before"], scores["after"]
    assert before["vessels"] == after["vessels"] == pytest.approx(len(truth.vessels) / 4, rel=0.1)
    assert after["errors"] < 0.75 * before["errors"]
    card = load_model(tmp_path / "mine.onnx").card
    assert (card.training["from"], card.training["schedule"]["steps"]) == (load_model().identity, 100)


@pytest.mark.parametrize("device", ["cpu", "torch-cpu"])
def test_a_model_of_format_1_still_runs(device):
    picture, mask = discs(9)
    vessels = xylem_core.segment(picture, 1, model=TESTS / "fixtures" / "model_format_1.onnx", device=device)
    assert len(vessels) == 9
    assert vessels.area_um2.sum() == pytest.approx(np.count_nonzero(mask), rel=0.05)
