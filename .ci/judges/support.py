"""What the judges share: installing their programs, and running in a sandbox."""

import fcntl
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import urllib.request
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

# Between a judge's two halves. It is not a variable, which a sandbox around the judge would have.
INSIDE = "--inside"


class Failure(Exception):
    """The cause for which a judge exits with an error."""


def run(
    *words: str | Path,
    env: Mapping[str, str] | None = None,
    stdin: str = "",
    exits: tuple[int, ...] = (0,),
    timeout: int = 120,
) -> subprocess.CompletedProcess[str]:
    """Runs a command with these further variables. Any other exit status is a failure."""
    command = [str(word) for word in words]
    try:
        done = subprocess.run(
            command,
            env={**os.environ, **(env or {})},
            input=stdin,
            capture_output=True,
            text=True,
            timeout=timeout,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Failure(str(error)) from error
    if done.returncode not in exits:
        raise Failure(
            f"`{shlex.join(command)}` exited with {done.returncode}:\n{done.stdout}{done.stderr}"
        )
    return done


def send(method: str, url: str, body: Any) -> None:
    request = urllib.request.Request(url, json.dumps(body).encode(), method=method)
    urllib.request.urlopen(request, timeout=10).close()


def set_sandbox(**settings: Any) -> None:
    send("PUT", f"{os.environ['KEELUP_SANDBOX_URL']}/settings", settings)


def installed(name: str, install: Callable[[Path], None]) -> Path:
    """The cache's folder of this name, which `install` fills at the first use."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "keelup-ci"
    cache.mkdir(parents=True, exist_ok=True)
    folder = cache / name
    marker = folder / ".complete"
    with open(cache / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not marker.exists():
            # What an interrupted install left.
            shutil.rmtree(folder, ignore_errors=True)
            install(folder)
            marker.touch()
    return folder


def main(install: Callable[[Path], Path], judge: Callable[[Path, Path], str]) -> None:
    """Installs outside the sandbox, which trusts no real site, and then judges inside one.

    `install` takes keelup and gives a program. `judge` takes that program and an empty folder,
    and gives what to print.
    """
    script = sys.argv[0]
    try:
        match sys.argv[1:]:
            case [flag, program] if flag == INSIDE:
                with tempfile.TemporaryDirectory() as folder:
                    print(judge(Path(program), Path(folder)))
            case [path] if os.access(path, os.X_OK):
                keelup = Path(path).resolve()
                inside = [sys.executable, script, INSIDE, str(install(keelup))]
                os.execv(keelup, [str(keelup), "sandbox", "--", *inside])
            case _:
                sys.exit(f"Usage: python3 {script} PATH_TO_KEELUP")
    except Failure as failure:
        sys.exit(f"{Path(script).name}: {failure}")
