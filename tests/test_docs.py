"""The manual's examples and the example scripts run as they are written."""

import re
import runpy
import shlex
import shutil

import pytest
from matplotlib import pyplot
from support import EXAMPLES, ROOT
from typer.testing import CliRunner

import mdskit as mk
from mdskit.cli.commands import app

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SCRIPTS = [path for path in sorted(EXAMPLES.parent.glob("*.py")) if path.stem != "make_data"]


@pytest.fixture(autouse=True)
def in_a_copy_of_the_examples(tmp_path, monkeypatch):
    shutil.copytree(EXAMPLES, tmp_path, dirs_exist_ok=True)
    shutil.copytree(EXAMPLES, tmp_path / "examples" / "data")
    monkeypatch.chdir(tmp_path)
    yield
    pyplot.close("all")


def blocks(page):
    return re.findall(r"^```(python|sh)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


@pytest.mark.parametrize("page", list(filter(blocks, PAGES)), ids=lambda page: page.name)
def test_a_pages_examples_run(page):
    names = {}
    for language, code in blocks(page):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
            continue
        for line in re.findall(r"^(?:uv run )?mdskit (.*)", code.replace("\\\n", ""), re.M):
            result = CliRunner().invoke(
                app, shlex.split(line, comments=True), catch_exceptions=False
            )
            assert result.exit_code == 0, line


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.name)
def test_an_example_script_prints_or_draws(script, tmp_path, capsys):
    runpy.run_path(str(script))
    assert capsys.readouterr().out or (tmp_path / f"{script.stem}.png").exists()


def test_the_api_page_has_every_public_name():
    page = (ROOT / "docs" / "api.md").read_text("utf-8")
    assert [name for name in mk.__all__ if getattr(mk, name).__name__ not in page] == []
