#!/usr/bin/env python3
"""lego's `exec` hook: keeps a challenge's TXT record in pebble's name server."""

import os
import sys

from support import send

action, host, value = sys.argv[1:]
path = {"present": "set-txt", "cleanup": "clear-txt"}[action]
send("POST", f"{os.environ['CHALLENGE_SERVER_URL']}/{path}", {"host": host, "value": value})
