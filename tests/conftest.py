from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def samples():
    """The folder of simulated sections."""
    return Path(__file__).parents[1] / "data_samples"
