from pathlib import Path

import pytest

import xylem_core.training  # noqa: F401  # before any test imports PyTorch, since it sets how threads wait


@pytest.fixture(scope="session")
def samples():
    """The folder of simulated sections."""
    return Path(__file__).parents[1] / "data_samples"
