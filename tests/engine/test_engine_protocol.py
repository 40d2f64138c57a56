"""The engine as the plugin sees it: a child process."""

import json
import subprocess
import sys
from importlib import import_module

import pytest

from xylem_core import __version__
from xylem_core.engine.server import METHODS


@pytest.fixture
def engine():
    command = [sys.executable, "-I", "-m", "xylem_core.engine"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        yield process


def ask(engine, method, version=__version__, **parameters):
    print(
        json.dumps({"version": version, "method": method, "parameters": parameters}),
        file=engine.stdin,
        flush=True,
    )
    return next(reply for reply in map(json.loads, engine.stdout) if reply.keys() & {"result", "error"})


def test_it_answers_in_order_outlives_errors_and_ends_with_its_input(engine, tmp_path):
    assert "update the engine" in ask(engine, "hello", version="0.0.0")["error"]
    assert (
        "does not exist"
        in ask(engine, "open_file", path=str(tmp_path / "木.png"), cache=str(tmp_path))["error"]
    )
    assert "Please report this" in ask(engine, "hello", unknown=1)["error"]
    assert ask(engine, "hello") == {"result": __version__}
    engine.stdin.close()
    assert engine.wait(60) == 0


@pytest.mark.parametrize("method", METHODS)
def test_every_method_exists(method):
    assert callable(getattr(import_module(METHODS[method]), method))
