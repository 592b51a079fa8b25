"""Runs the command line, in this process or in its own."""

import subprocess
import sys
import time

from click.testing import CliRunner

from chamber.cli import main

CHAMBER = [sys.executable, "-m", "chamber"]


def invoke(*arguments, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def write(folder, text, name="own.brown"):
    (folder / name).write_text(text, encoding="utf-8")
    return folder / name


def start(*arguments, **options):
    """In a process group of its own, as a terminal would start it."""
    command = [*CHAMBER, *map(str, arguments)]
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, **pipes, text=True, start_new_session=True, **options)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)
