"""A terminal that tests can type in and read."""

import os
import re
import shlex
import time

from harness import PLUMB, need, run


class Terminal:
    def __init__(self):
        need("tmux")
        self.tmux = ["tmux", "-u", "-f", os.devnull, "-S", os.path.abspath("tmux")]

    def start(self, *arguments, before="", program=PLUMB):
        command = shlex.join([program, *map(str, arguments)])
        run(*self.tmux, "new-session", "-d", "-x", 100, "-y", 24, "sh", "-c",
            f"unset LINES COLUMNS; {before} {command}; echo ended with $?; exec cat")

    def screen(self, *flags):
        return run(*self.tmux, "capture-pane", "-p", *flags).stdout

    def expect(self, pattern, *keys, absent=None):
        """Types the keys, and waits for a screen that matches."""
        if keys:
            run(*self.tmux, "send-keys", *keys)
        deadline = time.monotonic() + 60
        while not (re.search(pattern, screen := self.screen(), re.M)
                   and not (absent and re.search(absent, screen, re.M))):
            assert time.monotonic() < deadline and "ended with" not in screen, screen
            time.sleep(0.02)
        return screen
