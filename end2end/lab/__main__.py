"""The commands behind scripts/lab, which checks their arguments and makes the namespaces."""

import os
import signal
import subprocess
import sys
import traceback
from collections.abc import Sequence

from lab.application import Application
from lab.apps import APPLICATIONS
from lab.copies import download, enter_namespace, fresh_copy, version
from lab.places import LOG, LOGINS, SITE, URL, LabError, say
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
    # The first process of a namespace is deaf to any signal that it has no handler for.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    try:
        sys.exit(main(sys.argv[1], sys.argv[2:]))
    except KeyboardInterrupt:
        sys.exit(130)
    except (LabError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
    except Exception:
        # Python's own exit code for this is 1, which here means harm.
        traceback.print_exc()
        sys.exit(2)
