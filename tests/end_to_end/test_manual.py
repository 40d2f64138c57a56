"""Every example in the README and under docs/ is run, page by page, beside a copy of data_samples/.

A comment on the line before a block changes that: `<!-- not run: why -->` has its commands only parsed, and
`<!-- file: NAME -->` saves it for the examples after it.
"""

import glob
import logging
import re
import shlex
import shutil
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

from xylem_core.cli import app

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^(?:<!-- ([^\n]*) -->\n+)? *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@pytest.fixture(autouse=True)
def _leave_logging_as_found(monkeypatch):
    library = logging.getLogger("xylem_core")
    monkeypatch.setattr(library, "handlers", [])
    yield
    library.setLevel(logging.NOTSET)


def run_command(words, runs):
    if words[0] == "xylem" and runs:
        arguments = [name for word in words[1:] for name in sorted(glob.glob(word)) or [word]]
        result = CliRunner().invoke(app, arguments, catch_exceptions=False)
        assert result.exit_code == 0, f"{shlex.join(words)}\n{result.output}"
    elif words[0] == "xylem":
        typer.main.get_command(app).commands[words[1]].make_context(words[1], words[2:])
    for word in words:
        if re.fullmatch(r"(scripts|benchmarks|labels)/\w+\.py", word):
            assert (ROOT / word).is_file()


@every_page
def test_examples(page, samples, tmp_path, monkeypatch):
    shutil.copytree(samples, tmp_path / samples.name)
    monkeypatch.chdir(tmp_path)
    variables = {}
    for comment, language, text in BLOCK.findall(page.read_text("utf-8")):
        runs = not comment.startswith("not run:")
        if comment.startswith("file: "):
            Path(comment.removeprefix("file: ")).write_text(text, "utf-8")
        elif language == "python":
            code = compile(text, str(page), "exec")
            if runs:
                exec(code, variables)
        elif language in ("sh", "bash", "shell"):
            for line in text.replace("\\\n", " ").splitlines():
                if words := shlex.split(line, comments=True):
                    run_command(words, runs)


@every_page
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!\w+:)([^)#]+)", page.read_text("utf-8")):
        assert (page.parent / target).exists(), target
