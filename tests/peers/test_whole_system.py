"""Checks that are too long for `make test`, or need a toolchain that Debian lacks."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from harness import PLUMB, needs_x86

TESTS = Path(__file__).resolve().parent.parent
BUILD = Path(PLUMB).parent


def test_the_newest_go():
    tools = BUILD / "peers/go/bin"
    if not tools.exists():
        pytest.skip("micromamba, which installs it, is missing")
    environment = {"PATH": f"{tools}:{os.environ['PATH']}", "PLUMB": PLUMB, "CGO_ENABLED": "1",
                   "CC": "gcc"}
    subprocess.run(["pytest-3", "-p", "no:cacheprovider", TESTS / "e2e/test_go.py"], check=True,
                   env=os.environ | environment)


@needs_x86
def test_every_librarys_tables_are_read_as_readelf_reads_them():
    subprocess.run([sys.executable, TESTS / "oracles/rules_against_readelf.py",
                    BUILD / "tests/oracles/rows_probe", "/usr/lib/x86_64-linux-gnu"], check=True)
