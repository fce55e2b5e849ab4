import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "e2e"))
pytest.register_assert_rewrite("harness", "languages")


@pytest.fixture(autouse=True)
def empty_home(monkeypatch, tmp_path):
    """So that the host finds no binaries but those that a test points it to."""
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("PERF_BUILDID_DIR", "DEBUGINFOD_URLS", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)
