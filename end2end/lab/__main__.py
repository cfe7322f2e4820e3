"""The commands behind scripts/lab, which checks their arguments and makes the namespaces."""

import os
import signal
import subprocess
import sys
from collections.abc import Sequence

from lab.application import Application
from lab.apps import APPLICATIONS
from lab.copies import download, enter_namespace, fresh_copy, version
from lab.exit_codes import run_and_exit
from lab.places import LOG, LOGINS, SITE, URL, say
from lab.repeat import repeat
from lab.scan import scan


def serve(app: Application, words: Sequence[str]) -> int:
    command = words[1:] if words and words[0] == "--" else words
    fresh_copy(app)
    with app.database(), app.server():
        variables = {**LOGINS, "LAB_TOKEN": app.token(), "LAB_SITE": str(SITE), "LAB_LOG": str(LOG)}
        say(f"{version(app)} is at {URL}. See the variables {', '.join(variables)}")
        # Ctrl-C is for the command.
        signal.signal(signal.SIGINT, lambda *_: None)
        shell = [os.environ.get("SHELL", "bash")]
        return subprocess.run(command or shell, env={**os.environ, **variables}, check=False).returncode


def main(command: str, words: Sequence[str]) -> int:
    if command == "download":
        for name in words:
            download(APPLICATIONS[name])
        return 0

    enter_namespace()
    if command == "scan":
        return scan(words[0], APPLICATIONS[words[0]], words[1:])
    if command == "repeat":
        return repeat(words[0], APPLICATIONS[words[0]], words[1:])
    if command == "serve":
        return serve(APPLICATIONS[words[0]], words[1:])
    for name in words:
        fresh_copy(APPLICATIONS[name])
        say(f"{name} is ready: {version(APPLICATIONS[name])}")
    return 0


if __name__ == "__main__":
    run_and_exit(lambda: main(sys.argv[1], sys.argv[2:]))
