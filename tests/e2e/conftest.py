import os
import shutil
import subprocess
import tempfile

import pytest

pytest.register_assert_rewrite("harness")

import harness  # noqa: E402
from tmux import Terminal  # noqa: E402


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
    config.addinivalue_line("markers", "threaded: plumb starts threads, so make test-races runs it")
