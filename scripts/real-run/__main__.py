"""Takes a small cluster through its whole life in a real account, and writes a report.

This costs money. It shows how much and asks first. See docs/real-run.md.
"""

import argparse
import os
import secrets
import shutil
import sys
import tempfile
from pathlib import Path

from commands import say
from trial import Options, Trial


def read_options() -> Options:
    parser = argparse.ArgumentParser(prog="python3 scripts/real-run", description=__doc__)
    add = parser.add_argument
    add("target", choices=("eks", "rosa", "aks"))
    add("region", help="as in us-east-1, or eastus")
    add("--set", action="append", default=[], metavar="PATH=VALUE", help="passed on to keelup")
    add("--skip-check", action="append", default=[], metavar="CHECK", help="passed on to keelup")
    add("--yes", action="store_true", help="go ahead without asking")
    add("--pause", action="store_true", help="wait for Enter before the destroy")
    add("--report", type=Path, metavar="FILE", help="default: real-run-NAME.md")
    add("--keelup", default="keelup", metavar="PROGRAM", help="default: the one on PATH")
    add("--tools", metavar="FOLDER", help="where aws, az and rosa are; default: PATH")
    add("--kill-after", type=float, default=30, metavar="SECONDS", help="default: 30")
    add("--wait", default="20m", metavar="DURATION", help="for status; default: 20m")
    given = parser.parse_args()

    keelup = shutil.which(given.keelup)
    if keelup is None:
        parser.error(f"cannot find {given.keelup}; install it, or name it with --keelup")
    if any(it.partition("=")[0].strip() == "name" for it in given.set):
        parser.error("the name is always a new one, so that nothing of yours can be destroyed")
    if not sys.stdin.isatty():
        if given.pause:
            parser.error("--pause needs a terminal")
        if not given.yes:
            parser.error("there is no terminal to ask in; pass --yes")

    name = f"trial-{secrets.token_hex(4)}"
    report = given.report or Path(f"real-run-{name}.md")
    if report.is_dir() or not os.access(report if report.exists() else report.parent, os.W_OK):
        parser.error(f"cannot write {report}; choose another file with --report")
    # A vendor's CLI may know nothing of the sandbox, and would call the real cloud.
    usual_tools = "" if "KEELUP_SANDBOX_URL" in os.environ else os.environ.get("PATH", "")
    return Options(
        target=given.target,
        region=given.region,
        name=name,
        settings=given.set,
        skipped_checks=given.skip_check,
        yes=given.yes,
        pause=given.pause,
        report=report,
        keelup=keelup,
        tools=given.tools or usual_tools,
        kill_after_s=given.kill_after,
        wait=given.wait,
    )


def main() -> int:
    options = read_options()
    with tempfile.TemporaryDirectory(prefix="keelup-real-run-") as folder:
        try:
            return Trial(options, Path(folder)).run()
        except KeyboardInterrupt:  # Only until the first apply: then the trial handles signals.
            say("\nNothing was made.")
            return 130


if __name__ == "__main__":
    sys.exit(main())
