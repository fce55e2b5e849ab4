"""Runs the agent on a process of its own."""

import os
import re
import time
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

from harness import PLUMB, build, running


def environment(**settings):
    """Without any store or proxy that the user has named."""
    return {name: value for name, value in os.environ.items()
            if not re.match("otel_|.*_proxy$", name.lower())} | settings


def await_that(holds):
    deadline = time.monotonic() + 60
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@contextmanager
def agent(*flags, target=None, **settings):
    """Afterwards it has `said` and the `counts` of its last line."""
    target = target or (build("deep.c"), 3, 100)
    with running(*target) as busy, open("said", "w") as said, running(
            PLUMB, "agent", "-I", "1s", "-p", busy.pid, "--max-memory", "99G", *flags, stderr=said,
            env=environment(**settings)) as process:
        await_that(lambda: "profiles go to" in Path("said").read_text())
        state = SimpleNamespace(pid=busy.pid, process=process)
        yield state
        process.terminate()
        assert process.wait() == 0
    state.said = Path("said").read_text()
    state.counts = {name: int(count) for count, name in
                    re.findall(r"(\d+) (\w+)", state.said.rsplit("samples:", 1)[1])}
