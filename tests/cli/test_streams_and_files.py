"""Redirected and closed streams, links and signals lose nothing and leave nothing behind."""

import os
import signal
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs links, signals and sh")


def in_a_shell(line):
    words = ["sh", "-c", f'"$0" -m mdskit {line}', sys.executable]
    return subprocess.run(words, capture_output=True, encoding="utf-8")


def test_the_file_on_standard_input_is_not_overwritten(folder):
    before = (folder / "cities.csv").read_bytes()
    done = in_a_shell("classical - -o cities.csv < cities.csv")
    assert done.returncode == 2 and "is an input" in done.stderr
    assert (folder / "cities.csv").read_bytes() == before


@pytest.mark.parametrize("name", ["pcoa", "distances", "scree"])
@pytest.mark.parametrize(
    "pair",
    ["a.csv a.csv", "a.csv here/a.csv", "a.csv soft.tsv", "sites.csv hard.tsv"],
)
def test_two_outputs_that_are_one_file_are_refused(name, pair, folder, refused):
    (folder / "here").symlink_to(folder)
    (folder / "soft.tsv").symlink_to("a.csv")
    (folder / "hard.tsv").hardlink_to("sites.csv")
    refused(f"{name} cities.csv -o {pair.replace(' ', ' -o ')}", "are one file")


@pytest.mark.parametrize(
    "line", ["cities.csv -o loop.csv", "cities.csv -o loop.csv/a.csv", "loop.csv -o sites.csv"]
)
def test_a_link_that_loops_is_refused(line, folder, refused):
    (folder / "loop.csv").symlink_to("loop.csv")
    refused(f"pcoa {line}", "loop.csv.* cannot be")


def test_with_standard_error_closed_the_output_is_only_the_csv(command):
    done = in_a_shell("pcoa cities.csv 2>&-")
    assert (done.returncode, done.stdout) == (0, command("pcoa cities.csv").stdout)


def test_with_standard_output_closed_only_files_can_be_written(folder, command):
    done = in_a_shell("pcoa cities.csv >&-")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1) and "closed" in done.stderr
    assert in_a_shell("pcoa cities.csv -o a.csv >&- <&-").returncode == 0
    assert (folder / "a.csv").read_text("utf-8") == command("pcoa cities.csv").stdout


HANGING_UP = """
import os, signal
from mdskit.cli import main
os.fsync = lambda draft: signal.raise_signal(signal.SIGHUP)
main()
"""


@pytest.mark.parametrize(("handling", "status"), [("SIG_DFL", 130), ("SIG_IGN", 0)])
def test_a_hangup_leaves_no_draft_and_nohup_is_respected(handling, status, folder):
    before = set(folder.iterdir())
    done = subprocess.run(
        [sys.executable, "-c", HANGING_UP, "distances", "cities.csv", "-o", "a.csv"],
        preexec_fn=lambda: signal.signal(signal.SIGHUP, getattr(signal, handling)),
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == status and "Traceback" not in done.stderr
    assert {path.name for path in set(folder.iterdir()) - before} == (
        set() if status else {"a.csv"}
    )
