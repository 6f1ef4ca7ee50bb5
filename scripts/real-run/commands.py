"""Runs keelup, and decides what a signal does to it."""

import json
import os
import signal
import subprocess
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Event = dict[str, Any]


def say(text: str) -> None:
    # A closed terminal or pipe must not stop the destroy. Unbuffered, as signal handlers call it.
    with suppress(OSError):
        os.write(1, f"{text}\n".encode(errors="replace"))


@dataclass
class Outcome:
    words: list[str]
    code: int = 0
    seconds: float = 0
    output: str = ""
    errors: str = ""
    log: str = ""
    events: list[Event] = field(default_factory=list)

    def event(self, name: str) -> Event:
        return next((it for it in self.events if it["event"] == name), {})

    def reached(self, address: str, state: str) -> bool:
        return any((it.get("address"), it.get("state")) == (address, state) for it in self.events)


def as_event(line: str) -> Event | None:
    try:
        value = json.loads(line)
    except ValueError:  # Text, or a line that a kill cut short.
        return None
    return value if isinstance(value, dict) and "event" in value else None


def show(event: Event) -> None:
    if event["event"] == "step" and event["state"] not in ("started", "skipped"):
        error = event.get("error") or {}
        message = error.get("message") or event.get("message") or event["state"]
        say(f"  {event['elapsed_ms'] / 1000:6.0f} s  {event['address']}: {message}")
        if error.get("advice"):
            say(f"            {error['advice']}")
    for finding in event.get("findings", []):
        say(f"  {finding['severity']}: {finding['message']}")
    for output in event.get("outputs", []):
        say(f"  {output['label']}: {output['value']}")


class Keelup:
    def __init__(self, program: str, folder: Path) -> None:
        self.program = program
        self.folder = folder
        self.outcomes: list[Outcome] = []
        self.interrupted = False
        self.cleaning_up = False
        self.abandoned = False
        self._warned = False
        self._process: subprocess.Popen[str] | None = None
        self.lose_state()

    def lose_state(self) -> None:
        """Makes the next command start as on another machine."""
        self._state = Path(tempfile.mkdtemp(prefix="state-", dir=self.folder))

    def handle_signals(self) -> None:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) != signal.SIG_IGN or number != signal.SIGHUP:  # nohup
                signal.signal(number, self._on_signal)

    def _on_signal(self, number: int, _frame: object) -> None:
        # This raises nothing, so there is no moment at which a signal can skip the destroy.
        self.interrupted = True
        if not self.cleaning_up:
            say("\nStopping, and then destroying what was made.")
        elif self._warned and number == signal.SIGINT:
            self.abandoned = True
        else:
            self._warned = True
            say("\nStill cleaning up. Ctrl-C again gives up, and what is left is billed.")
            return
        if self._process:
            self._process.send_signal(signal.SIGINT)

    def run(self, words: list[str], kill_after_s: float | None = None) -> Outcome:
        """`kill_after_s` counts from the start of the cluster's own step."""
        outcome = Outcome(words)
        self.outcomes.append(outcome)
        started = time.monotonic()
        with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as errors:
            process = self._process = subprocess.Popen(
                [self.program, *words],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=errors,
                encoding="utf-8",
                errors="replace",
                env={**os.environ, "KEELUP_STATE_DIR": str(self._state), "NO_COLOR": "1"},
                start_new_session=True,  # Or the terminal's Ctrl-C would end a destroy.
            )
            killer = threading.Timer(kill_after_s or 0, process.kill)
            try:
                if self.interrupted and not self.cleaning_up:
                    process.send_signal(signal.SIGINT)
                for line in process.stdout or ():
                    event = as_event(line)
                    if event is None:
                        outcome.output += line
                        continue
                    outcome.events.append(event)
                    # Nothing that is only for show may cut a destroy short.
                    with suppress(KeyError, TypeError, AttributeError):
                        show(event)
                    if kill_after_s is not None and outcome.reached("cluster", "started"):
                        killer.start()
                        kill_after_s = None
                process.wait()
            finally:
                killer.cancel()
                process.kill()  # After an exception, it would hold the lock that destroy needs.
                outcome.code = process.wait()
                self._process = None
            errors.seek(0)
            outcome.errors = errors.read()
        outcome.seconds = time.monotonic() - started
        for log in sorted(self._state.glob("logs/*.log")):
            outcome.log += log.read_text(encoding="utf-8", errors="replace")
            log.unlink()
        return outcome
