"""Each version of each runtime that plumb reads, from conda-forge."""

from pathlib import Path

import pytest

import languages
from harness import PLUMB, needs_bpf

RUNTIMES = Path(PLUMB).parent / "peers/runtimes"
PYTHONS = ["3.9", "3.10", "3.11", "3.12", "3.13", "3.13t", "3.14", "3.14t", "3.15"]

pytestmark = needs_bpf


@pytest.fixture(autouse=True)
def short_runs(monkeypatch):
    monkeypatch.setenv("SECONDS_EACH", "0.1")


def program(name, version, command):
    path = RUNTIMES / f"{name}-{version}" / "bin" / command
    if not path.exists():
        pytest.skip(f"{name} {version} is not installed, for which micromamba is needed")
    return path


@pytest.mark.parametrize("version", PYTHONS)
@pytest.mark.parametrize("check", [
    languages.check_python_shapes, languages.check_python_churn, languages.check_python_account,
    languages.check_python_churn_of_files, languages.check_python_layout,
])
def test_python(check, version):
    check(program("python", version, "python3"))


@pytest.mark.parametrize("version", [21, 25])
@pytest.mark.parametrize("check", [
    languages.check_java_tiers, languages.check_java_jni, languages.check_java_account,
    languages.check_java_virtual_threads,
])
def test_java(check, version):
    check(program("openjdk", version, "java"))


@pytest.mark.parametrize("version", [20, 22, 24])
@pytest.mark.parametrize("check", [
    languages.check_node_tiers, languages.check_node_churn, languages.check_node_account,
    languages.check_node_agrees_with_its_profiler,
])
def test_node(check, version):
    check(program("nodejs", version, "node"))
