"""`xylem evaluate` on files."""

import cv2
import numpy as np
import pandas
import pytest
from typer.testing import CliRunner

import xylem_core
from xylem_core.cli import app
from xylem_core.errors import InputError


def squares(*lefts):
    mask = np.zeros((60, 200), np.uint8)
    for left in lefts:
        mask[20:40, left : left + 20] = 255
    return mask


def evaluate(*arguments):
    result = CliRunner().invoke(app, ["evaluate", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0
    return result.stdout


def test_folders_of_masks_give_scores_and_error_maps(tmp_path):
    files = {"truth/a": (10, 60), "truth/b": (10, 60), "given/a_mask": (10, 60), "given/B": (10, 110, 160)}
    for name, lefts in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        cv2.imwrite(str(tmp_path / f"{name}.png"), squares(*lefts))
    options = ["--predicted", tmp_path / "given", "--error-maps", tmp_path, "-o", tmp_path / "scores.csv"]
    assert "pooled" in evaluate(tmp_path / "truth", *options)
    scores = pandas.read_csv(tmp_path / "scores.csv")
    assert scores.f1.tolist() == pytest.approx([1, 0.4])
    assert scores.pa.tolist() == pytest.approx([1, 1 - 3 * 400 / 12000], abs=0.002)
    colours = cv2.imread(str(tmp_path / "b_errors.png"))[30, [20, 70, 120]]
    assert colours.argmax(axis=1).tolist() == [1, 0, 2]  # green, blue, red
    summary = xylem_core.evaluate(tmp_path / "truth", predicted=tmp_path / "given").summary
    assert summary.loc["f1"].tolist() == pytest.approx([0.7, 0.6 / 2**0.5, 6 / 9])


def test_filaments_in_three_dimensions(tmp_path):
    truth, given = np.zeros((2, 9, 9, 30), bool)
    truth[4, 4], given[4, 3:6, :15] = True, True
    np.save(tmp_path / "truth.npy", truth)
    np.save(tmp_path / "given.npy", given)
    options = ["--predicted", tmp_path / "given.npy", "--tolerance", 2, "-o", tmp_path / "scores.csv"]
    evaluate(tmp_path / "truth.npy", "--filaments", *options)
    assert pandas.read_csv(tmp_path / "scores.csv").f1[0] == pytest.approx(2 / 3, abs=1e-4)
    evaluate(tmp_path / "truth.npy", "--filaments", *options, "--disc", "4,4,5,4")
    assert pandas.read_csv(tmp_path / "scores.csv").f1[0] == 1


def test_the_overlap_table_has_every_setting(tmp_path):
    xylem_core.simulate(tmp_path / "wood.png", width=192, height=192, porosity="crowded", stain="astra")
    table = xylem_core.overlap_table(tmp_path, tile_size=96, scale=1)
    assert table.index.tolist() == [
        (overlap, tta) for overlap in (0, 0.25, 0.5, 0.75) for tta in (False, True)
    ]
    assert table.pa.min() > 0.8


def test_an_image_without_its_mask_is_named(tmp_path):
    for name in ("a.png", "a_mask.png", "b.png"):
        cv2.imwrite(str(tmp_path / name), squares(10))
    with pytest.raises(InputError, match=r"b\.png has no mask"):
        xylem_core.evaluate(tmp_path)
