#!/usr/bin/env python3
"""Photographs the real wizard in a pseudo-terminal, as it builds a cluster in the sandbox.

    pip install pyte pillow
    cargo run -- sandbox -- python3 assets/make-pictures.py              # the README's pictures
    cargo run -- sandbox -- python3 assets/make-pictures.py --all DIR    # every screen

`--all` makes each screen in the dark and light themes, at 80x24 and 160x50. Both need the font
DejaVu Sans Mono.
"""

import argparse
import json
import os
import pty
import select
import subprocess
import sys
import tempfile
import termios
import time
import urllib.request
from collections.abc import Callable
from pathlib import Path

import pyte
from PIL import Image, ImageDraw, ImageFont

README_SIZE = (128, 40)
README_PICTURES = {"choices": "wizard", "preview": "preview", "dashboard": "dashboard", "home": "home"}
# The terminal's own foreground and background.
GROUNDS = {"dark": ("#c0caf5", "#1a1b26"), "light": ("#24292f", "#ffffff")}
CELL_WIDTH, CELL_HEIGHT, FONT_SIZE, MARGIN = 9, 18, 15, 10
FONTS = {
    (bold, italic): ImageFont.truetype(f"DejaVuSansMono{style}.ttf", FONT_SIZE)
    for (bold, italic), style in {
        (False, False): "",
        (True, False): "-Bold",
        (False, True): "-Oblique",
        (True, True): "-BoldOblique",
    }.items()
}
# Slow enough for the dashboard to show steps under way.
PACE = 0.08
END_OF_FRAME = b"\x1b[?2026l"
ESC, DOWN, LEFT, ENTER = "\x1b", "\x1b[B", "\x1b[D", "\r"

# They are built beside the cluster of the tour, for the home screen.
NEIGHBOURS = [
    "name=atlas target.aks.location=eastus target.aks.postgres.main.databases=orders",
    "name=billing target.rosa.region=us-east-1",
]

Size = tuple[int, int]


def ctrl(letter: str) -> str:
    return chr(ord(letter) & 0x1F)


class Terminal:
    """keelup in a pseudo-terminal, and the screen that it has drawn there."""

    def __init__(self, theme: str, size: Size, folder: str) -> None:
        self.theme, self.screen, self.pending = theme, pyte.Screen(*size), b""
        self.stream = pyte.ByteStream(self.screen)
        self.process, self.device = pty.fork()
        if self.process == 0:
            termios.tcsetwinsize(0, size[::-1])
            os.chdir(folder)
            os.environ.pop("NO_COLOR", None)
            os.environ.update(TERM="xterm-256color", COLORTERM="truecolor", KEELUP_PACE=str(PACE))
            os.execvp("keelup", ["keelup", "--theme", theme])

    def read(self, seconds: float) -> bool:
        """Shows the frames that are complete. Returns whether anything came."""
        if not select.select([self.device], [], [], seconds)[0]:
            return False
        frames, _, self.pending = (self.pending + os.read(self.device, 1 << 16)).rpartition(END_OF_FRAME)
        self.stream.feed(frames)
        return True

    def until(self, text: str) -> None:
        deadline = time.monotonic() + 300
        while not any(text in row for row in self.screen.display):
            if time.monotonic() > deadline:
                sys.exit(f"no {text!r} on:\n" + "\n".join(self.screen.display))
            self.read(1)

    def send(self, keys: str, awaited: str = "") -> None:
        os.write(self.device, keys.encode())
        self.until(awaited)
        self.settle()

    def settle(self) -> None:
        deadline = time.monotonic() + 2
        while self.read(0.6) and time.monotonic() < deadline:
            pass

    def resize(self, size: Size) -> None:
        if size != (self.screen.columns, self.screen.lines):
            self.screen.resize(*size[::-1])
            termios.tcsetwinsize(self.device, size[::-1])
            self.read(10)
            self.settle()

    def picture(self) -> Image.Image:
        foreground, background = GROUNDS[self.theme]
        width, height = self.screen.columns * CELL_WIDTH, self.screen.lines * CELL_HEIGHT
        image = Image.new("RGB", (width + 2 * MARGIN, height + 2 * MARGIN), background)
        draw = ImageDraw.Draw(image)
        cells = [
            (MARGIN + x * CELL_WIDTH, MARGIN + y * CELL_HEIGHT, self.screen.buffer[y][x])
            for y in range(self.screen.lines)
            for x in range(self.screen.columns)
        ]
        for left, top, cell in cells:
            if cell.bg != "default":
                draw.rectangle((left, top, left + CELL_WIDTH - 1, top + CELL_HEIGHT - 1), f"#{cell.bg}")
        for left, top, cell in cells:
            ink = foreground if cell.fg == "default" else f"#{cell.fg}"
            draw.text((left, top), cell.data, ink, FONTS[cell.bold, cell.italics])
            if cell.underscore:
                draw.line((left, top + CELL_HEIGHT - 2, left + CELL_WIDTH, top + CELL_HEIGHT - 2), ink)
        return image.quantize(256, Image.Quantize.FASTOCTREE)


def tell_sandbox(method: str, path: str, body: object = None) -> None:
    url = os.environ["KEELUP_SANDBOX_URL"] + path
    urllib.request.urlopen(urllib.request.Request(url, json.dumps(body).encode(), method=method)).close()


