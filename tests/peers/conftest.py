import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "e2e"))
pytest.register_assert_rewrite("harness", "languages")

from harness import PLUMB, need, run  # noqa: E402


def pytest_configure(config):
    config.addinivalue_line("markers", "threaded: on some of the tests that are imported from e2e")


@pytest.fixture(scope="session")
def perf():
    """The newest."""
    need("patchelf")
    folder = Path(PLUMB).parent / "peers/perf"
    run(Path(__file__).parents[2] / "scripts/newest-perf", folder)
    return folder / "bin/perf"


@pytest.fixture(autouse=True)
def scratch(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("DEBUGINFOD_URLS", raising=False)
