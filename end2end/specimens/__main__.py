"""The commands behind scripts/specimens, which installs Debian's packages and makes the namespaces."""

import argparse
import os
import re
import shutil
import subprocess
import sys

from lab.copies import enter_namespace
from lab.exit_codes import run_and_exit
from lab.places import LOG, URL, LabError, say
from lab.scan import results_folder
from specimens.cases import PASSWORD, USERNAME
from specimens.frameworks import FRAMEWORKS, lay_out_site
from specimens.packages import download
from specimens.scans import scan_group
from specimens.score import Score


def read_options(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/specimens")
    parser.add_argument("--unseen", action="store_true", help="take the pages kept out of development")
    parser.add_argument("--only", type=read_pattern, default="", metavar="REGEX", help="such as flask/dom")
    parser.add_argument("--depth", choices=["standard", "full"], default="full")
    parser.add_argument("command", nargs="*", help="after --, a command to run in place of the scans")
    return parser.parse_args(words)


def read_pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(str(error)) from error


def run(options: argparse.Namespace) -> int:
    enter_namespace()
    lay_out_site()
    chosen = [
        (framework, groups)
        for framework in FRAMEWORKS
        if (groups := [it for it in framework.groups(options.unseen) if options.only.search(it.name)])
    ]
    if not chosen:
        raise LabError("no group matches --only. Groups have names such as flask/dom.")

    if options.command:
        variables = {"LAB_URL": URL, "LAB_USER": USERNAME, "LAB_PASSWORD": PASSWORD, "LAB_LOG": str(LOG)}
        codes = []
        for framework, _ in chosen:
            with framework.serving(options.unseen):
                say(f"{framework.name} is at {URL}. See the variables LAB_FRAMEWORK, {', '.join(variables)}")
                env = {**os.environ, **variables, "LAB_FRAMEWORK": framework.name}
                codes.append(subprocess.run(options.command, env=env, check=False).returncode)
        return int(any(codes))

    results = results_folder("unseen" if options.unseen else "seen")
    total = Score()
    with (results / "summary.txt").open("w") as summary:

        def report(text: str) -> None:
            print(text)
            print(text, file=summary, flush=True)

        for framework, groups in chosen:
            with framework.serving(options.unseen):
                for group in groups:
                    score = scan_group(group, options.depth, results)
                    report("\n".join([score.line(group.name), *score.details()]))
                    total.add(score)
        report(f"\n{total.line('total')}\nResults: {results}")
    shutil.copy(LOG, results)
    return 2 if total.failures else 0


def main(command: str, words: list[str]) -> int:
    # Also before a download, so that a mistake in the flags shows at once.
    options = read_options(words)
    if command == "download":
        download()
        return 0
    return run(options)


if __name__ == "__main__":
    run_and_exit(lambda: main(sys.argv[1], sys.argv[2:]))
