import os
import re
import shutil
import subprocess
import sys
import tempfile

import pytest

pytest.register_assert_rewrite("harness", "languages")

import harness  # noqa: E402
from tmux import Terminal  # noqa: E402

OPENS_EVENTS = re.compile(r"\b(plumb|perf)( --\S+( \S+)?)* (agent|record|stat|top|trace(?! -i))\b")


def skip_what_cannot_record(event, arguments):
    """It sees each command that a test starts. So a user who may not record runs all the rest."""
    line = " ".join(map(str, arguments[1])) if event == "subprocess.Popen" else ""
    if OPENS_EVENTS.search(line) and "--help" not in line:
        harness.need_events()


@pytest.fixture(autouse=True)
def scratch(monkeypatch):
    """Each test has a folder of its own, which is also its home, and which others can enter."""
    folder = tempfile.mkdtemp(prefix="plumb-test-")
    os.chmod(folder, 0o777)
    monkeypatch.chdir(folder)
    monkeypatch.setenv("RUSTUP_HOME", os.getenv("RUSTUP_HOME", os.path.expanduser("~/.rustup")))
    monkeypatch.setenv("HOME", folder)
    for name in ("PERF_BUILDID_DIR", "DEBUGINFOD_URLS", "XDG_CACHE_HOME", "PERF_PAGER", "PAGER"):
        monkeypatch.delenv(name, raising=False)
    yield folder
    os.chdir("/")
    shutil.rmtree(folder)


@pytest.fixture
def terminal():
    terminal = Terminal()
    yield terminal
    subprocess.run([*terminal.tmux, "kill-server"], capture_output=True)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Installed in one place, and then moved to another."""
    folder = tmp_path_factory.mktemp("installed")
    harness.run("cmake", "--install", os.path.dirname(harness.PLUMB), "--prefix", folder / "first")
    return (folder / "first").rename(folder / "prefix")


def pytest_configure(config):
    sys.addaudithook(skip_what_cannot_record)
    config.addinivalue_line("markers", "threaded: plumb starts threads, so make test-races runs it")
