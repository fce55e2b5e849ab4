"""Runs the commands of docs/investigations.md."""

import os
import re
import signal
import subprocess
from glob import glob
from pathlib import Path

import pytest
from harness import PLUMB, TESTS, as_nobody, build, needs_bpf, run, running

PAGE = (TESTS.parent / "docs/investigations.md").read_text()


def follow(title, *folders, **environment):
    commands = re.search(rf"## {re.escape(title)}\n.*?```sh\n(.*?)```", PAGE, re.S)[1]
    path = ":".join([os.path.dirname(PLUMB), *folders, os.environ["PATH"]])
    return run("sh", "-ec", f"exec 2>&1\n{commands}",
               env={**os.environ, "PATH": path, "MAKEFLAGS": "", **environment}).stdout


@needs_bpf
def test_the_slowest_queries():
    programs = max(glob("/usr/lib/postgresql/*/bin"), default=None)
    if not programs:
        pytest.skip("postgresql is not installed")
    data = os.path.abspath("data")
    settings = {"PGDATA": data, "PGHOST": data, "PGUSER": "bench", "PGDATABASE": "postgres"}
    run(*as_nobody(), f"{programs}/initdb", "--no-sync", "--no-locale", "-U", "bench", data)
    with running(*as_nobody(), f"{programs}/postgres", "-D", data, "-k", data, "-h", "", "-F",
                 stderr=subprocess.STDOUT) as server:
        try:
            assert any("ready to accept" in line for line in server.stdout)
            run(f"{programs}/pgbench", "-i", "-I", "dtG", env=settings)  # without its indexes
            text = follow("Which queries are slow?", programs, **settings)
        finally:
            server.send_signal(signal.SIGINT)
            server.wait()
    rows = re.findall(r"^ +[\d.]+% +\S+ \w+ +(\d+) +\S+ \w+ +\S+ \w+ +(.*)", text, re.M)
    assert ("20", "SELECT abalance FROM pgbench_accounts WHERE aid = ?;") in rows[:3], text
    assert re.search(r'query="\w+ .*\n(.*\n)+? +PostgresMain\b(.*\n)+? +_start\n', text)


@needs_bpf
def test_a_parallel_build():
    Path("large.cpp").write_text("#include <map>\n#include <string>\n"
                                 "std::map<std::string, std::string> all{{\"a\", \"b\"}};\n")
    for name in "abc":
        Path(f"{name}.c").write_text(f"int {name};\n")
    Path("Makefile").write_text("all.a: large.o a.o b.o c.o\n\tar rc $@ $^\n")
    text = follow("Why does the build take so long?")
    share, command = re.search(r"([\d.]+)% .* cc1plus .*\n +\$ (.*)", text).groups()
    assert float(share) > 60 and "large.cpp" in command
    assert not re.search(r"\d\d\.\d\d% .* (make|g\+\+|cc1) \(", text), text


@needs_bpf
def test_a_contended_mutex():
    build("contended.c")
    text = follow("Who holds the mutex?")
    assert re.search(r"symbol\n\n.* table_lock .*\n.* lookup <- main .*\n.* by: refresh <- ", text)


def test_a_leak():
    build("leaks.c")
    allocated, live = follow("What leaks?").split("of event 'heap-live'")
    assert re.search(r"\[\.\] (\w+)", allocated)[1] == "churn" and "churn" not in live
    assert float(re.search(r"([\d.]+)% .* remember", live)[1]) == pytest.approx(22.7, abs=2)
