"""What a trial saw, as Markdown."""

import platform
import shlex
import time

from commands import Outcome

VERDICTS = {True: "ok", False: "FAILED", None: "note"}


def block(text: str) -> str:
    return f"````text\n{text.strip()}\n````\n\n" if text.strip() else ""


def step_times(outcome: Outcome) -> str:
    starts: dict[int, int] = {}
    lines = []
    for event in outcome.events:
        if event.get("state") == "started":
            starts[event["step"]] = event["elapsed_ms"]
        elif event.get("state") in ("done", "failed", "interrupted") and event["step"] in starts:
            seconds = (event["elapsed_ms"] - starts[event["step"]]) / 1000
            lines.append(f"{seconds:8.1f} s  {event['state']:<11} {event['address']}")
    return "\n".join(lines)


class Report:
    def __init__(self, title: str) -> None:
        self.title = title
        self.version = ""
        self.passed = True
        self._began = time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime())
        self._rows = ["| Step | Result | Seconds | Note |", "|---|---|---|---|"]
        self._details = ""

    def add(
        self, step: str, verdict: bool | None, note: str, details: str = "", seconds: str = ""
    ) -> bool:
        """A verdict of `None` is for what is neither right nor wrong."""
        self.passed &= verdict is not False
        note = " ".join(note.replace("|", "\\|").split())
        self._rows.append(f"| {step} | {VERDICTS[verdict]} | {seconds} | {note} |")
        if details:
            self._details += f"## {step}\n\n{block(details)}"
        return bool(verdict)

    def add_command(self, step: str, verdict: bool, outcome: Outcome, note: str = "") -> bool:
        findings = outcome.event("plan").get("findings", [])
        parts = [
            f"$ keelup {shlex.join(outcome.words)}",
            outcome.output,
            outcome.errors,
            "\n".join(f"{it['severity']}: {it['message']}" for it in findings),
            step_times(outcome),
            outcome.log,
        ]
        details = "\n\n".join(part.rstrip() for part in parts if part.strip())
        note = note or f"exit {outcome.code}"
        return self.add(step, verdict, note, details, f"{outcome.seconds:.1f}")

    def table(self) -> str:
        return "\n".join(self._rows)

    def text(self) -> str:
        return (
            f"# A trial of {self.title}: {'passed' if self.passed else 'failed'}\n\n"
            f"{self.version} on {platform.system()} {platform.machine()}, {self._began}.\n\n"
            f"{self.table()}\n\n{self._details}"
        )
