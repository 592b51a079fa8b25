"""Files to take away, all of the first model's run."""

import shlex
from pathlib import Path
from tempfile import TemporaryDirectory

from chamber import __version__
from chamber.data.log import Log
from chamber.views.playground.requests import Request
from chamber.views.playground.runs import arguments, simulate
from chamber.views.report import report_page


def log(request: Request, suffix: str) -> bytes:
    return saved(simulate(request)[0], suffix)


def saved(log: Log, suffix: str) -> bytes:
    with TemporaryDirectory() as folder:
        log.save(path := Path(folder, f"log{suffix}"))
        return path.read_bytes()


def report(request: Request) -> bytes:
    return report_page(simulate(request)[0]).html().encode()


def script(request: Request) -> bytes:
    """A shell script that holds the procedure, so that it gives this run whatever becomes of the user's file."""
    simulate(request)  # no command is given for a run that fails
    return f"""#!/bin/sh
# Repeats a run from the playground of chamber {__version__}. Options are passed on: sh {request.name}.sh --subjects 12
set -e
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
printf %s {shlex.quote(request.text)} > "$folder/{request.file}"
chamber run "$folder/{request.file}" {arguments(request)} --out {request.name}-again.csv "$@"
""".encode()
