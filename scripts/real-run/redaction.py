"""Takes out of a report whatever says whose account it was, or lets someone in."""

import ipaddress
import os
import re
from collections.abc import Iterable
from pathlib import Path

GUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
# A GUID is kept only where the words before it say that it is a request's.
REQUEST = r"(?:(?:request|correlation|trace|operation)[ _-]?id|: \d{3}(?: [a-z]+)*)"
IDS = re.compile(
    rf'({REQUEST}[\\"\':= (]*{GUID})|{GUID}|(?<![0-9a-z])\d{{12}}(?![0-9a-z])', re.IGNORECASE
)
IP_ADDRESS = re.compile(
    r"(?<![\d.])(?:\d{1,3}\.){3}\d{1,3}(?!\.?\d)|(?<![\w:])[23][0-9a-f]{3}(?::[0-9a-f]{0,4}){2,7}",
    re.IGNORECASE,
)
INTERNAL = ("0.0.0.0/32", "10.0.0.0/8", "127.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16")
SECRET_NAME = "password|secret|token|api_?key|access_?key"
PATTERNS = {
    r"-----BEGIN [A-Z ]*PRIVATE KEY-----[\s\S]*?-----END [A-Z ]*-----": "<key>",
    r"\beyJ[\w-]+\.[\w.-]+|\bsha256~[\w-]+|\bk8s-aws-v1\.[\w-]+": "<token>",
    r"\b(?:AKIA|ASIA|AROA|AIDA)[A-Z0-9]{16,}": "<key>",
    r"(?i)\b(bearer|basic) [\w.~+/=-]{16,}": r"\1 <token>",
    r"(?i)(authorization failure message: )[\w-]+": r"\1<token>",
    rf'(?i)((?:{SECRET_NAME}|signature|\bsig)=)[^\s&"\'\\]+': r"\1<secret>",
    rf'(?i)((?:{SECRET_NAME})\\?": ?\\?")[^"\\]+': r"\1<secret>",
    r"(://)[^/\s@\"]+@": r"\1<secret>@",
    r"[\w.+%-]+(?:#EXT#)?@[\w-]+(?:\.[\w-]+)+": "<e-mail>",
    r"(:user/|:assumed-role/)[\w+=,.@/<>-]+": r"\1<caller>",
    r"(?<![\w.-])[\w.-]+\.(?:elb|azmk8s|openshiftapps|cloudapp)\.[\w.-]+": "<host>",
    r"(?i)\b[0-9a-f]{32}\.[\w.-]+": "<host>",  # An EKS cluster's API.
}


def hide_address(match: re.Match[str]) -> str:
    try:
        address = ipaddress.ip_address(match[0])
    except ValueError:
        return match[0]
    return match[0] if any(address in ipaddress.ip_network(it) for it in INTERNAL) else "<address>"


class Redactor:
    """Hides the values that it is told of, and whatever has the shape of one.

    >>> redact = Redactor([]).redact
    >>> guid = "0f8fad5b-d9cb-469f-a165-708677289501"
    >>> redact(f"tenant {guid}, arn:aws:sts::111122223333:assumed-role/admin/ann@example.com")
    'tenant <id>, arn:aws:sts::<id>:assumed-role/<caller>'
    >>> redact("from 198.51.100.7 and 2001:db8::1 to 10.0.0.0/16, by ann@example.com")
    'from <address> and <address> to 10.0.0.0/16, by <e-mail>'
    >>> redact('https://ann:pw@proxy/?token=abc {"password":"hunter2"} a1.elb.amazonaws.com')
    'https://<secret>@proxy/?token=<secret> {"password":"<secret>"} <host>'
    >>> kept = f'2026-01-02T20:28:02.909Z EC2 CreateVpc: 200 "{guid}" "request_id":"{guid}" 1.34.3'
    >>> redact(kept) == kept
    True
    """

    def __init__(self, settings: list[str]) -> None:
        self._known: dict[str, str] = {}
        named = re.findall(r"env\W+(\w+)", " ".join(settings))
        for name, value in os.environ.items():
            if name in named or re.search(f"(?i)({SECRET_NAME}|key_id)$", name):
                self.hide("secret", value)
            elif re.search("(TENANT|SUBSCRIPTION|CLIENT)_ID$", name):
                self.hide("id", value)

    def hide(self, label: str, value: str) -> None:
        if len(value) >= 6:  # Anything shorter would also hit ordinary words.
            self._known[value] = f"<{label}>"

    def hide_files(self, files: Iterable[Path]) -> None:
        for file in files:
            if file.is_file():
                self.hide("secret", file.read_text(errors="replace").strip())

    def redact(self, text: str) -> str:
        for value in sorted(self._known, key=len, reverse=True):
            text = text.replace(value, self._known[value])
        home = os.path.expanduser("~").rstrip("/")
        if home:
            text = re.sub(rf"{re.escape(home)}(?![\w-])", "~", text)
        for pattern, replacement in PATTERNS.items():
            text = re.sub(pattern, replacement, text)
        text = IDS.sub(lambda match: match[1] or "<id>", text)
        return IP_ADDRESS.sub(hide_address, text)
