"""The check species stay out of training."""

from pathlib import Path

import pandas
import pytest

ROOT = Path(__file__).parents[2]
SPECIES = pandas.read_csv(ROOT / "labels" / "species.csv", dtype=str)
PLATES = ROOT.parent / "shared" / "data" / "micrographs" / "noyes_plates" / "species.csv"


def test_each_species_has_one_use_and_its_labels():
    assert SPECIES.species.is_unique
    assert set(SPECIES.use) == {"training", "tuning", "held out"}
    assert all(
        (ROOT / "labels" / row.specimen / f"{row.image}.geojson").exists() for row in SPECIES.itertuples()
    )


def test_a_third_of_the_check_species_is_held_out():
    uses = SPECIES.use.value_counts()
    assert 2 * uses["held out"] >= uses["tuning"]


@pytest.mark.skipif(not PLATES.exists(), reason="the public micrographs are not here")
def test_only_plates_meant_for_training_are_trained_on():
    trained, plates = SPECIES[SPECIES.use == "training"], pandas.read_csv(PLATES)
    assert set(trained.specimen) == {"noyes_plates"}
    assert set(trained.image + ".png") <= set(plates.file[plates.use == "train"])