def tour(terminal: Terminal, shoot: Callable[[str], None]) -> None:
    """Goes through every screen, and calls `shoot` with its name."""

    def show(name: str, keys: str, awaited: str = "") -> None:
        terminal.send(keys, awaited)
        shoot(name)

    terminal.until("in account")
    show("start", "")
    show("preset", DOWN * 2, "Costs")
    show("target", "g" + ENTER + "shop", "draft")
    show("context", ENTER + LEFT + ENTER + " ", "1 of 1")
    terminal.send(ENTER + ctrl("r"), "Checked")
    show("existing", "3", "no estimate")
    terminal.send(ESC)
    show("azure", ESC + "1" + ENTER + LEFT + ESC + "8", "Registry")
    show("rosa", ESC + "1" + ENTER + LEFT + ESC + "3", "Subnets of")
    show("account", ESC + "1" + ENTER + LEFT + ENTER * 3 + " ", "standard support")
    show("network", ENTER + "10.20.0.0/16", "Subnets of 10.20.0.0/16")
    show("add", ESC + "5shop.example.com", "The zone's domain")
    show("dns", ENTER, "keelup creates it")
    show("choices", ESC + "4m7i", "vCPU")
    show("ingress", ENTER + ESC + "6")
    show("identity", ESC + "7")
    show("extras", ESC + "8")
    show("advanced", ctrl("o") + ESC + "3", "advanced")
    show("search", ctrl("o") + ctrl("f") + "disk", "Find an option")
    terminal.send(ESC)
    show("help", "?", "Keys")
    terminal.send(ESC)
    show("unsaved", ctrl("q"), "Unsaved")
    terminal.send(ESC)
    terminal.send(ctrl("r"), "Checked")
    show("found", "/dns.role" + ENTER, "Statement")
    show("preview", ESC)
    show("checks", "2", "fix:")
    show("cost", "3", "List prices")
    show("replay", "4" + DOWN, "--set")
    show("save", "1" + ENTER, "Save the answers first")
    show("confirm", ENTER, "Start the run?")

    refusal = {"status": 400, "code": "InvalidParameterException", "message": "No capacity in this zone."}
    tell_sandbox("PUT", "/faults", [{"when": {"action": "eks:CreateNodegroup", "times": 1}, "effect": {"error": refusal}}])
    tell_sandbox("PUT", "/settings", {"pace": PACE})
    terminal.send("y", "done · 0:1")
    shoot("dashboard")
    show("step", DOWN, "Log of")
    show("failed", ESC, "The run failed")
    tell_sandbox("PUT", "/settings", {"pace": 0})
    show("summary", "r", "The cluster is ready")

    for answers in NEIGHBOURS:
        settings = [word for answer in answers.split() for word in ("--set", answer)]
        subprocess.run(["keelup", "apply", "--yes", *settings], check=True, capture_output=True)
    terminal.send(ESC, "3 clusters")
    while any("…" in row[:70] for row in terminal.screen.display[7:12]):
        terminal.read(1)
    show("home", "\t")
    show("filter", "/eks", "1 of 3")
    show("cluster", ENTER, "Status checks")
    show("kubeconfig", "K", "Get a kubeconfig")
    terminal.send(ESC)
    show("edit", "e" + ctrl("f") + "ingress.controller" + ENTER + LEFT, "editing")
    show("held", ctrl("r"), "Enter decide")
    show("consent", ENTER, "Consent 1 of")
    for _ in range(2):
        terminal.send(ESC)
    terminal.send(ESC + "1")
    terminal.send(ESC, "Unsaved")
    terminal.send("d", "Status checks")
    for _ in range(2):
        terminal.send(ESC)
    terminal.send("g" + ENTER, "u upgrade")
    show("upgrade", "u", "The control plane")
    terminal.send(ESC)
    show("destroy", "D", "Enter decide")
    show("data", ENTER, "Consent 1 of")
    show("name", "n", "To go ahead")
    terminal.send(ESC)
    os.write(terminal.device, b"q")
    os.waitpid(terminal.process, 0)


def photograph(theme: str, sizes: list[Size], file_for: Callable[[str, Size], Path | None]) -> None:
    tell_sandbox("POST", "/reset")
    with tempfile.TemporaryDirectory() as folder:
        terminal = Terminal(theme, sizes[-1], folder)

        def shoot(name: str) -> None:
            for size in sizes:
                if file := file_for(name, size):
                    terminal.resize(size)
                    terminal.picture().save(file, optimize=True)

        tour(terminal, shoot)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--all", type=Path, metavar="DIR")
    folder = parser.parse_args().all
    if "KEELUP_SANDBOX_URL" not in os.environ:
        sys.exit("This starts a run, so it works only within `keelup sandbox`.")
    if folder is None:
        files = {name: Path(__file__).with_name(f"{file}.png") for name, file in README_PICTURES.items()}
        return photograph("dark", [README_SIZE], lambda name, _: files.get(name))
    folder.mkdir(parents=True, exist_ok=True)
    for theme in GROUNDS:
        photograph(theme, [(80, 24), (160, 50)], lambda name, size: folder / f"{theme}-{size[0]}-{name}.png")


if __name__ == "__main__":
    main()
