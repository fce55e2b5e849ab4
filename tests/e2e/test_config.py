"""~/.perfconfig and `plumb config`."""

from pathlib import Path

import pytest
from harness import plumb, run
from synthetic import Program

CLEAN = "[report]\n\tsort_order = dso\n\tchildren = false\n"


@pytest.fixture
def recording(tmp_path):
    program = Program(tmp_path)
    made = program.recording()
    made.sample(program.main)
    made.write()


def columns(*flags):
    lines = plumb("report", "--stdio", *flags).stdout.splitlines()
    return next(line for line in lines if "Overhead" in line).split()[1:]


@pytest.mark.parametrize("text", [
    CLEAN, CLEAN.replace("\n", "\r\n"), "\ufeff" + CLEAN, CLEAN.rstrip(),
    "# mine\n\n[ Report ]\n  Sort_Order=\"dso\"  ; why\n\nchildren = FALSE\n",
])
def test_a_file_as_people_write_it_gives_defaults_that_flags_override(recording, text):
    Path(".perfconfig").write_bytes(text.encode())
    assert columns() == ["Overhead", "Shared", "Object"]
    assert columns("-s", "sym") == ["Overhead", "Symbol"]


def test_a_bad_value_or_line_is_named(recording):
    Path(".perfconfig").write_text("[report]\nchildren = perhaps\n")
    assert "report.children in" in plumb("report", status=None).stderr
    Path(".perfconfig").write_text("[report]\n\n[oops\n")
    assert "line 3" in plumb("config", "--list", status=None).stderr


def test_setting_a_value_keeps_the_rest_and_perf_reads_it():
    Path(".perfconfig").write_text("# mine\n" + CLEAN)
    plumb("config", "report.children=true", "buildid.dir=/some where")
    assert Path(".perfconfig").read_text().startswith("# mine\n[report]\n\tsort_order = dso\n")
    assert plumb("config", "report.children").stdout == "report.children=true\n"
    assert sorted(plumb("config", "--user", "-l").stdout.splitlines()) == sorted(
        run("perf", "config", "--user", "-l").stdout.splitlines())
